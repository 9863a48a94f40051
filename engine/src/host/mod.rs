//! The other side of the protocol: find a provider, verify its descriptor, and read it.
//!
//! [`scan`] judges every descriptor in a folder, [`choose`] finds the app that a user named, and a
//! [`Client`] reads it. Finding blocks for a few milliseconds on the file system and the process
//! table. Reading is async, and needs a tokio runtime with I/O and time enabled.
//!
//! ```no_run
//! use ambient_engine::{discovery, host};
//!
//! # async fn read() -> Result<(), Box<dyn std::error::Error>> {
//! let editor = host::choose(&discovery::folder(None)?, Some("org.example.editor"))?;
//! let mut client = editor.client().await?;
//! let mut watch = client.watch().await?;
//! loop {
//!     let answer = client.current(&host::Consent::default()).await?;
//!     println!("{} bytes of context", answer.json().len());
//!     if !watch.changed().await? {
//!         return Ok(());
//!     }
//! }
//! # }
//! ```

mod answer;
mod choice;
mod client;
mod error;
mod finding;
mod outline;
mod record;
mod reply;
mod survey;
mod system;
mod watch;

pub use answer::{Answer, Consent};
pub use choice::{Source, choose, sources};
pub use client::{Client, MAX_REPLY_BYTES, TIME_LIMIT};
pub use error::Error;
pub use finding::{Check, Finding, Verdict};
pub use outline::{Block, Entry};
pub use record::{Endpoint, MAX_DESCRIPTOR_BYTES, judge};
pub use reply::{parse_current, parse_location};
pub use survey::{find, inspect, scan};
pub use watch::{Signal, Signals, Watch};
