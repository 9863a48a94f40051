//! Screenfuls: what is left of a whole page when a provider sends only what is on screen.

use std::collections::HashMap;

use ambient_engine::sizes::Sizes;
use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;

use super::source::parse;
use crate::limits::figures::Figures;

/// The height of a laptop's browser window, in page pixels.
pub const SCREEN_HEIGHT: f64 = 800.0;
/// A longer page is sampled at wider steps, as each screenful costs a walk of the tree.
const MAX_SCREENS: f64 = 200.0;

#[derive(Deserialize)]
struct Extent {
    y: f64,
    h: f64,
}

/// Scrolls down the page by half a screen at a time. A screenful is the elements that the screen
/// touches, with their ancestors.
pub fn read(answer: &str, locations: &str) -> anyhow::Result<Figures> {
    let extents: HashMap<String, Extent> = parse(locations, "a map from ids to rectangles")?;
    let mut answer: Value = parse(answer, "an answer")?;
    let page = answer.get_mut("root").context("the file beside it is not an answer")?.take();
    let bottom = extents.values().map(|extent| extent.y + extent.h).fold(0.0, f64::max);
    let scroll = (bottom - SCREEN_HEIGHT).max(0.0);
    let steps = (scroll / (SCREEN_HEIGHT / 2.0)).ceil().min(MAX_SCREENS - 1.0);
    let mut figures = Figures::default();
    for step in 0..=steps as u32 {
        let top = scroll * f64::from(step) / steps.max(1.0);
        let shows = |id: &str| {
            extents.get(id).is_some_and(|at| at.y < top + SCREEN_HEIGHT && at.y + at.h > top)
        };
        if let Some(root) = on_screen(&page, &shows) {
            answer["root"] = root;
            figures.add(&Sizes::of_answer(&answer.to_string())?);
        }
    }
    Ok(figures)
}

/// Recursion is safe, as serde_json has refused anything deep.
fn on_screen(element: &Value, shows: &impl Fn(&str) -> bool) -> Option<Value> {
    let children = element["children"].as_array().into_iter().flatten();
    let children: Vec<_> = children.filter_map(|child| on_screen(child, shows)).collect();
    if children.is_empty() && !shows(element["id"].as_str()?) {
        return None;
    }
    let own = element.as_object()?.iter().filter(|(name, _)| *name != "children");
    let mut copy: Value = own.map(|(name, value)| (name.clone(), value.clone())).collect();
    if !children.is_empty() {
        copy["children"] = children.into();
    }
    Some(copy)
}
