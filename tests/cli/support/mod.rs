//! A scratch project to run hookhost in.

pub mod clients;
mod clock;
pub mod native;
pub mod records;
pub mod work;

use std::cell::{Cell, RefCell};
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const BINARY: &str = env!("CARGO_BIN_EXE_hookhost");
pub const PROBE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/guests/dist/probe.wasm");

/// Runs each test twice: through the binary, and on the guests' native code, which is what a
/// debugger and the coverage tool can see.
macro_rules! on_both_backends {
    ($(fn $name:ident($project:ident) $body:block)*) => {$(
        mod $name {
            use super::*;
            fn test($project: &Project) $body

            #[test]
            fn in_the_sandbox() {
                test(&Project::new())
            }

            #[test]
            fn natively() {
                test(&Project::native())
            }
        }
    )*};
}

#[derive(Clone)]
pub struct Project {
    _scratch: Rc<tempfile::TempDir>,
    pub home: PathBuf,
    pub root: PathBuf,
    /// Shared by all tests, or each would wait for the compiler.
    pub cache: PathBuf,
    pub is_native: bool,
    is_capped: bool,
    configs: RefCell<toml::Table>,
    /// How many days ahead hookhost's clock is, on Linux alone. Files still get the true time.
    pub days_ahead: Rc<Cell<i64>>,
}

#[derive(Debug, Default)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        holds(&format!("{}{}", self.stdout, self.stderr), text);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON:\n{}{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn holds(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text:.3000}");
}

#[track_caller]
pub fn lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text:.3000}");
}

/// `deny`, `ask`, `allow` or `none`.
pub fn verdict(answer: &Value) -> &str {
    let blocks = (answer["decision"] == "block").then_some("deny");
    answer["hookSpecificOutput"]["permissionDecision"].as_str().or(blocks).unwrap_or("none")
}

pub fn random_text(random: &mut fastrand::Rng, length: usize) -> String {
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}

/// A fake token, the same for one seed.
pub fn secret(seed: u64) -> String {
    format!("ghp_{}", random_text(&mut fastrand::Rng::with_seed(seed), 36))
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().map(|e| e.unwrap().path()).collect();
    entries.sort();
    entries
        .into_iter()
        .flat_map(
            |path| {
                if path.is_dir() && !path.is_symlink() { files_under(&path) } else { vec![path] }
            },
        )
        .collect()
}

pub fn finish(mut command: Command, stdin: impl AsRef<[u8]>) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || pipe.write_all(stdin));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Run {
        status: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Project {
    pub fn new() -> Self {
        // A Mac's own temp folder has so long a path that messages would be cut elsewhere.
        let temp = if cfg!(target_os = "macos") { "/tmp".into() } else { std::env::temp_dir() };
        let scratch = tempfile::tempdir_in(temp).unwrap();
        let home = scratch.path().canonicalize().unwrap().join("home");
        let root = home.join("code/app");
        fs::create_dir_all(root.join(".git")).unwrap();
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        let (configs, days_ahead) = Default::default();
        Self {
            _scratch: scratch.into(),
            home,
            root,
            cache,
            is_native: false,
            is_capped: false,
            configs,
            days_ahead,
        }
    }

    /// With a repository that git made, and one commit.
    pub fn with_repository() -> Self {
        let project = Self::new();
        project.git("init").git("checkout -b main").git("commit --allow-empty -m first");
        project
    }

    /// The same user, with a client that starts in another folder.
    pub fn at(&self, folder: &str) -> Self {
        Self { root: self.path(folder), ..self.clone() }
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> &Self {
        let settings =
            "-c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always";
        self.shell(&format!("git {settings} {arguments}"), "").exits(0);
        self
    }

    pub fn native() -> Self {
        Self::new().natively()
    }

    pub fn natively(self) -> Self {
        Self { is_native: true, ..self }
    }

    /// hookhost gets 2 GiB of address space, except on macOS, and a cap on processor time.
    pub fn capped(&self) -> Self {
        Self { is_capped: true, ..self.clone() }
    }

    pub fn with_own_cache() -> Self {
        let project = Self::new();
        Self { cache: project.home.join(".cache"), ..project }
    }

    /// The state folder that hookhost has recorded for this checkout, or else the one that it will.
    pub fn state(&self) -> PathBuf {
        let records = files_under(&self.path("~/.claude/hookhost/projects")).into_iter();
        let records =
            records.filter_map(|file| serde_json::from_slice::<Value>(&fs::read(file).ok()?).ok());
        let folder = |record: &Value, key: &str| PathBuf::from(record[key].as_str().unwrap());
        let around = records.filter(|record| self.root.starts_with(folder(record, "project")));
        let nearest = around.max_by_key(|record| folder(record, "project"));
        nearest.map(|record| folder(&record, "state")).unwrap_or_else(|| {
            let name = self.root.file_name().unwrap().display();
            let digest = hex::encode(Sha256::digest(self.root.to_str().unwrap()));
            self.path(&format!("~/.claude/hookhost-state/{name}-{}.claude-state", &digest[..16]))
        })
    }

    /// `~/` starts at the home folder, `{state}` at the state folder, and any other relative path at
    /// the project.
    pub fn path(&self, path: &str) -> PathBuf {
        if let Some(rest) = path.strip_prefix("{state}") {
            return self
                .state()
                .components()
                .chain(Path::new(rest.trim_start_matches('/')).components())
                .collect();
        }
        path.strip_prefix("~/").map_or_else(|| self.root.join(path), |rest| self.home.join(rest))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        path
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// Empty for a file that is not there.
    pub fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    pub fn log(&self, name: &str) -> String {
        self.read(&format!("{{state}}/logs/{name}"))
    }

    #[track_caller]
    pub fn stored(&self, name: &str) -> Value {
        serde_json::from_str(&self.log(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The user's policy, which needs no trust. It has no preset, and `PROBE` is the probe's path.
    pub fn policy(&self, text: &str) {
        self.write(
            "~/.claude/hookhost.toml",
            format!("version = 1\npreset = \"none\"\n{}", text.replace("PROBE", PROBE)),
        );
    }

    /// The user's policy, with the default preset and each project's state in its checkout.
    pub fn keep_state_in_checkout(&self) {
        self.write("~/.claude/hookhost.toml", "version = 1\nstate = 'project'\n");
    }

    /// One PreToolUse hook that takes `steps`, with further policy keys.
    pub fn probe(&self, steps: Value, keys: &str) {
        self.policy(&probe_hook("probe", "PreToolUse", steps, keys));
    }

    /// Sets a built-in guest's config, under the default preset.
    pub fn configure(&self, guest: &str, config: toml::Table) {
        self.configs.borrow_mut().insert(guest.into(), toml::toml!(config = config).into());
        let guests = self.configs.borrow().clone();
        self.write("~/.claude/hookhost.toml", toml::toml!(version = 1 guest = guests).to_string());
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", &self.home)
            .env("XDG_CACHE_HOME", &self.cache)
            // The machine's config may name programs, such as the filter of git-lfs.
            .env("GIT_CONFIG_NOSYSTEM", "1");
        // The tests' lines are for bash, and with no SHELL a Mac's would be read as zsh.
        if cfg!(target_os = "macos") {
            command.env("SHELL", "/bin/bash");
        }
        command.envs(std::env::var("LLVM_PROFILE_FILE").map(|file| ("LLVM_PROFILE_FILE", file)));
        command.current_dir(&self.root);
        if program == BINARY && self.days_ahead.get() != 0 {
            clock::shift(&mut command, self.days_ahead.get());
        }
        command
    }

    pub fn pipe(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        if self.is_native
            && let Some(run) = native::command(self, arguments, stdin.as_ref())
        {
            return run;
        }
        let mut command = self.command(if self.is_capped { "sh" } else { BINARY });
        if self.is_capped {
            let cap = r#"ulimit -v 2097152 2>/dev/null; ulimit -t 300; exec "$0" "$@""#;
            command.args(["-c", cap, BINARY]);
        }
        command.args(arguments);
        finish(command, stdin)
    }

    pub fn run(&self, line: &str) -> Run {
        let words = shlex::split(line).unwrap();
        self.pipe(&words.iter().map(String::as_str).collect::<Vec<_>>(), "")
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        self.run(line).exits(0)
    }

    /// Runs a line of the test's own shell, for what only a shell can set up.
    pub fn shell(&self, line: &str, stdin: impl AsRef<[u8]>) -> Run {
        let mut command = self.command("sh");
        command.args(["-c", line]);
        finish(command, stdin)
    }

    pub fn transcript(&self, session: &str) -> String {
        let folder: String = self
            .root
            .to_str()
            .unwrap()
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        format!("{}/.claude/projects/{folder}/{session}.jsonl", self.home.display())
    }

    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let session = fields["session_id"].as_str().unwrap_or("s1");
        let mut payload = json!({"session_id": session, "transcript_path": self.transcript(session), "cwd": self.root, "hook_event_name": event});
        fields
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| payload[key] = value.clone());
        payload
    }

    /// The answer, which is checked against the protocol. Null when there is none.
    #[track_caller]
    pub fn event(&self, event: &str, fields: Value) -> Value {
        let payload = self.payload(event, fields);
        if self.is_native {
            return native::event(self, &payload).unwrap();
        }
        let run = self.pipe(&["run"], payload.to_string());
        if run.status == 2 && claude_protocol::BLOCKED_BY_EXIT_STATUS.contains(&event) {
            return json!({"decision": "block", "reason": run.stderr});
        }
        claude_protocol::accepted(event, &run.exits(0).stdout)
    }

    #[track_caller]
    pub fn tool(&self, name: &str, input: Value) -> Value {
        self.event("PreToolUse", json!({"tool_name": name, "tool_input": input}))
    }

    /// The command is data: nothing runs it.
    #[track_caller]
    pub fn bash(&self, command: &str) -> Value {
        self.tool("Bash", json!({"command": command}))
    }

    /// What the probe reports of each step.
    #[track_caller]
    pub fn outcomes(&self) -> Vec<String> {
        let answer = self.bash("ls");
        let message = answer["systemMessage"]
            .as_str()
            .unwrap_or_else(|| panic!("{answer} {}", self.log("hook-errors.log")));
        message.lines().map(|line| line.trim_start_matches("[probe] ").to_owned()).collect()
    }
}

pub fn probe_hook(name: &str, event: &str, steps: Value, keys: &str) -> String {
    format!(
        "[guest.{name}]\nsource = \"PROBE\"\nconfig.steps = {steps}\n[[hook]]\non = \"{event}\"\nguest = \"{name}\"\n{keys}\n"
    )
}
