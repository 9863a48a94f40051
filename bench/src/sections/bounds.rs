//! How latency grows with each quantity that has a bound, and what the worst trees cost.

use ambient_engine::sizes::Shape;
use anyhow::Result;

use super::{Session, row, table};
use crate::report::{Findings, Plot, Table, units};
use crate::workload::{self, Workload};

const OPERATIONS: [&str; 4] = ["publish/new", "encode/new", "read/engine", "edit/keystroke"];
const SERIES: [&str; 4] = ["Publish, all new", "First encoding", "Read after an edit", "Keystroke"];

/// A quantity, what is held still, its values, and the tree at a value.
type Axis = (&'static str, &'static str, &'static [usize], fn(usize) -> Shape);

/// Each runs up to its default limit, or as near as a tree can get.
const AXES: [Axis; 4] =
    [
        ("elements", "64 bytes each", &[20, 200, 2_000, 20_000, 200_000], |elements| Shape {
            elements,
            ..Shape::default()
        }),
        ("depth", "2,000 elements in chains", &[2, 4, 8, 16, 32, 60], |depth| Shape {
            elements: 2_000,
            depth,
            fan_out: 1,
            ..Shape::default()
        }),
        ("element bytes", "10 elements", &[16, 256, 4 << 10, 64 << 10, 1 << 20], |text_bytes| {
            Shape { elements: 10, text_bytes, ..Shape::default() }
        }),
        (
            "answer bytes",
            "1,000 elements",
            &[100_000, 500_000, 2_500_000, 12_500_000, 60_000_000],
            |bytes| {
                // An element's JSON has about 75 bytes besides its text.
                Shape { elements: 1_000, text_bytes: bytes / 1_000 - 75, ..Shape::default() }
            },
        ),
    ];

pub fn curves(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table = Table::new(["Quantity", "Value"].into_iter().chain(SERIES));
    for (quantity, still, values, shape) in AXES {
        let (name, title) = (quantity.replace(' ', "-"), format!("Against {quantity}: {still}"));
        let mut plot = Plot::new(&name, &title, quantity, &SERIES);
        for &value in values.iter().take(session.scaled(values.len())) {
            let times =
                session.brief().race(&Workload::shaped(&name, shape(value))?, OPERATIONS)?;
            table.row(
                [quantity.into(), units::count(value)].into_iter().chain(times.map(units::time)),
            );
            plot.at(value, &times);
        }
        findings = findings.plot(plot);
    }
    Ok(findings.table("The same figures:", table))
}

pub fn shapes(session: &Session) -> Result<Findings> {
    let mut table = table(&["Publish, all new", "As a line", "First encoding", "Unchanged read"]);
    for (name, shape) in workload::costly_shapes()? {
        let tree =
            Workload::shaped(name, Shape { elements: session.scaled(shape.elements), ..shape })?;
        let names = ["publish/new", "parse/new", "encode/new", "read/unchanged"];
        table.row(row(&tree, &session.brief().race(&tree, names)?, &[]));
    }
    Ok(Findings::default().table("Trees that fill `Limits::recommended()`:", table))
}
