//! Carries out a restore plan. Deletes nothing, and saves each file before overwriting it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use cap_std::fs::Dir;
use hookhost_base::{Failure, platform};
use hookhost_repo::{Answers, references};

use super::compare::{Difference, Plan, with_git};
use super::folder::Store;
use super::manifest::{Content, SavedFile, SavedFolder, SavedRepository, Snapshot, Trigger};
use super::request::Request;
use super::take::take;

pub struct Restored {
    pub files: usize,
    pub references: usize,
    /// The snapshot of what was overwritten, if anything was.
    pub undo_id: Option<String>,
    pub failed: Vec<(PathBuf, String)>,
}

pub fn restore(store: &Store, plan: &Plan) -> anyhow::Result<Restored> {
    // A failure to lock is harmless: no snapshot can expire on a read-only disk.
    let _lock = store.open_for_writing();
    let before = save_overwritten(store, plan)
        .context("nothing was restored, because what would be overwritten cannot be saved first")?;
    let saved: HashSet<&Path> =
        before.iter().flat_map(|before| &before.files).map(|file| &*file.path).collect();
    let undo_id = before.as_ref().filter(|_| !saved.is_empty()).map(|before| before.id.clone());
    let mut restored = Restored { files: 0, references: 0, undo_id, failed: Vec::new() };
    for (file, _) in &plan.files {
        match restore_file(store, file, &plan.snapshot.folders, saved.contains(&*file.path)) {
            Ok(()) => restored.files += 1,
            Err(error) => restored.failed.push((file.path.clone(), error.to_string())),
        }
    }
    for repository in &plan.repositories {
        restore_references(store, repository, &mut restored);
    }
    // If marking fails, the next undo only offers this snapshot again.
    let _ = mark_if_undone(store, &plan.snapshot);
    Ok(restored)
}

fn mark_if_undone(store: &Store, snapshot: &Snapshot) -> anyhow::Result<()> {
    if snapshot.trigger == Trigger::Prompt {
        return Ok(());
    }
    // The plan that was carried out may have covered only some paths, or several snapshots.
    let rest = Plan::new(store.read(&store.listing_of(snapshot))?, &[]);
    if rest.count_lost() == 0 {
        store.add_manifest(&Snapshot { is_undone: true, ..rest.snapshot })?;
    }
    Ok(())
}

fn save_overwritten(store: &Store, plan: &Plan) -> io::Result<Option<Snapshot>> {
    let overwritten =
        plan.files.iter().filter(|(_, difference)| *difference != Difference::Missing);
    let request = Request {
        files: overwritten.map(|(file, _)| (file.path.clone(), false)).collect(),
        ..Request::default()
    };
    if request.files.is_empty() {
        return Ok(None);
    }
    let snapshot = store.new_snapshot(Trigger::Undo, format!("hookhost undo {}", plan.snapshot.id));
    take(store, snapshot, &request, &Answers::default()).map(Some)
}

fn restore_file(
    store: &Store,
    file: &SavedFile,
    folders: &[SavedFolder],
    may_overwrite: bool,
) -> io::Result<()> {
    let (parent, name) =
        file.path.parent().zip(file.path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let folder = open_or_create(parent, folders)?;
    if !may_overwrite && folder.symlink_metadata(name).is_ok() {
        return Err(io::Error::other(
            "what stands there now could not be saved first, so it stays",
        ));
    }
    let draft = format!(".hookhost-undo-{}.tmp", std::process::id());
    let write = || {
        match &file.content {
            Content::Symlink { target } => folder.symlink_contents(target, &draft)?,
            Content::File { sha256, mode, .. } => {
                let mut object = File::open(store.verified_object(sha256)?)?;
                let mut copy = folder
                    .open_with(&draft, platform::confined_options().write(true).create_new(true))?
                    .into_std();
                io::copy(&mut object, &mut copy)?;
                copy.set_permissions(platform::permissions_of(*mode))?;
            }
        }
        // A rename replaces a symlink, where a write would follow it.
        folder.rename(&draft, &folder, name)
    };
    write().inspect_err(|_| drop(folder.remove_file(&draft)))
}

/// Opens one component at a time, so that even a newly created symlink is not followed.
fn open_or_create(path: &Path, saved: &[SavedFolder]) -> io::Result<Dir> {
    let mut reached = PathBuf::from("/");
    let mut folder = Dir::open_ambient_dir(&reached, cap_std::ambient_authority())?;
    for step in path.iter().skip(1) {
        reached.push(step);
        let is_new = folder.create_dir(step).is_ok();
        folder = platform::open_real_folder(&folder, step)?;
        if let Some(SavedFolder { mode, .. }) =
            saved.iter().find(|folder| is_new && folder.path == reached)
        {
            // The owner needs access to restore files into the folder.
            let permissions = platform::permissions_of(mode | 0o700);
            folder.try_clone()?.into_std_file().set_permissions(permissions)?;
        }
    }
    Ok(folder)
}

fn restore_references(store: &Store, repository: &SavedRepository, restored: &mut Restored) {
    // Git may still have the commits, so a missing pack alone is not a failure.
    let read = |pack: &str| store.verified_object(pack).and_then(fs::read).ok();
    if let Some(pack) = repository.pack.as_deref().and_then(read) {
        let _ = with_git(&repository.root, |git| references::unpack(git, &pack));
    }
    for reference in &repository.references {
        match with_git(&repository.root, |git| references::create(git, reference)) {
            Ok(()) => restored.references += 1,
            Err(Failure { message, .. }) => {
                let why = format!("{}: {message}", reference.name);
                restored.failed.push((repository.root.clone(), why));
            }
        }
    }
}
