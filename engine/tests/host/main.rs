//! The host, against descriptors and providers that are wrong in one way each.

#[cfg(unix)]
mod descriptors;
mod mock;
mod reading;
mod watching;
