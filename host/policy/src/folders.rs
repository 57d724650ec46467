//! The folders that Claude Code's settings add to the project. They hold under every client, since
//! all share one policy.

use std::path::{Path, PathBuf};

use hookhost_clients::claude::settings::{self, LOCAL_FILE};
use hookhost_repo::{Places, status};

use crate::trust::Trust;

#[derive(Default)]
pub struct AddedFolders {
    pub in_force: Vec<PathBuf>,
    /// A file that can have come with a clone names these, and the user has not approved them.
    pub waiting: Vec<PathBuf>,
}

impl AddedFolders {
    pub fn of(places: &Places) -> Self {
        let (trust, mut added) = (Trust::of(places), Self::default());
        for (file, folders) in settings::added_folders(places) {
            let is_own = is_the_users_own(&file, places);
            for folder in folders {
                let holds =
                    is_own || folder.starts_with(&places.project) || trust.permits_folder(&folder);
                if holds { &mut added.in_force } else { &mut added.waiting }.push(folder);
            }
        }
        added
    }
}

/// Of the files in a checkout, only a personal one that git does not track is the user's own.
fn is_the_users_own(file: &Path, places: &Places) -> bool {
    let checkout =
        [&places.project, &places.main_checkout].into_iter().find(|root| file.starts_with(root));
    match checkout.filter(|_| file.parent() != Some(&places.claude)) {
        None => true,
        Some(root) => {
            let is_tracked = || status::is_tracked(root, file).unwrap_or(true);
            file.ends_with(LOCAL_FILE) && !(places.repository.is_some() && is_tracked())
        }
    }
}
