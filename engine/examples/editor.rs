//! A line editor as a provider. Type lines; in another terminal, run `ambient watch`.
//!
//! `cargo run -p ambient-engine --example editor`

use std::error::Error;
use std::io;

use ambient_engine::{App, Caption, Element, Frame, Placement, Provider, Rect, Role};

fn main() -> Result<(), Box<dyn Error>> {
    let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0.0")).start()?;
    provider.edit(|tree| {
        tree.append("app", Element::new("doc", Role::Document).title("draft.md"));
        tree.frame("page", Frame::at(100.0, 100.0).clip(Rect::new(100.0, 100.0, 640.0, 400.0)));
    });
    println!("Serving. Each line that you type is added to the document; Ctrl-D stops.");

    for (number, line) in (0..).zip(io::stdin().lines()) {
        let (id, line) = (provider.mint_id("line"), line?);
        let rect = Rect::new(0.0, f64::from(number) * 20.0, 640.0, 20.0);
        let report = provider.edit(|tree| {
            tree.append("doc", Element::new(&id, Role::Text).text(line).focused());
            tree.place(&id, Placement::new([rect]).frame("page"));
            tree.display(Caption::new("draft.md").detail(format!("line {}", number + 1)));
        });
        for repair in &report {
            eprintln!("{repair}");
        }
    }
    // Dropping the provider removes its descriptor.
    Ok(())
}
