//! All that knows tokio and hyper: the service, our own listener, and watch streams.

mod body;
mod callback;
mod connection;
mod executor;
mod listener;
mod mounted;
mod responder;
mod session;
mod timer;
mod watch;

pub use body::Body;
pub(crate) use callback::Callback;
pub(crate) use executor::Executor;
pub(crate) use listener::Listener;
pub use mounted::{Listening, Mounted};
pub use responder::Responder;
pub(crate) use session::Session;
