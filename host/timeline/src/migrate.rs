//! Moves the snapshots of release 1.1 into the timelines, each under its old id.
//!
//! A manifest is deleted once its line is in the log, and the old objects once no manifest is left.

use std::path::{Path, PathBuf};
use std::{fs, io};

use chrono::{DateTime, Utc};
use hookhost_base::{Deadline, disk, path_text, platform};
use hookhost_repo::references::Reference;
use serde::Deserialize;

use crate::checkpoint::{Checkpoint, Event, Occasion, Snapshot};
use crate::id::Id;
use crate::objects::Objects;
use crate::part::{self, GIT, PACKS};
use crate::store::{Store, paths_in};
use crate::tree::{self, Entry, Stamp, Tree, Why, name_of};

#[derive(Deserialize)]
struct Manifest {
    id: String,
    time: DateTime<Utc>,
    occasion: Occasion,
    #[serde(with = "path_text")]
    project: PathBuf,
    #[serde(default)]
    main_checkout: Option<String>,
    #[serde(default)]
    session: Option<String>,
    before: String,
    files: Vec<Saved>,
    folders: Vec<Saved>,
    repositories: Vec<Repository>,
    left_out: Vec<Saved>,
    #[serde(default)]
    is_undone: bool,
}

/// A file, a symlink or a folder.
#[derive(Deserialize)]
struct Saved {
    #[serde(with = "path_text")]
    path: PathBuf,
    sha256: Option<String>,
    target: Option<String>,
    #[serde(default)]
    mode: u32,
}

#[derive(Deserialize)]
struct Repository {
    #[serde(with = "path_text")]
    root: PathBuf,
    references: Vec<Reference>,
    pack: Option<String>,
}

/// Migrates as much as the deadline allows, starting with the repository that has `digest`.
pub fn migrate(store: &Store, digest: &str, deadline: &Deadline) -> io::Result<()> {
    let projects = store.folder.join("projects");
    if !projects.exists() {
        return Ok(());
    }
    let lock = store.open_lock()?;
    lock.lock()?;
    let mut folders: Vec<PathBuf> = paths_in(&projects).collect();
    folders.sort_by_key(|folder| !folder.ends_with(digest));
    for folder in folders {
        let mut manifests: Vec<PathBuf> = paths_in(&folder).collect();
        manifests.sort();
        for file in manifests {
            if deadline.has_passed() {
                return Ok(());
            }
            // Release 1.1 could not restore from a damaged manifest either.
            if let Ok(manifest) = serde_json::from_slice(&fs::read(&file)?) {
                convert(
                    store,
                    &folder.file_name().unwrap_or_default().to_string_lossy(),
                    manifest,
                )?;
            }
            fs::remove_file(file)?;
        }
    }
    let _ = fs::remove_file(store.folder.join("last-expiry.json"));
    [store.folder.join("objects"), projects]
        .iter()
        .filter(|it| it.exists())
        .try_for_each(fs::remove_dir_all)
}

fn convert(store: &Store, digest: &str, manifest: Manifest) -> io::Result<()> {
    // The folder is named after the main checkout's first path.
    let named =
        manifest.project.ancestors().find(|path| disk::sha256_of_path(path).starts_with(digest));
    let main = manifest.main_checkout.as_deref().map(path_text::decode).or(named.map(Into::into));
    let timeline = store.timeline(digest, &main.unwrap_or_else(|| store.folder.clone()));
    let (worktree, objects) = (timeline.worktree(&manifest.project), &*timeline.objects);
    worktree.prepare()?;

    let (mut entries, unsaved) = (Vec::new(), |why| Entry::Unsaved { why, stamp: Stamp::NONE });
    for Saved { path, sha256, target, mode } in manifest.files {
        let entry = match (target, copy(store, objects, sha256.as_deref())?) {
            (Some(target), _) => Entry::Symlink { target: name_of(path_text::decode(&target)) },
            (None, Some((id, size))) => {
                Entry::File { id, size, mode, stamp: Stamp::NONE, is_copied: true }
            }
            (None, None) => unsaved(Why::Unreadable),
        };
        entries.push((path, entry));
    }
    let empty = objects.put_value(&Tree::new())?;
    let folders =
        manifest.folders.into_iter().filter(|folder| !manifest.project.starts_with(&folder.path));
    entries.extend(
        folders
            .map(|it| (it.path, Entry::Folder { tree: empty, mode: it.mode, stamp: Stamp::NONE })),
    );
    let left_out = manifest.left_out.into_iter().filter(|file| file.path != manifest.project);
    entries.extend(left_out.map(|file| (file.path, unsaved(Why::LeftOut))));
    for repository in manifest.repositories {
        let pack = copy(store, objects, repository.pack.as_deref())?;
        let packs =
            Tree::from_iter(pack.map(|(id, size)| ("0000".into(), Entry::stored(id, size))));
        entries.push((
            repository.root.join(GIT).join(PACKS),
            Entry::folder(objects.put_value(&packs)?, Stamp::NONE),
        ));
        entries.extend(references(&repository.root, repository.references));
    }

    let files = tree::put_listing(objects, &manifest.project, entries)?;
    let (occasion, words, is_undone) = (manifest.occasion, manifest.before, manifest.is_undone);
    let event = Event::Snapshot(Snapshot { occasion, words, files, is_undone, warned: None });
    let checkpoint = Checkpoint {
        id: manifest.id,
        time: manifest.time,
        session: manifest.session,
        ..Checkpoint::new(event)
    };
    let mut checkpoints = worktree.checkpoints()?;
    checkpoints.retain(|other| other.id != checkpoint.id);
    let at = checkpoints.iter().take_while(|other| other.is_snapshot_without_tree()).count();
    checkpoints.insert(at, checkpoint);
    let trees = worktree.trees();
    let saved = trees.compare(None, Some(files))?.into_iter().filter_map(|change| change.new);
    let ids = saved.filter_map(|entry| entry.content().or(entry.tree())).chain([files]);
    platform::flush(&Vec::from_iter(ids.flat_map(|id| objects.files_of(id))), &objects.folder)?;
    worktree.rewrite(&checkpoints)
}

/// An old object's id and size in the timeline. None if the object is missing or damaged.
fn copy(store: &Store, objects: &Objects, sha256: Option<&str>) -> io::Result<Option<(Id, u64)>> {
    let Some(sha256) = sha256.filter(|name| disk::is_sha256(name)) else { return Ok(None) };
    let path = store.folder.join("objects").join(sha256);
    if !path.try_exists()? || disk::sha256_of_file(&path)? != sha256 {
        return Ok(None);
    }
    let (file, found) = disk::open_regular(&path)?;
    Ok(Some((objects.put_stream(file, found.len())?, found.len())))
}

fn references(root: &Path, references: Vec<Reference>) -> Vec<(PathBuf, Entry)> {
    let (stashes, others): (Vec<_>, Vec<_>) = references.into_iter().partition(Reference::is_stash);
    let text =
        stashes.iter().map(|stash| format!("{} {}\n", stash.commit, stash.message)).collect();
    let stashes = stashes.first().map(|stash| (stash.name.clone(), text));
    let all = others.into_iter().map(|it| (it.name, it.commit)).chain(stashes);
    all.map(|(name, text)| (part::reference_path(root, &name), Entry::reference(text))).collect()
}
