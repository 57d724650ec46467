//! WASI, for guests that import it: no sockets, only the granted environment, captured output,
//! and read-only folders where a grant maps onto one exactly.

use std::fs;
use std::path::{Path, PathBuf};

use hookhost_base::disk;
use hookhost_base::limits::MIB;
use hookhost_base::platform::without_case;
use hookhost_policy::Rights;
use hookhost_policy::grants::{Grant, Pattern};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

use crate::state::State;

/// Each handle costs host memory, which the guest's memory limit does not count.
const MOST_HANDLES: usize = 10_000;

/// Why a grant cannot appear to a WASI guest as a folder.
pub fn preopen_obstacle(rights: &Rights, grant: Grant, pattern: &Pattern) -> Option<&'static str> {
    match grant {
        Grant::Stat => Some("WASI has no way to show a file without its content"),
        Grant::Append | Grant::Write => {
            Some("WASI cannot enforce quotas and protected paths on writes")
        }
        Grant::Read if rights.through.is_some() => Some("WASI reads would go round `through`"),
        Grant::Read if !rights.except.is_empty() => Some("WASI cannot enforce `except`"),
        Grant::Read if !pattern.is_whole_folder() => {
            Some("WASI can only show a whole folder, as in `DIR/**`")
        }
        Grant::Read => None,
    }
}

impl State {
    pub(crate) fn wasi_context(&mut self) -> &mut WasiP1Ctx {
        let context = self.wasi.context.take().unwrap_or_else(|| self.new_wasi_context());
        self.wasi.context.insert(context)
    }

    fn new_wasi_context(&mut self) -> Box<WasiP1Ctx> {
        let mut builder = WasiCtx::builder();
        builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        builder.allow_blocking_current_thread(true).max_random_size(MIB);
        builder.arg(&self.guest.name).envs(&self.granted_env().collect::<Vec<_>>());
        builder.stdin(MemoryInputPipe::new(std::mem::take(&mut self.wasi.stdin)));
        builder.stdout(self.wasi.stdout.clone()).stderr(self.wasi.stderr.clone());
        // A plain command has no imports through which to ask for its config.
        if !self.guest.config.is_empty() {
            builder.arg(serde_json::Value::Object(self.guest.config.clone()).to_string());
        }
        let rights = &self.hook.rights;
        let shown = rights
            .files
            .iter()
            .filter(|(grant, pattern)| preopen_obstacle(rights, *grant, pattern).is_none());
        for area in shown.flat_map(|(_, pattern)| pattern.areas(&self.variables)) {
            // A symlinked folder leads outside the grant, and a missing folder shows nothing.
            if disk::real_path(&area.base).is_ok_and(|real| real == area.base) {
                for folder in around(&area.base, &self.variables.snapshots()) {
                    let _ =
                        builder.preopened_dir(&folder, folder.to_string_lossy(), FsPerms::ReadOnly);
                }
            }
        }
        let mut context = Box::new(builder.build_p1());
        context.ctx().table.set_max_capacity(MOST_HANDLES);
        context
    }
}

/// The folders that expose as much of `folder` as possible without `closed`. WASI cannot exclude a
/// subfolder, so each ancestor of `closed` is replaced by its other subfolders.
fn around(folder: &Path, closed: &Path) -> Vec<PathBuf> {
    if without_case(folder).starts_with(without_case(closed)) {
        return Vec::new();
    }
    if !without_case(closed).starts_with(without_case(folder)) || !closed.exists() {
        return vec![folder.to_owned()];
    }
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let subfolders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut shown: Vec<PathBuf> =
        subfolders.flat_map(|entry| around(&entry.path(), closed)).collect();
    shown.sort();
    shown
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi_context().ctx()
    }
}
