//! A user's own guests: starting one, testing it, adding it to a policy and removing it.

pub mod add;
pub mod manifest;
pub mod oci;
pub mod remove;
pub mod template;
pub mod test;

use std::sync::Arc;

use hookhost_base::Source;
use hookhost_policy::{builtin, is_name};

/// The folder beside a policy that holds the copies of its guests.
pub(super) const FOLDER: &str = "guests";
/// The copy of a guest's cases has the guest's name, and this extension.
const CASES_EXTENSION: &str = "cases.toml";

fn check_name(name: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        is_name(name),
        "`{name}` is no name for a guest; use up to 64 letters, digits, `-` and `_`"
    );
    let is_taken = builtin::GUESTS.iter().any(|guest| guest.name == name);
    anyhow::ensure!(!is_taken, "`{name}` is a built-in guest; give yours another name");
    Ok(())
}

fn read_toml<T: serde::de::DeserializeOwned>(source: &Arc<Source>) -> anyhow::Result<T> {
    toml::from_str(&source.text).map_err(|error| {
        let problem =
            source.error("syntax", error.span().unwrap_or_default(), error.message().into());
        problem.fix("correct it; docs/writing-guests.md lists the keys").into()
    })
}
