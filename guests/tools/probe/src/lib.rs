//! A guest for the sandbox's tests. Its config is a list of steps, well behaved or not, and it
//! reports what came of each in a `message`. It is not embedded in the binary.

use std::hint::black_box;

use hookhost_sdk::files::{self, FileError};
use hookhost_sdk::keyvalue::{self, Scope};
use hookhost_sdk::{
    Effect, EffectKind, Event, Filtered, Result, config, host, log, notices, programs, records,
    repo, session, shell, snapshots, terminal, timeline, workers,
};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    steps: Vec<Vec<String>>,
    /// How it behaves as a filter: `fail` or `drop-lines`.
    filter: String,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let mut effects = Vec::new();
    for step in config::load::<Config>()?.steps {
        let words: Vec<&str> = step.iter().map(|word| word.as_str()).collect();
        effects.push(match words[..] {
            ["say", kind, text] => Effect::new(kind_named(kind)?, text),
            ["say", kind, text, times] => {
                Effect::new(kind_named(kind)?, text.repeat(times.parse()?))
            }
            ["fail", message] => return Err(message.into()),
            ["payload"] => Effect::message(&event.payload),
            ["programs"] => {
                let commands = shell::commands()?;
                let programs =
                    commands.iter().map(|command| command.program.known().unwrap_or("?"));
                Effect::message(programs.collect::<Vec<_>>().join(" "))
            }
            ["run", ref command @ ..] => {
                let command: Vec<String> = command.iter().map(|&word| word.into()).collect();
                Effect::message(match programs::run(&command, "from the guest") {
                    Ok(ran) if ran.is_cut => format!("cut to {}", ran.stdout.len()),
                    Ok(ran) => format!("{:?} {:?}", ran.status, ran.stdout + &ran.stderr),
                    Err(error) => error.message,
                })
            }
            ["loop"] => loop {
                black_box(());
            },
            ["recurse"] => Effect::message(recurse(0).to_string()),
            ["eat"] => loop {
                std::mem::forget(black_box(vec![1_u8; 1 << 20]));
            },
            ["panic"] => panic!("as told"),
            _ => Effect::message(ask_the_host(&words)?),
        });
    }
    Ok(effects)
}

fn kind_named(name: &str) -> Result<EffectKind> {
    use EffectKind::*;
    let all = [Deny, Ask, Context, Message, Allow, Rewrite, Replace, Halt, Extra];
    let is_it = |kind: &EffectKind| format!("{kind:?}").to_lowercase().ends_with(name);
    Ok(all.into_iter().find(is_it).ok_or("no such effect")?)
}

fn scope_named(name: &str) -> Scope {
    match name {
        "session" => Scope::Session,
        "policy" => Scope::Policy,
        _ => Scope::Project,
    }
}

/// All that the `timeline` import gives, on one line.
fn whole_timeline() -> Result<String, String> {
    let turns = timeline::turns(0)?;
    let ids: Vec<String> = turns.iter().flat_map(|it| &it.steps).map(|it| it.id.clone()).collect();
    let commits: Vec<_> = ids.iter().map(|id| timeline::commits(id)).collect();
    Ok(format!("{turns:?} {:?} {commits:?}", timeline::changes(&ids, true)?))
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

fn ask_the_host(words: &[&str]) -> Result<String> {
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let done = |()| String::new();
    let outcome: Result<String, FileError> = match *words {
        ["stat", path] => files::stat(path).map(|found| found.size.to_string()),
        ["list", path] => files::list_folder(path).map(|entries| {
            entries.into_iter().map(|entry| entry.name).collect::<Vec<_>>().join(",")
        }),
        ["read", path] => files::read_text(path),
        ["read-at", path, offset] => files::read_at(path, offset.parse()?, 100).map(text),
        ["read-lines", path, offset] => {
            files::read_lines(path, offset.parse()?, 100).map(|lines| text(lines.data))
        }
        ["append", path, data] => files::append(path, data.as_bytes()).map(done),
        ["replace", path, data] => files::replace(path, data.as_bytes()).map(done),
        ["fill", path, bytes] => files::append(path, &vec![b'x'; bytes.parse()?]).map(done),
        ["truncate", path] => files::truncate(path, 0).map(done),
        ["rename", from, to] => files::rename(from, to).map(done),
        ["remove", path] => files::remove(path).map(done),
        ["lock", path] => files::lock(path, 50).map(done),
        ["env", name] => Ok(host::env(name).unwrap_or("unset".into())),
        ["count", scope] => Ok(keyvalue::increment(scope_named(scope), "count")?.to_string()),
        ["store", scope, key, bytes] => {
            let stored = keyvalue::set(scope_named(scope), key, &"x".repeat(bytes.parse()?));
            Ok(stored.err().unwrap_or_default())
        }
        ["forget", scope, key] => {
            Ok(keyvalue::remove(scope_named(scope), key).err().unwrap_or_default())
        }
        ["keys", scope] => Ok(keyvalue::keys(scope_named(scope))?.join(",")),
        ["timeline"] => Ok(whole_timeline().unwrap_or_else(|why| why)),
        ["stops"] => Ok(format!("{:?}", records::open_stops(0))),
        ["notify", text] => Ok(notices::notify(text).err().unwrap_or_default()),
        ["active"] => Ok(format!("{:?} {:?}", session::active_skills(), session::active_agent())),
        ["branch", folder] => {
            Ok(repo::branch(folder).map_or_else(|why| why, Option::unwrap_or_default))
        }
        ["states", folder] => Ok(states_in(folder).unwrap_or_else(|why| why)),
        ["only-on", name] => {
            Ok(format!("{:?}", repo::commits_only_on(".", &[name.into()], &[]).ok()))
        }
        ["keep", path] => Ok(snapshots::keep(&[path.into()], true).err().unwrap_or_default()),
        ["rely-on", path] => {
            snapshots::rely_on(&[path.into()]);
            Ok(String::new())
        }
        ["crowd-workers"] => {
            let started = (0..100).take_while(|_| workers::start(b"raw\n").is_ok()).count();
            let finished = (0..=started).map(|_| workers::finish().err().unwrap_or_default());
            let is_bounded = started == workers::capacity() as usize;
            Ok(format!("{is_bounded}: {}", finished.collect::<Vec<_>>().join("; ")))
        }
        ["print", text] => Ok(format!("{:?}", terminal::write_stdout(text.as_bytes()))),
        ["log", message, times] => {
            (0..times.parse()?).for_each(|_: u32| log::write(log::Level::Info, message));
            Ok(String::new())
        }
        _ => return Err("no such step".into()),
    };
    Ok(match outcome {
        Ok(text) => format!("ok {text:?}"),
        Err(error) => format!("{:?}", error.kind).replace("ErrorKind::", "").to_lowercase(),
    })
}

/// Each file's name and state.
fn states_in(folder: &str) -> Result<String, String> {
    use repo::FileState::*;
    let all = [Clean, Staged, Changed, Deleted, Unchecked, Untracked, Ignored];
    let in_words = |file: repo::FileStatus| {
        let state = format!("{:?}", file.state).replace("FileState::", "");
        format!("{}={state}", file.path.rsplit('/').next().unwrap_or_default())
    };
    let mut files: Vec<String> =
        repo::files(folder, &[], &all)?.into_iter().map(in_words).collect();
    files.sort();
    Ok(files.join(" "))
}

pub fn apply(lines: &[u8], _continues: bool) -> Result<Filtered> {
    let lines = match &*config::load::<Config>()?.filter {
        "drop-lines" => lines.iter().copied().filter(|byte| *byte != b'\n').collect(),
        _ => return Err(String::from_utf8_lossy(lines).into()),
    };
    Ok(Filtered { lines, counts: Vec::new() })
}

/// Takes one step from its arguments.
pub fn run(arguments: &[String]) -> Result<u8> {
    let outcome = ask_the_host(&arguments.iter().map(String::as_str).collect::<Vec<_>>())?;
    terminal::write_stdout(outcome.as_bytes())?;
    Ok(7)
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_filter!(apply);
hookhost_sdk::export_command!(run);
