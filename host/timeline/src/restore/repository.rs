//! Puts a repository's index, references and state back, and the repository itself if it is gone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, bail};
use hookhost_base::{Deadline, disk};
use hookhost_repo::identity::MARK_FILE;
use hookhost_repo::references::{self, ids_in};
use hookhost_repo::{GitFolders, index, objects, run_in};

use super::files;
use crate::contents::Contents;
use crate::objects::Objects;
use crate::part::{GIT, LINK, Part, part_of};
use crate::tree::Entry;
use crate::trees::Change;

/// The changes to one repository.
pub struct Repository<'a> {
    pub root: &'a Path,
    pub changes: Vec<&'a Change>,
    pub objects: &'a Objects,
    pub contents: &'a Contents<'a>,
    /// The folder that keeps the git folders that undos have taken out.
    pub shelf: PathBuf,
}

impl Repository<'_> {
    fn itself(&self) -> Option<&Change> {
        self.changes.iter().copied().find(|change| part_of(&change.path).0 == Part::Repository)
    }

    pub fn is_to_go(&self) -> bool {
        self.itself().is_some_and(|change| change.new.is_none())
    }

    pub fn is_to_return(&self) -> bool {
        self.itself().is_some_and(|change| change.new.is_some())
    }

    /// The checkpoints lack what a remote has, so the git folder is moved and not deleted.
    pub fn remove(&self) -> anyhow::Result<()> {
        let (git, folders) = (self.root.join(GIT), GitFolders::of(self.root));
        if git.is_file() && !(folders.is_linked_worktree() && folders.is_record_of(self.root)) {
            return Ok(files::remove(&git, false)?);
        }
        if git.symlink_metadata().is_ok() {
            let place = self.place_on_shelf(|change| &change.old);
            disk::create_private_folders(&self.shelf)?;
            if place.exists() {
                fs::rename(&place, tempfile::tempdir_in(&self.shelf)?.keep())?;
            }
            match folders.is_linked_worktree() {
                true => {
                    files::remove(&git, false).and_then(|()| fs::remove_dir_all(&folders.own))?
                }
                false => fs::rename(&git, &place)
                    .context("it cannot be moved to the timeline's disk, so it stays")?,
            }
        }
        Ok(())
    }

    /// Makes git accept the folder again, with all objects that were saved.
    pub fn recreate(&self) -> anyhow::Result<()> {
        let (git, place) = (self.root.join(GIT), self.place_on_shelf(|change| &change.new));
        files::open_parent(&git, true)?;
        match self.contents.earlier(&git.join(LINK)) {
            _ if git.symlink_metadata().is_ok() => {}
            Some(link) => files::write(self.objects, &git, &link)?,
            None if place.exists() => fs::rename(place, &git)?,
            None => {}
        }
        let folders = GitFolders::of(self.root);
        folders.recreate(self.root)?;
        for name in [MARK_FILE, "shallow"] {
            if let Some(entry) =
                self.contents.earlier(&git.join(name)).filter(|_| !folders.own.join(name).exists())
            {
                files::write(self.objects, &folders.own.join(name), &entry)?;
            }
        }
        // The config says how objects and references are stored, so it goes before them.
        self.restore_files()?;
        self.contents.unpack(self.root);
        Ok(())
    }

    /// Whether git has all that the references and the index will name. Unpacks if need be.
    pub fn require_objects(&self) -> anyhow::Result<()> {
        let new = || self.changes.iter().filter_map(|change| change.new.as_ref());
        let tips: Vec<&str> = new().filter_map(Entry::text).flat_map(ids_in).collect();
        let versions =
            new().flat_map(|entry| if let Entry::Staged(all) = entry { &all[..] } else { &[] });
        let blobs =
            versions.filter(|it| !it.is_submodule() && !it.is_intent_to_add).map(|it| it.hex());
        let ids: Vec<String> = blobs.chain(tips.iter().map(|tip| tip.to_string())).collect();
        let is_whole = || {
            run_in(self.root, &Deadline::default(), |git| {
                Ok(objects::are_whole(git, &tips)
                    && objects::look_up(git, &ids)?.iter().all(Option::is_some))
            })
        };
        if ids.is_empty() || is_whole()? {
            return Ok(());
        }
        self.contents.unpack(self.root);
        match (is_whole()?, GitFolders::of(self.root).remote()) {
            (true, _) => Ok(()),
            (false, Some(url)) if !self.is_to_return() => bail!(
                "git no longer has some of its commits, which were not saved because {url} had them; if it still does, run `git fetch` and this command again"
            ),
            (false, Some(url)) => bail!(
                "the rest of its history is at {url}; run `git fetch` here to clone that, and then this command again"
            ),
            (false, None) => {
                bail!("git no longer has some of its commits, and they were not saved")
            }
        }
    }

    pub fn restore(&self) -> anyhow::Result<()> {
        self.restore_files()?;
        let (mut staged, mut values) = (Vec::new(), BTreeMap::new());
        for Change { path, new, .. } in &self.changes {
            match (part_of(path).0, new) {
                (Part::Staged(file), Some(Entry::Staged(versions))) => {
                    staged.push((file.into(), versions.clone()))
                }
                (Part::Staged(file), _) => staged.push((file.into(), Vec::new())),
                (Part::Reference(name), new) => {
                    drop(values.insert(name, new.as_ref().and_then(Entry::text).map(Into::into)))
                }
                _ => {}
            }
        }
        run_in(self.root, &Deadline::default(), |git| {
            // A worktree or a submodule went without its references, which may have moved on since.
            if self.is_to_return() {
                let present = references::all(git).unwrap_or_default();
                values.retain(|name, _| name == "HEAD" || !present.contains_key(name));
            }
            references::set(git, &values)?;
            if !staged.is_empty() {
                index::set(git, &staged)?;
            }
            if self
                .changes
                .iter()
                .any(|it| it.path.ends_with("info/sparse-checkout") && it.entries().count() == 2)
            {
                // If the checkout is no longer sparse, there are no patterns to apply.
                let _ = index::apply_sparse_patterns(git);
            }
            Ok(())
        })?;
        Ok(())
    }

    fn restore_files(&self) -> io::Result<()> {
        let own = disk::real_path(&GitFolders::of(self.root).own)?;
        let changes = self.changes.iter().filter_map(|change| match part_of(&change.path).0 {
            Part::GitFile(file) => Some((own.join(file), change)),
            _ => None,
        });
        let changes: Vec<_> = changes.collect();
        for (path, change) in changes.iter().rev().filter(|(_, change)| change.new.is_none()) {
            match files::remove(path, change.old.as_ref().is_some_and(Entry::is_folder)) {
                Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
                removed => removed?,
            }
        }
        changes.iter().try_for_each(|(path, change)| match &change.new {
            Some(Entry::Folder { mode, .. }) => files::make_folder(path, *mode),
            Some(entry) => files::write(self.objects, path, entry),
            None => Ok(()),
        })
    }

    /// A git folder is known by its references, which stay the same when it is moved.
    fn place_on_shelf(&self, side: fn(&Change) -> &Option<Entry>) -> PathBuf {
        let texts = self.changes.iter().filter_map(|change| side(change).as_ref()?.text());
        self.shelf.join(&disk::sha256(texts.collect::<Vec<_>>().join("\n"))[..32])
    }
}
