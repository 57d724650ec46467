//! Names of build output, caches and temp files, which can be removed without a prompt.

/// Names of generated files and folders, wherever they appear.
#[rustfmt::skip]
const ALWAYS: &[&str] = &[
    "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
    ".tox", ".nox", ".venv", "venv", ".eggs", ".next", ".nuxt", ".svelte-kit", ".astro", ".angular",
    ".turbo", ".vite", ".parcel-cache", ".docusaurus", ".expo", ".output", ".vercel", ".wrangler",
    ".serverless", ".terraform", ".terragrunt-cache", ".gradle", ".dart_tool", ".stack-work",
    ".zig-cache", "zig-cache", "zig-out", ".build", "_build", ".cache", ".sass-cache",
    ".nyc_output", ".eslintcache", ".coverage", ".ipynb_checkpoints", ".ds_store", "thumbs.db",
    "htmlcov", "cmakefiles", "cmakecache.txt", "deriveddata", "bower_components", "elm-stuff",
    "cdk.out", "dist-newstyle", ".pnpm-store", ".tmp", ".temp",
];

/// Names that mean generated output, except under a source folder: `src/build` is code.
#[rustfmt::skip]
const USUALLY: &[&str] = &[
    "target", "dist", "build", "out", "obj", "bin", "vendor", "pods", "deps", "_site", "site",
    "env", "gen", "storybook-static", "playwright-report", "test-results", "reports",
    "__snapshots__",
];
/// Like [`USUALLY`], but also as one word of a longer name: `cmake-build-debug`.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "tmp", "temp", "cache", "caches", "scratch", "build", "dist", "output", "outputs", "coverage",
    "log", "logs", "artifacts", "generated", "bazel", "venv",
];
const SOURCE_FOLDERS: &[&str] = &["src", "lib", "app", ".git"];

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "pyc", "pyo", "o", "a", "so", "obj", "class", "gcda", "gcno", "profraw", "profdata", "log",
    "tmp", "temp", "bak", "orig", "rej", "swp", "swo", "pid", "lock", "cache", "tsbuildinfo",
    "egg-info", "dist-info", "map", "out", "aux", "dsym", "ds_store", "new",
];

/// No build makes such a file again, wherever it lies.
#[rustfmt::skip]
const DATABASE_EXTENSIONS: &[&str] = &[
    "db", "db3", "sqlite", "sqlite3", "duckdb", "mdb", "accdb", "rdb", "db-wal", "sqlite-wal",
    "sqlite3-wal",
];
const KEY_EXTENSIONS: &[&str] = &["env", "key", "pem", "p12", "pfx", "jks", "keystore"];

/// Folders with these words in their names are expendable, but may hold hours of results.
const RESULT_WORDS: &[&str] =
    &["tmp", "temp", "scratch", "output", "outputs", "out", "reports", "artifacts", "log", "logs"];

/// Whether the name certainly belongs to a folder that a tool creates and can recreate.
pub fn is_tool_folder(name: &str) -> bool {
    is_one_of(&name.to_lowercase(), ALWAYS) || name.ends_with(".egg-info")
}

/// Whether a generated path is more likely to hold a program's results than build output.
pub fn may_hold_results(path: &str) -> bool {
    !path.split('/').any(is_tool_folder)
        && path.to_lowercase().split(['/', '-', '_', '.']).any(|word| is_one_of(word, RESULT_WORDS))
}

/// Whether a path component, which may be a glob, is generated wherever it appears.
pub fn is_always(step: &str) -> bool {
    let step = step.to_lowercase();
    let bare = step.trim_matches('*');
    let extension = bare.rsplit_once('.').map(|(_, extension)| extension);
    is_one_of(bare, ALWAYS)
        || step.ends_with('~')
        || extension.is_some_and(|e| e.starts_with("py[") || is_one_of(e, EXTENSIONS))
}

/// Whether a path within a project is, or lies in, something generated.
pub fn is_within_project(path: &str) -> bool {
    let mut is_among_sources = false;
    path.split('/').any(|step| {
        let name = step.to_lowercase();
        let is_usually = is_one_of(name.trim_matches('*'), USUALLY)
            || name.split(['-', '_', '.', '*']).any(|word| is_one_of(word, WORDS));
        let is_generated = is_always(step) || (is_usually && !is_among_sources);
        is_among_sources |= is_one_of(step, SOURCE_FOLDERS);
        is_generated
    })
}

/// Whether a file within a project is probably generated, by its name or that of a folder around it.
pub fn is_by_product(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let lower = name.to_lowercase();
    let is_key = lower.starts_with(".env") || has_extension(&lower, KEY_EXTENSIONS);
    (is_always(name) || is_within_project(folder)) && !is_key && !is_database(name)
}

pub fn is_database(name: &str) -> bool {
    let name = name.to_lowercase();
    has_extension(&name, DATABASE_EXTENSIONS) && name != "thumbs.db"
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| is_one_of(end, extensions))
}

fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}
