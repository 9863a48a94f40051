//! MCP's stdio transport: one message a line, each way.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::thread;

use serde_json::Value;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::{self, AbortHandle, JoinSet};

use super::rpc::{self, Action};
use super::tool::Tool;
use crate::read::output::print_json;

/// The longest message. A request carries a client's description at most, with its icons.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// The most calls that read at once, as each may hold a whole answer. Others wait their turn.
const MAX_READS: usize = 8;

/// The most calls under way or waiting. Past it, input waits.
const MAX_CALLS: usize = 64;

/// Serves until the input ends and every call has its reply. A slow provider holds up no other
/// request.
pub async fn serve(tool: Tool) -> anyhow::Result<()> {
    let (tool, turns) = (Arc::new(tool), Arc::new(Semaphore::new(MAX_READS)));
    let (sender, mut actions) = mpsc::channel(1);
    // A thread, and not tokio's stdin, whose blocked read would keep the runtime from stopping.
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Some(action) = next_action(&mut input).transpose() {
            if sender.blocking_send(action).is_err() {
                break;
            }
        }
    });

    let mut calls = JoinSet::new();
    // Each call's request id, for as long as its reply is wanted.
    let mut wanted = HashMap::<task::Id, (Value, AbortHandle)>::new();
    loop {
        tokio::select! {
            Some(action) = actions.recv(), if calls.len() < MAX_CALLS => match action? {
                Action::Ignore => {}
                Action::Send(reply) => print_json(&reply)?,
                Action::ListTools(request) => print_json(&request.tools(tool.definition()))?,
                Action::Cancel(id) => {
                    let cancelled = wanted.extract_if(|_, (request, _)| *request == id);
                    cancelled.for_each(|(_, (_, call))| call.abort());
                }
                Action::Call(request, arguments) => {
                    let (id, tool, turns) = (request.id.clone(), tool.clone(), turns.clone());
                    let call = calls.spawn(async move {
                        let _turn = turns.acquire().await;
                        request.outcome(tool.call(&arguments).await)
                    });
                    wanted.insert(call.id(), (id, call));
                }
            },
            Some(call) = calls.join_next_with_id() => match call {
                Ok((call, reply)) if wanted.remove(&call).is_some() => print_json(&reply)?,
                Err(error) if error.is_panic() => return Err(error.into()),
                // MCP forbids a reply to a call that was cancelled.
                _ => {}
            },
            else => return Ok(()),
        }
    }
}

fn next_action(input: &mut impl BufRead) -> io::Result<Option<Action>> {
    let mut line = Vec::new();
    if input.take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        return Ok(Some(rpc::too_long(MAX_MESSAGE_BYTES)));
    }
    Ok(Some(rpc::interpret(&encoding_rs::UTF_8.decode(&line).0)))
}
