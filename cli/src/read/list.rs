use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use ambient_engine::discovery::{self, Descriptor};
use ambient_engine::host::{self, Finding};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{draw, output};
use crate::terminal::inert;

/// List the providers that are running, and say why any descriptor was ignored
///
/// It checks each descriptor as a host must, but connects to no provider and changes no file. Any
/// of a provider's id, name and pid will do as the APP of another command.
#[derive(clap::Args)]
pub struct Args {
    /// Print one line of JSON, with `folder`, `providers` and `ignored`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let folder = discovery::folder(dir)?;
    let findings = host::scan(&folder)?;
    if args.json {
        output::print_json(&report(&folder, &findings).to_string())?;
    } else {
        print(&folder, &findings, &mut io::stdout().lock())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(folder: &Path, findings: &[Finding], out: &mut impl Write) -> io::Result<()> {
    let rows: Vec<_> = findings.iter().filter_map(Finding::usable).map(row).collect();
    if rows.is_empty() {
        let folder = folder.to_string_lossy();
        let news =
            if findings.is_empty() { "No provider is running" } else { "No usable provider" };
        writeln!(out, "{news} (looked in {}).", inert(&folder))?;
    } else {
        let header = ["ID", "NAME", "VERSION", "PID", "PROTOCOL", "FOR"].map(String::from);
        let rows = [vec![header], rows].concat();
        let columns = if rows[1..].iter().all(|[.., app]| app.is_empty()) { 5 } else { 6 };
        let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..columns).map(width).collect();
        for row in &rows {
            let pad =
                |(cell, width): (&String, _)| cell.clone() + &" ".repeat(2 + width - cell.width());
            writeln!(out, "{}", row.iter().zip(&widths).map(pad).collect::<String>().trim_end())?;
        }
    }
    for finding in findings.iter().filter(|finding| finding.usable().is_none()) {
        let name = finding.path().file_name().unwrap_or_default().to_string_lossy();
        writeln!(out, "ignored {}: {}", inert(&name), inert(&finding.reasons()))?;
    }
    Ok(())
}

fn row(descriptor: &Descriptor) -> [String; 6] {
    let Descriptor { app, pid, protocol, principal, .. } = descriptor;
    let principal = principal.as_ref().map(|app| format!("{} (pid {})", app.id, app.pid));
    [&app.id, &app.name, &app.version, &pid.to_string(), protocol, &principal.unwrap_or_default()]
        .map(|text| draw::shorten(text))
        .map(|(shown, more)| inert(shown).into_owned() + more)
}

fn report(folder: &Path, findings: &[Finding]) -> Value {
    let (mut providers, mut ignored) = (Vec::new(), Vec::new());
    for finding in findings {
        let path = finding.path().to_string_lossy();
        let Some(descriptor) = finding.usable() else {
            let failure =
                |(check, why): (host::Check, _)| json!({"check": check.name(), "reason": why});
            let failures: Vec<_> = finding.failures().map(failure).collect();
            ignored.push(json!({"descriptor": path, "failures": failures}));
            continue;
        };
        // The path is the provider's choice, and some servers repeat their token in it.
        let endpoint =
            Some(&descriptor.endpoint).filter(|e| !e.contains(descriptor.token.expose()));
        providers.push(json!({
            "descriptor": path,
            "app": descriptor.app,
            "pid": descriptor.pid,
            "for": descriptor.principal,
            "protocol": descriptor.protocol,
            "instance": descriptor.instance,
            "endpoint": endpoint,
            "started": descriptor.started,
        }));
    }
    json!({"folder": folder.to_string_lossy(), "providers": providers, "ignored": ignored})
}
