//! The folders that Claude Code's settings add to the project. They apply under every client,
//! since all clients share one policy.

use std::path::{Path, PathBuf};

use hookhost_clients::claude::settings::{self, LOCAL_FILE};
use hookhost_repo::{Places, status};

use crate::trust::Trust;

#[derive(Default)]
pub struct AddedFolders {
    pub in_force: Vec<PathBuf>,
    /// Folders that the user has not approved, named by a file that may have come with a clone.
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

/// In a checkout, only an untracked `settings.local.json` counts as the user's own file.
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
