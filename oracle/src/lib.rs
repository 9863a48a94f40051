//! What the engine is judged by: a naive model of its rules, and one oracle for each fuzz target.
//!
//! Each target is a function of any bytes that panics when the engine is wrong. `fuzz/` wraps them
//! for libFuzzer, and this crate's tests run them on seeded bytes, seeds and past findings.

pub mod cost;
mod dice;
mod json;
mod model;
mod rules;
mod script;
mod subject;
mod table;
pub mod targets;
mod typed;
