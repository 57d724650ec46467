//! Taking a guest out of a policy.

use std::fs;
use std::path::Path;

use anyhow::{Context, bail};
use hookhost_base::text;
use hookhost_policy::edit::Draft;
use hookhost_policy::{Code, Policy};
use hookhost_repo::Places;

use super::{CASES_EXTENSION, FOLDER};
use crate::approve;
use crate::target::Target;

pub fn remove(name: &str, target: &Target, places: &Places) -> anyhow::Result<()> {
    let (old, shown) = (target.policy_to_extend(places)?, places.show(&target.policy));
    let file = component_of(name, &old, &shown)?;
    let mut draft = Draft::parse(&old.source.text)?;
    draft.remove_guest(name);
    let policy = target.parse(&draft, places);
    if policy.first_error().is_some() {
        bail!(
            "{shown} also names `{name}` in `through`, `disable` or `[project]`; take that out first"
        );
    }
    let is_registered = target.unregister()?.changes_the_file();
    let registration = is_registered
        .then(|| target.register(&target.needs(&policy, places), false))
        .transpose()?;
    approve::with_edit(target.project(places).as_slice(), Some(name), || {
        old.source.save(&policy.source.text)
    })?;
    if let Some(settings) = registration {
        settings.save()?;
        target.finish(places)?;
    }
    remove_copy(name, file, &policy)
}

fn component_of<'a>(name: &str, policy: &'a Policy, shown: &str) -> anyhow::Result<&'a Path> {
    if let Some(base) = policy.guest(name).and_then(|guest| guest.declared_in()) {
        bail!(
            "`{name}` comes from {}; remove it there, or put `disable = [\"{name}\"]` in {shown}",
            base.display()
        );
    }
    match policy.guest(name).map(|guest| &guest.code) {
        Some(Code::File { path, .. }) => Ok(path),
        Some(Code::Builtin(_)) => {
            bail!("`{name}` is built in; put `disable = [\"{name}\"]` in {shown}")
        }
        None => match text::closest(name, policy.guests.iter().map(|guest| guest.name.as_str())) {
            Some(closest) => bail!("{shown} has no guest `{name}`; did you mean `{closest}`?"),
            None => {
                bail!("{shown} has no guest `{name}`; `hookhost guest list` shows where each is")
            }
        },
    }
}

/// Removes only the copy that `add` made, and not a file that the user pointed at by hand.
fn remove_copy(name: &str, file: &Path, policy: &Policy) -> anyhow::Result<()> {
    let is_shared = policy
        .guests
        .iter()
        .any(|other| matches!(&other.code, Code::File { path, .. } if path == file));
    if file == policy.folder.join(format!("{FOLDER}/{name}.wasm")) && file.exists() && !is_shared {
        fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
        let _ = fs::remove_file(file.with_extension(CASES_EXTENSION));
        let _ = file.parent().map(fs::remove_dir);
    }
    Ok(())
}
