//! `ambient check` passes providers that are right, and names the rule that each wrong one breaks.

#![cfg(unix)]

mod answers;
mod app;
mod descriptors;
mod proxy;
mod requests;
mod spoil;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ambient_engine::{Element, Role};
use hyper::service::service_fn;
use serde_json::{Value, json};

use app::{App, Verdict};
use proxy::{Fault, broken};

/// Skips the wait for a keep-alive.
const QUICKLY: &[&str] = &["--watch", "0"];
const ON_A_WATCH: [&str; 4] = ["watch-messages", "watch-pace", "watch-ends", "keep-alive"];

fn faults() -> Vec<(&'static str, Fault)> {
    let tables = [descriptors::faults(), requests::faults(), answers::faults()];
    let mut faults: Vec<_> = tables.into_iter().flatten().collect();
    // The slowest goes first.
    faults.sort_by_key(|(rule, _)| *rule != "keep-alive");
    faults
}

/// Runs `test` on each case, a few at a time since most of a case is waiting, and gathers its complaints.
fn each<T: Send>(cases: Vec<T>, test: impl Fn(T) -> Option<String> + Sync) {
    let (cases, complaints) = (Mutex::new(cases.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some((number, case)) = next() {
                    let complaint = test(case).map(|text| format!("case {number}: {text}"));
                    complaints.lock().unwrap().extend(complaint);
                }
            });
        }
    });
    let complaints = complaints.into_inner().unwrap();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[track_caller]
fn assert_clean(verdict: &Verdict, skipped: &[&str]) {
    assert_eq!(verdict.broken(), [] as [&Value; 0]);
    let mut unexpected = verdict.rules("skip");
    // A watch can be tested only for what happens to come on it, and these are not helpers.
    unexpected.retain(|rule| !ON_A_WATCH.contains(rule) && *rule != "precedence");
    assert_eq!(unexpected, skipped.iter().copied().collect());
}

#[test]
fn each_fault_breaks_its_rule_and_no_other() {
    each(faults(), |(rule, fault)| {
        let verdict = broken(fault).check(if ON_A_WATCH.contains(&rule) { &[] } else { QUICKLY });
        let right = match verdict.broken()[..] {
            [only] => {
                let status = if only["level"] == "must" { "fail" } else { "warn" };
                only["rule"] == rule
                    && only["status"] == status
                    && only["findings"][0]["got"].is_string()
            }
            _ => false,
        };
        (!right).then(|| format!("expected `{rule}`, got {}", json!(verdict.broken())))
    });
}

#[test]
fn every_rule_has_a_fault_and_a_row_in_the_docs() {
    let verdict = App::alone(|builder| builder).check(QUICKLY);
    let rules: BTreeSet<_> =
        verdict.outcomes().map(|each| each["rule"].as_str().unwrap()).collect();
    assert_eq!(rules, faults().iter().map(|(rule, _)| *rule).collect());

    let docs = include_str!("../../../docs/conformance.md");
    for outcome in verdict.outcomes() {
        let [rule, source, says] =
            ["rule", "source", "says"].map(|key| outcome[key].as_str().unwrap());
        let should = if outcome["level"] == "should" { " (should)" } else { "" };
        let row = format!("| `{rule}`{should} | {source} | {says} |");
        assert!(docs.contains(&row), "docs/conformance.md lacks {row}");
    }
    for rule in verdict.0["unchecked"].as_array().unwrap() {
        assert!(docs.contains(rule["says"].as_str().unwrap()), "docs/conformance.md lacks {rule}");
    }
}

#[test]
fn what_the_protocol_leaves_open_breaks_no_rule() {
    each(answers::liberties(), |liberty| {
        let verdict = broken(liberty).check(&[]);
        (!verdict.broken().is_empty()).then(|| json!(verdict.broken()).to_string())
    });
}

#[test]
fn our_provider_passes_alone() {
    let verdict = App::alone(|builder| builder).check(&[]);
    assert_clean(&verdict, &["tool", "watch-declared"]);
    assert!(verdict.rules("pass").contains("keep-alive"));
}

#[test]
fn our_provider_passes_mounted() {
    let app = App::start(|responder, _| {
        service_fn(move |request| {
            let mut responder = responder.clone();
            async move {
                Ok::<_, Infallible>(
                    tower_service::Service::call(&mut responder, request).await.unwrap(),
                )
            }
        })
    });
    let verdict = app.check(&[]);
    assert_clean(&verdict, &["watch-declared"]);
    assert!(verdict.rules("pass").contains("keep-alive"));
}

#[test]
fn our_provider_passes_pinned() {
    let skipped = ["tool", "watch-opens", "watch-guarded", "watch-filter"];
    assert_clean(&App::alone(|builder| builder.pinned(true)).check(&[]), &skipped);
}

#[test]
fn our_provider_passes_with_the_tool_whether_or_not_it_is_sensitive() {
    let app = App::alone(|builder| builder.tool(true));
    for sensitive in [false, true] {
        app.provider.edit(|tree| tree.sensitive(sensitive));
        assert_clean(&app.check(QUICKLY), &["watch-declared"]);
    }
}

#[test]
fn our_provider_passes_with_no_locate() {
    let verdict = App::alone(|builder| builder.locate(false)).check(QUICKLY);
    assert_clean(&verdict, &["tool", "locate", "location", "watch-declared"]);
}

#[test]
fn our_provider_passes_with_a_bare_root() {
    let app = App::alone(|builder| builder);
    app.provider.publish(Element::application("app", "Notes"));
    assert_clean(&app.check(QUICKLY), &["tool", "location", "watch-declared"]);
}

#[test]
fn our_provider_passes_with_a_tree_at_its_depth_limit() {
    let app = App::alone(|builder| builder.tool(true));
    let leaf = Element::new("leaf", Role::Text).text("deep");
    let chain =
        (0..58).fold(leaf, |child, n| Element::new(format!("e{n}"), Role::Group).child(child));
    app.provider.publish(Element::application("app", "Notes").child(chain));
    assert_clean(&app.check(QUICKLY), &["location", "watch-declared"]);
}

#[test]
fn our_provider_passes_while_the_user_types() {
    let (app, done) = (App::alone(|builder| builder), AtomicBool::new(false));
    let verdict = std::thread::scope(|scope| {
        scope.spawn(|| {
            for key in (0..3000).take_while(|_| !done.load(Ordering::Relaxed)) {
                app.provider.edit(|tree| tree.display(key.to_string().as_str()));
                std::thread::sleep(Duration::from_millis(10));
            }
        });
        let verdict = app.check(&["--watch", "2"]);
        done.store(true, Ordering::Relaxed);
        verdict
    });
    assert_clean(&verdict, &["tool", "watch-declared"]);
    assert!(verdict.rules("pass").is_superset(&["watch-messages", "watch-pace"].into()));
}

#[test]
fn a_deep_answer_is_checked_as_far_as_a_host_would_read_it() {
    for (depth, failed) in [(500, "unique-id"), (5_000, "read")] {
        let app = broken(spoil::after(move |asked, said| {
            if asked.is_modern()
                && asked.message["params"]["uri"] == "ambient://current"
                && let Some(text) = said.message.pointer_mut("/result/contents/0/text")
            {
                let open = r#"{"id":"twin","role":"Group","children":["#.repeat(depth);
                let chain = format!(
                    r#""children":[{open}{{"id":"x","role":"Row"}}{},"#,
                    "]}".repeat(depth)
                );
                *text = text.as_str().unwrap().replacen(r#""children":["#, &chain, 1).into();
            }
        }));
        let verdict = app.check(QUICKLY);
        assert_eq!(
            (verdict.rules("fail"), verdict.rules("warn")),
            ([failed].into(), ["depth"].into())
        );
    }
}

#[test]
fn a_failure_names_the_rule_the_place_what_was_expected_and_what_came() {
    let children: Vec<_> =
        (0..8).map(|n| json!({"id": format!("e{n}"), "role": "Row", "selected": false})).collect();
    let output = broken(spoil::element(json!({"children": children}))).run(QUICKLY);
    let text = String::from_utf8(output.stdout).unwrap();
    for line in [
        "FAIL  states            `selected`, `focused` and `hovered` are sent only as `true` (5.3)",
        "        `selected` of root/2/4: expected `true`, got `false`\n        and 3 more",
        "These can't be checked from outside:",
    ] {
        assert!(text.contains(line), "{text}");
    }
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_provider_that_never_answers_fails_and_passes_nothing_untried() {
    let app = App::new(|builder| builder);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let _responder = app.provider.mount(&silent, "/ambient").unwrap();
    let verdict = app.check(&[]);
    assert_eq!(verdict.rules("fail"), ["responds"].into());
    let without_requests =
        ["private", "descriptor", "endpoint", "process", "owner", "loopback", "started"];
    assert_eq!(verdict.rules("pass"), without_requests.into());
}

#[test]
fn no_request_goes_to_a_provider_whose_descriptor_others_can_read() {
    use std::os::unix::fs::PermissionsExt;

    static ASKED: AtomicBool = AtomicBool::new(false);
    let app = broken(spoil::before(|_| ASKED.store(true, Ordering::Relaxed)));
    std::fs::set_permissions(app.descriptor_path(), PermissionsExt::from_mode(0o644)).unwrap();
    let path = app.descriptor_path();
    for args in [&[][..], &["org.example.notes"], &[path.to_str().unwrap()]] {
        assert_eq!(app.check(args).rules("fail"), ["private"].into());
    }
    assert!(!ASKED.load(Ordering::Relaxed));
}

#[test]
fn of_several_providers_it_checks_the_one_that_is_named() {
    let app = App::alone(|builder| builder);
    let other = ambient_engine::App::new("org.example.other", "Other", "1");
    let builder =
        ambient_engine::Provider::builder(other).folder(app.folder.path().join("providers"));
    let _other = builder.start().unwrap();

    let complaint = String::from_utf8(app.run(QUICKLY).stderr).unwrap();
    assert!(complaint.contains("org.example.notes") && complaint.contains("org.example.other"));
    let verdict = app.check(&["Notes", "--watch", "0"]);
    assert_eq!(verdict.0["descriptor"], json!(app.descriptor_path()));
}

#[test]
fn our_provider_passes_as_a_helper() {
    let verdict =
        App::alone(|builder| builder.helper_for("org.example.browser", "plugin")).check(QUICKLY);
    assert_clean(&verdict, &["tool", "watch-declared"]);
    assert!(verdict.rules("pass").contains("precedence"));
}

#[test]
fn no_provider_is_an_error_and_no_report() {
    let output = App::new(|builder| builder).run(&["--json"]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b""[..]));
    assert!(String::from_utf8(output.stderr).unwrap().contains("provider"));
}
