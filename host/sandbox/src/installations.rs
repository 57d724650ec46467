//! What any confined program may read: the system, and the tools that are installed.
//!
//! The agent can put programs and symlinks on `PATH`. So an installation is never a whole parent
//! folder, but only its parts with well-known names, and none of those is reached by a symlink.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use hookhost_base::platform;
use hookhost_repo::Places;

#[cfg(target_os = "linux")]
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/snap", "/nix/store", "/gnu/store",
    "/home/linuxbrew/.linuxbrew", "/proc", "/sys", "/dev/zero", "/dev/random", "/dev/urandom",
];
#[cfg(not(target_os = "linux"))]
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/opt", "/nix/store", "/System", "/Library/Apple", "/Library/Developer",
    "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app", "/private/var/db/timezone",
    "/private/var/select", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/fd",
];
/// These are often symlinks into `/run`.
const SYSTEM_LINKS: [&str; 2] = ["/etc/resolv.conf", "/etc/hosts"];
#[rustfmt::skip]
const PUBLIC_IN_ETC: [&str; 24] = [
    "ld.so.cache", "passwd", "group", "nsswitch.conf", "host.conf", "gai.conf", "services", "protocols",
    "localtime", "timezone", "locale.alias", "os-release", "debian_version", "mime.types", "gitconfig",
    "gitattributes", "fonts", "terminfo", "ssl/certs", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs",
    "pki/tls/openssl.cnf", "crypto-policies",
];
const LANGUAGES_IN_ETC: [&str; 5] = ["python", "java", "maven", "perl", "php"];
const FOLDERS_OF_PROGRAMS: [&str; 5] = ["bin", "sbin", ".bin", "shims", "libexec"];
/// What stands beside the programs in a prefix, a virtual environment, Go's or a JDK's root, and the
/// folder of a version manager.
#[rustfmt::skip]
const PARTS: [&str; 21] = [
    "bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "conda-meta", "pkg", "go.env",
    "VERSION", "jmods", "release", "shims", "versions", "version", "installs", "plugins",
    "pyenv.d", "rbenv.d", "completions",
];
/// Toolchains that are not on `PATH` themselves: the variable that moves each, its usual folder in
/// the home folder, and its parts. cargo keeps its tokens in another file than its config.
const TOOLCHAINS: [(&str, &str, &[&str]); 3] = [
    ("RUSTUP_HOME", ".rustup", &["toolchains", "settings.toml"]),
    ("CARGO_HOME", ".cargo", &["registry", "git", "config.toml"]),
    ("VOLTA_HOME", ".volta", &["tools"]),
];

/// Root could read all of `/etc`, with its passwords and keys, so it gets only what tools need.
fn settings_in(etc: &Path) -> Vec<PathBuf> {
    if !platform::is_root() {
        return vec![etc.to_owned()];
    }
    let is_a_languages = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        LANGUAGES_IN_ETC.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let languages = fs::read_dir(etc).into_iter().flatten().flatten().filter(is_a_languages);
    languages.map(|entry| entry.path()).chain(PUBLIC_IN_ETC.map(|name| etc.join(name))).collect()
}

#[derive(Clone)]
pub struct Installations {
    /// Real paths, each standing for all that is beneath it.
    paths: BTreeSet<PathBuf>,
    seen: BTreeSet<PathBuf>,
    /// No installation is one of these folders, or holds one.
    users_folders: [PathBuf; 3],
}

impl Installations {
    /// Those that are the same for every program.
    pub fn find(places: &Places) -> Self {
        let users_folders = [&places.home, &places.project, &places.claude].map(PathBuf::clone);
        let paths = SYSTEM.iter().map(PathBuf::from).collect();
        let mut found = Self { paths, seen: BTreeSet::new(), users_folders };
        found.paths.extend(SYSTEM_LINKS.iter().filter_map(|link| fs::canonicalize(link).ok()));
        found.paths.extend(fs::canonicalize("/etc").iter().flat_map(|etc| settings_in(etc)));
        for folder in env::var_os("PATH").iter().flat_map(env::split_paths) {
            found.add_folder(&folder);
        }
        for (variable, usual, parts) in TOOLCHAINS {
            let folder =
                env::var_os(variable).map_or_else(|| places.home.join(usual), PathBuf::from);
            if let Ok(folder) = fs::canonicalize(folder) {
                found.paths.extend(parts.iter().map(|part| folder.join(part)));
            }
        }
        // git and cargo refuse to work if one of these is there and cannot be read.
        for name in ["ignore", "attributes"] {
            let real = fs::canonicalize(places.home.join(".config/git").join(name));
            found
                .paths
                .extend(real.into_iter().filter(|file| file.to_string_lossy().contains(name)));
        }
        found
    }

    /// All that may be read while `programs` run in one of `checkouts`.
    pub fn readable_by(&self, programs: &[PathBuf], checkouts: [&Path; 2]) -> Vec<PathBuf> {
        let mut found = self.clone();
        // Package managers put these on `PATH` themselves.
        for root in checkouts {
            found.paths.insert(root.join("node_modules"));
            found.add_folder(&root.join(".venv/bin"));
        }
        programs.iter().for_each(|program| found.add_program(program));
        found.paths.into_iter().flat_map(|path| self.without_users_folders(path)).collect()
    }

    /// A project or a home folder can lie in a system folder, as `/usr/src/app` does.
    fn without_users_folders(&self, path: PathBuf) -> Vec<PathBuf> {
        if !self.holds_users_files(&path) {
            return vec![path];
        }
        let entries = fs::read_dir(&path).ok().filter(|_| !self.users_folders.contains(&path));
        let entries = entries.into_iter().flatten().flatten();
        entries.flat_map(|entry| self.without_users_folders(entry.path())).collect()
    }

    fn add_folder(&mut self, folder: &Path) {
        let is_new =
            folder.is_absolute() && !is_the_systems(folder) && self.seen.insert(folder.into());
        let Some(real) = is_new.then(|| fs::canonicalize(folder).ok()).flatten() else { return };
        let has_usual_name = is_named(&real, &FOLDERS_OF_PROGRAMS);
        if self.holds_users_files(&real) || !(has_usual_name || real == folder) {
            return;
        }
        self.paths.insert(real.clone());
        let Some(root) = real.parent().filter(|_| has_usual_name) else { return };
        if root.ends_with("node_modules") {
            self.paths.insert(root.into());
        } else if !self.holds_users_files(root) {
            self.add_parts(root);
        }
        // A virtual environment's interpreter is a symlink to another installation.
        if root.join("pyvenv.cfg").exists()
            && let Ok(python) = fs::canonicalize(real.join("python"))
            && python.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"))
        {
            self.add_program(&python);
        }
    }

    /// A program on `PATH` is often a symlink into an installation of its own, as with pipx and npm.
    fn add_program(&mut self, program: &Path) {
        let Ok(real) = fs::canonicalize(program) else { return };
        let is_program = real.metadata().is_ok_and(|found| platform::is_executable(&found));
        if is_the_systems(&real) || !(is_program || real == program) {
            return;
        }
        let folders = [program, &real].map(Path::parent).into_iter().flatten();
        for folder in folders.filter(|folder| is_named(folder, &FOLDERS_OF_PROGRAMS)) {
            self.add_folder(folder);
        }
        let packages = real.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
        self.paths.insert(packages.unwrap_or(&real).into());
    }

    fn add_parts(&mut self, root: &Path) {
        // `~/.local/share` holds keyrings, and the data of all applications.
        let is_data = |part: &Path| part.ends_with(".local/share");
        let entries = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
        self.paths.extend(entries.filter(|part| is_named(part, &PARTS) && !is_data(part)));
        // These names are too common to count anywhere but in Go's root and a JDK's.
        for (marker, part) in [("go.env", "src"), ("jmods", "conf")] {
            if self.paths.contains(&root.join(marker)) {
                self.paths.insert(root.join(part));
            }
        }
    }

    fn holds_users_files(&self, folder: &Path) -> bool {
        self.users_folders.iter().any(|own| own.starts_with(folder))
    }
}

fn is_the_systems(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().and_then(OsStr::to_str).is_some_and(|name| names.contains(&name))
}
