//! The host's own storage: logs in a project's state folder; sessions, approvals and snapshots.

pub mod approvals;
pub mod authorship;
pub mod journal;
pub mod logs;
pub mod projects;
pub mod relocate;
pub mod repeats;
pub mod safeguards;
pub mod session;
pub mod snapshots;
pub mod state_folder;
pub mod stops;
