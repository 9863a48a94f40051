//! Watching `current` (sections 4.4, 7.7 and 9.1).

use std::time::Duration;

use ambient_engine::host::TIME_LIMIT;
use ambient_engine::protocol::{CURRENT_URI, META_CAPABILITIES, META_SUBSCRIPTION};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::events::{Event, Events};
use super::refusals::{
    FORBIDDEN, HEADER_MISMATCH, INVALID_PARAMS, NO_SUCH_METHOD, UNAUTHORIZED, UNKNOWN_URI, WEB_PAGE,
};
use super::report::{Field, items};
use super::request::Request;
use super::rules::Rule;
use super::session::Session;
use crate::json;

const NOTICE_GAP: Duration = Duration::from_millis(250);
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
/// How late a message may be seen on a busy machine, without that counting against the provider.
const SLACK: Duration = Duration::from_secs(1);
/// Long enough to see that a comment is overdue.
pub const DEFAULT_HOLD: Duration = Duration::from_secs(17);

const ID: &str = "watch:1";
const WHILE_OPEN: [Rule; 4] =
    [Rule::WatchMessages, Rule::WatchPace, Rule::WatchEnds, Rule::KeepAlive];

/// Holds one watch at a time, so that a provider at its limit ends at most one of a host's.
pub async fn test(session: &mut Session<'_>, capabilities: &Value, hold: Option<Duration>) {
    let watch = listen(json!({"resourceSubscriptions": [CURRENT_URI]}));
    let offered = capabilities["resources"]["subscribe"] == true;
    session.needs_patch(offered, "watch", 2);
    if !offered {
        let at = "a watch, with no `subscribe` declared";
        session.refuse(Rule::WatchDeclared, at, watch, NO_SUCH_METHOD).await;
        for rules in [&[Rule::WatchOpens, Rule::WatchGuarded, Rule::WatchFilter][..], &WHILE_OPEN] {
            session.report.skip(rules, "watch is not offered");
        }
        return;
    }
    session.report.skip(&[Rule::WatchDeclared], "watch is offered");

    for (at, request, refusal) in [
        ("a watch with no token", watch.clone().anonymous(), UNAUTHORIZED),
        ("a watch from a web page", watch.clone().header("origin", WEB_PAGE), FORBIDDEN),
        ("a watch with no `Mcp-Method`", watch.clone().without("mcp-method"), HEADER_MISMATCH),
        (
            "a watch with half a `_meta`",
            watch.clone().without_meta(META_CAPABILITIES),
            INVALID_PARAMS,
        ),
    ] {
        session.refuse(Rule::WatchGuarded, at, request, refusal).await;
    }
    let other = listen(json!({"resourceSubscriptions": [UNKNOWN_URI]}));
    session.refuse(Rule::WatchFilter, "a watch of another address", other, INVALID_PARAMS).await;
    let more =
        json!({"resourceSubscriptions": [UNKNOWN_URI, CURRENT_URI], "resourcesListChanged": true});
    open(session, Rule::WatchFilter, "a watch that asks for more", listen(more)).await;

    let asked = Instant::now();
    if let Some(events) = open(session, Rule::WatchOpens, "a watch", watch).await {
        observe(session, events, asked, hold).await;
    }
}

fn listen(filter: Value) -> Request {
    Request::modern("subscriptions/listen", json!({"notifications": filter}))
        .field(&["id"], json!(ID))
}

/// The stream, after its acknowledgment.
async fn open(session: &mut Session<'_>, rule: Rule, at: &str, request: Request) -> Option<Events> {
    let mut reply = session.send(rule, at, &request).await?;
    let streams = reply.status == 200 && reply.stream.is_some();
    session
        .report
        .expect(rule, streams, at, "HTTP 200 with an event stream", &reply)
        .then_some(())?;
    let mut events = Events::new(reply.stream.take()?);

    let first_message = async {
        loop {
            match events.next().await {
                Event::Comment => {}
                other => return other,
            }
        }
    };
    let Ok(Event::Message(text)) = timeout(TIME_LIMIT, first_message).await else {
        session.report.fail(rule, at, "an acknowledgment at once", "none");
        return None;
    };
    let message = parse(session, &text);
    let only_current = |filter: &Value| {
        let granted =
            |(name, value): (&String, &Value)| name == "resourceSubscriptions" || value == false;
        items(&filter["resourceSubscriptions"]) == [CURRENT_URI]
            && filter.as_object().is_some_and(|fields| fields.iter().all(granted))
    };
    let acknowledges = |method: &Value| method == "notifications/subscriptions/acknowledged";
    let at = format_args!("the first message of {at}");
    for (object, field) in [
        (&message, Field("jsonrpc", "`2.0`", &|version| version == "2.0")),
        (&message, Field("method", "`notifications/subscriptions/acknowledged`", &acknowledges)),
        (&message["params"], Field("_meta", "the request's id as the subscription's", &is_tagged)),
        (&message["params"], Field("notifications", "`ambient://current` alone", &only_current)),
    ] {
        session.report.require(rule, at, object, &field);
    }
    Some(events)
}

/// Listens for `hold`, or else until a comment has broken a silence.
async fn observe(
    session: &mut Session<'_>,
    mut events: Events,
    asked: Instant,
    hold: Option<Duration>,
) {
    session.report.skip(&WHILE_OPEN, "too few notices came: use the app during `--watch SECONDS`");
    session.report.skip(&[Rule::KeepAlive], "the watch was not quiet for long enough");
    session.report.skip(&[Rule::WatchEnds], "the provider did not end the watch");
    let (mut heard, mut has_result) = (Instant::now(), false);
    let end = heard + hold.unwrap_or(DEFAULT_HOLD);
    let mut pace = Pace { earliest: asked, notices: 0 };
    while Instant::now() < end {
        let overdue = heard + LONGEST_SILENCE + SLACK;
        let Ok(event) = timeout_at(end.min(overdue), events.next()).await else {
            if overdue <= end {
                session.report.fail(Rule::KeepAlive, "a quiet watch", "a comment in 15 s", "none");
            }
            return;
        };
        let silence = heard.elapsed();
        heard = Instant::now();
        match event {
            // One that comes with a message shows nothing about a quiet watch.
            Event::Comment if silence < NOTICE_GAP => {}
            Event::Comment => {
                session.report.pass(Rule::KeepAlive);
                if hold.is_none() {
                    return;
                }
            }
            Event::Message(text) => {
                let message = parse(session, &text);
                has_result |= message.get("result").is_some();
                if is_notice(session, &message, text.len()) {
                    pace.test(session, heard);
                }
            }
            Event::Oversize => {
                let got = "a message too long to read";
                return session.report.fail(Rule::WatchMessages, "a watch", "a short notice", got);
            }
            // A provider may end a watch at any time.
            Event::End => {
                let (at, expected) = ("the end of a watch", "a final result");
                session.report.expect(Rule::WatchEnds, has_result, at, expected, "none");
                return;
            }
        }
    }
}

/// Tests a message that follows the acknowledgment.
fn is_notice(session: &mut Session<'_>, message: &Value, len: usize) -> bool {
    let (report, rule) = (&mut *session.report, Rule::WatchMessages);
    if let Some(result) = message.get("result") {
        let held = message["id"] == ID
            && result["resultType"] == "complete"
            && is_tagged(&result["_meta"]);
        let expected = "a complete result with the request's id, twice";
        report.expect(rule, held, "the end of a watch", expected, "another result");
        return false;
    }
    let notice = json!({
        "jsonrpc": "2.0",
        "method": "notifications/resources/updated",
        "params": {"_meta": {META_SUBSCRIPTION: ID}, "uri": CURRENT_URI},
    });
    let got = format_args!("another message, of {len} bytes");
    report.expect(rule, *message == notice, "a notice", &notice, got);
    message["method"] == notice["method"]
}

fn parse(session: &mut Session<'_>, text: &str) -> Value {
    session.keeps_secret("a watch", text.as_bytes());
    json::parse(text.as_bytes()).unwrap_or_default()
}

fn is_tagged(meta: &Value) -> bool {
    meta[META_SUBSCRIPTION] == ID
}

/// Notices that were sent well apart can arrive together, so this tracks the earliest moment at
/// which a provider that keeps the pace could have sent each one.
struct Pace {
    earliest: Instant,
    notices: usize,
}

impl Pace {
    fn test(&mut self, session: &mut Session<'_>, arrived: Instant) {
        self.notices += 1;
        // Timers round, and may fire a little early.
        let early = self.earliest.saturating_duration_since(arrived + NOTICE_GAP / 10);
        if self.notices > 1 {
            let at = format_args!("notice {}", self.notices);
            let got = format_args!("one at least {} ms early", early.as_millis());
            session.report.expect(
                Rule::WatchPace,
                early.is_zero(),
                at,
                "250 ms between notices",
                got,
            );
        }
        let sent = arrived.checked_sub(SLACK).map_or(self.earliest, |sent| sent.max(self.earliest));
        self.earliest = sent + NOTICE_GAP;
    }
}
