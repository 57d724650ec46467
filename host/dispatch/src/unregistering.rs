//! Asks before a git command removes the last file that registers hookhost with some client. The
//! host makes this check itself, since the check must run whatever guests a policy has.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::Source;
use hookhost_base::disk::real_path_or_given;
use hookhost_base::text::commas;
use hookhost_clients as clients;
use hookhost_clients::Client;
use hookhost_event::{Effect, Kind, ToolCall};
use hookhost_repo::Repository;
use hookhost_repo::forecast::{self, GitCommand, SUBCOMMANDS};
use hookhost_sandbox::{Command, Run, Word};

use crate::report::from_host;

const RULE: &str = "hookhost.unregister";

pub fn question(run: &Arc<Run>) -> Option<Effect> {
    let places = run.facts.places();
    let call = run.facts.payload.is_gate().then(|| run.facts.call());
    let (ToolCall::Shell(line) | ToolCall::Powershell(line)) = call?? else { return None };
    if !line.text.contains("git") || !SUBCOMMANDS.iter().any(|name| line.text.contains(name)) {
        return None;
    }
    let in_reach = |client| Some((client, clients::files_in_checkouts(client, places)?));
    let exposed: Vec<_> = clients::ALL.into_iter().filter_map(in_reach).collect();
    exposed.first()?;

    let commands = run.commands().ok()?;
    let commands: Vec<GitCommand> = commands.iter().filter_map(as_git).collect();
    let (client, files) = exposed.into_iter().find(|(client, files)| {
        // The personal file is last and the likeliest to survive, so check it first.
        files.iter().rev().all(|file| is_removed(file, client, &commands, run))
    })?;
    let checkouts = places.worktrees();
    let words = format!(
        "{RULE}: this would take hookhost out of {}, and so switch its guards off under {}. Leave it out of a stash or a clean with the pathspec `':!{}'`, and open another commit with `git worktree add`. The user can also run `{} --user`, which git cannot undo.",
        commas(files.iter().map(|file| within_checkout(file, &checkouts).display())),
        client.name,
        within_checkout(&files[0], &checkouts).display(),
        client.init_command(),
    );
    Some(Effect { rule: Some(RULE.into()), ..from_host(Kind::Ask, &words) })
}

fn within_checkout<'a>(file: &'a Path, checkouts: &[PathBuf]) -> &'a Path {
    let inside = checkouts.iter().filter_map(|root| file.strip_prefix(root).ok());
    inside.min_by_key(|path| path.as_os_str().len()).unwrap_or(file)
}

fn is_removed(file: &Path, client: &Client, commands: &[GitCommand], run: &Run) -> bool {
    let around = |path: &Path| Repository::around(path, &run.facts.places().checkout_notes());
    let Some(root) = around(file).map(|repository| repository.work_tree) else { return false };
    let is_here = |command: &&GitCommand| {
        around(&command.folder).is_some_and(|repository| repository.work_tree == root)
    };
    let commands: Vec<&GitCommand> = commands.iter().filter(is_here).collect();
    let registers = |text: &str| {
        let source = Source::new(file, text);
        [client, clients::DEFAULT].iter().any(|reader| !reader.format.events_in(&source).is_empty())
    };
    // If git gives no answer, the guards alone decide.
    run.ask_git(&root, |git| forecast::would_break(git, &commands, file, &registers))
        .unwrap_or(false)
}

fn as_git(command: &Command) -> Option<GitCommand> {
    let known = |word: &Word| match word {
        Word::Known(text) => Some(text.clone()),
        Word::Partial(_) => None,
    };
    known(&command.program).filter(|program| program == "git" && !command.is_remote)?;
    let subcommand = known(command.subcommands.first()?)?;
    let arguments: Vec<String> = command.arguments.iter().filter_map(known).collect();
    let after_dashes =
        arguments.iter().position(|word| word == "--").map(|at| arguments.len() - at - 1);
    let options = command.options.iter().flat_map(|option| {
        option.names.iter().map(|name| (name.clone(), option.value.as_ref().and_then(known)))
    });
    let operands = command.operands.iter().map(known).collect::<Option<Vec<_>>>()?.into_iter();
    Some(GitCommand {
        folder: real_path_or_given(Path::new(&known(&command.folder)?)),
        operands: operands.skip_while(|word| *word != subcommand).skip(1).collect(),
        subcommand,
        options: options.collect(),
        after_dashes,
    })
}
