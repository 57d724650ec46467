//! The work of one tool call, counted and not timed.

use serde_json::json;

use crate::support::*;

const RULE: &str = r#"
[[hook]]
on = "PreToolUse"
guest = "rules"
stat = ["/**"]

[[guest.rules.config.rule]]
id = "use-pnpm"
program = "npm"
args = "install"
deny = "This project uses pnpm."
"#;

/// The instances that judge a line, and the analyses that they make of it.
fn work_for(project: &Project, line: &str) -> [u64; 2] {
    let report = project.pipe(&["explain", "--format", "json", line], "").exits(0).json();
    ["instances", "analyses"].map(|key| report[key].as_u64().unwrap())
}

#[test]
fn all_built_in_guests_share_one_instance_and_one_analysis() {
    let project = Project::with_repository();
    project.write("~/.claude/hookhost.toml", format!("version = 1\npreset = 'default'\n{RULE}"));
    project.write("package.json", json!({"scripts": {"test": "rm -rf dist && jest"}}).to_string());
    project.write("env.sh", "OUT=dist\n");

    for line in ["ls -la", "cd src && git status | head", "rm notes.md", "npm test 2>&1 | tail"] {
        assert_eq!(work_for(&project, line), [1, 1], "{line}");
    }
    // `path-guard` and `rules` may not read the script, and so must not learn the variable.
    assert_eq!(work_for(&project, ". ./env.sh; ls $OUT"), [1, 2]);
}

#[test]
fn no_event_compiles_the_archivers_commands() {
    let project = Project::with_own_cache();
    let has_compiled = |component: &str| {
        let digest = std::fs::read_to_string(format!("{ROOT}/guests/dist/{component}.sha256"));
        format!("{:?}", files_under(&project.cache)).contains(digest.unwrap().trim())
    };
    project.event("SessionStart", json!({"source": "startup"}));
    project.event("Stop", json!({}));
    assert_eq!(["archiver", "archiver-commands"].map(has_compiled), [true, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_harmless_call_opens_few_files() {
    use std::collections::{BTreeMap, BTreeSet};
    use std::mem::MaybeUninit;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    let project = Project::with_repository();
    project.ok("init");
    project.event("SessionStart", json!({"source": "startup"}));
    project.bash("ls");

    let watcher = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
    let files = files_under(&project.home);
    let folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
    // The kernel merges equal events in a row, so the closes keep repeated opens apart.
    let watch = |folder| inotify::add_watch(&watcher, folder, WatchFlags::OPEN | WatchFlags::CLOSE);
    let folders: BTreeMap<_, _> = folders.into_iter().map(|it| (watch(it).unwrap(), it)).collect();
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": "ls -la src"}});
    project.pipe(&["run"], project.payload("PreToolUse", payload).to_string()).exits(0);

    let (mut buffer, mut opened) = ([MaybeUninit::uninit(); 4096], Vec::new());
    let mut events = inotify::Reader::new(&watcher, &mut buffer);
    while let Ok(event) = events.next() {
        if let (ReadFlags::OPEN, Some(name)) = (event.events(), event.file_name()) {
            opened.push(folders[&event.wd()].join(name.to_str().unwrap()));
        }
    }
    // HEAD, the checkout's id and record, the policy and its approved version, and the journal.
    assert_eq!(opened.len(), 6, "{opened:#?}");
}
