//! Changing a set-up: registering hookhost, importing hooks, and adding and testing guests.
//! Nothing here prints. A change is worked out first, so that `cli` can show it before it is made.

pub mod approve;
pub mod edit;
pub mod exception;
pub mod guests;
pub mod import;
pub mod init;
pub mod managed;
pub mod standby;
pub mod target;
pub mod uninstall;
