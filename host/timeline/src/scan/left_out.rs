//! The folders that a checkpoint does not enter. Only evidence counts: a name such as `build` or
//! `env` proves nothing.

use hookhost_repo::places::STATE_FOLDER;

/// Each of these names is used by one tool, which can make the folder again.
#[rustfmt::skip]
const GENERATED: &[&str] = &[
    "node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".angular",
    ".docusaurus", ".turbo", ".parcel-cache", ".sass-cache", ".nyc_output", "__pycache__",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".gradle", ".dart_tool",
    ".stack-work", "dist-newstyle", "elm-stuff", ".zig-cache", "zig-cache", "CMakeFiles",
    "DerivedData", ".terragrunt-cache",
];
/// A tool puts one of these files into a folder that it has made.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Restoring a part of such a folder would leave its owner with a state that never existed.
const FOREIGN: [&str; 8] = [".jj", ".hg", ".sl", ".svn", ".bzr", "_darcs", ".pijul", STATE_FOLDER];

pub fn is_generated(name: &[u8]) -> bool {
    is_among(name, GENERATED)
}

pub fn is_marker(name: &[u8]) -> bool {
    is_among(name, &MARKERS)
}

pub fn is_foreign(name: &[u8]) -> bool {
    is_among(name, &FOREIGN)
}

fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|known| known.as_bytes() == name)
}
