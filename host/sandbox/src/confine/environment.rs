//! A confined program's environment. The client's own holds its API key, so little is passed on.

use std::ffi::OsString;

use hookhost_policy::Rights;
use hookhost_repo::Places;

use super::reach::Reach;

/// These say where tools are installed and how text is shown, and hold no secret.
#[rustfmt::skip]
const PASSED_ON: [&str; 23] = [
    "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "VIRTUAL_ENV",
    "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION", "CARGO_HOME",
    "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT", "GOPATH", "JAVA_HOME", "VOLTA_HOME",
    "ASDF_DATA_DIR", "DEVELOPER_DIR",
];
/// Tools fail if they cannot write their caches, so each goes into the hook's own.
const CACHES: [&str; 5] =
    ["XDG_CACHE_HOME", "RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "npm_config_cache", "COVERAGE_FILE"];

/// Of two entries with one name, the later counts.
pub fn of(rights: &Rights, reach: &Reach, places: &Places) -> Vec<(OsString, OsString)> {
    let is_passed_on = |name: &str| PASSED_ON.contains(&name) || rights.sees_variable(name);
    let inherited = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed_on));
    let mut all: Vec<_> = inherited.collect();
    let mut set = |name: &str, value: OsString| all.push((name.into(), value));
    set("HOME", places.home.clone().into());
    set("TMPDIR", reach.own.temp.clone().into());
    set("NO_COLOR", "1".into());
    CACHES.iter().for_each(|name| set(name, reach.own.cache.join(name.to_lowercase()).into()));
    // git refuses to work if a config file is there and cannot be read.
    if !reach.may_read(&places.home.join(".gitconfig")) {
        set("GIT_CONFIG_GLOBAL", "/dev/null".into());
    }
    all
}
