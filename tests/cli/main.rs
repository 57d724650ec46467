//! hookhost from the outside: the real binary and real components, in a scratch home.

#[macro_use]
mod support;

mod allow_always;
mod approvals;
mod approved_policy;
mod archive;
mod archive_commands;
mod archive_copies;
mod archive_faults;
mod client_archives;
mod client_setup;
mod clients;
mod conditions;
mod docs;
mod doctor;
mod extends;
mod guard_gaps;
mod guards;
mod guest_commands;
mod history;
mod identity;
mod import;
mod limits;
mod lint;
mod loss;
mod managed;
mod oci;
mod opt_in_presets;
mod otlp;
mod outputs;
mod overruled;
mod reading;
mod recipes;
mod releases;
mod repo_import;
mod reports;
mod repositories;
#[cfg(target_os = "linux")]
mod retention;
mod rule_conditions;
mod rules;
mod run;
mod sandbox;
mod sanitizer;
mod scripts;
mod setup;
mod shell_import;
mod sight;
mod skills;
mod snapshots;
mod standby;
mod staying_on;
mod undo;
mod validate;
mod wasi;
