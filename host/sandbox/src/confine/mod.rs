//! Runs a program that the kernel holds to its hook's grants.

mod environment;
#[cfg(target_os = "linux")]
mod linux;
mod own_folders;
mod reach;
mod refusal;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;

use std::path::{Path, PathBuf};
use std::process::Command;

use hookhost_base::process::Output;
use hookhost_base::{Deadline, Failure, disk, platform};
use hookhost_policy::grants::Variables;
use hookhost_policy::{Hook, Program, Script, scripts};
use hookhost_repo::Places;
use hookhost_store::state_folder;
use walkdir::{DirEntry, WalkDir};

#[cfg(target_os = "linux")]
use self::linux as system;
use self::own_folders::OwnFolders;
pub use self::own_folders::clear_old_caches;
use self::reach::Reach;
use self::refusal::cannot_confine;
#[cfg(not(target_os = "linux"))]
use self::seatbelt as system;
use crate::sandbox::Sandbox;

impl Sandbox {
    /// Runs `wanted` until it exits or the deadline passes, and then ends all that it has started.
    pub(crate) fn run_confined(
        &self,
        wanted: &Command,
        hook: &Hook,
        variables: &Variables,
        input: &[u8],
        deadline: &Deadline,
    ) -> Result<Output, Failure> {
        let places = &self.places;
        let folder = wanted.get_current_dir().unwrap_or(&places.start);
        let program = locate(Path::new(wanted.get_program()), folder)?;
        // Past this point, a program that fails to start would be taken for a lack in the system.
        if !folder.is_dir() || wanted.get_args().any(|word| word.as_encoded_bytes().contains(&0)) {
            return Err(Failure::unusable("its folder has gone, or an argument holds a NUL byte"));
        }
        let prepare = || {
            let mut grants = hook.rights.files.iter();
            if grants.any(|(grant, pattern)| grant.writes() && pattern.variable == Some("state")) {
                state_folder::prepare(&places.state())?;
            }
            OwnFolders::make(hook, places)
        };
        let own = prepare().map_err(|error| {
            Failure::unusable(format!("cannot make a folder for its program: {error}"))
        })?;

        // A script that is a symlink must not open up the file that it leads to.
        let mut programs = scripts::files_run_by(hook, places);
        programs.retain(|file| {
            Script::has_usual_extension(file)
                || file.metadata().is_ok_and(|found| platform::is_executable(&found))
        });
        programs.extend(hook.approved_copies.iter().map(|(_, copy)| copy.clone()));
        programs.push(program.clone());
        let reach = Reach::new(self, hook, variables, own, &programs);

        let mut command = system::command(&program, &reach);
        command.args(wanted.get_args()).current_dir(folder).env_clear();
        command.envs(environment::of(&hook.rights, &reach, places));
        command.envs(wanted.get_envs().filter_map(|(name, value)| Some((name, value?))));
        system::run(command, &reach, input, deadline)
    }

    /// Tries to confine a program. Success can come with a protection that this system lacks.
    pub fn try_confinement(&self) -> Result<Option<&'static str>, Failure> {
        let script = Program::Script(Script::Exec(Vec::new()));
        let hook = Hook::new("", script, hookhost_policy::Scope::Given, &self.places.project);
        let variables = Variables::without_transcripts(&self.places, &hook.folder);
        let mut nothing = Command::new(platform::SHELL);
        nothing.args(["-c", ":"]).current_dir("/");
        let deadline = Deadline::after(hookhost_base::limits::PROGRAM_TIMEOUT);
        match self.run_confined(&nothing, &hook, &variables, &[], &deadline)?.status {
            Some(0) => Ok(system::shortfall()),
            _ => Err(cannot_confine("a confined shell does not start")),
        }
    }
}

/// A program among the files that `hook` grants, which a confined program could read but not start.
pub fn unstartable_file(sandbox: &Sandbox, hook: &Hook) -> Option<PathBuf> {
    const MOST_ENTRIES: usize = 20_000;
    let places = &sandbox.places;
    let variables = Variables::without_transcripts(places, &hook.folder);
    let located = hook.rights.run.iter().filter_map(|listed| {
        locate_listed(Path::new(&variables.fill_in(&listed.words[0])), &variables, places).ok()
    });
    let programs: Vec<PathBuf> = located.chain(scripts::files_run_by(hook, places)).collect();
    let reach = Reach::new(sandbox, hook, &variables, OwnFolders::default(), &programs);
    // Seatbelt has no such gap.
    if !reach.has_partial_areas || !cfg!(target_os = "linux") {
        return None;
    }
    let is_partial = |entry: &DirEntry| {
        entry.file_name() != ".git"
            && !reach.readable.iter().any(|path| entry.path().starts_with(path))
    };
    let entries = WalkDir::new(&places.project).into_iter().filter_entry(is_partial).flatten();
    let is_a_program = |entry: &DirEntry| {
        entry.path().symlink_metadata().is_ok_and(|found| platform::is_executable(&found))
    };
    entries
        .take(MOST_ENTRIES)
        .filter(is_a_program)
        .map(DirEntry::into_path)
        .find(|file| reach.may_read(file))
}

/// Finds a program of a hook's `run`. A new worktree has no `node_modules` or `.venv` of its own.
pub fn locate_listed(
    program: &Path,
    variables: &Variables,
    places: &Places,
) -> Result<PathBuf, Failure> {
    locate(program, variables.project()).or_else(|_| locate(program, &places.main_checkout))
}

/// A name is looked up in the absolute folders of `PATH`, and a path starts at `folder`.
fn locate(program: &Path, folder: &Path) -> Result<PathBuf, Failure> {
    let found = match program.to_str().filter(|name| !name.contains('/')) {
        Some(name) => disk::programs_named(name).find(|path| path.is_absolute()),
        None => Some(folder.join(program)).filter(|path| path.is_file()),
    };
    found.ok_or_else(|| {
        Failure::unusable("no such program was found")
            .with_fix("install it, or give its path in the policy")
    })
}
