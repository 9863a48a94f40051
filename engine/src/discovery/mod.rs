//! Descriptor files, through which a host finds a provider.

mod descriptor;
mod folder;
mod process;
mod registration;

pub(crate) use descriptor::random_hex;
pub use descriptor::{Descriptor, Principal, Token, check_app_id};
pub use folder::{check_private, folder};
pub use process::parent_pid;
pub(crate) use registration::Registration;
