//! The smallest app on rmcp, built to be weighed. It serves until its input ends.

use std::{error::Error, io};

use ambient_peers::Context;

const TREE: &str = r#"{"id":"app","role":"Application","title":"Smallest","children":[
    {"id":"doc","role":"Document","content":[{"type":"text","text":""}]}]}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let context = Context::new(serde_json::from_str(TREE)?);
    let listener = ambient_peers::rmcp(context.clone())?;
    println!("{}", listener.address());
    for line in io::stdin().lines() {
        context.set_text(&[0], &line?);
    }
    Ok(())
}
