//! The built-in guests on the SDK's stand-in host, as the project's policy and the shipped presets
//! set them up. The stand-in checks no grants.

use std::cell::RefCell;

use hookhost_clients::Replacing;
use hookhost_event::{Answer, Kind, Payload};
use hookhost_policy::grants::{VARIABLES, Variables};
use hookhost_policy::{Hook, Policies, protected};
use hookhost_repo::Places;
use hookhost_sdk::call::Masking;
use hookhost_sdk::testing::{self, Host, with_host};
use hookhost_sdk::{Effect, Event, Filtered, Result};
use serde_json::Value;

use super::{Project, Run};

pub fn places(project: &Project) -> Places {
    let Project { home, root, .. } = project;
    Places::new(home.clone(), home.join(".claude"), home.join(".cache/hookhost"), root)
}

/// Sets the stand-in up for one hook. The faults that a test has set stay.
fn enter(hook: &Hook, variables: &Variables, places: &Places) {
    let names = VARIABLES.into_iter().chain([
        "git",
        "snapshots",
        "approvals",
        "past-transcripts",
        "stray-transcripts",
    ]);
    let paths = names.map(|name| (name, variables.get(name)));
    let paths = paths.chain([("protected", protected::controls(places, &[]))]);
    let guest = hook.guest().unwrap();
    with_host(|host| {
        *host = Host {
            name: guest.name.clone(),
            config: guest.config.clone().into(),
            variables: paths
                .map(|(name, paths)| {
                    (name.into(), paths.iter().map(|path| path.display().to_string()).collect())
                })
                .collect(),
            now_ms: std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64,
            filter: hook.rights.through.as_ref().map(|_| filter as _),
            kept: host.kept.take(),
            values: std::mem::take(&mut host.values),
            changes_left: host.changes_left,
            time_left_ms: host.time_left_ms,
            ..Host::default()
        };
    });
    FILTER_CONFIG.set(hook.rights.through.as_ref().map(|filter| filter.config.clone()).into());
}

/// Sets the stand-in up for a guest outside any hook.
pub fn enter_guest(project: &Project, name: &str) {
    let places = places(project);
    let hook = Hook::bare(Policies::load(&places, None).0[0].guest(name).unwrap(), &places.project);
    enter(&hook, &Variables::new(&places, &hook.folder, None), &places);
}

thread_local!(static FILTER_CONFIG: RefCell<Value> = const { RefCell::new(Value::Null) });

fn filter(lines: &[u8]) -> Filtered {
    let own = with_host(|host| {
        std::mem::replace(&mut host.config, FILTER_CONFIG.with_borrow(Clone::clone))
    });
    let filtered = sanitizer::Filter::from_config().unwrap().apply(lines);
    with_host(|host| host.config = own);
    filtered
}

/// The effects that the policy's hooks have on an event, as far as their `may` goes.
pub fn effects(
    places: &Places,
    policies: &Policies,
    payload: &Payload,
) -> Result<Vec<hookhost_event::Effect>> {
    let selected = policies
        .hooks()
        .filter(|hook| hook.runs_on(&payload.event) && payload.is_selected_by(&hook.matcher));
    let hooks: Vec<_> = selected.collect();
    with_host(|host| {
        host.kept = hooks.iter().any(|hook| hook.rights.takes_snapshots()).then(Vec::new)
    });
    let masks = policies.hooks().any(|hook| hook.masks_output());
    let masking = match hookhost_clients::DEFAULT.replaces_output(payload) {
        Replacing::UnlessItFails if masks => Masking::UnlessItFails,
        Replacing::Always if masks => Masking::Always,
        _ => Masking::Never,
    };
    let mut effects = Vec::new();
    for hook in hooks {
        let handle: fn(&Event) -> Result<Vec<Effect>> = match hook.name.as_str() {
            "command-guard" => command_guard::handle,
            "path-guard" => path_guard::handle,
            "undo" => undo::handle,
            "secrets" => secret_guard::handle,
            "sanitizer" => sanitizer::handle,
            "approve-reads" => approve_reads::handle,
            "skill-tracker" => skill_tracker::handle,
            "archiver" => archiver::handle,
            "budget" => budget::handle,
            other => panic!("`{other}` has no native handler here"),
        };
        let transcripts = hookhost_clients::transcript_folders(payload);
        enter(hook, &Variables::new(places, &hook.folder, Some(transcripts)), places);
        with_host(|host| {
            host.masking = Some(masking);
            host.env
                .extend(hook.rights.sees_variable("PATH").then(|| ("PATH".into(), "/bin".into())));
        });
        let mut event = testing::event(payload.json());
        if hook.rights.through.is_some() {
            event.payload = String::from_utf8(filter(event.payload.as_bytes()).lines)?;
        }
        let own = handle(&event)?.into_iter().map(|Effect { kind, text, rule }| {
            hookhost_event::Effect { kind: Kind::ALL[kind as usize], text, rule }
        });
        effects.extend(own.filter(|effect| hook.may.contains(&effect.kind)));
    }
    Ok(effects)
}

/// The answer that Claude Code would get. Null when there is none.
pub fn event(project: &Project, payload: &Value) -> Result<Value> {
    let (places, payload, mut answer) = (places(project), Payload::of(payload), Answer::default());
    effects(&places, &Policies::load(&places, None), &payload)?
        .iter()
        .for_each(|effect| answer.add(effect));
    let stdout = hookhost_clients::DEFAULT.protocol.encode(&answer, &payload).stdout;
    Ok(claude_protocol::accepted(&payload.event, &stdout.unwrap_or_default()))
}

/// Sets the stand-in up for `hookhost WORDS...`, and returns its guest's name.
fn enter_command(project: &Project, words: &[&str]) -> Option<String> {
    let places = places(project);
    let command = Policies::load(&places, None).command(words[0], words.get(1).copied())?;
    let mut variables = Variables::new(&places, &command.folder, None);
    variables.args = words.iter().map(|word| project.path(word)).collect();
    enter(&command, &variables, &places);
    Some(command.guest()?.name.clone())
}

/// None for a command that no guest provides.
pub fn command(project: &Project, words: &[&str], stdin: &[u8]) -> Option<Run> {
    let run: fn(&[String]) -> Result<u8> = match enter_command(project, words)?.as_str() {
        "archiver" if words[0] == "report" => archiver::report,
        "archiver" => archiver::run,
        "skill-tracker" => skill_tracker::run,
        _ => sanitizer::run,
    };
    with_host(|host| host.stdin = stdin.into());
    let status = run(&words[1..].iter().map(|word| (*word).to_owned()).collect::<Vec<_>>());
    let error = status.as_ref().err().map(ToString::to_string).unwrap_or_default();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Some(with_host(|host| Run {
        status: status.map_or(1, i32::from),
        stdout: text(&host.stdout),
        stderr: text(&host.stderr) + &error,
    }))
}
