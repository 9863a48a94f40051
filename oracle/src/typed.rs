//! Steps in the line protocol's form, made through the Rust API.

use ambient_engine::{
    Caption, Content, Edit, Element, Frame, Placement, Provider, Publication, Rect, Report, Role,
};
use serde_json::{Value, from_value};

use crate::json::items;

/// Makes one snapshot of steps that a typed script drew.
pub(crate) fn apply(provider: &Provider, steps: &[Value]) -> Report {
    match steps {
        [only] if only["op"] == "publish" => provider.publish(publication(only)),
        _ => provider.edit(|tree| steps.iter().for_each(|step| edit(tree, step))),
    }
}

fn edit(tree: &mut Edit, step: &Value) {
    let (id, index) = (text(&step["id"]), step["index"].as_u64().map(|index| index as usize));
    match (text(&step["op"]), step["parent"].as_str(), index) {
        ("publish", ..) => tree.publish(publication(step)),
        ("set", None, _) => tree.set(element(&step["element"])),
        ("set", Some(parent), None) => tree.append(parent, element(&step["element"])),
        ("set", Some(parent), Some(at)) => tree.insert(parent, at, element(&step["element"])),
        ("move", Some(parent), Some(at)) => tree.move_to(id, parent, at),
        ("text", ..) => tree.set_text(id, text(&step["text"])),
        ("remove", ..) => tree.remove(id),
        ("focus", ..) if step["id"].is_null() => tree.clear_focus(),
        ("focus", ..) => tree.focus(id),
        ("hover", ..) if step["id"].is_null() => tree.clear_hover(),
        ("hover", ..) => tree.hover(id),
        ("display", ..) if step["title"].is_null() => tree.clear_display(),
        ("display", ..) => tree.display(caption(step)),
        ("sensitive", ..) => tree.sensitive(step["value"] == true),
        ("place", ..) => tree.place(id, placement(step)),
        ("frame", ..) => match frame(step) {
            Some(frame) => tree.frame(text(&step["frame"]), frame),
            None => tree.remove_frame(text(&step["frame"])),
        },
        ("keep", ..) => tree.keep(id),
        ("release", ..) => tree.release(id),
        _ => unreachable!("the Rust API has no form for {step}"),
    };
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn publication(step: &Value) -> Publication<'static> {
    let publication = Publication::new(element(&step["root"])).display(caption(&step["display"]));
    match step["sensitive"].as_bool() {
        Some(sensitive) => publication.sensitive(sensitive),
        None => publication,
    }
}

fn caption(display: &Value) -> Caption {
    Caption::new(text(&display["title"])).detail(text(&display["detail"]))
}

fn element(given: &Value) -> Element {
    let role = Role::from_name(text(&given["role"])).expect("a typed script draws real roles");
    let mut element = Element::new(text(&given["id"]), role)
        .subrole(text(&given["subrole"]))
        .title(text(&given["title"]))
        .url(text(&given["url"]));
    element.selected = given["selected"] == true;
    element.focused = given["focused"] == true;
    element.hovered = given["hovered"] == true;
    element.visible = given["visible"].as_bool();
    element.attributes = given["attributes"].as_object().cloned().unwrap_or_default();
    element.content = items(&given["content"]).iter().map(content).collect();
    match given["children"].as_array() {
        Some(children) => element.children(children.iter().map(self::element)),
        None => element,
    }
}

fn content(block: &Value) -> Content {
    let is_plain = block["type"] == "text" && block.as_object().is_some_and(|all| all.len() == 2);
    match block["text"].as_str() {
        Some(text) if is_plain => Content::text(text),
        _ => Content::from_json(block.clone()),
    }
}

fn rect(given: &Value) -> Option<Rect> {
    from_value(given.clone()).ok()
}

fn placement(step: &Value) -> Placement {
    let mut placement = Placement::new(items(&step["rects"]).iter().filter_map(rect));
    placement.frame = step["frame"].as_str().map(str::to_owned);
    placement.window = step["window"].as_i64();
    placement.avoid = rect(&step["avoid"]);
    placement.edge = from_value(step["edge"].clone()).ok();
    placement
}

fn frame(step: &Value) -> Option<Frame> {
    let (x, y, clip) = (step["x"].as_f64(), step["y"].as_f64(), rect(&step["clip"]));
    let frame = Frame { x: x.unwrap_or(0.0), y: y.unwrap_or(0.0), clip };
    (x.is_some() || y.is_some() || clip.is_some()).then_some(frame)
}
