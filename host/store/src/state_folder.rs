//! A project's state folder.
//!
//! With `state = "project"`, worktrees use the main checkout's folder, so that removing a worktree
//! loses nothing. A worktree that was moved or copied behind git's back has its own folder. git
//! does not record where the main checkout of a separate git folder is, so its worktrees keep the
//! state beside the git folder until hookhost has run in the main checkout.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use hookhost_base::{disk, platform};
use hookhost_repo::places::USER_STATES;

/// Makes sure that a state folder and its `logs` are real, private folders that git ignores.
pub fn prepare(state: &Path) -> io::Result<()> {
    make_room_for(state)?;
    require_real_folder(state)?;
    let ignore = state.join(".gitignore");
    // A full disk or a killed process can leave an empty `.gitignore`.
    if !fs::symlink_metadata(&ignore).is_ok_and(|existing| existing.len() > 0) {
        let mut file = platform::private_options().write(true).create(true).open(ignore)?;
        platform::finish_creating(&file, &file.metadata()?)?;
        file.write_all(b"*\n")?;
    }
    require_real_folder(&state.join("logs"))
}

pub fn make_room_for(state: &Path) -> io::Result<()> {
    state
        .parent()
        .filter(|above| above.ends_with(USER_STATES))
        .map_or(Ok(()), disk::create_private_folders)
}

fn require_real_folder(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(existing) if existing.is_dir() => Ok(()),
        Ok(_) => Err(io::Error::other(format!(
            "{} is a symlink or a file; remove it, and hookhost makes a folder there",
            path.display()
        ))),
        Err(_) => platform::create_private_folder(path),
    }
}
