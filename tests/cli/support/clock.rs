//! A wrong clock for the real binary, which has no switch for that.

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

/// It takes `LD_PRELOAD` and a system call of Linux, so each caller must be for Linux alone.
pub fn shift(command: &mut Command, days: i64) {
    static LIBRARY: OnceLock<std::path::PathBuf> = OnceLock::new();
    let library = LIBRARY.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        // Tests in other processes may be loading the last one.
        let draft = tempfile::NamedTempFile::new_in(folder).unwrap().into_temp_path();
        let source = Path::new(super::ROOT).join("tests/cli/support/clock.c");
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-o"]).arg(&draft).arg(source);
        super::finish(compiler, "").exits(0);
        draft.persist(folder.join("clock.so")).unwrap();
        folder.join("clock.so")
    });
    command.env("LD_PRELOAD", library).env("DAYS_AHEAD", days.to_string());
}
