//! The methods of both generations of MCP.

use bytes::Bytes;
use http::StatusCode;
use serde_json::{Value, json};

use super::request::{INVALID_PARAMS, Id, LEGACY_UNKNOWN_RESOURCE, METHOD_NOT_FOUND, Request};
use super::results::{AFTER_URI, Results, Starts};
use super::{Endpoint, Reply, WatchEvents};
use crate::answer::Renderer;
use crate::model::protocol::{CURRENT_URI, LEGACY_MCP_VERSIONS, LOCATION_PREFIX, TOOL};
use crate::model::{Location, Placement};
use crate::tree::{Found, Tree};
use crate::wire::parse::Json;
use crate::wire::write_inside_string;

/// Room for a location of one rectangle.
const LOCATION_BYTES: usize = 256;

/// What a request leads to.
pub(crate) enum Outcome {
    Json(StatusCode, Reply),
    /// It was a notification.
    Accepted,
    Watch(WatchEvents),
    /// Only the app's callback can answer it.
    Ask(Ask),
}

/// A `locate` that waits for the app.
pub(crate) struct Ask {
    pub element: String,
    id: Id<'static>,
    is_legacy: bool,
}

fn ok(reply: Reply) -> Outcome {
    Outcome::Json(StatusCode::OK, reply)
}

impl Endpoint {
    pub(super) fn call(&self, request: &Request<'_>) -> Outcome {
        let (settings, id) = (&self.store.settings, &request.id);
        let results = Results { settings, is_legacy: request.is_legacy };
        let whole = |result: Value| ok(Reply::whole(id, &result));
        match (request.method, request.is_legacy) {
            ("resources/read", _) => self.read(request),
            ("resources/list", _) => whole(results.resources()),
            ("resources/templates/list", _) => whole(results.templates()),
            ("ping", _) => whole(results.ping()),
            ("tools/list", _) if settings.offers_tool => whole(results.tools()),
            ("tools/call", _) if settings.offers_tool => ok(self.call_tool(request)),
            ("server/discover", false) => whole(results.discover()),
            ("subscriptions/listen", false) if !settings.pinned => listen(request),
            ("initialize", true) => {
                let asked = request.param("protocolVersion").and_then(Json::as_str);
                let known = asked.filter(|version| LEGACY_MCP_VERSIONS.contains(version));
                whole(results.initialize(known.unwrap_or(LEGACY_MCP_VERSIONS[0])))
            }
            (_, is_legacy) => Outcome::Json(
                if is_legacy { StatusCode::OK } else { StatusCode::NOT_FOUND },
                Reply::error(Some(id), METHOD_NOT_FOUND, "method not found", None),
            ),
        }
    }

    fn starts(&self, is_legacy: bool) -> &Starts {
        &self.starts[usize::from(is_legacy)]
    }

    fn read(&self, request: &Request<'_>) -> Outcome {
        let (settings, id, is_legacy) = (&self.store.settings, &request.id, request.is_legacy);
        let Some(uri) = request.uri else {
            return ok(Reply::error(
                Some(id),
                INVALID_PARAMS,
                "`params.uri` must be a string",
                None,
            ));
        };
        if uri == CURRENT_URI {
            let start = [&self.starts(is_legacy).read, CURRENT_URI, AFTER_URI].map(str::as_bytes);
            let len = start.iter().map(|piece| piece.len()).sum();
            let reply = Reply::result(id, len, |out| out.extend_from_slices_copy(&start));
            let answer = self.read_current(|_, renderer| renderer.escaped().clone());
            return ok(reply.then(answer).ending(r#""}]}}"#));
        }
        let Some(element) = uri.strip_prefix(LOCATION_PREFIX) else {
            return ok(unknown_resource(id, uri, is_legacy));
        };
        match self.store.read().locate(element, None, settings) {
            Found::At(location) => ok(self.located(id, &location, is_legacy)),
            Found::Unplaced if self.has_callback => {
                Outcome::Ask(Ask { element: element.to_owned(), id: id.to_owned(), is_legacy })
            }
            _ => ok(unknown_resource(id, uri, is_legacy)),
        }
    }

    /// Answers with what the callback gave. The element may have left, or been hidden, meanwhile.
    pub fn finish(&self, ask: &Ask, mut placement: Option<Placement>) -> Reply {
        placement.as_mut().map(Placement::repair);
        let found =
            self.store.read().locate(&ask.element, placement.as_ref(), &self.store.settings);
        match found.location() {
            Some(location) => self.located(&ask.id, &location, ask.is_legacy),
            None => unknown_resource(
                &ask.id,
                &format!("{LOCATION_PREFIX}{}", ask.element),
                ask.is_legacy,
            ),
        }
    }

    fn located(&self, id: &Id<'_>, location: &Location, is_legacy: bool) -> Reply {
        let start = [&self.starts(is_legacy).read, LOCATION_PREFIX, &location.id, AFTER_URI];
        let len = start.iter().map(|piece| piece.len()).sum::<usize>() + LOCATION_BYTES;
        Reply::result(id, len, |out| {
            out.extend_from_slices_copy(&start.map(str::as_bytes));
            write_inside_string(&mut *out, location);
            out.extend_from_slice_copy(br#""}]}}"#);
        })
    }

    fn call_tool(&self, request: &Request<'_>) -> Reply {
        let (settings, id, is_legacy) = (&self.store.settings, &request.id, request.is_legacy);
        if request.param("name").and_then(Json::as_str) != Some(TOOL) {
            return Reply::error(Some(id), INVALID_PARAMS, "unknown tool", None);
        }
        self.read_current(|tree, renderer| {
            // A tool's callers don't know the mark, so they can't ask the user for consent.
            if tree.head.sensitive && !tree.is_withheld(settings) {
                return Reply::whole(id, &Results { settings, is_legacy }.tool_withheld());
            }
            let mut both = renderer.escaped().to_vec();
            both.push(Bytes::from_static(br#""}],"structuredContent":"#));
            both.extend(renderer.plain());
            Reply::starting(id, &self.starts(is_legacy).call).then(both.into()).ending("}}")
        })
    }

    fn read_current<T>(&self, take: impl FnOnce(&Tree, &mut Renderer) -> T) -> T {
        let reading = &mut *self.reading();
        // Loaded under the lock, so that the renderer meets snapshots in order.
        let tree = self.store.read();
        reading.renderer.render(&tree, &self.store.settings, reading.watches > 0);
        reading.last_read = Some(reading.renderer.changes());
        take(&tree, &mut reading.renderer)
    }
}

fn listen(request: &Request<'_>) -> Outcome {
    let uris = || request.param("notifications")?.get("resourceSubscriptions")?.items();
    if uris().into_iter().flatten().any(|uri| uri.as_str() == Some(CURRENT_URI)) {
        return Outcome::Watch(WatchEvents::new(&request.id));
    }
    request.refuse(INVALID_PARAMS, "`resourceSubscriptions` must name ambient://current")
}

fn unknown_resource(id: &Id<'_>, uri: &str, is_legacy: bool) -> Reply {
    let code = if is_legacy { LEGACY_UNKNOWN_RESOURCE } else { INVALID_PARAMS };
    Reply::error(Some(id), code, "unknown resource", Some(json!({ "uri": uri })))
}
