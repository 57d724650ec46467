//! The host's own storage: logs in a project's state folder; sessions and approvals.

pub mod approvals;
pub mod exports;
pub mod journal;
pub mod logs;
pub mod projects;
pub mod relocate;
pub mod repeats;
pub mod safeguards;
pub mod session;
pub mod state_folder;
pub mod stops;
pub mod values;
