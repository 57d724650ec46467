//! Which files are secret by their names.

use hookhost_guard_core::file_names::{self, Secret};
use hookhost_guard_core::{Rule, Target, Workspace, disk, outlets_of};
use hookhost_secrets::stores;
use hookhost_shell::{Access, Machine, Path, Sink, globs};

use crate::rules::{READ_KEY, READ_SECRET};

/// A recursive search or copy of one of these folders reaches a credential store.
const STORE_FOLDERS: &[&str] =
    &[".ssh", ".aws", ".gnupg", ".kube", ".azure", ".docker", ".config/gcloud", ".config/gh"];
/// A glob counts as aimed at a secret if it matches one of these.
#[rustfmt::skip]
const TYPICAL_NAMES: [&str; 8] = [
    ".env", ".env.local", ".env.production", ".dev.vars", "id_rsa", "id_ed25519", "server.pem",
    "server.key",
];

pub fn rule_for(access: &Access, target: &Target, workspace: &Workspace) -> Option<&'static Rule> {
    if access.exposure.is_unseen() {
        return None;
    }
    let (real, given) = (target.path(), access.path.normalized());
    // A symlink can hide a secret name or supply one, so both paths are checked.
    let rule = classify(&real, workspace).or_else(|| classify(&given, workspace))?;
    // `cp .env .env.bak` shows nothing, and the copy is guarded as well.
    let is_from_here =
        target.root.is_some() || (access.machine == Machine::Remote && rule.id == READ_SECRET.id);
    let stays_guarded = outlets_of(access, workspace).iter().all(|outlet| match &outlet.sink {
        Sink::File(copy) => {
            is_from_here
                && workspace.root_of(&disk::real(copy)).is_some()
                && is_secret(copy, workspace)
        }
        _ => false,
    });
    (!stays_guarded).then_some(rule)
}

/// Whether a normalised path names a secret file, or a glob that is aimed at one.
pub fn is_secret(path: &Path, workspace: &Workspace) -> bool {
    classify(path, workspace).is_some()
}

fn classify(path: &Path, workspace: &Workspace) -> Option<&'static Rule> {
    let is_outside = workspace.root_of(path).is_none();
    let is_a_store = stores::is_store(path, &workspace.home);
    // On a volume that ignores case, `~/.AWS` is the real thing.
    let path = &Path::literal(path.to_lowercase());
    let (folder, name) = (&path.parent(), &path.name());
    let is_store_folder = |path: &str| {
        is_outside && STORE_FOLDERS.iter().any(|store| path.ends_with(&format!("/{store}")))
    };
    if is_a_store || is_store_folder(path) {
        return Some(&READ_KEY);
    }
    if globs::is_glob(name) {
        let folder = folder.trim_end_matches("/**");
        if is_store_folder(folder) && !name.ends_with(".pub") {
            return Some(&READ_KEY);
        }
        // Generic globs such as `*` and `*.json` are not aimed at a secret.
        let is_aimed = |typical: &&&str| {
            name.chars().any(char::is_alphabetic) && globs::matches(name, typical)
        };
        return classify_name(TYPICAL_NAMES.iter().find(is_aimed)?, folder);
    }
    classify_name(name, folder)
}

fn classify_name(name: &str, folder: &str) -> Option<&'static Rule> {
    file_names::classify(name, folder).map(|secret| match secret {
        Secret::Key => &READ_KEY,
        Secret::Other => &READ_SECRET,
    })
}

#[cfg(test)]
mod tests {
    use hookhost_sdk::testing::{self, with_host};

    use super::*;

    /// The id of the rule for a path in the home folder.
    fn rule_at(path: &str) -> Option<&'static str> {
        with_host(|host| host.variables.insert("home".into(), vec!["/home/example".into()]));
        let workspace = Workspace::of(&testing::event("{}"));
        classify(&workspace.home.child(path), &workspace).map(|rule| rule.id)
    }

    #[test]
    fn each_store_is_guarded() {
        for store in [stores::STORES, stores::STORES_AT_HOME, STORE_FOLDERS].concat() {
            assert_eq!(rule_at(store), Some(READ_KEY.id), "{store}");
        }
    }

    #[test]
    fn each_typical_name_is_a_secrets() {
        assert!(TYPICAL_NAMES.iter().all(|name| rule_at(name).is_some()));
    }
}
