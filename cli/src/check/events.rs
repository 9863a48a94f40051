//! Server-sent events. The host's decoder drops comments, and the check must see them.

use bytes::{Buf, Bytes};
use http_body_util::BodyExt;
use hyper::body::Incoming;

/// Every message on a watch has a fixed form, of some 200 bytes.
const MAX_EVENT_BYTES: usize = 64 * 1024;

#[derive(Debug, PartialEq)]
pub enum Event {
    Comment,
    /// An event's `data`.
    Message(String),
    Oversize,
    End,
}

pub struct Events {
    body: Incoming,
    unread: Bytes,
    parser: Parser,
}

impl Events {
    pub fn new(body: Incoming) -> Self {
        Self { body, unread: Bytes::new(), parser: Parser::default() }
    }

    pub async fn next(&mut self) -> Event {
        loop {
            while self.unread.has_remaining() {
                if let Some(event) = self.parser.push(self.unread.get_u8()) {
                    return event;
                }
            }
            let Some(Ok(frame)) = self.body.frame().await else { return Event::End };
            self.unread = frame.into_data().unwrap_or_default();
        }
    }
}

#[derive(Default)]
struct Parser {
    line: Vec<u8>,
    data: String,
    after_return: bool,
}

impl Parser {
    fn push(&mut self, byte: u8) -> Option<Event> {
        let after_return = std::mem::replace(&mut self.after_return, byte == b'\r');
        match byte {
            b'\n' if after_return => None,
            b'\n' | b'\r' => self.end_line(),
            _ if self.line.len() + self.data.len() >= MAX_EVENT_BYTES => Some(Event::Oversize),
            _ => {
                self.line.push(byte);
                None
            }
        }
    }

    fn end_line(&mut self) -> Option<Event> {
        let line = std::mem::take(&mut self.line);
        let (line, _) = encoding_rs::UTF_8.decode_with_bom_removal(&line);
        if line.is_empty() {
            // MCP lets a server open a stream with an event that has no data.
            let data = std::mem::take(&mut self.data);
            return (!data.trim().is_empty()).then(|| Event::Message(data.trim().into()));
        }
        if let Some(data) = line.strip_prefix("data:") {
            self.data.extend([data, "\n"]);
        }
        line.starts_with(':').then_some(Event::Comment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(stream: &str) -> Vec<Event> {
        let mut parser = Parser::default();
        stream.bytes().filter_map(|byte| parser.push(byte)).collect()
    }

    #[test]
    fn every_line_ending_gives_the_same_events() {
        let stream =
            "\u{feff}data:[1,\ndata:2]\n\nid: 1\ndata:\n\n: hi\nevent: message\ndata: 3\n\n";
        let expected =
            [Event::Message("[1,\n2]".into()), Event::Comment, Event::Message("3".into())];
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(events(&stream.replace('\n', ending)), expected);
        }
    }

    #[test]
    fn a_line_past_the_limit_is_not_kept() {
        assert_eq!(events(&"x".repeat(MAX_EVENT_BYTES)), []);
        assert_eq!(events(&"x".repeat(MAX_EVENT_BYTES + 1)), [Event::Oversize]);
    }
}
