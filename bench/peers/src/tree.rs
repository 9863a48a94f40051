//! The typed tree that an app would write for serde.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The answer to `current`, over an owned or a borrowed root.
#[derive(Serialize, Deserialize)]
pub struct Answer<'a, Root> {
    /// The protocol's version.
    pub protocol: &'a str,
    /// The provider's run.
    pub instance: &'a str,
    /// The tree.
    pub root: Root,
}

/// An element, with the protocol's fields.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the protocol defines each field")]
pub struct Node {
    pub id: String,
    pub role: Role,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subrole: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub url: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Block>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub selected: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub focused: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub hovered: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visible: Option<bool>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub attributes: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Node>,
}

impl Node {
    /// The element reached by taking each of these children in turn.
    pub fn at(&self, path: &[usize]) -> &Self {
        path.iter().fold(self, |node, &child| &node.children[child])
    }

    /// Like [`at`](Self::at), to change it.
    pub fn at_mut(&mut self, path: &[usize]) -> &mut Self {
        path.iter().fold(self, |node, &child| &mut node.children[child])
    }

    /// This element and all below it, in document order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// Its text, if its content is one block of text and nothing else.
    pub fn text(&self) -> Option<&str> {
        match &self.content[..] {
            [Block { text, annotations: None, .. }] => Some(text),
            _ => None,
        }
    }
}

/// A content block. It is a struct, as serde parses a tagged enum through a slow buffer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// What it holds.
    #[serde(rename = "type")]
    pub kind: BlockKind,
    /// The text.
    pub text: String,
    /// MCP's hints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Box<Value>>,
}

/// The kinds of block that the workloads have.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    /// Text.
    Text,
}

/// An element's role.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the protocol defines each role")]
pub enum Role {
    Application,
    Window,
    Group,
    List,
    Table,
    Row,
    Cell,
    Text,
    Heading,
    Link,
    Image,
    Page,
    Document,
}
