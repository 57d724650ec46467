//! Checks the host's own storage: its cache, folders, safeguards and log.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bytesize::ByteSize;
use chrono::{DateTime, TimeDelta, Utc};
use hookhost_base::limits::TIMELINE_DAYS;
use hookhost_base::text::{commas, counted};
use hookhost_base::{disk, platform};
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_repo::places::{ERROR_LOG, SAFEGUARDS_FILE};
use hookhost_sandbox::Sandbox;
use hookhost_store::approvals::Approvals;
use hookhost_store::safeguards::Safeguards;
use hookhost_store::stops::Stops;
use hookhost_store::{logs, state_folder};
use hookhost_timeline::{Timeline, in_words};
use walkdir::{DirEntry, WalkDir};

use super::check::Check;

const FIX: &str = "run `hookhost doctor --fix`";

/// Compiling changes nothing but the cache, so it needs no --fix.
pub fn cache(policies: &Policies, sandbox: &Sandbox, places: &Places, fix: bool) -> Check {
    if fix && disk::is_exposed(&places.cache) {
        // Delete the cache, which others could have tampered with. The next check reports failure.
        let _ = fs::remove_dir_all(&places.cache);
    }
    if disk::is_exposed(&places.cache) {
        let detail = format!(
            "others can write to {} or the folder around it, so it is not used, and every event compiles its guests",
            places.show(&places.cache)
        );
        let cure = format!("{FIX}, or set XDG_CACHE_HOME to a folder of your own");
        return Check::failed("cache", detail, cure);
    }
    let guests = policies.sound().flat_map(|policy| policy.guests_in_use());
    let cold: Vec<_> = guests
        .filter(|guest| !sandbox.is_compiled(guest) && sandbox.compile(guest).is_ok())
        .collect();
    let folder = places.show(&places.cache);
    match cold.iter().all(|guest| sandbox.is_compiled(guest)) {
        _ if cold.is_empty() => Check::healthy("cache", format!("warm, in {folder}")),
        true => {
            Check::repaired("cache", format!("compiled {}", commas(cold.iter().map(|g| &g.name))))
        }
        false => Check::failed(
            "cache",
            "every event has to compile its guests",
            format!("make {folder} writable"),
        ),
    }
}

pub fn folders(places: &Places, fix: bool) -> Check {
    let (state, shown) = (places.state(), places.show(&places.state()));
    let failed = |detail: String, cure: &str| Check::failed("folders", detail, cure);
    match fs::symlink_metadata(&state) {
        Err(_) => return Check::healthy("folders", format!("nothing is stored in {shown} yet")),
        Ok(found) if !found.is_dir() => {
            return failed(format!("{shown} is not a real folder"), "remove it");
        }
        Ok(_) => {}
    }
    let is_ignored = disk::read(&state.join(".gitignore"), 4096).is_ok_and(|text| !text.is_empty());
    let exposed = find_exposed(&state);
    let mut faults = Vec::new();
    if !is_ignored {
        faults.push("no .gitignore".to_owned());
    }
    if !exposed.is_empty() {
        faults.push(format!("wrong permissions on {}", counted(exposed.len(), "path")));
    }
    if faults.is_empty() {
        return match tempfile::tempfile_in(&state) {
            Ok(_) => Check::healthy(
                "folders",
                format!("{shown} is private, writable and ignored by git"),
            ),
            Err(error) => failed(
                format!("cannot write in {shown}: {error}"),
                "free some space, or make it writable",
            ),
        };
    }
    let detail = format!("{shown}: {}", commas(faults));
    if !fix {
        return failed(detail, FIX);
    }
    match make_private(&exposed).and_then(|()| state_folder::prepare(&state)) {
        Ok(()) => Check::repaired("folders", detail),
        Err(error) => failed(format!("{shown}: {error}"), "make yourself its owner"),
    }
}

fn make_private(paths: &[PathBuf]) -> io::Result<()> {
    for path in paths {
        fs::set_permissions(path, platform::private_permissions(&fs::metadata(path)?))?;
    }
    Ok(())
}

fn find_exposed(folder: &Path) -> Vec<PathBuf> {
    let is_exposed = |path: &PathBuf| {
        fs::symlink_metadata(path)
            .is_ok_and(|found| !found.is_symlink() && !platform::is_private(&found))
    };
    let entries = WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    entries.map(DirEntry::into_path).filter(is_exposed).collect()
}

pub fn snapshots(policies: &Policies, places: &Places, fix: bool) -> Check {
    const NAME: &str = "snapshots";
    let timeline = Timeline::of(places);
    let store = &timeline.store;
    let held = format!("{} in {}", ByteSize(store.size()), places.show(&store.folder));
    let exposed = find_exposed(&store.folder);
    if !exposed.is_empty() {
        return match fix && make_private(&exposed).is_ok() {
            true => Check::repaired(NAME, format!("{held}, private again")),
            false => Check::failed(NAME, format!("{held}, and others can read some"), FIX),
        };
    }
    if !policies.hooks().any(|hook| hook.rights.takes_snapshots()) {
        if policies.require_sound().is_err() {
            let cure = "mend the policy; see `hookhost validate`";
            return Check::warning(NAME, "none are taken", cure);
        }
        return Check::healthy(NAME, format!("switched off; {held}"));
    }
    let (left_out, is_slow) = timeline.worktree(&places.project).shortfalls().unwrap_or_default();
    let named = left_out.iter().take(3).map(|(path, why)| {
        format!("{} ({})", in_words(path, &|path| places.show(path)), why.in_words())
    });
    let more =
        left_out.len().checked_sub(3).filter(|more| *more > 0).map(|more| format!("{more} more"));
    match () {
        () if !left_out.is_empty() => Check::warning(
            NAME,
            format!(
                "{held}; the last checkpoint lacks {}",
                hookhost_base::text::commas(named.chain(more))
            ),
            "back that up yourself",
        ),
        () if is_slow => Check::warning(
            NAME,
            format!(
                "{held}; this checkout is too slow to scan on each call, so only whole turns are recorded"
            ),
            "put a `CACHEDIR.TAG` file into each large folder that needs no saving",
        ),
        () => Check::healthy(NAME, format!("{held}, kept for {TIMELINE_DAYS} days of use")),
    }
}

pub fn approvals(places: &Places, fix: bool) -> Check {
    const NAME: &str = "approvals";
    let (approvals, stops) = (Approvals::of(places), Stops::of(places));
    let refusal = |folder: PathBuf| Some((tempfile::tempfile_in(&folder).err()?, folder));
    let log_refusal = || {
        let error = fs::File::options().append(true).open(&stops.log.path).err()?;
        (error.kind() != io::ErrorKind::NotFound).then(|| (error, stops.log.path.clone()))
    };
    if let Some((error, path)) = approvals.folders().find_map(refusal).or_else(log_refusal) {
        let detail =
            format!("cannot write to {}, so nothing gets approved: {error}", places.show(&path));
        return Check::failed(NAME, detail, "make it writable, or remove it");
    }
    let damaged = approvals.damaged_files();
    if let Some(first) = damaged.first() {
        let detail = format!(
            "{} damaged, and approving nothing, such as {}",
            counted(damaged.len(), "file"),
            places.show(first)
        );
        return match fix && damaged.iter().all(|file| fs::remove_file(file).is_ok()) {
            true => Check::repaired(NAME, detail),
            false => Check::failed(NAME, detail, FIX),
        };
    }
    if stops.ends_in_damage() {
        let detail = format!("the end of {} is damaged", places.show(&stops.log.path));
        let cure = "have the agent try its call again, and allow the new stop";
        return Check::warning(NAME, detail, cure);
    }
    Check::healthy(NAME, "sound and writable")
}

pub fn safeguards(policies: &Policies, places: &Places) -> Check {
    let Ok(stored) = Safeguards::stored(&places.state()) else {
        let detail = format!(
            "{} is damaged, so no archive expires",
            places.show(&places.state().join(SAFEGUARDS_FILE))
        );
        return Check::failed("safeguards", detail, "restore it, or run `hookhost trust --lower`");
    };
    match stored.beyond(&Safeguards::given_by(policies, places)).join(", and ") {
        beyond if beyond.is_empty() => Check::healthy("safeguards", "as the policy has them"),
        beyond => Check::healthy(
            "safeguards",
            format!("because of other policies, {beyond}; `hookhost trust --lower` ends that"),
        ),
    }
}

pub fn recent_errors(places: &Places) -> Check {
    let since = Utc::now() - TimeDelta::days(1);
    let file = logs::log_in(&places.state(), ERROR_LOG);
    let log = file.text().unwrap_or_default();
    let is_recent = |line: &&str| {
        let time =
            line.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(time, _)| time);
        line.contains("] [ERROR] ")
            && time.and_then(|time| time.parse::<DateTime<Utc>>().ok()) > Some(since)
    };
    let errors: Vec<&str> = log.lines().filter(is_recent).collect();
    let Some(last) = errors.last() else { return Check::healthy("errors", "none in the last day") };
    let cure = format!("read {}", places.show(&file.path));
    Check::warning("errors", format!("{} in the last day; the last: {last}", errors.len()), cure)
}
