//! Turns a line's operations into a batch's steps.

use serde_json::Value;

use crate::model::{Caption, Edge, Frame, Placement, Rect, RepairKind, Report};
use crate::tree::Batch;
use crate::wire::parse::Json;

/// What a line leads to, besides its snapshot and its repairs.
#[derive(Default)]
pub(super) struct Outcome {
    /// Why each step that could not be understood was skipped.
    pub skipped: Vec<String>,
    pub synced: Vec<Value>,
}

type Understood<T = ()> = Result<T, String>;

pub(super) fn apply(batch: &mut Batch<'_>, line: Json<'_>, outcome: &mut Outcome) {
    let Some(steps) = line.items().filter(|_| !line.is_object()) else {
        let skipped = step(batch, line, &mut outcome.synced).err();
        return outcome.skipped.extend(skipped);
    };
    for (number, json) in (1..).zip(steps) {
        if let Err(why) = step(batch, json, &mut outcome.synced)
            && outcome.skipped.len() < Report::MAX_REPAIRS
        {
            outcome.skipped.push(format!("step {number}: {why}"));
        }
    }
}

fn step(batch: &mut Batch<'_>, json: Json<'_>, synced: &mut Vec<Value>) -> Understood {
    if !json.is_object() {
        return Err("an operation is a JSON object".into());
    }
    let op = Op(json);
    let name = match op.text("op")? {
        Some(name) => name,
        None if json.get("root").is_some() => "publish",
        None if json.get("role").and_then(Json::as_str) == Some("Application") => {
            op.mark_sensitive(batch);
            batch.publish(json);
            batch.display(None);
            return Ok(());
        }
        None => return Err("it has no `op` or `root`, and is no `Application` element".into()),
    };
    match name {
        "publish" => op.publish(batch)?,
        "set" => {
            let element =
                op.needs("element", "an object", |json| json.is_object().then_some(json))?;
            let index = op.field("index", "a whole number", Json::as_whole_number)?;
            let clamp = |index: i128| usize::try_from(index.max(0)).unwrap_or(usize::MAX);
            batch.set(element, op.text("parent")?, index.map(clamp));
        }
        "text" => batch.set_text(op.id()?, op.needs("text", "a string", Json::as_str)?),
        "remove" => batch.remove(op.id()?),
        "focus" => batch.focus(op.text("id")?),
        "hover" => batch.hover(op.text("id")?),
        "display" => op.display(batch),
        "sensitive" => batch.sensitive(json.get("value").and_then(Json::as_bool) != Some(false)),
        "place" => op.place(batch)?,
        "frame" => op.frame(batch)?,
        "keep" => batch.keep(op.id()?),
        "release" => batch.release(op.id()?),
        "sync" => synced.push(json.get("seq").map_or(Value::Null, Json::to_value)),
        // The name is not repeated, as it could be anything, the user's text included.
        _ => return Err("`op` is not one of the protocol's operations".into()),
    }
    Ok(())
}

/// One operation's fields. `null` is the same as absent.
#[derive(Clone, Copy)]
struct Op<'a>(Json<'a>);

impl<'a> Op<'a> {
    fn field<T>(
        self,
        name: &str,
        kind: &str,
        read: impl FnOnce(Json<'a>) -> Option<T>,
    ) -> Understood<Option<T>> {
        let given = self.0.get(name).filter(|json| !json.is_null());
        given.map(|json| read(json).ok_or_else(|| format!("`{name}` must be {kind}"))).transpose()
    }

    fn needs<T>(
        self,
        name: &str,
        kind: &str,
        read: impl FnOnce(Json<'a>) -> Option<T>,
    ) -> Understood<T> {
        self.field(name, kind, read)?.ok_or_else(|| format!("`{name}` is missing"))
    }

    fn text(self, name: &str) -> Understood<Option<&'a str>> {
        self.field(name, "a string", Json::as_str)
    }

    fn id(self) -> Understood<&'a str> {
        self.needs("id", "a string", Json::as_str)
    }

    /// An optional field that is left out, and reported under `id`, if it is malformed.
    fn lenient<T>(
        self,
        batch: &mut Batch<'_>,
        id: &str,
        name: &'static str,
        read: impl FnOnce(Json<'a>) -> Option<T>,
    ) -> Option<T> {
        let given = self.0.get(name).filter(|json| !json.is_null() && !json.is_empty())?;
        let value = read(given);
        if value.is_none() {
            batch.problem(id, RepairKind::InvalidField(name));
        }
        value
    }

    fn publish(self, batch: &mut Batch<'_>) -> Understood {
        self.mark_sensitive(batch);
        // A root that is no object reads as a bare one: refusing it would leave the old tree served.
        batch.publish(self.0.get("root").ok_or("`root` is missing")?);
        match self.lenient(batch, "", "display", |json| json.is_object().then_some(json)) {
            Some(display) => Op(display).display(batch),
            None => batch.display(None),
        }
        Ok(())
    }

    fn mark_sensitive(self, batch: &mut Batch<'_>) {
        if let Some(mark) = self.0.get("sensitive").filter(|mark| !mark.is_null()) {
            // Only a publish that replaces the tree may take the mark off it.
            let clears = mark.as_bool() == Some(false);
            if !clears || self.0.get("root").is_some() {
                batch.sensitive(!clears);
            }
        }
    }

    fn display(self, batch: &mut Batch<'_>) {
        let title = self.lenient(batch, "", "title", Json::as_str);
        let detail = self.lenient(batch, "", "detail", Json::as_str).unwrap_or_default();
        batch.display(title.map(|title| Caption::new(title).detail(detail)));
    }

    fn place(self, batch: &mut Batch<'_>) -> Understood {
        let (id, rects) = (self.id()?, self.needs("rects", "an array", Json::items)?);
        // One that can't be read is passed on as a malformed one, to be left out and reported.
        let malformed = Rect::new(f64::NAN, 0.0, 0.0, 0.0);
        let mut placement = Placement::new(rects.map(|json| rect(json).unwrap_or(malformed)));
        placement.frame = self.text("frame")?.filter(|name| !name.is_empty()).map(str::to_owned);
        placement.window =
            self.lenient(batch, id, "window", |json| json.as_whole_number()?.try_into().ok());
        placement.avoid = self.lenient(batch, id, "avoid", rect);
        if self.0.get("edge").and_then(Json::as_str) != Some("") {
            placement.edge = self.lenient(batch, id, "edge", edge);
        }
        batch.place(id, placement);
        Ok(())
    }

    fn frame(self, batch: &mut Batch<'_>) -> Understood {
        let named = |json: Json<'a>| json.as_str().filter(|name| !name.is_empty());
        let name = self.needs("frame", "a string that is not empty", named)?;
        let (x, y) = (
            self.field("x", "a number", Json::as_f64)?,
            self.field("y", "a number", Json::as_f64)?,
        );
        let clip = self.lenient(batch, "", "clip", rect);
        let is_set = x.is_some() || y.is_some() || clip.is_some();
        batch.frame(name, is_set.then(|| Frame { x: x.unwrap_or(0.0), y: y.unwrap_or(0.0), clip }));
        Ok(())
    }
}

fn edge(json: Json<'_>) -> Option<Edge> {
    match json.as_str()? {
        "left" => Some(Edge::Left),
        "right" => Some(Edge::Right),
        "top" => Some(Edge::Top),
        "bottom" => Some(Edge::Bottom),
        _ => None,
    }
}

fn rect(json: Json<'_>) -> Option<Rect> {
    let side = |name| json.get(name)?.as_f64();
    Some(Rect::new(side("x")?, side("y")?, side("w")?, side("h")?))
}
