//! The descriptor (section 8), as the engine's host judges it.

use std::fmt::Write;
use std::path::Path;

use ambient_engine::discovery::{self, Descriptor};
use ambient_engine::host::{self, Check, Finding, Verdict};
use anyhow::bail;

use super::report::{Report, Status};
use super::rules::Rule;
use super::transport::Endpoint;

/// The descriptor to check. Unlike a host, this takes one that must be ignored, to say why; but
/// not in place of a good one, nor what a dead run left in place of a live one.
pub fn pick(app: Option<&str>, dir: Option<&Path>) -> anyhow::Result<Finding> {
    let folder = discovery::folder(dir)?;
    let mut findings = host::find(&folder, app)?;
    let standing = |finding: &Finding| {
        (*finding.verdict(Check::Process) == Verdict::Passed, finding.usable().is_some())
    };
    let best = findings.iter().map(standing).max();
    findings.retain(|finding| Some(standing(finding)) == best);

    let named = app.map(|app| format!(" for {app:?}")).unwrap_or_default();
    match findings.len() {
        0 => bail!("no provider{named} is running (looked in {folder:?})"),
        1 => Ok(findings.remove(0)),
        count => {
            let mut text =
                format!("found {count} providers{named}; name one, by its path if need be");
            for finding in findings {
                write!(text, "\n  {:?}", finding.path())?;
            }
            bail!(text)
        }
    }
}

/// Where to send requests, unless the descriptor can't be trusted to name its own provider.
pub fn test<'a>(report: &mut Report, finding: &'a Finding) -> Option<(&'a Descriptor, Endpoint)> {
    let at = "the descriptor";
    for check in Check::ALL {
        let (rule, expected) = rule_of(check);
        match finding.verdict(check) {
            Verdict::Passed => report.pass(rule),
            Verdict::Failed(why) => report.fail(rule, at, expected, format_args!("this: {why}")),
            Verdict::Skipped(why) => report.skip(&[rule], why),
        }
    }
    let descriptor = finding.descriptor()?;
    let endpoint = Endpoint::new(descriptor);
    if *finding.verdict(Check::Endpoint) == Verdict::Passed {
        report.expect(
            Rule::Endpoint,
            endpoint.is_some(),
            at,
            "a plain path",
            "a query or fragment",
        );
    }
    let trusted = report.count(Status::Fail) == 0;

    let utc = humantime::parse_rfc3339(&descriptor.started).is_ok();
    report.expect(
        Rule::Started,
        utc,
        "`started`",
        "a time like 2026-11-09T21:14:03Z",
        "another form",
    );
    Some((descriptor, endpoint.filter(|_| trusted)?))
}

fn rule_of(check: Check) -> (Rule, &'static str) {
    match check {
        Check::Folder => (Rule::Private, "a private folder"),
        Check::File => (Rule::Private, "a private file"),
        Check::Contents => (Rule::Descriptor, "every field"),
        Check::Name => (Rule::Descriptor, "a name that matches"),
        Check::Protocol => (Rule::Descriptor, "version 0.2.x"),
        Check::Endpoint => (Rule::Endpoint, "a path on 127.0.0.1"),
        Check::Process => (Rule::Process, "a running process"),
        Check::Parent => (Rule::Process, "a child of the app"),
        Check::Identity => (Rule::Process, "the app's own process"),
        Check::Owner => (Rule::Owner, "a port of its own process"),
        Check::Loopback => (Rule::Loopback, "a bind to 127.0.0.1"),
        Check::Precedence => (Rule::Precedence, "an app with no descriptor of its own"),
    }
}
