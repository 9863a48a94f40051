//! A long run on Linux: `soak [EDITS]`, 10 million by default.
//!
//! Each edit brings a fresh id, while hosts read, locate and watch over loopback and keep
//! reconnecting. It fails if an answer is wrong, if resident memory still grows in the last third,
//! or if open files do not return to where they began.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ambient_engine::discovery::Descriptor;
use ambient_engine::host::{self, Client, Consent};
use ambient_engine::{App, Element, Presence, Provider, Rect, Role};
use serde_json::{Value, json};

/// The tree is a window of this many rows, which each edit moves on by one.
const ROWS: u64 = 200;
const SAMPLES: u64 = 30;

type Failure = Box<dyn Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    let edits: u64 = env::args().nth(1).map_or(Ok(10_000_000), |edits| edits.parse())?;
    let folder = tempfile::tempdir()?;
    let provider = Provider::builder(App::new("org.example.soak", "Soak", "1"))
        .folder(folder.path().join("providers"))
        .start()?;
    let descriptor = provider.descriptor().ok_or("the provider is off")?;
    (0..ROWS).for_each(|n| step(&provider, n));
    // A host's first runtime opens files that the process then keeps.
    visit(&descriptor, &AtomicBool::new(true), true)?;
    let files_before = open_files()?;

    let (done, started) = (AtomicBool::new(false), Instant::now());
    let (resident, seen) = thread::scope(|scope| {
        let (descriptor, done) = (&descriptor, &done);
        let hosts = [false, true].map(|watch| scope.spawn(move || visit(descriptor, done, watch)));
        let mut next = ROWS..;
        let resident = (0..SAMPLES).map(|_| {
            next.by_ref().take(edits.div_ceil(SAMPLES) as usize).for_each(|n| step(&provider, n));
            resident_megabytes()
        });
        let resident: Result<Vec<f64>, Failure> = resident.collect();
        done.store(true, Relaxed);
        (resident, hosts.map(|host| host.join().expect("every answer is right")))
    });
    let (resident, [reader, watcher]) = (resident?, seen);
    let (reader, watcher) = (reader?, watcher?);
    let files_after = open_files()?;

    println!("{edits} edits in {:.0?}", started.elapsed());
    println!("the reader: {reader:?}\nthe watcher: {watcher:?}");
    println!("open files: {files_before} before, {files_after} after");
    println!("resident MB: {resident:.1?}");
    let most = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max);
    let (earlier, last_third) = resident.split_at(resident.len() * 2 / 3);
    assert!(most(last_third) <= most(earlier) * 1.05, "resident memory is still growing");
    assert_eq!(files_after, files_before, "files were left open");
    assert!(reader.reads > 0 && watcher.notices > 0, "the hosts saw nothing");
    Ok(())
}

fn row_id(n: u64) -> String {
    format!("row-{n}")
}

fn row_rect(n: u64) -> Rect {
    Rect::new(0.0, n as f64, 80.0, 1.0)
}

fn step(provider: &Provider, n: u64) {
    let id = row_id(n);
    let report = provider.edit(|tree| {
        tree.append("app", Element::new(&id, Role::Row).text(format!("\"{n}\"")).focused());
        tree.place(&id, [row_rect(n)]);
        if n.is_multiple_of(8) {
            tree.keep(&id);
        }
        if let Some(oldest) = n.checked_sub(ROWS) {
            tree.remove(&row_id(oldest));
        }
        tree.display(&id);
    });
    assert!(report.is_clean(), "{report:?}");
}

/// Checks that an answer is wholly the one that some edit made, and says which edit.
fn check(answer: &str) -> Result<u64, Failure> {
    let answer: Value = serde_json::from_str(answer)?;
    let title = answer["display"]["title"].as_str().ok_or("there is no display")?;
    let last: u64 = title.trim_start_matches("row-").parse()?;
    let rows = (last + 1 - ROWS..=last).map(|n| {
        let content = json!([{"type": "text", "text": format!("\"{n}\"")}]);
        json!({"id": row_id(n), "role": "Row", "content": content})
    });
    let mut rows: Value = rows.collect();
    rows[ROWS as usize - 1]["focused"] = true.into();
    assert!(answer["root"]["children"] == rows, "the answer after edit {last} is wrong");
    Ok(last)
}

#[derive(Debug, Default)]
struct Seen {
    connections: u64,
    reads: u64,
    notices: u64,
}

/// Reads until `done`, on a new connection every few reads.
fn visit(descriptor: &Descriptor, done: &AtomicBool, watches: bool) -> Result<Seen, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut seen, mut latest) = (Seen::default(), 0);
    runtime.block_on(async {
        while seen.connections == 0 || !done.load(Relaxed) {
            let mut client = Client::new(descriptor.clone())?;
            let mut watch = if watches { Some(client.watch().await?) } else { None };
            for _ in 0..if watches { 2 } else { 20 } {
                if let Some(watch) = &mut watch {
                    let notice = tokio::time::timeout(Duration::from_secs(1), watch.changed());
                    seen.notices += u64::from(notice.await.unwrap_or(Ok(false))?);
                }
                let last = check(client.current(&Consent::default()).await?.json())?;
                assert!(last >= latest, "the answers went back from {latest} to {last}");
                latest = last;
                check_location(&mut client, last).await?;
                seen.reads += 1;
            }
            seen.connections += 1;
        }
        Ok(seen)
    })
}

/// A row that was just read is where it was placed, or has left since. It is never unknown.
async fn check_location(client: &mut Client, n: u64) -> Result<(), host::Error> {
    let location = client.locate(&row_id(n)).await?;
    let is_placed = location.state == Presence::Visible && location.rects == [row_rect(n)];
    assert!(is_placed || location.state == Presence::Gone, "{location:?}");
    Ok(())
}

fn open_files() -> Result<usize, Failure> {
    // The engine closes its end of a connection soon after the host has.
    thread::sleep(Duration::from_millis(500));
    Ok(fs::read_dir("/proc/self/fd")?.count())
}

fn resident_megabytes() -> Result<f64, Failure> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(kib.ok_or("there is no VmRSS")?.trim().parse::<f64>()? * 1024.0 / 1e6)
}
