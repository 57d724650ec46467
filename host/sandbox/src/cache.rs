//! Compiled guests, kept in the user's cache folder. Any entry can be deleted at any time.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, SystemTime};

use hookhost_base::limits::COMPONENT_BYTES;
use hookhost_base::{Failure, disk, platform};
use hookhost_policy::{Code, Guest};
use sha2::{Digest, Sha256};
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use crate::embedded;

#[derive(Clone)]
pub enum Compiled {
    Component(Component),
    /// A WASI preview 1 command.
    Module(Module),
}

/// The hidden subcommand that compiles one file into the cache.
pub const COMPILE_COMMAND: &str = "compile-guest";

/// Entries compiled this long ago are dropped, and made again if they are still needed.
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// Where a missing entry is compiled.
#[derive(PartialEq, Eq)]
pub enum Where {
    Here,
    /// A child process, which survives if the client times out and kills this process.
    InOwnProcess,
}

pub struct Cache {
    folder: PathBuf,
    /// Identifies the wasmtime version, its settings and this CPU.
    engine_key: String,
}

impl Cache {
    pub fn new(folder: &Path, engine: &Engine) -> Self {
        let mut hasher = StableHasher(Sha256::new());
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder: folder.to_owned(), engine_key: format!("{:016x}", hasher.finish()) }
    }

    fn entry(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{digest}-{}.cwasm", self.engine_key))
    }

    pub fn holds(&self, guest: &Guest, engine: &Engine) -> bool {
        !disk::is_exposed(&self.folder)
            && digest(guest, &self.folder)
                .is_ok_and(|digest| open(&self.entry(digest), engine).is_some())
    }

    pub fn load(&self, guest: &Guest, engine: &Engine, place: Where) -> Result<Compiled, Failure> {
        let digest = digest(guest, &self.folder)?;
        // An entry is native code, so never load one from a folder that others can write to.
        if disk::is_exposed(&self.folder) {
            return compile(guest, digest, engine).map(|(compiled, _)| compiled);
        }
        let entry = self.entry(digest);
        if let Some(compiled) = open(&entry, engine) {
            return Ok(compiled);
        }
        if let (Where::InOwnProcess, Code::File { path, .. }) = (place, &guest.code) {
            // If the compiler was killed, compiling here would kill this process and lose every
            // verdict. After any other failure, the attempt below reports the cause.
            if compile_in_own_process(path).is_ok_and(|status| status.code().is_none()) {
                let killed =
                    Failure::unusable("the compiler was killed, perhaps for lack of memory");
                return Err(killed.with_fix("try `hookhost validate`"));
            }
        }
        // Hooks that start together on an empty cache should compile the guest only once.
        let _lock = self.lock(&entry);
        if let Some(compiled) = open(&entry, engine) {
            return Ok(compiled);
        }
        let (compiled, bytes) = compile(guest, digest, engine)?;
        // An unwritable cache only costs time.
        let _ = self.store(&entry, &bytes);
        Ok(compiled)
    }

    fn lock(&self, entry: &Path) -> io::Result<File> {
        let lock = disk::open_lock(&entry.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    fn store(&self, entry: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(bytes)?;
        draft.as_file().set_modified(seal(bytes.len() as u64))?;
        draft.as_file().sync_all()?;
        // Replace by rename, because other processes may have the old file mapped.
        draft.persist(entry)?;
        for old in fs::read_dir(&self.folder)?.flatten() {
            let age =
                old.metadata().ok().and_then(|found| platform::change_time(&found).elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(old.path());
            }
        }
        Ok(())
    }
}

pub fn digest<'g>(guest: &'g Guest, folder: &Path) -> Result<&'g str, Failure> {
    guest.builtin().map_or_else(|| guest.sha256(folder), |builtin| Ok(embedded::of(builtin).sha256))
}

/// The modification time of an intact entry of this length. Any write changes the time, so damage
/// is noticed without hashing megabytes on each event.
fn seal(length: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + 2 * (length % 100_000_000))
}

#[expect(unsafe_code, reason = "wasmtime cannot verify compiled code")]
fn open(entry: &Path, engine: &Engine) -> Option<Compiled> {
    let (_, metadata) = disk::open_regular(entry).ok()?;
    if metadata.modified().ok()? != seal(metadata.len()) || platform::others_can_write(&metadata) {
        return None;
    }
    // SAFETY: the file is this engine's own output, unchanged since `store` sealed it. Its folder
    // is private to the user and closed to every grant, and entries are only replaced by rename.
    unsafe {
        let component = Component::deserialize_file(engine, entry).map(Compiled::Component);
        component.or_else(|_| Module::deserialize_file(engine, entry).map(Compiled::Module)).ok()
    }
}

fn compile(guest: &Guest, digest: &str, engine: &Engine) -> Result<(Compiled, Vec<u8>), Failure> {
    let from_file;
    let code = match &guest.code {
        Code::Builtin(builtin) => embedded::of(builtin).bytes,
        Code::File { path, .. } => {
            from_file = disk::read(path, COMPONENT_BYTES).map_err(Failure::unusable)?;
            if disk::sha256(&from_file) != digest {
                let message = format!("{} changed while it was being read", path.display());
                return Err(Failure::unusable(message));
            }
            &from_file
        }
    };
    let compiled = match code {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Module::new(engine, code)
            .and_then(|module| Ok((module.serialize()?, Compiled::Module(module)))),
        [0, b'a', b's', b'm', ..] => Component::new(engine, code)
            .and_then(|component| Ok((component.serialize()?, Compiled::Component(component)))),
        _ => {
            return Err(Failure::unusable("the file is not WebAssembly")
                .with_fix("give the .wasm file that the guest's build writes"));
        }
    };
    let (bytes, compiled) = compiled.map_err(|error| match missing_feature(code) {
        Some(feature) => {
            Failure::unusable(format!("it uses WebAssembly {feature}, which hookhost does not run"))
                .with_fix("build it without that")
        }
        None => Failure::unusable(format!("the file is not valid WebAssembly ({error:#})"))
            .with_fix("build it again"),
    })?;
    Ok((compiled, bytes))
}

/// Names the proposal that valid WebAssembly needs and the engine lacks.
fn missing_feature(code: &[u8]) -> Option<&'static str> {
    use wasmparser::{Validator, WasmFeatures};
    let is_valid = |features| Validator::new_with_features(features).validate_all(code).is_ok();
    let lacking = [
        ("exceptions", WasmFeatures::EXCEPTIONS | WasmFeatures::LEGACY_EXCEPTIONS),
        ("threads", WasmFeatures::THREADS | WasmFeatures::SHARED_EVERYTHING_THREADS),
        ("stack switching", WasmFeatures::STACK_SWITCHING),
        ("async components", WasmFeatures::CM_ASYNC),
        ("garbage collection (GC)", WasmFeatures::GC | WasmFeatures::GC_TYPES),
    ];
    let is_needed = |(_, feature): &(&str, WasmFeatures)| !is_valid(WasmFeatures::all() - *feature);
    is_valid(WasmFeatures::all())
        .then(|| lacking.into_iter().find(is_needed))?
        .map(|(name, _)| name)
}

fn compile_in_own_process(path: &Path) -> io::Result<ExitStatus> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(COMPILE_COMMAND).arg(path);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    platform::in_own_process_group(&mut command).status()
}

/// The standard library's hasher may differ from one Rust release to the next.
struct StableHasher(Sha256);

impl Hasher for StableHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().take(8).fold(0, |key, &byte| key << 8 | u64::from(byte))
    }
}
