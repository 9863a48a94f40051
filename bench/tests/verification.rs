//! A benchmark's figure is worth only as much as its check of the answer.

use ambient_bench::client::{Call, Client, answer_text};
use ambient_bench::measure;
use ambient_bench::operations::CATALOGUE;
use ambient_bench::servers;
use ambient_bench::workload::{Change, Document, Step, Trace, Workload};

#[test]
fn every_operation_passes_its_own_checks() {
    let page = Workload::page(217).unwrap();
    // Those that need the `ambient` command are left to the smoke test.
    for (name, _, make) in CATALOGUE.iter().filter(|entry| !entry.0.starts_with("serve/")) {
        let run = make(&page).and_then(|mut operation| {
            measure::time(operation.as_mut())?;
            measure::time(operation.as_mut())?;
            operation.verify()
        });
        run.unwrap_or_else(|error| panic!("{name}: {error:#}"));
    }
}

#[test]
fn an_answer_that_lacks_a_change_is_refused() {
    for change in [Change::One, Change::Percent, Change::All, Change::Ids] {
        let mut document = Document::new(&Workload::page(217).unwrap());
        let server = servers::engine(&document).unwrap();
        let mut client = Client::new(server.endpoint().unwrap());
        let reply = client.call(Call::Current).unwrap();
        let answer = answer_text(reply).unwrap();
        assert!(document.check(reply).is_ok() && document.verify(&answer).is_ok());

        document.change(change).unwrap();
        assert!(document.check(reply).is_err() && document.verify(&answer).is_err());
    }
}

#[test]
fn changing_everything_changes_each_element() {
    let page = Workload::page(217).unwrap();
    let mut document = Document::new(&page);
    document.change(Change::All).unwrap();
    for (old, new) in page.root.descendants().zip(document.model.descendants()) {
        assert!(old.content != new.content || old.title != new.title, "{} is the same", old.id);
    }
}

#[test]
fn a_trace_becomes_steps_on_lines() {
    let recording = |end: &str| {
        let patches = r#"[{"patches":[[1,0,"\nb"]]},{"patches":[[1,1,""]]}]"#;
        format!(r#"{{"startContent":"é","endContent":"{end}","txns":{patches}}}"#)
    };
    let trace = Trace::parse("t".into(), &recording("éb")).unwrap();
    let describe = |step: &Step| match step {
        Step::SetText { id, text } => format!("{id}={text}"),
        Step::Insert { index, id, text } => format!("{id}={text} at {index}"),
        Step::Remove { id } => format!("-{id}"),
        Step::Focus { id } => format!(">{id}"),
    };
    let steps: Vec<Vec<_>> =
        trace.keystrokes.iter().map(|k| k.iter().map(describe).collect()).collect();
    assert_eq!(steps[0], ["line-0=é", ">line-0"]);
    assert_eq!(steps[1], ["line-0=é", "line-1=b at 1", ">line-1"]);
    assert_eq!(steps[2], ["-line-1", "line-0=éb", ">line-0"]);
    assert!(Trace::parse("t".into(), &recording("other")).is_err());
}
