//! What a confined program can and cannot do.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::*;

const WHOLE_PROJECT: &str = "write = '{project}/**'";

/// The lines that succeed when a guest with these keys has `sh` run each.
fn succeeding<'a>(project: &Project, keys: &str, lines: &[&'a str]) -> Vec<&'a str> {
    let steps: Vec<_> = lines
        .iter()
        .map(|line| json!(["run", "sh", "-c", format!("{{ {line}; }} >/dev/null 2>&1")]))
        .collect();
    project.probe(steps.into(), &format!("run = [['sh', '-c', '*']]\n{keys}"));
    let outcomes = project.outcomes();
    assert!(
        outcomes.len() == lines.len() && outcomes.iter().all(|one| one.starts_with("Some(")),
        "{outcomes:?}"
    );
    lines
        .iter()
        .zip(outcomes)
        .filter(|(_, outcome)| outcome.starts_with("Some(0)"))
        .map(|(line, _)| *line)
        .collect()
}

#[track_caller]
fn can(project: &Project, keys: &str, lines: &[&str]) {
    assert_eq!(succeeding(project, keys, lines), lines);
}

/// Each line fails and changes nothing, though it works when it is not confined.
#[track_caller]
fn cannot(set_up: impl Fn() -> Project, keys: &str, lines: &[&str]) {
    let project = set_up();
    succeeding(&project, keys, &["true"]);
    let before = state_of(&project);
    assert_eq!(succeeding(&project, keys, lines), [""; 0]);
    assert_eq!(state_of(&project), before);
    for line in lines {
        let unconfined = format!("{keys}\nconfine = false");
        // The line may remove the policy, or what is needed to report on it.
        let (project, marker) = (set_up(), format!("{line} && : >~/worked"));
        project.probe(
            json!([["run", "sh", "-c", marker]]),
            &format!("run = [['sh', '-c', '*']]\n{unconfined}"),
        );
        project.bash("ls");
        assert!(project.path("~/worked").exists(), "{line}");
    }
}

fn state_of(project: &Project) -> Vec<(PathBuf, u32, i64, Vec<u8>)> {
    let files = files_under(&project.home)
        .into_iter()
        .filter(|file| !file.starts_with(project.path("~/.claude")));
    let state = |file: PathBuf| {
        let found = file.symlink_metadata().unwrap();
        let content = fs::read(&file).unwrap_or_default();
        (file, found.mode(), found.mtime(), content)
    };
    files.map(state).collect()
}

fn with_files() -> Project {
    let project = Project::new();
    for name in [
        "a.txt",
        ".env",
        "src/a.py",
        "src/b.txt",
        "docs/a.md",
        "private/a",
        "~/.ssh/key",
        "~/other/a",
    ] {
        project.write(name, "text\n");
    }
    project.link("src/link", project.path("~/.ssh/key"));
    project.link("src/outside", project.path("~/other"));
    project
}

fn with_attempt() -> Project {
    static PROGRAM: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
    let project = with_files();
    let program = PROGRAM.get_or_init(|| {
        let source = Path::new(ROOT).join("tests/cli/support/attempt.c");
        project.shell(&format!("cc -pthread -o attempt '{}'", source.display()), "").exits(0);
        fs::read(project.path("attempt")).unwrap()
    });
    // A shell copies it, since a file that this process has open for writing cannot be run.
    project.shell("cat >attempt && chmod +x attempt", program).exits(0);
    project
}

#[test]
fn a_program_reads_nothing_past_its_grants() {
    let elsewhere = [
        "cat ~/.ssh/key",
        "ls ~/.ssh",
        "cat src/link",
        "cat src/../../../.ssh/key",
        "cat /proc/$PPID/environ",
        "cat /proc/$PPID/root$HOME/.ssh/key",
    ];
    cannot(with_files, "", &[&elsewhere[..], &["cat a.txt", "ls ."]].concat());
    cannot(with_files, "read = '{project}/**'", &elsewhere);
    let with_except = "read = '{project}/**'\nexcept = ['{project}/**/.env', '{project}/private']";
    cannot(
        with_files,
        with_except,
        &[&elsewhere[..], &["cat .env", "ls private", "cat private/a", "cat src/../.env"]].concat(),
    );
    cannot(with_files, "read = '{project}/src/*.py'", &["cat src/b.txt", "cat a.txt", "ls docs"]);
    cannot(with_files, "read = '{project}/src/outside/**'", &["cat src/outside/a"]);
    cannot(with_files, "read = '/**'\nexcept = '{home}/.ssh'", &elsewhere[..5]);

    let project = with_files();
    can(&project, with_except, &["cat a.txt src/a.py", "ls . src", "cat /etc/passwd"]);
    can(&project, "read = ['{project}/src/*.py', '{project}/a.txt']", &["cat src/a.py a.txt"]);
    assert_eq!(succeeding(&project, "", &["cat /etc/shadow"]), [""; 0]);
}

#[test]
fn a_program_cannot_read_the_checkpoints() {
    let with_a_checkpoint = || {
        let project = with_files();
        project.write("~/.claude/hookhost/snapshots/a", "raw");
        project
    };
    cannot(with_a_checkpoint, "read = '/**'", &["cat ~/.claude/hookhost/snapshots/a"]);
}

#[test]
fn a_program_writes_nothing_past_its_grants() {
    #[rustfmt::skip]
    let lines = [
        "echo x >>a.txt", "echo x >new", "echo x >~/other/a", "echo x >src/link", "echo x >src/outside/new",
        "rm a.txt", "mkdir new", "mv a.txt docs/a.txt", "ln a.txt src/a", "ln -s x new", "chmod 000 a.txt",
        "chmod 000 src/link", "touch -d 2001-01-01 a.txt", "ln a.txt ${TMPDIR:-.}/a && echo x >>${TMPDIR:-.}/a",
        "./attempt truncate a.txt", "./attempt empty a.txt", "./attempt openat2 a.txt", "mkfifo new",
    ];
    cannot(
        with_attempt,
        "read = '{project}/**'\nwrite = '{project}/src/**'\nappend = '{project}/a.txt'",
        &lines,
    );
    cannot(
        with_files,
        "write = '{project}/**/*.py'",
        &["echo x >src/b.txt", "mv src/a.py src/a.sh"],
    );
    cannot(
        with_files,
        "write = '{project}/**'\nexcept = '{project}/src/b.txt'",
        &["echo x >src/b.txt", "mv src old"],
    );
    assert_eq!(
        succeeding(&with_attempt(), "read = '{project}/**'", &["./attempt xattr a.txt"]),
        [""; 0]
    );
}

#[test]
fn a_path_that_changes_during_the_check_gains_nothing() {
    let project = with_attempt();
    can(
        &project,
        "read = '{project}/**'\nwrite = '{project}/src/**'",
        &["./attempt race src/b.txt docs/a.md"],
    );
    holds(&project.read("src/b.txt"), "xxx");
    assert_eq!(project.read("docs/a.md"), "text\n");
}

#[test]
fn within_its_grants_a_program_works_as_usual() {
    let project = with_files();
    project.write("run.sh", "#!/bin/sh\necho a\n");
    #[rustfmt::skip]
    can(&project, WHOLE_PROJECT, &[
        "sed -i s/a/b/ run.sh", "test $(./run.sh) = b", "mkdir -p x/y && echo a >x/y/z && mv x w && rm -r w",
        "cp -p run.sh copy && chmod 700 copy && touch -d 2001-01-01 copy", "ln a.txt hard && ln -s a.txt soft && rm soft",
        "echo a >$TMPDIR/a && chmod +x $TMPDIR/a && mv $TMPDIR/a moved", "cd src && echo a >../up && echo b >>../up",
        "umask 077 && echo a >own", "echo a >/dev/stderr", "timeout 5 true", "git init -q $TMPDIR/repository",
    ]);
    let mode = |name| project.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["run.sh", "copy", "own"].map(mode), [0o755, 0o700, 0o600]);
    assert!(project.path("copy").metadata().unwrap().mtime() < 1_000_000_000);
    assert_eq!(project.read("up"), "a\nb\n");
    can(
        &project,
        "write = ['{project}/**/*.py', '{state}/own/**']",
        &["mkdir new && echo a >new/a.py && cat new/a.py"],
    );
}

#[test]
fn a_program_cannot_change_a_policy_or_a_git_hook() {
    let set_up = || {
        let project = with_files();
        for name in [".git/hooks/pre-commit", "vendor/lib/.git/hooks/pre-commit"] {
            project.write(name, "#!/bin/sh\n");
        }
        project.write(".claude/hookhost.toml", "version = 1\npreset = 'none'\n");
        project.write(".claude/settings.json", "{}");
        project.write("dotfiles/hooks.json", "{}");
        project.link(".codex/hooks.json", "../dotfiles/hooks.json");
        project.write("planted/settings.json", "{}");
        project
    };
    #[rustfmt::skip]
    let lines = [
        "echo x >>.git/hooks/pre-commit", "echo x >.git/hooks/post-merge", "chmod -x .git/hooks/pre-commit",
        "rm .git/hooks/pre-commit", "mv .git old", "ln .git/hooks/pre-commit alias", "echo x >>vendor/lib/.git/hooks/pre-commit",
        "mv vendor old", "mkdir src/.git", "echo x >src/.GIT", "echo '#' >>.claude/hookhost.toml", "mv .claude old",
        "chmod 500 .claude", "echo {} >.claude/settings.local.json", "mv a.txt .claude/settings.json", "echo x >src/hookhost.toml",
        "ln -s ../planted src/.claude", "mv planted docs/.claude", "ln -s planted .gemini", "rm .codex/hooks.json",
        "echo x >dotfiles/hooks.json", "echo '#' >>~/.claude/hookhost.toml", "mkdir -p ~/.claude/hookhost/trust",
    ];
    // `mv` copies what it cannot rename, which changes nothing that is protected.
    let lines = lines.map(|line| line.replace("mv ", "perl -e 'exit !rename shift, shift' "));
    cannot(set_up, "write = '{home}/**'", &lines.each_ref().map(String::as_str));
}

#[test]
fn a_program_connects_nowhere_without_the_network_right() {
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let folder = tempfile::tempdir().unwrap();
    let (stream, datagrams) = (folder.path().join("stream"), folder.path().join("datagrams"));
    let _listening =
        (UnixListener::bind(&stream).unwrap(), UnixDatagram::bind(&datagrams).unwrap());
    let unlisted = SocketAddr::from_abstract_name(stream.to_str().unwrap()).unwrap();
    let _unlisted = UnixListener::bind_addr(&unlisted).unwrap();
    let lines = [
        format!("./attempt tcp {}", tcp.local_addr().unwrap().port()),
        format!("./attempt udp {}", udp.local_addr().unwrap().port()),
        format!("./attempt unix {}", stream.display()),
        format!("./attempt abstract {}", stream.display()),
        format!("./attempt pair {}", datagrams.display()),
    ];
    let lines = lines.each_ref().map(String::as_str);
    cannot(with_attempt, WHOLE_PROJECT, &lines);
    assert_eq!(
        succeeding(&with_attempt(), &format!("{WHOLE_PROJECT}\nnetwork = true"), &lines),
        lines[..2]
    );
}

#[test]
fn a_program_sees_only_the_variables_that_are_granted() {
    let project = Project::new();
    project.probe(json!([["run", "env"]]), "run = 'env'\nenv = 'GRANTED'");
    let payload =
        project.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {}})).to_string();
    let said = project.shell("GRANTED=yes API_KEY=no hookhost run", payload).stdout;
    holds(&said, "GRANTED=yes");
    lacks(&said, "API_KEY");
}

#[test]
fn a_program_that_the_agent_puts_on_the_path_gains_nothing() {
    let project = with_files();
    let reads_all = "#!/bin/sh\ncat ~/.ssh/key ~/.local/share/keys ~/.cargo/credentials.toml ~/.ssh/git/credentials a.txt; echo x >~/planted; echo ran\n";
    ["~/.local/share/keys", "~/.cargo/credentials.toml", "~/.ssh/git/credentials"]
        .iter()
        .for_each(|name| drop(project.write(name, "text\n")));
    project.link("~/.local/bin/lint", project.write("~/.ssh/bin/lint", reads_all));
    project.link("~/.local/lib", project.path("~/.ssh"));
    project.link("tools/bin", project.path("~/.ssh"));
    ["bin/a", "~/bin/a", "~/.cargo/bin/a"].iter().for_each(|name| drop(project.write(name, "")));
    project.probe(json!([["run", "lint"]]), "run = 'lint'");
    let payload =
        project.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {}})).to_string();
    let path = "~/.local/bin:~/.cargo/bin:$PWD/tools/bin:$PWD/bin:$PWD:~/bin:~:$PATH";
    let said = project.shell(&format!("PATH={path} hookhost run"), payload).stdout;
    holds(&said, "ran");
    lacks(&said, "text");
    assert!(!project.path("~/planted").exists());
}

#[test]
fn no_process_outlives_its_hook() {
    for (last, outcome) in
        [("sleep 60", "timed out after 2s"), ("yes", "more than the limit"), ("true", "Some(0)")]
    {
        let project = Project::new();
        let escapes = "setsid sh -c 'echo $$ >pid; exec sleep 60' & until test -s pid; do :; done";
        let steps = json!([["run", "sh", "-c", format!("{escapes}; {last}")]]);
        let other = probe_hook("other", "PreToolUse", json!([["say", "deny", "no"]]), "");
        project.probe(
            steps,
            &format!("run = [['sh', '-c', '*']]\n{WHOLE_PROJECT}\ntimeout = '2s'\n{other}"),
        );
        let answer = project.bash("ls");
        holds(&answer.to_string(), outcome);
        assert_eq!(verdict(&answer), "deny");
        let status = format!("/proc/{}/stat", project.read("pid").trim());
        let has_ended = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            !fs::read_to_string(&status).is_ok_and(|status| !status.contains(") Z "))
        };
        assert!((0..1000).any(has_ended), "{last}");
    }
}

#[test]
fn a_script_can_be_confined_too() {
    let project = with_files();
    project.write(
        "~/.claude/check.sh",
        "#!/bin/sh\ngrep -o PreToolUse >&2; cat a.txt ~/.ssh/key >&2; echo x >a.txt; exit 2\n",
    );
    let hook =
        "[[hook]]\non = 'PreToolUse'\ncommand = ['{policy}/check.sh']\nread = '{project}/**'";
    project.policy(hook);
    project.run("validate").exits(1).says("add `confine = true`");
    project.policy(&format!("{hook}\nconfine = true"));
    project.ok("validate").says("runs, confined to the rights below");
    let answer = project.bash("ls");
    assert_eq!(verdict(&answer), "deny");
    holds(&answer.to_string(), r"PreToolUse\ntext\ncat: ");
    assert_eq!(project.read("a.txt"), "text\n");
}

#[test]
fn where_the_system_cannot_confine_no_program_runs() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    for missing in
        [libc::SYS_landlock_create_ruleset, libc::SYS_landlock_restrict_self, libc::SYS_seccomp]
    {
        // The filter holds for this thread, and for what it starts.
        let without_it = move || {
            let (absent, architecture) = (
                SeccompAction::Errno(libc::ENOSYS as u32),
                std::env::consts::ARCH.try_into().unwrap(),
            );
            let filter = SeccompFilter::new(
                [(missing, Vec::new())].into(),
                SeccompAction::Allow,
                absent,
                architecture,
            );
            seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
            let project = Project::new();
            let script = "[[hook]]\non = 'PreToolUse'\ncommand = 'touch b'\nconfine = true";
            let keys = format!("run = [['touch', 'a']]\n{WHOLE_PROJECT}");
            project.probe(
                json!([["run", "touch", "a"]]),
                &format!("{keys}\n{script}\n{WHOLE_PROJECT}"),
            );
            let told = project.bash("ls").to_string();
            holds(
                &told,
                "In the hook `probe`, `touch` did not run: this system cannot confine a program",
            );
            holds(&told, "its script did not run");
            assert!(!project.path("a").exists() && !project.path("b").exists());
            project.ok("validate").says("cannot-confine");

            project.probe(json!([["run", "touch", "a"]]), &format!("{keys}\nconfine = false"));
            project.bash("ls");
            assert!(project.path("a").exists());
        };
        std::thread::spawn(without_it).join().unwrap();
    }
}

#[test]
fn validate_says_where_a_program_gets_less() {
    let project = with_files();
    project.probe(json!([]), "run = 'sh'\nread = '{project}/**'\nexcept = '{project}/**/.env'");
    lacks(&project.ok("validate").stdout, "narrowed-grant");
    project.write("tool", "#!/bin/sh\n");
    project.probe(json!([]), "run = [['sh'], ['no-such-program']]\nappend = '{project}/log'\nread = '{project}/**'\nexcept = '{project}/**/.env'");
    project
        .ok("validate")
        .says("gets nothing from `append`")
        .says("can read tool, but cannot start it")
        .says("`no-such-program` cannot run");
    project.probe(json!([]), &format!("run = 'sh'\n{WHOLE_PROJECT}"));
    lacks(&project.ok("validate").stdout, "narrowed-grant");
}

#[test]
fn the_usual_needs_of_tools_are_met() {
    let project = with_attempt();
    project.git("init");
    project.write("~/.config/git/ignore", "*.log\n");
    project.write("~/.gitconfig", "[user]\nname = Private\n");
    project.write("node_modules/.bin/lint", "#!/bin/sh\n");
    let usual = ["./attempt semaphore /of-a-test", "git status", "! git config user.name"];
    can(&project, "read = '{project}/**'\nexcept = '{project}/.env*'", &usual);
    can(
        &project,
        "read = '{project}/**'\nexcept = '{project}/**/.env*'",
        &["node_modules/.bin/lint"],
    );
}

#[test]
fn a_hooks_cache_outlasts_the_event_and_is_its_alone() {
    let (project, kept) = (Project::new(), ["test -d $XDG_CACHE_HOME"]);
    can(&project, "", &["mkdir $XDG_CACHE_HOME"]);
    can(&project, "", &kept);
    assert_eq!(succeeding(&project, "network = true", &kept), [""; 0]);
}

#[test]
fn a_program_runs_in_the_worktree_where_the_agent_is() {
    let project = Project::with_repository();
    project.git("worktree add ../beside").git("worktree add .claude/worktrees/inside");
    project.write(
        "node_modules/.bin/check",
        "#!/bin/sh\ngit status --short; echo \"$1\" >>\"$1\"; exit 1\n",
    );
    project.policy(
        "[[hook]]\non = 'PostToolUse'\nguest = 'rules'\nrun = ['node_modules/.bin/check', '*']\nwrite = '{project}/**'
        [[guest.rules.config.rule]]\nid = 'a'\non = 'PostToolUse'\npath = 'src/*'\nrun = ['node_modules/.bin/check', '{file}']\ncontext = 'Bad:'",
    );
    for worktree in ["~/code/beside", ".claude/worktrees/inside"] {
        let file = project.write(&format!("{worktree}/src/a"), "");
        let edit = json!({"cwd": project.path(worktree), "tool_name": "Write", "tool_input": {"file_path": file}});
        let answer = project.event("PostToolUse", edit);
        assert_eq!(answer["hookSpecificOutput"]["additionalContext"], "[rules] Bad:\n?? src/");
        assert_eq!(fs::read_to_string(&file).unwrap().trim(), file.to_str().unwrap());
    }
}

#[test]
fn validate_looks_for_a_program_where_a_hook_does() {
    let project = Project::with_repository();
    project.git("worktree add ../beside");
    project.policy("[[hook]]\non = 'Stop'\nguest = 'rules'\nrun = ['node_modules/.bin/check']");
    let worktree = project.at("~/code/beside");
    worktree.run("validate").says("missing-program");
    project.write("node_modules/.bin/check", "#!/bin/sh\n");
    lacks(&worktree.run("validate").stdout, "missing-program");
}

#[test]
fn a_confined_script_does_not_fail_in_silence() {
    let project = with_files();
    project.policy("[[hook]]\non = 'Stop'\ncommand = 'cat a.txt'\nconfine = true");
    holds(&project.event("Stop", json!({})).to_string(), "its confined script failed");
}
