//! The folders that a confined program has to itself.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;
use std::{fs, io};

use hookhost_base::limits::SESSION_TIME;
use hookhost_base::{disk, platform};
use hookhost_policy::Hook;
use hookhost_repo::Places;
use tempfile::TempDir;

/// Each path is free of symlinks.
#[derive(Default)]
pub struct OwnFolders {
    pub temp: PathBuf,
    /// It outlasts the event. Each hook has its own, so that no hook can feed another's program.
    pub cache: PathBuf,
    _removes_temp: Option<TempDir>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    shared_memory: OnceLock<io::Result<TempDir>>,
}

impl OwnFolders {
    pub fn make(hook: &Hook, places: &Places) -> io::Result<Self> {
        let folder = temp_folder()?;
        let temp = folder.path().to_owned();
        let keys = serde_json::Value::Object(hook.to_keys());
        let id = disk::sha256(format!("{} {} {keys}", places.digest(), hook.scope.name()));
        let kept = disk::real_path_or_given(&caches(places)).join(&id[..32]);
        let note_use = || fs::File::open(&kept)?.set_modified(SystemTime::now());
        let is_usable = !disk::is_exposed(&places.cache)
            && (note_use().is_ok() || disk::create_private_folders(&kept).is_ok());
        let cache = if is_usable { kept } else { temp.clone() };
        Ok(Self { temp, cache, _removes_temp: Some(folder), shared_memory: OnceLock::new() })
    }

    /// The folders that the kernel lets the program change freely.
    pub fn both(&self) -> [&Path; 2] {
        [&self.temp, &self.cache]
    }
}

#[cfg(target_os = "linux")]
impl OwnFolders {
    pub fn hold(&self, path: &Path) -> bool {
        self.both().iter().any(|folder| path.starts_with(folder))
    }

    /// Semaphores are files in `/dev/shm`, where other programs' are too. So each is moved aside.
    pub fn redirect(&self, path: PathBuf) -> PathBuf {
        let name = path.file_name().filter(|_| path.parent() == Some(Path::new("/dev/shm")));
        let moved = |name| {
            Some(self.shared_memory.get_or_init(temp_folder).as_ref().ok()?.path().join(name))
        };
        name.and_then(moved).unwrap_or(path)
    }

    pub fn is_shared_memory(&self, path: &Path) -> bool {
        matches!(self.shared_memory.get(), Some(Ok(folder)) if path.parent() == Some(folder.path()))
    }
}

fn temp_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("hookhost-").permissions(platform::permissions_of(0o700));
    builder.tempdir_in(disk::real_path_or_given(&std::env::temp_dir()))
}

fn caches(places: &Places) -> PathBuf {
    places.cache.join("programs")
}

/// Removes the caches of hooks that have not run for a month.
pub fn clear_old_caches(places: &Places) {
    for entry in fs::read_dir(caches(places)).into_iter().flatten().flatten() {
        let age = entry
            .metadata()
            .and_then(|found| found.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > SESSION_TIME) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
