//! The `repo` import.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use hookhost_base::platform::path_from_bytes;
use hookhost_base::{Deadline, Failure, FailureKind, path_text};
use hookhost_policy::grants::Grant;
use hookhost_repo::references::{self, Reference};
use hookhost_repo::status::{self, FileState};
use hookhost_repo::unpushed::{self, Addition};
use hookhost_repo::{Answers, Git, Repository, contents, query, version};

use crate::bindings::repo as wit;
use crate::state::State;

/// How long a command, which has no time limit of its own, waits for git.
const COMMAND_WAIT: Duration = Duration::from_secs(60);

impl State {
    /// Resolves a path, and finds the repository that contains it.
    fn repository_at(&self, path: &str) -> Result<(PathBuf, Option<Repository>), String> {
        if !self.hook.rights.repo {
            return Err("the hook lacks `repo = true`".into());
        }
        let (places, access) = (&self.sandbox.places, &self.files.access);
        let real = self.real_path(path).map_err(|error| error.message)?;
        let is_the_projects = || places.worktrees().iter().any(|tree| real.starts_with(tree));
        if access.permit(&real, Grant::Stat).is_none()
            && (access.is_left_out(&real) || !is_the_projects())
        {
            return Err("the path is outside the project, and the hook has no `stat` on it".into());
        }
        let known = places.repository.clone().filter(|known| known.work_tree == real);
        let repository = known.or_else(|| Repository::around(&real, &places.checkout_notes()));
        Ok((real, repository))
    }

    fn ask_git<T>(
        &mut self,
        folder: &str,
        ask: impl FnOnce(Git) -> Result<T, Failure>,
    ) -> Result<T, String> {
        let (folder, repository) = self.repository_at(folder)?;
        let repository = repository.ok_or("the folder is in no repository")?;
        if self.has_waited_for_git {
            return Err("git gave no answer in time".into());
        }
        // The hook must have time left to answer without git.
        let deadline =
            Deadline::after(self.deadline.remaining().map_or(COMMAND_WAIT, |left| left * 2 / 3));
        // A command runs long enough for the repository to change, so its answers are not cached.
        let fresh = Answers::default();
        let answers = self.run.as_ref().map_or(&fresh, |run| &run.shared.git);
        let answer =
            ask(Git { root: &repository.work_tree, folder: &folder, deadline: &deadline, answers });
        self.has_waited_for_git =
            answer.as_ref().is_err_and(|failure| failure.kind == FailureKind::Timeout);
        answer.map_err(|failure| failure.message)
    }

    /// For an answer that is text, out of which no path can be taken.
    fn require_whole_checkout(&self, folder: &str) -> Result<(), String> {
        let root = self.repository_at(folder)?.1.ok_or("the folder is in no repository")?.work_tree;
        if self.filter.is_some() || !self.files.access.may_read_all_of(&root) {
            return Err("the hook has no unfiltered `read` on the whole checkout".into());
        }
        Ok(())
    }

    /// A pathspec can reach beyond the checked folder, so each returned path is checked too.
    fn visibility(&self) -> impl Fn(&PathBuf) -> bool {
        let (worktrees, access) = (self.sandbox.places.worktrees(), &self.files.access);
        move |path| match worktrees.iter().any(|tree| path.starts_with(tree)) {
            true => !access.is_left_out(path),
            false => access.permit(path, Grant::Stat).is_some(),
        }
    }
}

impl wit::Host for State {
    fn checkout_of(&mut self, path: String) -> Result<Option<wit::Checkout>, String> {
        let checkout = |found: Repository| wit::Checkout {
            is_busy: found.is_busy(),
            root: path_text::encode(found.work_tree),
        };
        Ok(self.repository_at(&path)?.1.map(checkout))
    }

    fn branch(&mut self, folder: String) -> Result<Option<String>, String> {
        self.ask_git(&folder, references::branch)
    }

    fn files(
        &mut self,
        folder: String,
        pathspecs: Vec<String>,
        states: Vec<wit::FileState>,
    ) -> Result<Vec<wit::FileStatus>, String> {
        let pathspecs: Vec<OsString> =
            pathspecs.iter().map(|spec| path_text::decode(spec).into()).collect();
        let wanted = STATES.iter().filter(|(as_wit, _)| states.contains(as_wit));
        let wanted: Vec<FileState> = wanted.map(|(_, state)| *state).collect();
        let mut files = self.ask_git(&folder, |git| status::files(git, &pathspecs, &wanted))?;
        // git has its own spelling of a name: the one in its index, and on a Mac the composed one.
        for file in files.iter_mut().filter(|file| file.state != FileState::Clean) {
            file.path = self.as_stored(&file.path);
        }
        let is_visible = self.visibility();
        let visible = files.into_iter().filter(|file| is_visible(&file.path));
        let as_wit = |file: status::FileStatus| {
            let (state, _) = *STATES.iter().find(|(_, state)| *state == file.state)?;
            Some(wit::FileStatus {
                path: path_text::encode(file.path),
                state,
                is_folder: file.is_folder,
            })
        };
        Ok(visible.filter_map(as_wit).collect())
    }

    fn is_ignored(&mut self, path: String) -> Result<bool, String> {
        let (real, repository) = self.repository_at(&path)?;
        let root = repository.ok_or("the path is in no repository")?.work_tree;
        self.ask_git(&path_text::encode(root), |git| status::is_ignored(git, &real))
    }

    fn files_in(&mut self, folder: String, revision: String) -> Result<Vec<String>, String> {
        let files = self.ask_git(&folder, |git| match references::resolve(git, &revision)? {
            Some(commit) => status::files_in(git, &commit),
            None => Err(Failure::unusable("there is no such commit")),
        })?;
        Ok(files.into_iter().filter(self.visibility()).map(path_text::encode).collect())
    }

    fn staged_files(&mut self, folder: String) -> Result<Vec<String>, String> {
        let files = self.ask_git(&folder, status::staged)?;
        Ok(files.into_iter().filter(self.visibility()).map(path_text::encode).collect())
    }

    fn text_in(&mut self, path: String, revision: String) -> Result<Option<String>, String> {
        let real = self.real_entry(&path).map_err(|error| error.message)?;
        if self.filter.is_some() || self.files.access.permit(&real, Grant::Read).is_none() {
            return Err("the hook has no unfiltered `read` on the path".into());
        }
        let folder = path_text::encode(real.parent().unwrap_or(&real));
        let root = self.repository_at(&folder)?.1.ok_or("the path is in no repository")?.work_tree;
        self.ask_git(&path_text::encode(root), |git| contents::text_at(git, &revision, &real))
    }

    fn unpushed(
        &mut self,
        folder: String,
        tips: Vec<String>,
    ) -> Result<Vec<wit::Addition>, String> {
        self.require_whole_checkout(&folder)?;
        let additions = self.ask_git(&folder, |git| unpushed::additions(git, &tips))?;
        let as_wit = |Addition { commit, path, text }| wit::Addition {
            commit,
            path: path_text::encode(path),
            text,
        };
        Ok(additions.into_iter().map(as_wit).collect())
    }

    fn references(&mut self, folder: String) -> Result<Vec<wit::Reference>, String> {
        let as_wit = |Reference { name, commit, .. }| wit::Reference { name, commit };
        Ok(self.ask_git(&folder, references::local)?.into_iter().map(as_wit).collect())
    }

    fn resolve(&mut self, folder: String, revision: String) -> Result<Option<String>, String> {
        self.ask_git(&folder, |git| references::resolve(git, &revision))
    }

    fn commits_only_on(
        &mut self,
        folder: String,
        names: Vec<String>,
        surviving: Vec<String>,
    ) -> Result<u32, String> {
        self.ask_git(&folder, |git| references::commits_only_on(git, &names, &surviving))
    }

    fn query(&mut self, folder: String, arguments: Vec<String>) -> Result<wit::Answer, String> {
        self.require_whole_checkout(&folder)?;
        let output = self.ask_git(&folder, |git| query::run(git, &arguments))?;
        let text = path_text::encode(path_from_bytes(&output.stdout));
        Ok(wit::Answer { text, succeeded: output.status == Some(0) })
    }

    fn version(&mut self, folder: String) -> Result<(u32, u32), String> {
        self.ask_git(&folder, version::supported).map(Into::into)
    }
}

const STATES: [(wit::FileState, FileState); 7] = [
    (wit::FileState::Clean, FileState::Clean),
    (wit::FileState::Staged, FileState::Staged),
    (wit::FileState::Changed, FileState::Changed),
    (wit::FileState::Deleted, FileState::Deleted),
    (wit::FileState::Unchecked, FileState::Unchecked),
    (wit::FileState::Untracked, FileState::Untracked),
    (wit::FileState::Ignored, FileState::Ignored),
];
