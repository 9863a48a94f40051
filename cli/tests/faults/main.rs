//! The real binary under load and faults, on loopback. Through each of them, the app's edit is
//! taken and a host with the token is answered, within a second.
#![cfg(target_os = "linux")]

mod clients;
#[path = "../common/mod.rs"]
mod common;
mod limits;
mod rig;
mod system;
