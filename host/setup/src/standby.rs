//! A project's second registration, which git does not remove: Claude Code's personal settings
//! file, or a file of hookhost's own in another client's config folder.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use hookhost_base::{Source, disk};
use hookhost_clients as clients;
use hookhost_clients::claude::settings::{self, LOCAL_FILE, OFF_SWITCH};
use hookhost_clients::{Client, EntryOptions, Needs, Settings, is_empty_object};
use hookhost_policy::{Policies, registration};
use hookhost_repo as repo;
use hookhost_repo::{Family, Places, contents, exclude, status};

use crate::edit::Edit;

/// The content of a set-up's marker file if the registration fails closed.
const FAILS_CLOSED: &[u8] = b"fail-closed\n";

/// The changes after which `client` sends these events whatever git does. `shared` is the text of
/// the project's own settings.
pub fn plan(
    client: &Client,
    needs: &Needs,
    shared: &Arc<Source>,
    places: &Places,
) -> anyhow::Result<Vec<Edit>> {
    let Some(standby) = client.registration.standby(places) else { return Ok(Vec::new()) };
    let source = Source::read_or(&standby.file, "")?;
    if client.is_claude_code() {
        return Ok(Vec::from_iter(personal_file(source, needs, shared, places)?));
    }
    // The standby serves other projects too, and must not block them if hookhost is missing.
    let how = EntryOptions { only_adds: true, is_standby: true, ..EntryOptions::default() };
    let mut edits = vec![Edit { text: client.format.register(&source, needs, &how)?, source }];
    if let Some((path, text)) = standby.manifest.filter(|_| !edits[0].text.is_empty()) {
        edits.push(Edit { source: Source::read_or(&path, "")?, text: text.into() });
    }
    Ok(edits)
}

/// The client runs a command once if the personal and shared files spell it alike, else twice.
fn personal_file(
    source: Arc<Source>,
    needs: &Needs,
    shared: &Arc<Source>,
    places: &Places,
) -> anyhow::Result<Option<Edit>> {
    let client = clients::DEFAULT;
    let by_hand = client
        .format
        .unregister(shared)
        .map(|rest| client.format.events_in(&Source::new("", &rest)));
    let mut needs = needs.clone();
    needs.retain(|event, _| !by_hand.as_ref().is_ok_and(|events| events.contains_key(event)));
    if needs.is_empty() {
        return Ok(None);
    }
    let marker = disk::read(&places.set_up_marker(client.name), 64).unwrap_or_default();
    let fail_closed = marker == FAILS_CLOSED
        || Settings::parse(Arc::clone(shared)).is_ok_and(|settings| settings.fails_closed());
    // Another worktree or subfolder may need events that this project does not need.
    let only_adds =
        source.path.parent() != Some(&places.project_config()) || places.worktrees().len() > 1;
    let personal = Settings::parse(Arc::clone(&source))?;
    personal
        .register(&needs, &EntryOptions { fail_closed, only_adds, ..EntryOptions::default() })?;
    let is_switched_off = |file: &_| Settings::value_in(file, OFF_SWITCH) == true;
    if !settings::files_at_start(places).iter().any(|file| is_switched_off(file.as_path())) {
        personal.keep_hooks_on();
    }
    Ok(Some(Edit { source, text: personal.text() }))
}

/// Records that hookhost is set up with `client` here, and makes the changes of [`plan`].
pub fn save(client: &Client, edits: &[Edit], places: &Places) -> anyhow::Result<()> {
    let mut content: &[u8] = b"";
    if let Some(personal) = edits.first().filter(|_| client.is_claude_code()) {
        if let Some(git_folder) = places.git_folder() {
            exclude::add(&git_folder, &format!("**/.claude/{LOCAL_FILE}"))?;
        }
        let settings = Settings::parse(Source::new("", &personal.text))?;
        content = if settings.fails_closed() { FAILS_CLOSED } else { content };
    }
    let marker = places.set_up_marker(client.name);
    if disk::read(&marker, 64).ok().as_deref() != Some(content) {
        disk::create_private_folders(marker.parent().unwrap_or(&marker))
            .and_then(|()| disk::replace_private(&marker, content))
            .with_context(|| format!("cannot write {}", marker.display()))?;
    }
    edits.iter().try_for_each(Edit::save)
}

/// Updates the standby to match the project's policy in force.
pub fn refresh(client: &Client, policies: &Policies, places: &Places) -> anyhow::Result<()> {
    save(client, &plan_for_policy(client, policies, places)?, places)
}

fn plan_for_policy(
    client: &Client,
    policies: &Policies,
    places: &Places,
) -> anyhow::Result<Vec<Edit>> {
    let Some(policy) = policies.of_project() else {
        return Ok(Vec::new());
    };
    let mut needs = registration::needs(&policy.hooks.iter().collect::<Vec<_>>());
    needs.retain(|event, _| client.sends(event));
    let path = client.registration.settings_file(places, false);
    let shared = Source::read(&path).unwrap_or_else(|_| Source::new(path, ""));
    plan(client, &needs, &shared, places)
}

/// Writes Claude Code's personal file again after `git clean -x`. At a session's start, it also
/// adds the events that the policy has come to need.
pub fn restore(is_start: bool, policies: &Policies, places: &Places) -> anyhow::Result<()> {
    let client = clients::DEFAULT;
    let Some(file) = settings::personal_file(places).filter(|file| is_start || !file.exists())
    else {
        return Ok(());
    };
    if !places.set_up_marker(client.name).exists() {
        return Ok(());
    }
    let edits = plan_for_policy(client, policies, places)?;
    if edits.iter().any(Edit::changes_the_file) && !is_tracked_or_stashed(&file) {
        save(client, &edits, places)?;
    }
    Ok(())
}

/// Whether the standby stays out of git and serves every worktree. False if git tracks the standby
/// or the repository has no main checkout.
pub fn is_out_of_reach(client: &Client, places: &Places) -> bool {
    let Some(standby) = client.registration.standby(places) else { return false };
    let has_main = places.repository.as_ref().is_some_and(|found| found.family != Family::NoMain);
    !client.is_claude_code()
        || (has_main
            && status::is_tracked(&places.main_checkout, &standby.file).is_ok_and(|is| !is))
}

/// Writing a file that a stash holds, or that a branch tracks, would make git's next step fail.
fn is_tracked_or_stashed(file: &Path) -> bool {
    let root = file.ancestors().nth(2).unwrap_or(file);
    match file.exists() {
        true => status::is_tracked(root, file),
        false => repo::ask_in(root, |git| contents::is_stashed(git, file)),
    }
    .unwrap_or(true)
}

/// The changes that remove the standby. A standby that also serves other projects stays.
pub fn plan_removal(client: &Client, places: &Places) -> anyhow::Result<Vec<Edit>> {
    let marker = places.set_up_marker(client.name);
    let markers = fs::read_dir(marker.parent().unwrap_or(&marker)).into_iter().flatten().flatten();
    let serves_others =
        !client.is_claude_code() && markers.into_iter().any(|it| it.path() != marker);
    let Some(standby) = client.registration.standby(places).filter(|_| !serves_others) else {
        return Ok(Vec::new());
    };
    let source = Source::read_or(&standby.file, "")?;
    if client.is_claude_code() {
        let text = client.format.unregister(&source)?;
        let is_bare = text != source.text && is_empty_object(&text);
        return Ok(vec![Edit { source, text: if is_bare { String::new() } else { text } }]);
    }
    let manifest = standby.manifest.and_then(|(path, _)| Source::read(&path).ok());
    let files = [source].into_iter().chain(manifest);
    Ok(files.map(|source| Edit { source, text: String::new() }).collect())
}

/// Ends the set-up, once the changes of [`plan_removal`] are made.
pub fn forget(client: &Client, places: &Places) -> anyhow::Result<()> {
    let marker = places.set_up_marker(client.name);
    if marker.exists() {
        fs::remove_file(&marker).with_context(|| format!("cannot remove {}", marker.display()))?;
    }
    // Gemini CLI complains of an extension's folder that is empty.
    if let Some(standby) =
        client.registration.standby(places).filter(|standby| standby.manifest.is_some())
    {
        for folder in standby.file.ancestors().skip(1).take(2) {
            let _ = fs::remove_dir(folder);
        }
    }
    Ok(())
}
