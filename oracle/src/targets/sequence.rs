//! Sequences of publishes, edits, placements and reads, against the model.

use std::thread;

use ambient_engine::{Body, Snapshot};
use serde_json::{Value, json};

use crate::json::{assert_same, items};
use crate::model::{Model, Problem};
use crate::script::Script;
use crate::subject::{CURRENT, Subject, resource_text, without_instance};
use crate::{rules, typed};

/// The most batches in a sequence, which keeps the slow model's run short.
const MAX_BATCHES: usize = 48;
/// How many ids that leave unread are sure to answer `gone`.
const SURELY_REMEMBERED: usize = 1024;
/// What `instance` adds to an answer's text.
const INSTANCE_BYTES: usize = r#""instance":"","#.len() + 32;

/// Draws limits and a sequence from `input`, and runs it on the engine and on the model. Answers,
/// repairs, locations and notices must agree, and a twin that is given each state as one whole
/// publish must answer the same bytes.
///
/// # Panics
///
/// They disagree. The sequence is then printed in the line protocol's form.
pub fn sequence(input: &[u8]) {
    let mut script = Script::new(input);
    let settings = script.settings();
    let subject = Subject::new(settings);
    let mut run = Run {
        watch: (!settings.pinned && script.dice.one_in(2)).then(|| subject.watch()),
        subject,
        twin: Subject::new(settings),
        model: Model::new(settings),
        script,
        held: Vec::new(),
        history: Vec::new(),
    };
    if let Some(watch) = &mut run.watch {
        assert_eq!(run.subject.notices(watch), 0, "a notice came before any change");
    }
    while !run.script.dice.is_spent() && run.history.len() < MAX_BATCHES {
        run.write();
        // Unread snapshots matter too: the cache must catch up over several at once.
        if !run.script.dice.one_in(3) {
            run.read();
        }
    }
    run.read();
    for (snapshot, body, then) in run.held.drain(..) {
        assert!(without_instance(&snapshot.answer()) == then, "a held snapshot changed");
        let late = resource_text(body).expect("`current` is always there");
        assert!(without_instance(&late) == then, "a reply changed while it waited");
    }
}

struct Run<'a> {
    script: Script<'a>,
    model: Model,
    subject: Subject,
    twin: Subject,
    watch: Option<Body>,
    /// Snapshots and unsent replies, each with the answer that it had when it was taken.
    held: Vec<(Snapshot, Body, String)>,
    history: Vec<Value>,
}

impl Run<'_> {
    fn write(&mut self) {
        let steps = self.script.batch(&self.model);
        let line = match &steps[..] {
            [only] if only.is_object() => only.clone(),
            _ => steps.clone().into(),
        };
        let text = line.to_string();
        self.history.push(line);
        let before = self.watch.is_some().then(|| self.model.watched());
        let reported: Vec<Problem> = if self.script.typed {
            let report = typed::apply(&self.subject.provider, &steps);
            report.into_iter().map(|fix| (fix.kind.code().into(), Some(fix.id.clone()))).collect()
        } else {
            self.subject.line(text.as_bytes())
        };
        self.model.apply(&steps).check(&reported);

        if let (Some(watch), Some([served, uncut])) = (&mut self.watch, before) {
            let [served_now, uncut_now] = self.model.watched();
            // Past the limit on bytes the model does not know what is served, only of what.
            let is_known = fits(&uncut, &self.model) && fits(&uncut_now, &self.model);
            let least = usize::from(is_known && served != served_now);
            // A tree that goes over its limits, or comes back, may get a notice even if what is
            // left of it was marked already and so is the same.
            let crosses = (served == uncut) != (served_now == uncut_now);
            let most = if is_known && !crosses { least } else { usize::from(uncut != uncut_now) };
            let notices = self.subject.notices(watch);
            assert!((least..=most).contains(&notices), "{notices} notices, not {least} to {most}");
        }
    }

    fn read(&mut self) {
        let text = self.subject.current();
        self.check_answer(&text);
        let text = without_instance(&text);
        let snapshot = self.subject.provider.snapshot();
        assert!(without_instance(&snapshot.answer()) == text, "the snapshot's answer differs");

        if self.script.dice.one_in(2) {
            self.twin.line(self.model.as_publish().to_string().as_bytes());
            let whole = without_instance(&self.twin.current());
            assert!(whole == text, "edits gave {text:.2000}\na publish gave {whole:.2000}");
        }

        let mut ids: Vec<String> = self.model.notable_ids().into_iter().cloned().collect();
        ids.extend((0..4).map(|_| self.script.known_id(&self.model)));
        let steps = self.history.last().map_or(&[][..], items).iter().chain(self.history.last());
        ids.extend(steps.filter_map(|step| step["id"].as_str()).map(str::to_owned));
        for (nth, id) in ids.iter().rev().enumerate() {
            let (got, expected) = (json!(snapshot.locate(id)), self.model.locate(id));
            let forgotten = expected["state"] == "gone" && got.is_null();
            if !(forgotten && self.model.departures() > SURELY_REMEMBERED) {
                assert_same(&format!("the location of {id}"), &got, &expected);
            }
            if nth == 0 {
                assert_same("the served location", &self.subject.locate(id), &got);
            }
        }

        if self.script.dice.one_in(8) {
            self.held.push((snapshot, self.subject.read(CURRENT), text));
        }
    }

    fn check_answer(&self, text: &str) {
        let answer = rules::check(text, self.model.settings.limits);
        let uncut = self.model.uncut_answer();
        let expected = self.model.answer();
        if fits(&uncut, &self.model) && fits(&expected, &self.model) {
            return assert_same("the answer", &answer, &expected);
        }
        // How much of the limit on bytes is used is the engine's choice.
        rules::check_cut_from(&answer["root"], &uncut["root"]);
        assert_eq!(answer["sensitive"], uncut["sensitive"]);
        assert!(answer["display"].is_null() || answer["display"] == uncut["display"]);
    }
}

fn fits(answer: &Value, model: &Model) -> bool {
    answer.to_string().len() + INSTANCE_BYTES <= model.settings.limits.answer_bytes
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let way = if self.script.typed { "the Rust API" } else { "the line protocol" };
            eprintln!("through {way}, with {:?}:", self.model.settings);
            self.history.iter().for_each(|line| eprintln!("{line}"));
        }
    }
}
