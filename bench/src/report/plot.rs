//! Times against a quantity, on logarithmic axes.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use serde::{Deserialize, Serialize};

use super::units;

/// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];

/// A plot of times.
#[derive(Serialize, Deserialize)]
pub struct Plot {
    pub(super) file: String,
    pub(super) title: String,
    quantity: String,
    series: Vec<String>,
    points: Vec<(f64, Vec<f64>)>,
}

impl Plot {
    /// An empty plot, to be drawn as `docs/perf/NAME.svg`.
    pub fn new(name: &str, title: &str, quantity: &str, series: &[&str]) -> Self {
        let series = series.iter().map(|&name| name.into()).collect();
        let (title, quantity) = (title.into(), quantity.into());
        Self { file: format!("docs/perf/{name}.svg"), title, quantity, series, points: Vec::new() }
    }

    /// Adds each series' time, in seconds, at one value of the quantity.
    pub fn at(&mut self, quantity: usize, seconds: &[f64]) {
        self.points.push((quantity as f64, seconds.into()));
    }

    pub(super) fn draw(&self, repository: &Path) -> Result<()> {
        let span = |values: Vec<f64>| {
            let ends = (f64::MAX, f64::MIN);
            values.into_iter().fold(ends, |(low, high), value| (low.min(value), high.max(value)))
        };
        let (left, right) = span(self.points.iter().map(|point| point.0).collect());
        // In nanoseconds and out to whole powers of ten, where the axis has its labels.
        let (low, high) =
            span(self.points.iter().flat_map(|p| &p.1).map(|s| (s * 1e9).log10()).collect());
        let times = 10_f64.powf(low.floor())..10_f64.powf(high.ceil()) * 1.01;

        let path = repository.join(&self.file);
        let canvas = SVGBackend::new(&path, (800, 380)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let (area, legend) = canvas.split_horizontally(590);
        let mut chart = ChartBuilder::on(&area)
            .caption(&self.title, ("sans-serif", 20))
            .margin(14)
            .x_label_area_size(42)
            .y_label_area_size(58)
            .build_cartesian_2d((left / 1.3..right * 1.3).log_scale(), times.log_scale())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.12))
            .label_style(("sans-serif", 15))
            .x_desc(&self.quantity)
            .x_label_formatter(&|x| units::count(x.round() as usize))
            .y_label_formatter(&|y| units::time(y / 1e9).replace(".00 ", " ").replace(".0 ", " "))
            .draw()?;
        for (index, (name, colour)) in self.series.iter().zip(COLOURS.iter().cycle()).enumerate() {
            let points = self.points.iter().map(|(x, seconds)| (*x, seconds[index] * 1e9));
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3),
            )?;
            let y = 60 + 24 * index as i32;
            legend.draw(&PathElement::new([(0, y), (20, y)], colour.stroke_width(3)))?;
            legend.draw(&Text::new(name.as_str(), (28, y - 6), ("sans-serif", 15)))?;
        }
        Ok(canvas.present()?)
    }
}
