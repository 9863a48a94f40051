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

/// Each time is the median of this many, so that one interruption does not decide a bound.
const ROUNDS: usize = 3;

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
    let trees = [shape.tree(), shape.successor().tree()];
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
        let (memory_bytes, wire_bytes) = weigh(&provider, &trees)?;
        let (mut publish, mut read) = ([0.0; ROUNDS], [0.0; ROUNDS]);
        for (round, tree) in trees.iter().cycle().take(ROUNDS).enumerate() {
            let start = Instant::now();
            black_box(provider.publish(tree));
            publish[round] = start.elapsed().as_secs_f64() * 1e3;

            let start = Instant::now();
            client.current(&consent).await?.walk(|entry| {
                black_box(entry);
                anyhow::Ok(())
            })?;
            read[round] = start.elapsed().as_secs_f64() * 1e3;
        }
        Ok(Cost { publish_ms: median(publish), read_ms: median(read), memory_bytes, wire_bytes })
    })?
}

/// The memory that keeping ids and serving both trees in turn takes, and a reply's length. The
/// reads use no socket and keep nothing, so none of the memory is a host's.
fn weigh(provider: &Provider, trees: &[Element]) -> anyhow::Result<(usize, usize)> {
    let resident = || memory_stats::memory_stats().context("can't read this process's memory");
    let (responder, token) = provider.unlisted_responder()?;
    let (head, ()) = http::Request::post("/mcp")
        .header(http::header::AUTHORIZATION, format!("Bearer {}", token.expose()))
        .body(())?
        .into_parts();
    let request = br#"{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"ambient://current"}}"#;

    let before = resident()?.physical_mem;
    for number in 0..provider.limits().kept_ids {
        let id = format!("{number:k>128}");
        provider.edit(|tree| {
            tree.append("app", Element::new(&id, Role::Text));
            tree.keep(&id);
            tree.place(&id, [Rect::new(0.0, 0.0, 80.0, 20.0)]);
            tree.remove(&id);
        });
    }
    let (mut most, mut wire_bytes) = (before, 0);
    for tree in trees {
        ensure!(
            provider.publish(tree).is_clean(),
            "the limits do not let this shape through whole"
        );
        let mut reply = responder.respond(&head, request);
        ensure!(reply.status().is_success(), "a read got HTTP {}", reply.status());
        wire_bytes = io::copy(reply.body_mut(), &mut io::sink())? as usize;
        most = most.max(resident()?.physical_mem);
    }
    Ok((most - before, wire_bytes))
}

fn median(mut times: [f64; ROUNDS]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[ROUNDS / 2]
}
