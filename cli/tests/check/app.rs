//! Providers in this process, and runs of `ambient check` against them.

use std::collections::BTreeSet;
use std::error::Error;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::thread::JoinHandle;

use ambient_engine::{Builder, Element, Provider, Rect, Responder, Role};
use http::{Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::Service;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::oneshot;

/// Part of every string in the tree, ids too, and so of no output.
pub const PRIVATE: &str = "confidential";

pub struct App {
    pub provider: Provider,
    pub folder: TempDir,
    /// The app's own server, which stops when the sender is dropped.
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl App {
    /// A provider that is still off.
    pub fn new(configure: impl FnOnce(Builder) -> Builder) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let builder =
            Provider::builder(ambient_engine::App::new("org.example.notes", "Notes", "1"));
        let provider = configure(builder.folder(folder.path().join("providers"))).build().unwrap();
        let [document, selection, other] =
            ["doc", "sel", "other"].map(|id| format!("{PRIVATE}-{id}"));
        let selected = Element::new(&selection, Role::Text).selected().text(PRIVATE);
        provider.edit(|tree| {
            tree.publish(
                Element::application(PRIVATE, PRIVATE)
                    .child(
                        Element::new(&document, Role::Document)
                            .title(PRIVATE)
                            .focused()
                            .child(selected),
                    )
                    .child(Element::new(&other, Role::Document).title(PRIVATE)),
            );
            tree.display(PRIVATE);
            tree.place(&selection, [Rect::new(425.0, 233.0, 480.0, 20.0)]);
        });
        Self { provider, folder, server: None }
    }

    /// A provider on a listener of its own.
    pub fn alone(configure: impl FnOnce(Builder) -> Builder) -> Self {
        let app = Self::new(configure);
        app.provider.start().unwrap();
        app
    }

    /// A provider with the tool, mounted on a server that is made from its responder and token.
    pub fn start<S, B>(service: impl FnOnce(Responder, String) -> S) -> Self
    where
        S: Service<Request<Incoming>, Response = Response<B>> + Clone + Send + 'static,
        S::Error: Error + Send + Sync,
        S::Future: Send,
        B: Body<Data: Send, Error: Error + Send + Sync> + Send + 'static,
    {
        let mut app = Self::new(|builder| builder.tool(true));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let service = service(app.provider.mount(&listener, "/ambient").unwrap(), app.token());
        let (stop, stopped) = oneshot::channel();
        let accept = async move {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(socket), service.clone()),
                );
            }
        };
        let thread = std::thread::spawn(|| {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.spawn(accept);
            let _ = runtime.block_on(stopped);
        });
        app.server = Some((stop, thread));
        app
    }

    pub fn descriptor_path(&self) -> PathBuf {
        self.provider.descriptor_path().unwrap()
    }

    fn token(&self) -> String {
        self.provider.descriptor().unwrap().token.expose().into()
    }

    /// Runs the check, and fails if it prints the token or anything from the tree.
    pub fn run(&self, args: &[&str]) -> Output {
        let output = Command::new(env!("CARGO_BIN_EXE_ambient"))
            .args(["check", "--dir"])
            .arg(self.folder.path().join("providers"))
            .args(args)
            .output()
            .unwrap();
        let printed = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let token = self.provider.descriptor().map(|descriptor| descriptor.token);
        for secret in token.iter().map(|token| token.expose()).chain([PRIVATE]) {
            assert!(!printed.concat().contains(secret), "it printed a secret");
        }
        output
    }

    pub fn check(&self, args: &[&str]) -> Verdict {
        let output = self.run(&[args, &["--json"]].concat());
        let report = serde_json::from_slice(&output.stdout);
        let verdict = Verdict(report.unwrap_or_else(|_| panic!("no report: {output:?}")));
        let conforms = verdict.rules("fail").is_empty();
        assert_eq!(verdict.0["conforms"], conforms);
        assert_eq!(output.status.code(), Some(if conforms { 0 } else { 1 }));
        verdict
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.server.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}

pub struct Verdict(pub Value);

impl Verdict {
    pub fn outcomes(&self) -> impl Iterator<Item = &Value> {
        self.0["rules"].as_array().unwrap().iter()
    }

    pub fn rules(&self, status: &str) -> BTreeSet<&str> {
        let chosen = self.outcomes().filter(|outcome| outcome["status"] == status);
        chosen.map(|outcome| outcome["rule"].as_str().unwrap()).collect()
    }

    /// The outcomes that are failures or warnings.
    pub fn broken(&self) -> Vec<&Value> {
        self.outcomes().filter(|outcome| outcome["broken"] != 0).collect()
    }
}
