//! Two servers on bare hyper: the floor, and a provider with serde_json.

use std::io;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Request, Response};
use serde::{Deserialize, Serialize};

use crate::context::PLAIN_DATA;
use crate::listener::{bare, refusal};
use crate::{Context, Listener, bind};

/// The least that a server on hyper can do: it takes in a request, checks and parses nothing, and
/// sends these bytes without copying them.
pub fn floor(reply: Bytes) -> io::Result<Listener> {
    let serve = move |request: Request<Incoming>| {
        let reply = reply.clone();
        let (headers, mut body) = recycle(request);
        async move {
            while body.frame().await.transpose()?.is_some() {}
            Ok::<_, hyper::Error>(json(headers, reply))
        }
    };
    Listener::spawn(bind()?, service_fn(serve))
}

/// A provider that answers `resources/read` and nothing else, with typed serde_json both ways.
pub fn hyper_serde(context: Context) -> io::Result<Listener> {
    let serve = move |request: Request<Incoming>| {
        let context = context.clone();
        async move {
            if let Some(response) = refusal(request.headers()) {
                return Ok::<_, hyper::Error>(response);
            }
            let (headers, body) = recycle(request);
            let body = body.collect().await?.to_bytes();
            let call = serde_json::from_slice::<Call>(&body).ok();
            Ok(match call.and_then(|call| reply(&context, call.id, call.params.uri)) {
                Some(read) => json(headers, read.into()),
                None => bare(StatusCode::BAD_REQUEST),
            })
        }
    };
    Listener::spawn(bind()?, service_fn(serve))
}

/// Empties the request's headers for the response to use. hyper then needs no new map, and no new
/// buffer to read into; the engine saves those allocations too.
fn recycle(request: Request<Incoming>) -> (HeaderMap, Incoming) {
    let (mut head, body) = request.into_parts();
    head.headers.clear();
    (head.headers, body)
}

/// The whole JSON-RPC reply to a read of `uri`: serde_json's two passes.
pub fn reply(context: &Context, id: u64, uri: &str) -> Option<Vec<u8>> {
    let text = &context.read(uri)?;
    let contents = [Contents { uri, mime_type: "application/json", text }];
    let result = Read { result_type: "complete", ttl_ms: 0, cache_scope: "private", contents };
    // Room for the second escaping of a usual tree, so that the buffer does not double.
    let mut body = Vec::with_capacity(text.len() + text.len() / 4 + 256);
    serde_json::to_writer(&mut body, &Reply { jsonrpc: "2.0", id, result }).expect(PLAIN_DATA);
    Some(body)
}

fn json(mut headers: HeaderMap, body: Bytes) -> Response<Full<Bytes>> {
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let mut response = Response::new(Full::new(body));
    *response.headers_mut() = headers;
    response
}

#[derive(Deserialize)]
struct Call<'a> {
    id: u64,
    #[serde(borrow)]
    params: Params<'a>,
}

#[derive(Deserialize)]
struct Params<'a> {
    uri: &'a str,
}

#[derive(Serialize)]
struct Reply<'a> {
    jsonrpc: &'a str,
    id: u64,
    result: Read<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Read<'a> {
    result_type: &'a str,
    ttl_ms: u64,
    cache_scope: &'a str,
    contents: [Contents<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Contents<'a> {
    uri: &'a str,
    mime_type: &'a str,
    text: &'a str,
}
