//! What a shape of tree costs the engine, in time and in allocated bytes.

use std::io;
use std::time::{Duration, Instant};

use ambient_engine::sizes::{Filling, Shape, Text};
use ambient_engine::{Element, Limits, Role};

use crate::model::Settings;
use crate::subject::{CURRENT, Subject};

/// What some work cost the thread that did it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// On the wall clock.
    pub time: Duration,
    /// Every byte allocated, freed since or not.
    pub allocated: u64,
    /// The most bytes held at once, above what was held at the start.
    pub peak: u64,
}

impl Cost {
    /// Does the work, and measures it.
    pub fn of(work: impl FnOnce()) -> Self {
        let started = Instant::now();
        let counts = allocation_counter::measure(work);
        Self { time: started.elapsed(), allocated: counts.bytes_total, peak: counts.bytes_max }
    }
}

/// The cost of the dearest publish of a shape, which shares nothing with the tree before it, and
/// of the read that follows.
pub fn publish_and_read(shape: Shape, limits: Limits) -> [Cost; 2] {
    let subject = Subject::new(Settings { limits, ..Settings::default() });
    subject.provider.publish(shape.tree());
    let next = shape.successor().tree();
    [Cost::of(|| drop(subject.provider.publish(&next))), Cost::of(|| drain(&subject))]
}

/// Reads `current` as a socket would, without decoding it.
fn drain(subject: &Subject) {
    io::copy(&mut subject.read(CURRENT), &mut io::sink()).expect("the reply is ready");
}

/// A kind of work that can be done at any size.
pub struct Family {
    /// What grows.
    pub name: &'static str,
    /// A size at which it takes a millisecond or so. A hundred times that is still inside the
    /// limits that it runs under, unless its name says that it is past one.
    pub unit: usize,
    /// Does the work at a size, and gives its cost without that of making the input.
    pub run: fn(usize) -> Cost,
}

/// Every way in which the engine's input can grow.
pub fn families() -> Vec<Family> {
    let family = |name, unit, run| Family { name, unit, run };
    vec![
        family("wide", 1000, |n| whole(wide(n), Limits::default())),
        family("wide, as JSON", 1000, |n| line(&wide(n).json())),
        family("deep", 1000, |n| whole(deep(n), Limits { depth: n, ..Limits::default() })),
        family("long text", 10_000, |n| filled(Filling::Text, Text::Cjk, n)),
        family("heavy escapes", 10_000, |n| filled(Filling::Text, Text::Escapes, n)),
        family("many blocks", 500, |n| filled(Filling::Blocks, Text::Ascii, n)),
        family("many attributes", 2000, |n| filled(Filling::Attributes, Text::Ascii, n)),
        family("id churn", 1000, churn),
        family("inserts at the front", 1000, inserts),
        family("past the count", 1000, |n| {
            whole(
                Shape { selected: true, ..wide(n) },
                Limits { elements: 100, ..Limits::default() },
            )
        }),
        family("past the depth", 1000, |n| whole(deep(n), Limits::default())),
        family("past an element's bytes", 1 << 20, |n| {
            let shape = Shape { elements: 2, text_bytes: n + 1, text: Text::Escapes, ..wide(2) };
            whole(shape, Limits::default())
        }),
        family("past the answer's bytes", 1000, |n| {
            whole(wide(n), Limits { answer_bytes: 10_000, ..Limits::default() })
        }),
        family("past a line's levels", 100_000, |n| line(&"[".repeat(n))),
        family("past a line's levels, in objects", 100_000, |n| line(&r#"{"":"#.repeat(n / 4))),
    ]
}

fn wide(elements: usize) -> Shape {
    Shape { elements, depth: 2, ..Shape::default() }
}

fn deep(depth: usize) -> Shape {
    Shape { elements: depth, depth, fan_out: 1, ..Shape::default() }
}

fn filled(filling: Filling, text: Text, text_bytes: usize) -> Cost {
    whole(Shape { filling, text, text_bytes, ..wide(11) }, Limits::default())
}

/// A provider's whole life with one tree.
fn whole(shape: Shape, limits: Limits) -> Cost {
    let tree = shape.tree();
    Cost::of(|| {
        let subject = Subject::new(Settings { limits, ..Settings::default() });
        subject.provider.publish(&tree);
        drain(&subject);
    })
}

fn line(json: &str) -> Cost {
    Cost::of(|| {
        let mut subject = Subject::new(Settings::default());
        subject.line(json.as_bytes());
        drain(&subject);
    })
}

/// Each edit brings a new id and keeps the one that it replaces, and every tenth is read.
fn churn(edits: usize) -> Cost {
    let subject = Subject::new(Settings::default());
    Cost::of(|| {
        for n in 1..=edits {
            let old = format!("s{}", n - 1);
            subject.provider.edit(|tree| {
                tree.append("app", Element::new(format!("s{n}"), Role::Text));
                tree.keep(&old);
                tree.remove(&old);
            });
            if n % 10 == 0 {
                drain(&subject);
            }
        }
    })
}

fn inserts(edits: usize) -> Cost {
    let subject = Subject::new(Settings::default());
    Cost::of(|| {
        for n in 0..edits {
            let row = Element::new(format!("r{n}"), Role::Row);
            subject.provider.edit(|tree| tree.insert("app", 0, row));
        }
        drain(&subject);
    })
}
