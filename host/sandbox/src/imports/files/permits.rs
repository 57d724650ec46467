//! Turns a guest's path into a [`Permit`], or into the error that refuses it.

use std::io;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use hookhost_base::{disk, path_text, platform, text};
use hookhost_policy::grants::Grant;
use hookhost_policy::protected::Protected;
use hookhost_store::state_folder;

use crate::access::Permit;
use crate::bindings::files::{ErrorKind, FileError};
use crate::state::State;

/// `PATH_MAX` on Linux.
const LONGEST_PATH: usize = 4096;
/// The minimum charge for a change, so that the quota also bounds the number of empty files.
const LEAST_CHARGE: u64 = 512;

pub type Outcome<T> = Result<T, FileError>;

pub fn error(kind: ErrorKind, path: &str, cause: impl std::fmt::Display) -> FileError {
    FileError { kind, message: format!("{}: {cause}", text::clip(path, 300)) }
}

/// Turns an I/O error into the guest's, naming the path.
pub fn at(path: &str) -> impl Fn(io::Error) -> FileError {
    move |cause| {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ErrorKind::NotFound,
            io::ErrorKind::IsADirectory => ErrorKind::NotAFile,
            _ => ErrorKind::Other,
        };
        error(kind, path, cause)
    }
}

impl State {
    pub(crate) fn real_path(&self, path: &str) -> Outcome<PathBuf> {
        let absolute = self.absolute(path)?;
        disk::real_path_from(&self.sandbox.places.main_checkout, &absolute).map_err(at(path))
    }

    /// Like [`Self::real_path`], but does not follow a symlink in the last component.
    pub(crate) fn real_entry(&self, path: &str) -> Outcome<PathBuf> {
        let absolute = self.absolute(path)?;
        disk::real_entry_from(&self.sandbox.places.main_checkout, &absolute).map_err(at(path))
    }

    /// The entry at a path, if the hook may see that it exists.
    pub(crate) fn visible_entry(&self, path: &str) -> Option<PathBuf> {
        let real = self.real_entry(path).ok()?;
        self.files.access.permit(&real, Grant::Stat).map(|permit| permit.real)
    }

    /// The path as its volume spells it.
    pub(crate) fn as_stored(&mut self, real: &Path) -> PathBuf {
        self.files.speller.stored(&self.sandbox.places.project, real)
    }

    pub(super) fn resolved(&mut self, path: &str, real: &Path) -> Outcome<String> {
        // A resolved path is not secret, and a guard must see that a path leads to the snapshots.
        if self.files.access.may_resolve_to_snapshots(real) {
            return Ok(path_text::encode(real));
        }
        self.permit_real(path, real, Grant::Stat)?;
        // A grant may be written in the other spelling, and the guest will use the path again.
        let stored = self.as_stored(real);
        let is_usable = stored == real || self.files.access.permit(&stored, Grant::Stat).is_some();
        Ok(path_text::encode(if is_usable { &stored } else { real }))
    }

    fn absolute(&self, path: &str) -> Outcome<PathBuf> {
        if path.len() > LONGEST_PATH || path.contains('\0') {
            return Err(error(ErrorKind::Other, path, "not a possible path"));
        }
        match self.terminal {
            Some(_) => std::path::absolute(path_text::decode(path)).map_err(at(path)),
            None => Ok(self.sandbox.places.project.join(path_text::decode(path))),
        }
    }

    pub(super) fn refuse(&mut self, path: &str, needed: Grant, why: &str) -> FileError {
        let refusal = error(ErrorKind::Denied, path, format!("{} refused: {why}", needed.name()));
        if self.may_log() {
            self.sandbox
                .logs
                .audit(&self.hook.name, &format!("access refused: {}", refusal.message));
        }
        refusal
    }

    pub(super) fn permit(&mut self, path: &str, needed: Grant) -> Outcome<Permit> {
        self.permit_real(path, &self.real_path(path)?, needed)
    }

    fn permit_real(&mut self, path: &str, real: &Path, needed: Grant) -> Outcome<Permit> {
        let permit = self.files.access.permit(real, needed);
        if let Some(tried) = &mut self.files.tried {
            tried.push((real.to_owned(), permit.is_some()));
        }
        // The shell parser and guests with optional files only probe, so log no refusal.
        let is_optional = self.guest.builtin().is_some_and(|builtin| builtin.files_are_optional);
        if self.files.tried.is_some() || (is_optional && needed == Grant::Stat) {
            return permit.ok_or_else(|| error(ErrorKind::Denied, path, "not granted"));
        }
        permit.ok_or_else(|| self.refuse(path, needed, "no grant covers where it leads"))
    }

    pub(super) fn permit_unprotected(&mut self, path: &str, needed: Grant) -> Outcome<Permit> {
        let permit = self.permit(path, needed)?;
        let sandbox = &self.sandbox;
        let protected = self
            .files
            .protected
            .get_or_insert_with(|| Protected::new(&sandbox.places, sandbox.policy_files()));
        if protected.covers(&permit.real) {
            return Err(self.refuse(path, needed, "it is protected from every guest"));
        }
        Ok(permit)
    }

    /// Permits a change of `bytes` bytes, and creates the parent folders if `creates`.
    pub(super) fn permit_change(
        &mut self,
        path: &str,
        needed: Grant,
        bytes: usize,
        creates: bool,
    ) -> Outcome<Permit> {
        let permit = self.permit_unprotected(path, needed)?;
        let total = self.files.written.saturating_add(LEAST_CHARGE.max(bytes as u64));
        if total > self.hook.rights.quota {
            let why =
                format!("it would pass the hook's quota of {}", ByteSize(self.hook.rights.quota));
            return Err(FileError { kind: ErrorKind::TooLarge, ..self.refuse(path, needed, &why) });
        }
        self.files.written = total;
        if creates {
            self.create_folders(&permit).map_err(at(path))?;
        }
        Ok(permit)
    }

    fn create_folders(&mut self, permit: &Permit) -> io::Result<()> {
        let state = self.sandbox.places.state();
        if permit.real.starts_with(&state) && !self.files.has_prepared_state {
            state_folder::prepare(&state)?;
            self.files.has_prepared_state = true;
        }
        if permit.real.parent().is_none_or(Path::is_dir) {
            return Ok(());
        }
        // A hook must not recreate a deleted checkout. A command may, since the user runs it.
        if self.terminal.is_some() && permit.real != permit.root {
            disk::create_private_folders(&permit.root)?;
        }
        let (root, within) = permit.anchor()?;
        let folders = within.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let folders: Vec<&Path> = folders.collect();
        folders.iter().rev().try_for_each(|folder| platform::create_confined_folder(&root, folder))
    }
}
