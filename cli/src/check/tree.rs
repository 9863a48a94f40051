//! The rules of the element tree (section 5).

use std::collections::HashSet;
use std::fmt::{self, Display};

use ambient_engine::is_valid_id;
use serde_json::Value;

use super::content;
use super::report::{Field, Report, Shape, is_word, items, list_of, one_of};
use super::rules::Rule;

/// Spelled out, and not taken from the engine, whose answers this judges too.
const ROLES: [&str; 13] = [
    "Application",
    "Window",
    "Group",
    "List",
    "Table",
    "Row",
    "Cell",
    "Text",
    "Heading",
    "Link",
    "Image",
    "Page",
    "Document",
];

/// How many marked elements, and how many others, are located. Each may cost the app a layout.
const SAMPLES_OF_A_KIND: usize = 8;

/// An element to locate.
pub struct Sample<'a> {
    pub id: &'a str,
    pub place: String,
}

/// Tests every element, and picks some to locate. `newer` allows roles and blocks of later patches.
pub fn test<'a>(report: &mut Report, root: &'a Value, newer: bool) -> Vec<Sample<'a>> {
    // A bare root keeps this rule, though it has no child to test it on.
    report.pass(Rule::FocusPath);
    let mut walk = Walk {
        report,
        newer,
        place: Place(Vec::new()),
        ids: HashSet::new(),
        hovered: false,
        marked: Vec::new(),
        plain: Vec::new(),
    };
    walk.element(root, true);
    walk.marked.into_iter().chain(walk.plain).collect()
}

/// An element's position, as in `root/0/2`. An id is the app's text, and may say too much.
struct Place(Vec<usize>);

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("root")?;
        self.0.iter().try_for_each(|index| write!(f, "/{index}"))
    }
}

struct Walk<'a, 'r> {
    report: &'r mut Report,
    newer: bool,
    place: Place,
    ids: HashSet<&'a str>,
    hovered: bool,
    marked: Vec<Sample<'a>>,
    plain: Vec<Sample<'a>>,
}

impl<'a> Walk<'a, '_> {
    /// Recurses no deeper than the parser did.
    fn element(&mut self, element: &'a Value, parent_visible: bool) {
        let shape = Shape(Some(element));
        if !self.report.expect(
            Rule::ElementFields,
            element.is_object(),
            &self.place,
            "an object",
            shape,
        ) {
            return;
        }
        self.identity(element);
        self.fields(element);
        self.states(element, parent_visible);
        self.attributes(&element["attributes"]);
        content::test(self.report, &self.place, element, self.newer);

        let visible = element["visible"].as_bool().unwrap_or(parent_visible);
        let on_path = self.place.0.is_empty() || element["focused"] == true;
        let mut focus_taken = false;
        for (index, child) in items(&element["children"]).iter().enumerate() {
            self.place.0.push(index);
            let focused = child["focused"] == true;
            let (report, at) = (&mut *self.report, &self.place);
            report.expect(Rule::FocusPath, !focused || on_path, at, "a focused parent", "a gap");
            report.expect(
                Rule::FocusPath,
                !(focused && focus_taken),
                at,
                "no focused sibling",
                "one",
            );
            focus_taken |= focused;
            self.element(child, visible);
            self.place.0.pop();
        }
    }

    fn identity(&mut self, element: &'a Value) {
        let (report, at) = (&mut *self.report, &self.place);
        let valid = |id: &Value| id.as_str().is_some_and(is_valid_id);
        if report.require(Rule::Id, at, element, &Field("id", "1 to 128 of `A-Za-z0-9_-`", &valid))
            && let Some(id) = element["id"].as_str()
            && report.expect(
                Rule::UniqueId,
                self.ids.insert(id),
                at,
                "an id of its own",
                "an earlier element's",
            )
        {
            let marked =
                ["selected", "focused", "hovered"].iter().any(|&state| element[state] == true);
            let samples = if marked { &mut self.marked } else { &mut self.plain };
            if samples.len() < SAMPLES_OF_A_KIND {
                samples.push(Sample { id, place: at.to_string() });
            }
        }

        let known = |role: &Value| one_of(role, &ROLES) || (self.newer && is_word(role));
        report.require(
            Rule::Role,
            at,
            element,
            &Field("role", "one of the thirteen roles", &known),
        );
        let application = element["role"] == "Application";
        if at.0.is_empty() {
            report.expect(Rule::Root, application, at, "the role `Application`", "another");
        } else {
            report.expect(Rule::Root, !application, at, "another role", "`Application`");
        }
    }

    fn fields(&mut self, element: &Value) {
        for field in [
            Field("subrole", "a string that is not empty", &is_word),
            Field("title", "a string", &Value::is_string),
            Field("url", "a string that is not empty", &is_word),
            Field("visible", "`true` or `false`", &Value::is_boolean),
            Field("attributes", "an object", &Value::is_object),
        ] {
            self.report.allow(Rule::ElementFields, &self.place, element, &field);
        }
        let children = Field("children", "a list of one or more", &|list| !items(list).is_empty());
        self.report.allow(Rule::Children, &self.place, element, &children);
    }

    fn states(&mut self, element: &Value, parent_visible: bool) {
        let (report, at) = (&mut *self.report, &self.place);
        for name in ["selected", "focused", "hovered"] {
            report.allow(Rule::States, at, element, &Field(name, "`true`", &|state| state == true));
        }
        let differs = |visible: &Value| *visible != parent_visible;
        report.allow(
            Rule::Visible,
            at,
            element,
            &Field("visible", "nothing, as it is inherited", &differs),
        );
        let hovered = element["hovered"] == true;
        report.expect(
            Rule::Hover,
            !(hovered && self.hovered),
            at,
            "one hovered element",
            "a second",
        );
        self.hovered |= hovered;
    }

    fn attributes(&mut self, attributes: &Value) {
        let at = format_args!("the attributes of {}", self.place);
        for field in [
            Field("author", "a string", &Value::is_string),
            Field("related", "a list of objects", &|list| list_of(list, Value::is_object)),
        ] {
            self.report.allow(Rule::Attributes, at, attributes, &field);
        }
        let stray = |c: char| c.is_uppercase() || c.is_whitespace();
        let lowercase =
            |via: &Value| is_word(via) && via.as_str().is_some_and(|via| !via.contains(stray));
        let via = if self.place.0.is_empty() {
            Field("via", "one lowercase word", &lowercase)
        } else {
            Field("via", "nothing, below the root", &|_| false)
        };
        self.report.allow(Rule::Via, at, attributes, &via);
    }
}
