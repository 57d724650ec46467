//! Whether the client will run hookhost, and whether hookhost will run the policy's hooks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::text::{commas, counted};
use hookhost_base::{Diagnostic, Source, disk, platform};
use hookhost_clients as clients;
use hookhost_clients::claude::mods;
use hookhost_clients::claude::settings::{self, own_drop_in};
use hookhost_clients::{Client, Settings};
use hookhost_policy::folders::AddedFolders;
use hookhost_policy::trust::Trust;
use hookhost_policy::{Policies, Policy, Scope, registration};
use hookhost_repo::Places;
use hookhost_repo::places::POLICY_FILE;
use hookhost_sandbox::Sandbox;

use super::check::Check;
use crate::validate::{self, review};

pub fn on_path() -> Check {
    match disk::find_program("hookhost") {
        Some(path) => Check::healthy("PATH", path.to_string_lossy()),
        None => Check::failed("PATH", "the client will not find hookhost", how_to_put_on_path()),
    }
}

pub fn how_to_put_on_path() -> String {
    let binary = std::env::current_exe().unwrap_or_default();
    let folder = binary.parent().map_or("its folder".into(), Path::to_string_lossy);
    format!("add {folder} to the PATH that the client starts with")
}

/// None on a machine that has no administrator's policy.
pub fn managed(sandbox: &Arc<Sandbox>, places: &Places) -> Option<Check> {
    let folder = disk::real_path_or_given(platform::managed_settings_folder());
    let drop_in = own_drop_in(&folder);
    let binary = Settings::open(&drop_in).ok()?.managed_binary()?;
    let policy = Policy::read(&folder.join(POLICY_FILE), Scope::Given, places);
    let cure = "tell your administrator";
    if let Some(problem) = review(&policy, places, sandbox, &[]).iter().find(|one| one.is_error()) {
        return Some(Check::failed("managed", problem.to_string(), cure));
    }
    if !binary.is_file() {
        return Some(Check::failed("managed", format!("there is no {}", binary.display()), cure));
    }
    let weak = policy
        .files()
        .chain([&binary, &drop_in])
        .find_map(|path| disk::first_non_root_writable(path));
    Some(match weak {
        Some(step) => {
            Check::warning("managed", format!("not only root can write {}", step.display()), cure)
        }
        None => Check::healthy("managed", places.show(&policy.source.path)),
    })
}

/// One check per client that is set up. If none is, the Claude Code check says what to do.
pub fn clients(policies: &Policies, places: &Places) -> Vec<Check> {
    let registered_now: Vec<_> = clients::others_set_up(places).map(|client| client.name).collect();
    // Git may have removed a registration since `init`.
    let is_set_up = |client: &&Client| {
        registered_now.contains(&client.name) || places.set_up_marker(client.name).exists()
    };
    let others = clients::ALL.into_iter().skip(1).filter(is_set_up);
    let others: Vec<Check> =
        others.map(|client| registered_with(client, policies, places)).collect();
    let mentions_hookhost =
        |file: &PathBuf| Source::read(file).is_ok_and(|source| source.text.contains("hookhost"));
    // A user with only an administrator's policy has no hooks of their own to register.
    let drop_in = own_drop_in(platform::managed_settings_folder());
    let has_own_policy = policies.0.iter().any(|policy| policy.scope != Scope::Default);
    let uses_claude_code = (others.is_empty() && (has_own_policy || !drop_in.exists()))
        || settings::files_of_project(places)
            .iter()
            .filter(|file| **file != drop_in)
            .any(mentions_hookhost);
    uses_claude_code.then(|| registered(policies, places)).into_iter().chain(others).collect()
}

fn registered_with(client: &Client, policies: &Policies, places: &Places) -> Check {
    let (name, registered) = (client.name, client.registered_events(places));
    let mut obstacles = client.obstacles(places);
    obstacles.extend(validate::registration::shortfalls(client, &registered, policies));
    let all = |part: fn(&Diagnostic) -> &str| {
        obstacles.iter().map(part).collect::<Vec<_>>().join("; and ")
    };
    let (detail, cure) = (all(|obstacle| &obstacle.message), all(|obstacle| &obstacle.fix));
    match obstacles.iter().any(Diagnostic::is_error) {
        _ if obstacles.is_empty() => all_registered(name, registered.len()),
        true => Check::failed(name, detail, cure),
        false => Check::warning(name, detail, cure),
    }
}

fn registered(policies: &Policies, places: &Places) -> Check {
    let failed = |detail: String, cure: &str| Check::failed("settings", detail, cure);
    let mut gaps = Vec::new();
    for path in settings::files_of_project(places) {
        match Settings::open(&path) {
            Err(problem) => return failed(problem.to_string(), "correct the file"),
            Ok(settings) => gaps.extend(validate::settings::gaps(&settings, places)),
        }
    }
    gaps.extend(validate::settings::gaps_at_start(places));
    if let Some(gap) = gaps.iter().find(|gap| gap.is_error()) {
        return failed(gap.message.clone(), &gap.fix);
    }
    let registered = settings::registered_events(places);
    let mut missing = registration::required_events(&policies.hooks().collect::<Vec<_>>());
    missing.retain(|event| !registered.contains_key(*event));
    if missing.is_empty() {
        return match gaps.first() {
            Some(gap) => Check::warning("settings", &gap.message, &gap.fix),
            None => all_registered("settings", registered.len()),
        };
    }
    let cure = match registered.is_empty() {
        true => "run `hookhost init`, with --user for your own policy",
        false => "run `hookhost init` again, with --user or --local if you did so before",
    };
    failed(format!("not registered for {}", commas(missing)), cure)
}

fn all_registered(name: &str, event_count: usize) -> Check {
    Check::healthy(name, format!("registered for {}", counted(event_count, "event")))
}

/// Warns of each client whose only registration git could remove, if `init` can add a standby.
pub fn standby(places: &Places) -> Vec<Check> {
    let lacks_standby = |client: &&Client| {
        let files = client.registering_files(places);
        places.repository.is_some()
            && files == [client.registration.settings_file(places, false)]
            && client.registration.standby(places).is_some()
    };
    let warning = |client: &Client| {
        let file = places.show(&client.registration.settings_file(places, false));
        let detail =
            format!("a stash or a switch of branch can remove {file}, and hookhost with it");
        Check::warning("standby", detail, format!("run `{}`", client.init_command()))
    };
    clients::ALL.into_iter().filter(lacks_standby).map(warning).collect()
}

pub fn mods(places: &Places) -> Option<Check> {
    let found = mods::able_to_overrule(places);
    let names =
        found.iter().map(|found| format!("{} ({})", found.name, places.show(&found.folder)));
    let detail = format!(
        "these mods of Claude Code can allow a call that hookhost denies: {}",
        commas(names)
    );
    let cure = "remove those that you do not trust with that; `hookhost log --stopped` shows what was overruled";
    (!found.is_empty()).then(|| Check::warning("mods", detail, cure))
}

pub fn valid(
    policies: &Policies,
    sandbox: &Arc<Sandbox>,
    places: &Places,
    reserved: &[String],
) -> Check {
    let problems: Vec<_> =
        policies.0.iter().flat_map(|policy| review(policy, places, sandbox, reserved)).collect();
    let files = policies.0.iter().map(|policy| match policy.scope {
        Scope::Default => "the default preset".into(),
        _ => places.show(&policy.source.path),
    });
    if let Some(problem) = problems.iter().find(|problem| problem.is_error()) {
        let cure = "run `hookhost validate`, and correct what it shows";
        return Check::failed("policy", problem.to_string(), cure);
    }
    if let Some(idle) = policies.unused_config().first() {
        return Check::warning("policy", &idle.message, &idle.fix);
    }
    if policies.hooks().next().is_none() {
        let cure = "to get the guards, set `preset = \"default\"`";
        return Check::warning("policy", format!("no hook runs here, by {}", commas(files)), cure);
    }
    Check::healthy("policy", commas(files))
}

pub fn trusted(policies: &Policies, places: &Places) -> Check {
    if let Some((state, cure)) = policies.pending().and_then(|pending| pending.in_words(places)) {
        return Check::failed("trust", state, cure);
    }
    let folders = AddedFolders::of(places).waiting;
    match policies.awaiting_trust(&Trust::of(places)).len() {
        0 if !folders.is_empty() => {
            let folders = commas(folders.iter().map(|folder| places.show(folder)));
            let detail = format!(
                "the project's settings add folders that count as outside until you approve them: {folders}"
            );
            Check::warning("trust", detail, "run `hookhost trust`")
        }
        0 => Check::healthy("trust", "no hook awaits approval"),
        count => {
            let detail = format!("{} skipped, or run without config", counted(count, "hook"));
            Check::failed("trust", detail, "run `hookhost trust`")
        }
    }
}
