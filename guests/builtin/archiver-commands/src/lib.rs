//! The archiver with its commands, which are most of its code. Events run the build without them.

#![cfg(target_family = "wasm")]

hookhost_sdk::export_command!(
    by_name = |name: &str, arguments: &[String]| match name {
        "report" => archiver::report(arguments),
        _ => archiver::run(arguments),
    }
);
