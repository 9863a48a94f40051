//! Tree shape: wide, deep, long text, heavy escapes, id churn.

use std::{panic, thread};

use ambient_engine::Limits;
use ambient_engine::sizes::{Filling, Shape, Text};

use crate::cost::Cost;
use crate::dice::Dice;
use crate::model::Settings;
use crate::script::small_limits;
use crate::subject::Subject;
use crate::{json, rules};

const STACK_BYTES: usize = 256 * 1024;
/// The most elements in a drawn tree. Recursion over so many levels overflows that stack.
const MAX_ELEMENTS: usize = 2048;
/// The most bytes of text in a drawn tree, which keeps a run short.
const MAX_TEXT_BYTES: usize = 32 * 1024;
/// What may be allocated for each byte of a tree's JSON, and besides that. The dearest shape is a
/// list of tiny objects, each of which is a whole B-tree node while it is a `serde_json::Value`:
/// some 100 times its JSON. That is paid to parse it, and twice more if it has to be shortened.
const BYTES_PER_BYTE: u64 = 400;
const BYTES_BESIDES: u64 = 256 * 1024;

/// Draws a shape and limits from `input`. On a 256 KiB stack, it publishes the tree, gives it again
/// as JSON with all new ids, brings the first back, and takes it apart. Each answer must be inside the limits, a tree that
/// fits must not be cut, and each step must allocate no more than in proportion to the tree.
///
/// # Panics
///
/// One of those does not hold. A stack overflow ends the process.
pub fn shape(input: &[u8]) {
    let mut dice = Dice::new(input);
    let mut shape = draw(&mut dice, MAX_ELEMENTS, MAX_TEXT_BYTES);
    shape.text_bytes = shape.text_bytes.min(MAX_TEXT_BYTES / shape.elements);
    let mut limits = small_limits(&mut dice, 30);
    if dice.one_in(4) {
        limits.depth = MAX_ELEMENTS;
    }
    // The root's title has one byte.
    let fits = dice.one_in(2) && limits.element_bytes > 0;
    let shape = if fits { shape.fit(&limits) } else { shape };

    let small = thread::Builder::new().stack_size(STACK_BYTES);
    let run = small.spawn(move || answers(shape, limits)).expect("a thread starts");
    let answers = run.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
    assert!(answers[2] == answers[0], "{shape:?} under {limits:?} came back different");
    for answer in [&answers[0], &answers[1], &answers[3]] {
        if limits.depth <= Limits::default().depth {
            rules::check(answer, limits);
        } else {
            assert!(answer.len() <= limits.answer_bytes, "{shape:?} under {limits:?}");
            assert!(json::levels(answer.as_bytes()) <= 2 * limits.depth + 5);
        }
    }
    assert!(!fits || !answers[0].contains("\"cut\""), "{shape:?} is cut under {limits:?}");
}

/// The shape that `input` stands for, with up to as many elements and bytes as `limits` allow.
pub fn shape_inside(input: &[u8], limits: &Limits) -> Shape {
    draw(&mut Dice::new(input), limits.elements, limits.element_bytes).fit(limits)
}

fn draw(dice: &mut Dice, elements: usize, text_bytes: usize) -> Shape {
    // Even on a log scale, with the bound itself as likely as any other order of size.
    let mut up_to = |most: usize| {
        let (halvings, part) = (dice.below(most.max(1).ilog2() as usize + 2), dice.below(256));
        match halvings {
            0 => most,
            _ => ((most >> halvings) * (256 + part) / 256).max(1),
        }
    };
    Shape {
        elements: up_to(elements),
        depth: up_to(elements),
        fan_out: up_to(elements),
        text_bytes: up_to(text_bytes),
        id_bytes: up_to(128),
        text: dice.pick(&Text::ALL),
        filling: dice.pick(&Filling::ALL),
        flicker: dice.one_in(2),
        selected: dice.one_in(2),
        ..Shape::default()
    }
}

fn answers(shape: Shape, limits: Limits) -> Vec<String> {
    let mut subject = Subject::new(Settings { limits, ..Settings::default() });
    let (tree, next) = (shape.tree(), shape.successor().json());
    let allowed = BYTES_BESIDES + BYTES_PER_BYTE * next.len() as u64;
    let mut answers = Vec::new();
    for step in ["publish", "line", "publish", "remove"] {
        let cost = Cost::of(|| {
            match step {
                "publish" => drop(subject.provider.publish(&tree)),
                "line" => drop(subject.line(next.as_bytes())),
                _ => drop(subject.provider.edit(|edit| edit.remove(&shape.id(1)))),
            }
            subject.locate(&shape.id(shape.elements - 1));
            answers.push(subject.current());
        });
        assert!(cost.allocated <= allowed, "{step} of {shape:?} under {limits:?} costs {cost:?}");
    }
    answers
}
