//! Measures one shape with the real engine. The report runs this in a new process for each.

use std::hint::black_box;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ambient_engine::host::{Client, Consent};
use ambient_engine::sizes::Shape;
use ambient_engine::{App, Element, Limits, Provider, Rect, Role};
use anyhow::{Context, ensure};

use super::cost::Cost;
use crate::read::block_on;

/// Measure one generated tree
#[derive(clap::Args)]
pub struct Args {
    /// A limits file's text
    limits: String,
    /// A shape, as JSON
    shape: String,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let cost = measure(Limits::from_json(&args.limits)?, serde_json::from_str(&args.shape)?)?;
    writeln!(io::stdout(), "{}", serde_json::to_string(&cost)?)?;
    Ok(ExitCode::SUCCESS)
}

fn measure(limits: Limits, shape: Shape) -> anyhow::Result<Cost> {
    // The process ends here, and freeing the tree could take longer than measuring it.
    let tree = Box::leak(Box::new(shape.tree()));
    // A folder of its own, so that no real host finds this provider.
    let folder = tempfile::tempdir()?;
    let app = App::new("org.ambient.limits", "Limits", env!("CARGO_PKG_VERSION"));
    let provider =
        Provider::builder(app).limits(limits).folder(folder.path().join("run")).start()?;
    let mut client = Client::new(provider.descriptor().context("the provider is off")?)?
        .time_limit(Duration::from_secs(600))
        .size_limit(usize::MAX);
    let consent = Consent::default();

    block_on(async {
        client.current(&consent).await?;
        let cost = publish(&provider, tree)?;
        let start = Instant::now();
        client.current(&consent).await?.walk(|entry| {
            black_box(entry);
            anyhow::Ok(())
        })?;
        let read_ms = start.elapsed().as_secs_f64() * 1e3;
        Ok(Cost { read_ms, ..cost })
    })?
}

/// Every cost but a host's. The reads here use no socket and keep nothing, so all the memory that
/// they take is the provider's.
fn publish(provider: &Provider, tree: &mut Element) -> anyhow::Result<Cost> {
    let resident = || memory_stats::memory_stats().context("can't read this process's memory");
    let (responder, token) = provider.unlisted_responder()?;
    let (head, ()) = http::Request::post("/mcp")
        .header(http::header::AUTHORIZATION, format!("Bearer {}", token.expose()))
        .body(())?
        .into_parts();
    let request = br#"{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"ambient://current"}}"#;

    let before = resident()?.physical_mem;
    for number in 0..provider.limits().kept_ids {
        let id = format!("{number:K>128}");
        provider.edit(|tree| {
            tree.append("app", Element::new(&id, Role::Text));
            tree.keep(&id);
            tree.place(&id, [Rect::new(0.0, 0.0, 80.0, 20.0)]);
            tree.remove(&id);
        });
    }
    let mut cost = Cost::default();
    let mut times = [0.0; 3];
    for (round, time) in times.iter_mut().enumerate() {
        renew_ids(tree);
        let start = Instant::now();
        let report = provider.publish(&*tree);
        *time = start.elapsed().as_secs_f64() * 1e3;
        ensure!(report.is_clean(), "the limits do not let this shape through whole");
        // The last tree is left for the host to be the first to read.
        if round < 2 {
            let mut reply = responder.respond(&head, request);
            ensure!(reply.status().is_success(), "a read got HTTP {}", reply.status());
            cost.wire_bytes = io::copy(reply.body_mut(), &mut io::sink())? as usize;
        }
        cost.memory_bytes = cost.memory_bytes.max(resident()?.physical_mem.saturating_sub(before));
    }
    // The first publish had no tree to replace.
    Ok(Cost { publish_ms: times[1].midpoint(times[2]), ..cost })
}

/// Gives every element but the root an id that it has not had, so that a publish shares nothing.
fn renew_ids(root: &mut Element) {
    let mut pending: Vec<_> = root.children.iter_mut().collect();
    while let Some(element) = pending.pop() {
        let next = char::from(element.id.as_bytes()[0] + 1);
        element.id.replace_range(..1, next.encode_utf8(&mut [0; 4]));
        pending.extend(&mut element.children);
    }
}
