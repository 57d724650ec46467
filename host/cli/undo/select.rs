//! Which steps the arguments mean.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use hookhost_base::disk;
use hookhost_base::text::{commas, one_line};
use hookhost_timeline::{Choice, Scope, Steps, Worktree};

use super::context::UndoContext;
use super::timelines::{catch_up, mention_earlier, timeline_here, with_id};
use super::words;
use crate::print::{self, eprintln, println};

const SEE_LIST: &str = "`hookhost undo list` shows the timeline";

#[derive(Default, clap::Args)]
pub struct Selection {
    /// A call or a turn, files or folders, or both [default: the newest call that destroyed work]
    #[arg(value_name = "ID | PATH")]
    targets: Vec<PathBuf>,
    /// The newest turn that changed anything
    #[arg(long, conflicts_with = "to")]
    turn: bool,
    /// That turn or call, and all that its session has done since
    #[arg(long, value_name = "ID")]
    to: Option<String>,
    /// Whose work is meant, by the start of the session's id
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[arg(skip)]
    pub is_redo: bool,
}

/// The arguments, with the id among them looked up.
pub struct Found {
    pub worktree: Worktree,
    id: Option<String>,
    paths: Vec<PathBuf>,
    /// The timeline is that of another repository, which was at this path earlier.
    is_earlier: bool,
}

impl Selection {
    pub fn of_redo() -> Self {
        Self { is_redo: true, ..Self::default() }
    }

    /// The command, as the timeline will list it.
    pub fn in_words(&self) -> String {
        let mut words =
            vec![if self.is_redo { "hookhost redo" } else { "hookhost undo" }.to_owned()];
        words.extend(self.turn.then(|| "--turn".into()));
        words.extend(self.to.iter().map(|id| format!("--to {id}")));
        words.extend(self.targets.iter().take(3).map(|target| target.display().to_string()));
        words.join(" ")
    }

    pub fn find(&self, context: &UndoContext) -> anyhow::Result<Found> {
        let word = self.to.as_deref().or_else(|| self.targets.first()?.to_str());
        let with_id =
            word.map(|word| with_id(word, self.to.is_none(), context)).transpose()?.flatten();
        if let Some(id) = self.to.as_ref().filter(|_| with_id.is_none()) {
            bail!("no turn or call has the id `{}`; {SEE_LIST}", one_line(id));
        }
        ensure!(with_id.is_none() || !self.turn, "give either an id or --turn");
        let paths = self.targets[usize::from(with_id.is_some() && self.to.is_none())..].iter().map(
            |path| {
                let real = std::path::absolute(path)
                    .and_then(|path| disk::real_entry_from(Path::new("/"), &path));
                real.with_context(|| format!("cannot find {}", path.display()))
            },
        );
        let paths = paths.collect::<Result<_, _>>()?;
        let (worktree, id, is_earlier) = match with_id {
            Some((worktree, id, is_earlier)) => (worktree, Some(id), is_earlier),
            None => (timeline_here(context).worktree(&context.places.project), None, false),
        };
        if !is_earlier {
            catch_up(&worktree, context);
        }
        Ok(Found { worktree, id, paths, is_earlier })
    }

    /// Prints a message and returns None if there is nothing to take back.
    pub fn choose(
        &self,
        found: &Found,
        steps: &Steps,
        everything: bool,
        context: &UndoContext,
    ) -> anyhow::Result<Option<Choice>> {
        let turn = steps.turns.iter().find(|turn| Some(&turn.id) == found.id.as_ref());
        let call = steps.checkpoints().iter().position(|it| Some(&it.id) == found.id.as_ref());
        let scope = match (turn.map(|turn| turn.at).or(call), turn) {
            _ if self.is_redo => Scope::Redo,
            (Some(start), _) if self.to.is_some() => Scope::Since(start),
            (_, Some(turn)) => Scope::Steps(turn.steps.clone()),
            (Some(call), None) => Scope::Steps(vec![call]),
            _ if self.turn => Scope::Turn,
            _ if found.paths.is_empty() => Scope::Loss,
            _ => Scope::Paths,
        };
        let session = self.session(&scope, steps, context)?;
        let mut choice = steps.choose(&scope, session, &found.paths)?;
        let is_whole = everything && found.paths.is_empty();
        if let Some(start) = start_of(&scope, choice.as_ref(), steps).filter(|_| is_whole) {
            let is_known = choice.get_or_insert_default().widen(steps, start)?;
            ensure!(
                is_known,
                "the whole checkout was not looked at then, so leave out --everything"
            );
        }
        if let Some(choice) =
            choice.as_mut().filter(|_| !found.paths.is_empty() && !matches!(scope, Scope::Paths))
        {
            choice.narrow(steps, &found.paths);
        }
        let concerned = choice.as_ref().map(Choice::paths).unwrap_or_default();
        for path in found.paths.iter().filter(|path| !concerned.contains(path.as_path())) {
            let (name, is_there) = (context.places.show(path), path.symlink_metadata().is_ok());
            ensure!(matches!(scope, Scope::Paths), "those steps did not change {name}; {SEE_LIST}");
            ensure!(is_there, "no checkpoint has the id or holds the path {name}; {SEE_LIST}");
            println!("No call is known to have changed {name}, or to have taken a file from it.");
        }
        match &mut choice {
            Some(choice) if everything || found.is_earlier => choice.force(),
            Some(_) => {}
            None => explain_nothing(&scope, steps, context)?,
        }
        Ok(choice)
    }

    fn session<'s>(
        &self,
        scope: &Scope,
        steps: &'s Steps,
        context: &UndoContext,
    ) -> anyhow::Result<Option<&'s str>> {
        if let Some(start) = &self.session {
            let all: BTreeSet<&str> =
                steps.checkpoints().iter().filter_map(|it| it.session.as_deref()).collect();
            let matching: Vec<&str> =
                all.iter().copied().filter(|id| id.starts_with(start)).collect();
            return match matching[..] {
                _ if all.contains(start.as_str()) => Ok(all.get(start.as_str()).copied()),
                [only] => Ok(Some(only)),
                [] => bail!(
                    "no session `{}` has worked in this worktree; {SEE_LIST}",
                    one_line(start)
                ),
                _ => bail!("`{start}` could be any of {}", one_line(&commas(matching))),
            };
        }
        let open = if matches!(scope, Scope::Turn | Scope::Loss) {
            steps.open_sessions(scope)?
        } else {
            Vec::new()
        };
        if open.len() < 2 {
            return Ok(None);
        }
        eprintln!("Several sessions are open in this worktree:");
        for (number, session) in (1..).zip(&open) {
            let is_its = |at: &usize| steps.checkpoints()[*at].session.as_deref() == Some(session);
            let last = steps.turns.iter().map(|turn| turn.at).rfind(is_its);
            eprintln!(
                "  {number}  {}  {}",
                one_line(session),
                words::titles(steps, last.as_slice(), context).concat()
            );
        }
        ensure!(io::stdin().is_terminal(), "say which session is meant, with --session ID");
        print::to_stderr(format_args!("Whose work is meant? [1-{}] ", open.len()));
        let mut reply = String::new();
        io::stdin().read_line(&mut reply)?;
        let chosen =
            reply.trim().parse::<usize>().ok().and_then(|number| open.get(number.checked_sub(1)?));
        chosen.map(|session| Some(*session)).context("nothing was changed")
    }
}

/// The checkpoint that `--everything` goes back to.
fn start_of(scope: &Scope, choice: Option<&Choice>, steps: &Steps) -> Option<usize> {
    match (scope, choice.and_then(|choice| choice.steps.first())) {
        (Scope::Since(start), _) => Some(*start),
        (Scope::Turn, Some(step)) => steps.turn_of(*step).map(|turn| turn.at),
        (Scope::Turn, None) => {
            steps.turns.iter().map(|it| it.at).rfind(|at| steps.checkpoints()[*at].is_prompt())
        }
        _ => None,
    }
}

fn explain_nothing(scope: &Scope, steps: &Steps, context: &UndoContext) -> anyhow::Result<()> {
    match scope {
        Scope::Paths => {}
        Scope::Redo => println!("There is no undo to take back."),
        _ if steps.checkpoints().is_empty() => {
            mention_earlier(context);
            let words = "this worktree has no checkpoints; they are taken while an agent works, and `hookhost doctor` says if that fails";
            ensure!(!matches!(scope, Scope::Turn), words);
            println!("No call is known to have lost anything: {words}.");
        }
        Scope::Loss if steps.choose(&Scope::Turn, None, &[])?.is_some() => {
            println!(
                "No call is known to have lost anything. `hookhost undo --turn` takes back the newest turn."
            );
        }
        Scope::Loss => println!("No call is known to have lost anything. {SEE_LIST}."),
        Scope::Turn => println!(
            "No turn is left that is known to have changed anything. What changed between calls counts as yours; `hookhost undo PATH` brings back a file that is missing."
        ),
        Scope::Steps(_) | Scope::Since(_) => {
            println!("No change of those steps is left to take back. {SEE_LIST}.")
        }
    }
    Ok(())
}
