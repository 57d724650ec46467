//! A project's policy as the user last approved it, kept in the user's home with the components
//! and scripts that it runs from the checkout.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use hookhost_base::limits::{APPROVED_COPIES_BYTES, COMPONENT_BYTES, CONFIG_FILE_BYTES};
use hookhost_base::{Record, Source, disk, path_text, platform};
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};

use crate::guest::{Code, Guest};
use crate::origin::Scope;
use crate::policy::Policy;
use crate::scripts;
use crate::trust::Trust;

const RECORD_FILE: &str = "approved.json";

#[derive(Serialize, Deserialize)]
struct Stored {
    /// The digest of `content`, which detects damage that still parses.
    sha256: String,
    content: Content,
}

impl Record for Stored {
    const VERSION: &str = "2.0";
}

/// Paths are relative to the checkout, unless they are outside it.
#[derive(Serialize, Deserialize)]
struct Content {
    /// The policy's own file, and then its bases.
    files: Vec<SavedFile>,
    /// The digest of each file that has a copy beside the record.
    copies: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct SavedFile {
    path: String,
    text: String,
}

pub struct Approved<'a> {
    content: Content,
    folder: PathBuf,
    places: &'a Places,
}

/// A record that exists but cannot be used.
pub struct Damaged(pub PathBuf);

/// The folder of one repository's approved policies, shared by its branches and worktrees.
fn folder(places: &Places) -> PathBuf {
    places.approved_policies().join(places.digest())
}

fn folder_for(policy: &Path, places: &Places) -> PathBuf {
    folder(places).join(&disk::sha256(portable(policy, places))[..16])
}

fn portable(path: &Path, places: &Places) -> String {
    path_text::encode(path.strip_prefix(&places.project).unwrap_or(path))
}

/// The inverse of [`portable`].
fn in_checkout(name: &str, places: &Places) -> PathBuf {
    places.project.join(path_text::decode(name))
}

impl Content {
    fn digest(&self) -> String {
        disk::sha256(serde_json::to_vec(self).unwrap_or_default())
    }
}

impl<'a> Approved<'a> {
    /// The approved version of the policy at `path`, if there is one.
    pub fn read(path: &Path, places: &'a Places) -> Option<Result<Self, Damaged>> {
        let folder = folder_for(path, places);
        let record = match Stored::read(&folder.join(RECORD_FILE)) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return None;
            }
            read => read.ok(),
        };
        let sound = record.filter(|record| record.sha256 == record.content.digest());
        Some(match sound {
            Some(Stored { content, .. }) => Ok(Self { content, folder, places }),
            None => Err(Damaged(folder.join(RECORD_FILE))),
        })
    }

    /// Whether `policy` is this very version: the same texts, and the same components.
    pub fn is(&self, policy: &Policy) -> bool {
        let texts = self.content.files.iter().map(|file| &file.text);
        policy.first_error().is_none()
            && texts.eq(policy.sources().map(|source| &source.text))
            && policy.guests.iter().all(|guest| self.replacement_for(guest).is_none())
    }

    /// The policy as approved, even if its files have since changed or been removed.
    pub fn policy(&self) -> Result<Policy, Damaged> {
        let damaged = || Damaged(self.folder.join(RECORD_FILE));
        let source =
            |file: &SavedFile| Source::new(in_checkout(&file.path, self.places), &file.text);
        let mut sources = self.content.files.iter().map(source);
        let own = sources.next().ok_or_else(damaged)?;
        let mut policy =
            Policy::parse_with(own, Some(sources.collect()), Scope::Project, self.places);
        let mut replacements = policy.guests.iter().filter_map(|guest| self.replacement_for(guest));
        if policy.first_error().is_some()
            || replacements.any(|guest| guest.sha256(&self.places.cache).is_err())
        {
            return Err(damaged());
        }
        policy.change_guests(|guest| self.replacement_for(guest));
        self.add_stand_ins(&mut policy);
        Ok(policy)
    }

    /// The guest as it was approved, if its file has changed or gone.
    fn replacement_for(&self, guest: &Guest) -> Option<Guest> {
        let Code::File { path, .. } = &guest.code else { return None };
        let (copy, sha256) = self.copy_of(path)?;
        (guest.sha256(&self.places.cache).ok() != Some(sha256))
            .then(|| guest.with_file(copy, sha256))
    }

    pub fn add_stand_ins(&self, policy: &mut Policy) {
        let files = self.content.copies.keys().map(|name| in_checkout(name, self.places));
        let lost = files.filter(|file| !file.exists());
        let lost: Vec<_> =
            lost.filter_map(|file| Some((file.clone(), self.copy_of(&file)?.0))).collect();
        for hook in policy.hooks.iter_mut().filter(|hook| hook.is_script() && !lost.is_empty()) {
            let named = scripts::files_run_by(hook, self.places);
            let own = lost.iter().filter(|(file, _)| named.contains(file));
            Arc::make_mut(hook).approved_copies = own.cloned().collect();
        }
    }

    fn copy_of(&self, file: &Path) -> Option<(PathBuf, &str)> {
        let sha256 = self.content.copies.get(&portable(file, self.places))?;
        Some((copy_path(&self.folder, sha256, file), sha256))
    }
}

/// The copy keeps the file's name, since an interpreter may depend on the extension.
fn copy_path(folder: &Path, sha256: &str, original: &Path) -> PathBuf {
    folder.join(sha256).join(original.file_name().unwrap_or_default())
}

/// Makes `policy` the approved version.
pub fn save(policy: &Policy, places: &Places) -> anyhow::Result<()> {
    let folder = folder_for(&policy.source.path, places);
    let write = || -> io::Result<()> {
        disk::create_private_folders(&folder)?;
        let saved = |source: &Arc<Source>| SavedFile {
            path: portable(&source.path, places),
            text: source.text.clone(),
        };
        let copies = save_copies(policy, &folder, places)?;
        let content = Content { files: policy.sources().map(saved).collect(), copies };
        let record = Stored { sha256: content.digest(), content };
        let file = folder.join(RECORD_FILE);
        if file.is_dir() {
            fs::remove_dir_all(&file)?;
        }
        record.write(&file)?;
        for entry in fs::read_dir(&folder)?.flatten().filter(|entry| entry.path().is_dir()) {
            if !record.content.copies.values().any(|sha256| entry.file_name() == **sha256) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    };
    write().with_context(|| format!("cannot record the approved policy in {}", folder.display()))
}

/// Copies only files of permitted hooks, up to a limit, so that a repository cannot fill the disk.
fn save_copies(
    policy: &Policy,
    folder: &Path,
    places: &Places,
) -> io::Result<BTreeMap<String, String>> {
    let (trust, mut files) = (Trust::of(places), Vec::new());
    for hook in policy.hooks.iter().filter(|hook| trust.permits(hook)) {
        files.extend(hook.guests().filter_map(|guest| match &guest.code {
            Code::File { path, .. } => Some((path.clone(), COMPONENT_BYTES, Some(guest))),
            Code::Builtin(_) => None,
        }));
        let mut run = scripts::files_run_by(hook, places);
        run.retain(|file| file.starts_with(&places.project));
        files.extend(run.into_iter().map(|file| (file, CONFIG_FILE_BYTES, None)));
    }
    let (mut copies, mut room) = (BTreeMap::new(), APPROVED_COPIES_BYTES);
    for (file, limit, guest) in files {
        let name = portable(&file, places);
        let bytes = (!copies.contains_key(&name)).then(|| disk::read(&file, limit.min(room)));
        let Some(Ok(bytes)) = bytes else { continue };
        room -= bytes.len() as u64;
        let sha256 = disk::sha256(&bytes);
        // A component that fails its pin, or has changed since it was shown, is not approved.
        if guest.is_some_and(|guest| guest.sha256(&places.cache).ok() != Some(&sha256)) {
            continue;
        }
        let copy = copy_path(folder, &sha256, &file);
        disk::create_private_folders(&folder.join(&sha256))?;
        disk::replace_private(&copy, &bytes)?;
        platform::make_executable(&copy)?;
        copies.insert(name, sha256);
    }
    Ok(copies)
}

/// Deletes the approved version of the policy at `path`.
pub fn forget(path: &Path, places: &Places) -> anyhow::Result<()> {
    remove(&folder_for(path, places))
}

pub fn forget_all(places: &Places) -> anyhow::Result<()> {
    remove(&folder(places))
}

fn remove(folder: &Path) -> anyhow::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", folder.display())),
    }
}
