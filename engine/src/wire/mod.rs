//! JSON in and out. Only this module knows how text is escaped.
//!
//! An answer travels as a JSON string inside a JSON reply, so its text is escaped twice. The
//! engine stores and joins it in that form; "plain" means the answer's own JSON, escaped once.

pub(crate) mod arena;
mod attributes;
mod block;
mod data;
mod encode;
mod encoded;
mod escape;
pub(crate) mod parse;
pub(crate) mod pieces;
mod sink;
mod source;
#[cfg(feature = "lines")]
mod source_json;

pub(crate) use encode::{Encoder, Room};
pub(crate) use encoded::Encoded;
pub(crate) use escape::{Escaper, Piece, plain_len, unescape, write_inside_string};
pub(crate) use sink::Sink;
pub(crate) use source::{Attributes, Blocks, Fields, Given, Source};
