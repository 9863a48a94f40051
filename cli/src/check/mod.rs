//! `ambient check`: tests any provider from outside, through its descriptor and its endpoint.

mod answer;
mod content;
mod descriptor;
mod events;
mod legacy;
mod locate;
mod modern;
mod print;
mod refusals;
mod report;
mod request;
mod rules;
mod session;
mod transport;
mod tree;
mod watch;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use crate::read::{self, AppArg};
use report::{Report, Status};
use rules::Rule;
use session::Session;

/// For all the requests together. A provider that stalls on each must not hold the check for minutes.
const REQUESTS_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Test a running provider against the protocol
///
/// Works on any provider of version 0.2.x, in any language, and exits with 1 if it breaks a rule.
/// It only reads, and prints no token and nothing from an answer.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    app: AppArg,

    /// Print the report as one line of JSON
    #[arg(long)]
    json: bool,

    /// Hold a watch this long; use the app meanwhile, so that its notices are tested
    /// [default: until the first keep-alive, at most 17]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(..=3600))]
    watch: Option<u64>,
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let finding = descriptor::pick(args.app.app.as_deref(), dir)?;
    let mut report = Report::new();
    if let Some((descriptor, endpoint)) = descriptor::test(&mut report, &finding) {
        let hold = args.watch.map(Duration::from_secs);
        let limit = REQUESTS_TIME_LIMIT + hold.unwrap_or(watch::DEFAULT_HOLD);
        let mut session = Session { descriptor, endpoint, report: &mut report };
        let tests = async { tokio::time::timeout(limit, test(&mut session, hold)).await };
        if read::block_on(tests)?.is_err() {
            let expected = format_args!("an end within {} s", limit.as_secs());
            report.fail(Rule::Responds, "the whole check", expected, "requests still waiting");
        }
    }

    let mut out = Vec::new();
    let print = if args.json { print::json } else { print::text };
    print(&mut out, finding.path(), &report)?;
    // A reader that leaves early, as `head` does, must not turn a failure into a success.
    match anstream::stdout().write_all(&out) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if report.count(Status::Fail) == 0 => Ok(ExitCode::SUCCESS),
        _ => Ok(ExitCode::FAILURE),
    }
}

async fn test(session: &mut Session<'_>, hold: Option<Duration>) {
    let Some(capabilities) = modern::discover(session).await else { return };
    session.needs_patch(session.descriptor.principal.is_some(), "`for` in the descriptor", 3);
    refusals::test(session).await;
    modern::variations(session).await;
    let locates = modern::lists(session).await;

    let current = modern::current(session).await;
    if let Some(answer) = &current {
        let samples = answer::test(session, answer);
        locate::test(session, &samples, locates).await;
    }
    let current = current.unwrap_or_default();
    legacy::test(session, &current).await;
    // Without them, there is no telling what is offered.
    if capabilities.is_object() {
        modern::tool(session, &capabilities, current["sensitive"] == true).await;
        watch::test(session, &capabilities, hold).await;
    }
}
