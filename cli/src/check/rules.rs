//! What the check tests, and what it can't.

use serde::Serialize;

/// How firmly a rule is asked for. Only a broken `Must` fails the check.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Must,
    Should,
}

/// A rule in words. `source` is a section of the protocol, or the standard that it builds on.
#[derive(Serialize)]
pub struct Statement {
    pub rule: &'static str,
    pub level: Level,
    pub source: &'static str,
    pub says: &'static str,
}

macro_rules! rules {
    ($($variant:ident $rule:literal $level:ident $source:literal $says:literal;)*) => {
        /// One test of the check.
        #[derive(Clone, Copy)]
        pub enum Rule { $($variant),* }

        /// Indexed by [`Rule`].
        pub const STATEMENTS: &[Statement] = &[
            $(Statement { rule: $rule, level: Level::$level, source: $source, says: $says }),*
        ];
    };
}

rules! {
    Private "private" Must "8" "The descriptor and its folder are private to the user";
    Descriptor "descriptor" Must "8" "The descriptor has every field, a 0.2.x version, and the right name";
    Endpoint "endpoint" Must "7.1" "The endpoint is a path on 127.0.0.1, with no query or fragment";
    Process "process" Must "8" "The process is running, and is the app or the app's child";
    Owner "owner" Must "8" "That process is the one that listens on the port";
    Loopback "loopback" Must "7.1" "The port is bound to loopback only";
    Precedence "precedence" Should "8" "A helper is not shut out by its app's own descriptor";
    Started "started" Must "8" "The descriptor's `started` is a time in UTC";
    Responds "responds" Must "7.1" "The endpoint answers a request that has the descriptor's token";

    Token "token" Must "7.4" "A missing or wrong token gets 401";
    Origin "origin" Must "7.4" "Any `Origin`, on any method, gets 403 with no body";
    NoCors "no-cors" Must "7.1" "No response has an `Access-Control-Allow-*` header";
    OriginFirst "origin-first" Must "7.4" "`Origin` is checked before anything else";
    TokenSecond "token-second" Must "7.1" "The token is checked before the method and the body";
    TokenSecret "token-secret" Must "7.1" "No response holds the token";
    PostOnly "post-only" Must "7.4" "A method other than POST gets 405";
    RefusalHeaders "refusal-headers" Should "HTTP" "401 has `WWW-Authenticate`, and 405 has `Allow`";
    BodyLimit "body-limit" Must "7.4" "A body that is refused for its size gets 413";
    Chunked "chunked" Should "HTTP" "A chunked request is answered like any other";
    Malformed "malformed" Must "7.4" "A body that is no JSON-RPC request gets 400, -32700 or -32600";
    RequestMeta "request-meta" Must "7.4" "A request that lacks a `_meta` field gets 400, -32602";
    HeaderMatch "header-match" Must "7.4" "A missing or disagreeing MCP header gets 400, -32020";
    EncodedName "encoded-name" Must "MCP" "`Mcp-Name` may be sent in base64";
    McpVersion "mcp-version" Must "7.4" "An unknown MCP revision gets 400, -32022";
    UnknownMethod "unknown-method" Must "7.4" "An unknown method gets 404, -32601";
    UnknownResource "unknown-resource" Must "7.4" "An unknown resource or id gets -32602";

    Envelope "envelope" Must "7.1" "A reply is one JSON-RPC message, as JSON, with the request's id";
    NullId "null-id" Should "MCP" "An error has the request's id or none, and never `null`";
    ResultType "result-type" Must "MCP" "A result has `resultType`";
    CacheHints "cache-hints" Must "MCP" "Discovery, lists and reads have `ttlMs` and `cacheScope`";
    Discover "discover" Must "7.2" "`server/discover` declares the revision, resources and extension";
    Resources "resources" Must "7.3" "`resources/list` names `ambient://current`";
    Templates "templates" Must "7.3" "The location template is listed if `locate` is answered";
    Read "read" Must "7.3" "A read gives one entry: its `uri`, `mimeType` and JSON `text`";
    Ping "ping" Should "7.1" "`ping` gets an empty result";
    Tool "tool" Must "7.5" "The tool gives `current` as structured content and as text";

    Initialize "initialize" Should "7.6" "Older MCP clients can open with `initialize`";
    LegacyHandshake "legacy-handshake" Must "7.6" "The handshake declares the extension, and no watch";
    LegacyRequests "legacy-requests" Must "7.6" "An older client can ping, list and read";
    LegacyErrors "legacy-errors" Must "7.6" "An older client's errors are 200, with -32002 or -32601";

    Versions "versions" Must "10" "The descriptor, the extension and the answer give one version";
    Patch "patch" Must "10" "Nothing is used that is newer than the declared version";
    Instance "instance" Must "4.1" "The answer's `instance` is the descriptor's";
    AnswerFields "answer-fields" Must "4.1" "The answer has its three required fields, and no unknown one";
    Display "display" Must "4.3" "`display` has single lines of at most 80 characters";
    Labels "labels" Should "4.1, 4.3" "The root and any `display` have a title";
    Sensitive "sensitive" Must "4.5" "`sensitive` is sent only as `true`";

    Depth "depth" Should "13" "An answer has at most 127 levels of JSON, all that some parsers take";
    ElementFields "element-fields" Must "5.1" "An element is an object whose fields have their types";
    Id "id" Must "5.1" "An id is 1 to 128 letters, digits, hyphens and underscores";
    UniqueId "unique-id" Must "5.1" "No id appears twice";
    Role "role" Must "5.2" "A role is one of the thirteen";
    Root "root" Must "5.2" "The root, and nothing else, is an `Application`";
    Children "children" Must "5.1" "`children` is a list, and never an empty one";
    States "states" Must "5.3" "`selected`, `focused` and `hovered` are sent only as `true`";
    Visible "visible" Should "5.3" "`visible` is sent only where it differs from the parent's";
    FocusPath "focus-path" Must "5.3" "Focus is one unbroken path down from the root";
    Hover "hover" Must "5.3" "At most one element is hovered";
    Content "content" Must "5.5" "`content` is a list of MCP content blocks";
    Attributes "attributes" Must "5.6" "`author` is a string, and `related` a list of objects";
    Via "via" Must "5.6, 9.1" "`via` is a lowercase word on the root, and a helper sends it";

    Locate "locate" Must "4.2" "An id from the tree gets a location, or -32602";
    Location "location" Must "6" "A location has its id, a state, and rectangles when visible";

    WatchDeclared "watch-declared" Must "7.4" "A watch that is not declared gets 404, -32601";
    WatchOpens "watch-opens" Must "7.7" "A watch is an event stream that starts with its acknowledgment";
    WatchGuarded "watch-guarded" Must "7.7" "A watch is refused wherever a read is";
    WatchFilter "watch-filter" Must "7.7" "A watch is for `ambient://current` and nothing else";
    WatchMessages "watch-messages" Must "7.7" "A notice has the address, the subscription and no more";
    WatchPace "watch-pace" Must "9.1" "There is at most one notice in 250 ms";
    WatchEnds "watch-ends" Should "7.7" "A watch that the provider ends gets its final result";
    KeepAlive "keep-alive" Must "9.1" "A quiet watch gets a comment at least every 15 s";
}

/// What the protocol requires that no request can show: the section, and the rule.
pub const UNCHECKED: &[(&str, &str)] = &[
    ("7.1", "The token is random, new at each start, and used for nothing else"),
    ("9.1", "Neither the token nor anything from an answer reaches a log"),
    ("8", "The descriptor is written atomically, and removed at quit and after a crash"),
    ("8", "A provider that is turned off has no descriptor and no listener"),
    ("5.4", "The instance is new at each start, and an id keeps its meaning and is never reused"),
    ("9.1", "Passwords, private windows and controls are left out, and the rest is redacted"),
    ("9.1", "`display` and `author` say only what the tree and the app show"),
    ("9.1", "`current` is answered from memory, and changes are learned from events"),
    ("6", "Rectangles and states match the screen, and a deleted element answers `gone`"),
    ("4.4", "The last change always gets a notice, and `hovered` alone gets none"),
    ("9.1", "Four watches can be held at once, and all end when the provider stops"),
];
