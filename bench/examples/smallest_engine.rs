//! The smallest app on the engine, built to be weighed. It serves until its input ends.

use std::{error::Error, io};

use ambient_engine::{App, Element, Provider, Role};

fn main() -> Result<(), Box<dyn Error>> {
    let provider = Provider::builder(App::new("org.example.smallest", "Smallest", "1")).start()?;
    provider.publish(
        Element::application("app", "Smallest").child(Element::new("doc", Role::Document)),
    );
    println!("{}", provider.descriptor().ok_or("the provider is off")?.endpoint);
    for line in io::stdin().lines() {
        let line = line?;
        provider.edit(|tree| tree.set_text("doc", &line));
    }
    Ok(())
}
