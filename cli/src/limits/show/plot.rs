//! One picture for a quantity: what a bound on it cuts, beside what it costs.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::units::{amount, time};
use crate::limits::cost::Cost;
use crate::limits::figures::{Distribution, Quantity};
use crate::limits::report::{Candidate, Report};

// From the Okabe-Ito palette, which colour-blind readers can tell apart.
const BLUE: RGBColor = RGBColor(0, 114, 178);
const SKY: RGBColor = RGBColor(86, 180, 233);
const RED: RGBColor = RGBColor(213, 94, 0);
const ORANGE: RGBColor = RGBColor(230, 159, 0);
const GREEN: RGBColor = RGBColor(0, 158, 115);
const GRID: RGBColor = RGBColor(228, 230, 234);

const PANEL_WIDTH: u32 = 540;
const LEGEND_WIDTH: u32 = 116;

/// A curve has no more steps than this, however many answers there are.
const MAX_STEPS: f64 = 400.0;

struct Curve {
    name: &'static str,
    colour: RGBColor,
    dashed: bool,
    points: Vec<(f64, f64)>,
}

/// What both halves of the picture need. The x axis is the bound's logarithm to base 2.
struct Panel<'a> {
    title: &'a str,
    quantity: Quantity,
    recommended: f64,
    curves: Vec<Curve>,
}

/// An SVG image. It holds only numbers and fixed words.
pub fn plot(report: &Report, quantity: Quantity) -> anyhow::Result<String> {
    let mut svg = String::new();
    let width = if report.budget.is_some() { 2 * PANEL_WIDTH } else { PANEL_WIDTH };
    {
        let image = SVGBackend::with_string(&mut svg, (width, 320)).into_drawing_area();
        image.fill(&WHITE)?;
        let (left, right) = image.split_horizontally(PANEL_WIDTH);
        cuts(report, quantity, &left)?;
        costs(report, quantity, &right)?;
        image.present()?;
    }
    Ok(svg)
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

fn position(value: usize) -> f64 {
    (value.max(1) as f64).log2()
}

fn cuts(report: &Report, quantity: Quantity, area: &Area) -> anyhow::Result<()> {
    let given = if quantity == Quantity::KeptIds { "samples, edits" } else { "answers" };
    let sets = [(given, BLUE, &report.data.given), ("screenfuls", ORANGE, &report.data.screenfuls)];
    let curves = sets.map(|(name, colour, figures)| Curve {
        name,
        colour,
        dashed: false,
        points: steps(&figures.distribution(quantity)),
    });
    let panel = Panel {
        title: "The share that a bound cuts",
        quantity,
        recommended: position(quantity.of(report.recommended)),
        curves: curves.into(),
    };
    panel.draw(area, 0.0..100.0, &|percent| format!("{percent}%"))
}

fn steps(distribution: &Distribution) -> Vec<(f64, f64)> {
    let span = distribution.spread().map_or(0.0, |spread| position(spread.max));
    let mut points: Vec<(f64, f64)> = Vec::new();
    for (value, share) in distribution.survival() {
        let (x, y) = (position(value), share * 100.0);
        match points.last_mut() {
            Some(last) if x - last.0 <= span / MAX_STEPS => last.1 = y,
            Some(&mut (_, before)) => points.extend([(x, before), (x, y)]),
            None => points.extend([((x - 1.0).max(0.0), 100.0), (x, 100.0), (x, y)]),
        }
    }
    points
}

fn costs(report: &Report, quantity: Quantity, area: &Area) -> anyhow::Result<()> {
    let Some(budget) = report.budget else { return Ok(()) };
    let rows = &report.candidates[&quantity];
    let curve = |name, colour, dashed, ms: &dyn Fn(&Candidate) -> Option<f64>| {
        let points = rows.iter().filter_map(|row| Some((position(row.bound), ms(row)?.log10())));
        Curve { name, colour, dashed, points: points.filter(|point| point.1.is_finite()).collect() }
    };
    let worst = |row: &Candidate| row.worst.map(|worst| worst.cost);
    let (publish, read) = (|cost: Cost| cost.publish_ms, |cost: Cost| cost.read_ms);
    let curves = vec![
        curve("read budget", BLUE, true, &|_| Some(budget.read_ms)),
        curve("read, worst", BLUE, false, &|row| worst(row).map(read)),
        curve("read, plain", SKY, false, &|row| row.plain.map(read)),
        curve("publish budget", RED, true, &|_| Some(budget.publish_ms)),
        curve("publish, worst", RED, false, &|row| worst(row).map(publish)),
        curve("publish, plain", ORANGE, false, &|row| row.plain.map(publish)),
    ];
    let decades = span(curves.iter().flat_map(|curve| &curve.points).map(|point| point.1));
    let panel = Panel {
        title: "What a tree inside the bound costs",
        quantity,
        recommended: position(quantity.of(report.recommended)),
        curves,
    };
    panel.draw(area, decades, &|decade| time(10f64.powf(*decade)))
}

/// The whole numbers around `values`.
fn span(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().fold(f64::MAX, f64::min).floor();
    low..values.fold(f64::MIN, f64::max).ceil().max(low + 1.0)
}

/// How many labels to ask for, so that each falls on a whole number.
fn labels(range: &Range<f64>) -> usize {
    (range.end - range.start + 1.0).min(7.0) as usize
}

impl Panel<'_> {
    fn draw(
        self,
        area: &Area,
        y: Range<f64>,
        label: &dyn Fn(&f64) -> String,
    ) -> anyhow::Result<()> {
        let Self { title, quantity, recommended, mut curves } = self;
        let points = vec![(recommended, y.start), (recommended, y.end)];
        curves.push(Curve { name: "recommended", colour: GREEN, dashed: true, points });
        curves.retain(|curve| !curve.points.is_empty());
        let x = span(curves.iter().flat_map(|curve| &curve.points).map(|point| point.0));
        // Beside the chart, as the library's own legend would cover the curves.
        let (area, legend) = area.split_horizontally(PANEL_WIDTH - LEGEND_WIDTH);
        let mut chart = ChartBuilder::on(&area)
            .caption(title, ("sans-serif", 19))
            .margin(8)
            .margin_right(22)
            .x_label_area_size(42)
            .y_label_area_size(56)
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .x_labels(labels(&x))
            .y_labels(labels(&y))
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(("sans-serif", 14))
            .x_desc(quantity.name())
            .x_label_formatter(&|x| amount(quantity, x.exp2().round() as usize))
            .y_label_formatter(label)
            .draw()?;
        for (Curve { name, colour, dashed, points }, row) in curves.into_iter().zip(2..) {
            let style = colour.stroke_width(if dashed { 1 } else { 2 });
            let key = [(0, row * 20), (16, row * 20)];
            if dashed {
                chart.draw_series(DashedLineSeries::new(points, 6, 4, style))?;
                legend.draw(&DashedPathElement::new(key, 6, 4, style))?;
            } else {
                chart.draw_series(LineSeries::new(points, style))?;
                legend.draw(&PathElement::new(key, style))?;
            }
            legend.draw(&Text::new(name, (22, row * 20 - 5), ("sans-serif", 14)))?;
        }
        Ok(())
    }
}
