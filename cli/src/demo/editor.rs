//! The demo's editor: what an app does to be a provider.

use ambient_engine::{Caption, Edge, Element, Frame, Placement, Provider, Rect, Role};

/// The size of one character, in points.
const CELL: (f64, f64) = (8.0, 20.0);
const FILE: &str = "draft.md";

pub struct Editor {
    provider: Provider,
    selection: Option<String>,
}

impl Editor {
    pub fn open(provider: Provider) -> Self {
        let draft = Element::new("doc-1", Role::Document)
            .title(FILE)
            .url(format!("file:///essays/{FILE}"))
            .child(Element::new("line-1", Role::Heading).text("Interfaces"))
            .child(Element::new("line-2", Role::Text).subrole("line").focused());
        let notes = Element::new("doc-2", Role::Document).title("notes.md").visible(false);
        let window = Element::new("win-1", Role::Window).title("essays").children([draft, notes]);
        provider.edit(|tree| {
            tree.append("app", window);
            tree.display(FILE);
            tree.frame("text", Frame::at(240.0, 120.0).clip(Rect::new(240.0, 120.0, 800.0, 600.0)));
        });
        Self { provider, selection: None }
    }

    pub fn type_line(&self, line: &str) {
        self.provider.edit(|tree| tree.set_text("line-2", line));
    }

    /// Selects `passage` in `line`, and returns the selection's id.
    pub fn select(&mut self, line: &str, passage: &str) -> String {
        let id = self.provider.mint_id("sel");
        let (column, (width, height)) = (line.find(passage).unwrap_or(0), CELL);
        let rect = Rect::new(column as f64 * width, height, passage.len() as f64 * width, height);
        self.provider.edit(|tree| {
            tree.append("line-2", Element::new(&id, Role::Text).selected().text(passage));
            tree.place(&id, Placement::new([rect]).frame("text").edge(Edge::Right));
            tree.keep(&id);
            tree.display(
                Caption::new(FILE).detail(format!("{} characters selected", passage.len())),
            );
        });
        self.selection.insert(id).clone()
    }

    pub fn deselect(&mut self) {
        let Some(id) = self.selection.take() else { return };
        self.provider.edit(|tree| {
            tree.remove(&id);
            tree.display(FILE);
        });
    }
}
