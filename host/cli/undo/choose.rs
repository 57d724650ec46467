//! Which snapshot the arguments mean.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hookhost_base::disk;
use hookhost_base::text::{commas, counted};
use hookhost_repo::Places;
use hookhost_store::projects;
use hookhost_store::snapshots::{Listed, Plan, Snapshot, Store, Trigger};

use crate::output;
use crate::print::println;

const SHORTEST_ID: usize = 4;
const SEE_LIST: &str = "`hookhost undo list` shows the snapshots";

/// Prints a message and returns None if there is nothing to restore.
pub fn plan(
    store: &Store,
    targets: &[PathBuf],
    turn: bool,
    places: &Places,
) -> anyhow::Result<Option<Plan>> {
    let listed = store.list();
    let by_id = targets.first().map(|first| with_id(&listed, first)).transpose()?.flatten();
    let paths = targets[usize::from(by_id.is_some())..].iter().map(|path| {
        let real =
            std::path::absolute(path).and_then(|path| disk::real_entry_from(Path::new("/"), &path));
        real.with_context(|| format!("cannot find {}", path.display()))
    });
    let paths: Vec<PathBuf> = paths.collect::<Result<_, _>>()?;

    let snapshot = match by_id {
        Some(listed) => {
            ensure!(!turn, "give either a snapshot's id or --turn");
            store.read(listed)?
        }
        None if turn => {
            let missing = "this project has no snapshot of a prompt; one is taken each time that you send the agent a message, and `hookhost doctor` says if that fails";
            store.last_prompt().context(missing)?.1?
        }
        None if paths.is_empty() => return Ok(newest_loss(store, &listed)),
        None => return newest_version(store, &listed, &paths, places),
    };
    if let Some(path) = paths.iter().find(|path| !holds(&snapshot, path)) {
        bail!("the snapshot {} does not hold {}; {SEE_LIST}", snapshot.id, places.show(path));
    }
    Ok(Some(Plan::new(snapshot, &paths)))
}

/// The store of an earlier checkout at this path, if the first target is the id of one of its
/// snapshots. This lets a fresh clone restore the earlier checkout's work.
pub fn earlier_store(targets: &[PathBuf], places: &Places) -> Option<Store> {
    let id = targets.first()?.to_str()?;
    earlier_stores(places).find(|store| store.list().iter().any(|listed| listed.id == id))
}

/// Names the snapshots that [`earlier_store`] would find.
pub fn mention_earlier_snapshots(places: &Places) {
    for store in earlier_stores(places) {
        let listed = store.list();
        let prompt = listed.iter().find(|listed| listed.trigger == Trigger::Prompt);
        let newest = listed.iter().find(|listed| listed.trigger == Trigger::Call);
        let ids = [newest.map(|it| (it, "last call")), prompt.map(|it| (it, "last prompt"))];
        for (Listed { id, .. }, trigger) in ids.into_iter().flatten() {
            println!(
                "An earlier checkout at this path has gone or moved. `hookhost undo {id}` brings what was saved at its {trigger} here."
            );
        }
    }
}

fn earlier_stores(places: &Places) -> impl Iterator<Item = Store> {
    let here = projects::others_at_same_path(places)
        .into_iter()
        .filter(|one| one.path == places.main_checkout);
    here.map(|project| Store::of(&project.without_checkout(places)))
}

fn with_id<'a>(listed: &'a [Listed], word: &Path) -> anyhow::Result<Option<&'a Listed>> {
    let Some(start) = word.to_str().filter(|word| word.len() >= SHORTEST_ID) else {
        return Ok(None);
    };
    // A file name such as `cafe` can look like an id prefix, and then the file wins.
    let is_meant = |snapshot: &&Listed| {
        snapshot.id == start || (snapshot.id.starts_with(start) && !word.exists())
    };
    let matching: Vec<&Listed> = listed.iter().filter(is_meant).collect();
    ensure!(
        matching.len() < 2,
        "`{start}` could be any of {}",
        commas(matching.iter().map(|snapshot| &snapshot.id))
    );
    Ok(matching.first().copied())
}

/// Skips a damaged manifest with a warning, so that the other snapshots stay usable.
pub fn readable<'a>(
    store: &Store,
    listed: impl Iterator<Item = &'a Listed>,
) -> impl Iterator<Item = Snapshot> {
    let warn = |error| output::warn(format!("{error:#}"));
    listed.filter_map(move |listed| store.read(listed).map_err(warn).ok())
}

fn holds(snapshot: &Snapshot, path: &Path) -> bool {
    snapshot.files.iter().any(|file| file.path.starts_with(path))
}

fn newest_loss(store: &Store, listed: &[Listed]) -> Option<Plan> {
    let calls =
        listed.iter().filter(|listed| matches!(listed.trigger, Trigger::Call | Trigger::Undo));
    let open = readable(store, calls)
        .filter(|snapshot| snapshot.project == store.project && !snapshot.is_undone);
    let plan = open.map(|snapshot| Plan::new(snapshot, &[])).find(|plan| plan.count_lost() > 0);
    if plan.is_none() {
        println!("No call is known to have lost anything.");
    }
    // A program that hookhost cannot analyse may have destroyed work since that call.
    let is_later =
        |prompt: &Snapshot| plan.as_ref().is_none_or(|plan| plan.snapshot.time < prompt.time);
    let last_prompt = store.last_prompt().and_then(|(_, snapshot)| snapshot.ok()).filter(is_later);
    match last_prompt.map_or(0, |snapshot| Plan::new(snapshot, &[]).count_lost()) {
        0 if plan.is_some() => {}
        0 if listed.is_empty() => println!("This project has no snapshots."),
        0 => println!("{SEE_LIST}."),
        count => println!(
            "`hookhost undo --turn` would undo {} since your last prompt.",
            counted(count, "change")
        ),
    }
    plan
}

/// The newest snapshot in which the paths differ from the current files.
fn newest_version(
    store: &Store,
    listed: &[Listed],
    paths: &[PathBuf],
    places: &Places,
) -> anyhow::Result<Option<Plan>> {
    let mut is_held = vec![false; paths.len()];
    let mut plan: Option<Plan> = None;
    let mut open = paths.to_vec();
    for snapshot in readable(store, listed.iter()) {
        for (path, is_held) in paths.iter().zip(&mut is_held) {
            *is_held |= holds(&snapshot, path);
        }
        let found = Plan::new(snapshot, &open);
        // Each path takes the newest snapshot that holds a different version of it.
        open.retain(|path| !found.concerns(path));
        match &mut plan {
            _ if found.is_empty() => {}
            Some(plan) => plan.extend(found),
            None => plan = Some(found),
        }
        if open.is_empty() {
            break;
        }
    }
    if let Some((path, _)) = paths.iter().zip(is_held).find(|(_, is_held)| !is_held) {
        bail!(
            "no snapshot has the id or holds the path {}; {SEE_LIST}, and git has what was committed",
            places.show(path)
        );
    }
    if plan.is_none() {
        println!("Nothing to restore: no snapshot has another version.");
    }
    Ok(plan)
}
