//! Shows an undo's plan, asks, and carries it out.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use hookhost_base::text::{counted, one_line};
use hookhost_timeline::{Change, Choice, Plan, Steps, Undoing, is_same};

use super::context::UndoContext;
use super::select::Selection;
use super::words;
use crate::output;
use crate::print::{self, println};

/// How many steps, and how many paths that stay, are named.
const MOST_NAMED: usize = 20;

pub fn run(
    selection: &Selection,
    everything: bool,
    yes: bool,
    context: &UndoContext,
) -> anyhow::Result<ExitCode> {
    let found = selection.find(context)?;
    let steps = Steps::of(&found.worktree)?;
    let Some(choice) = selection.choose(&found, &steps, everything, context)? else {
        return Ok(ExitCode::SUCCESS);
    };
    let prepare = || Undoing::prepare(&steps, &choice, &*context.may_keep);
    print::to_stdout(format_args!("{}", heading(&steps, &choice, context)));
    let mut undoing = prepare()?;
    let (count, is_complete) =
        (print_plan(&undoing.plan, &steps, &choice, context), undoing.plan.left.is_empty());
    // What can never be taken back is passed over, so that the next undo goes further back.
    if count == 0 && undoing.plan.can_be_forced {
        return Ok(ExitCode::FAILURE);
    }
    if count > 0 && !yes {
        // Agents must not wait for the user's answer, so the worktree is let go meanwhile.
        let shown = undoing.into_plan().changes;
        output::confirm("Go ahead?", false)?;
        undoing = prepare()?;
        let is_as_shown = |(shown, now): (&Change, &Change)| {
            shown.path == now.path && is_same(shown.old.as_ref(), now.old.as_ref())
        };
        ensure!(
            shown.len() == undoing.plan.changes.len()
                && shown.iter().zip(&undoing.plan.changes).all(is_as_shown),
            "nothing was changed, because some of that has changed meanwhile; run this again"
        );
    }
    let restored = undoing.apply(selection.in_words())?;
    warn_of(&restored.failed, "was not restored", context);
    let way_back = if selection.is_redo { "" } else { " `hookhost redo` reverses this." };
    match (count, restored.is_unfinished, restored.failed.is_empty() && is_complete) {
        (0, _, false) => println!("Nothing else is left of those steps to take back."),
        (0, ..) => println!("All that those steps changed is already as it was."),
        (_, true, _) => {
            println!("The undo is not finished. Mend the cause, and run the same command again.")
        }
        (_, _, true) => println!("Made {}.{way_back}", counted(count, "change")),
        (_, _, false) => println!("Made the other changes.{way_back}"),
    }
    Ok(output::exit_code(restored.failed.is_empty() && is_complete))
}

/// Names the steps under their turns.
pub fn heading(steps: &Steps, choice: &Choice, context: &UndoContext) -> String {
    let mut ats = Vec::new();
    for at in choice.steps.iter().take(MOST_NAMED) {
        let turn = steps.turn_of(*at).map(|turn| turn.at);
        ats.extend(turn.filter(|start| {
            start != at && steps.checkpoints()[*start].call().is_none() && !ats.contains(start)
        }));
        ats.push(*at);
    }
    let mut text = String::new();
    for (at, title) in ats.iter().zip(words::titles(steps, &ats, context)) {
        let checkpoint = &steps.checkpoints()[*at];
        text += &match checkpoint.call() {
            Some(_) => format!("  {}  {title}\n", checkpoint.id),
            None => {
                format!("{}  {}  {title}\n", output::bold(&checkpoint.id), words::time(checkpoint))
            }
        };
    }
    if choice.steps.len() > MOST_NAMED {
        text += &format!("  and {}\n", counted(choice.steps.len() - MOST_NAMED, "more call"));
    }
    text
}

/// Returns how many changes it has listed.
fn print_plan(plan: &Plan, steps: &Steps, choice: &Choice, context: &UndoContext) -> usize {
    let lines = words::lines(&plan.changes, context.places);
    if !lines.is_empty() {
        println!("Taking that back will:");
    }
    for line in &lines {
        match plan.merged.contains(&line.change.path) {
            true => println!("  merge       {}, keeping the later changes", line.name),
            false => {
                println!("  {:10}  {}", line.verb(["bring back", "remove", "restore"]), line.name)
            }
        }
    }
    choice
        .lasting
        .iter()
        .for_each(|words| output::warn(format!("it cannot take back {}", one_line(words))));
    let lacks = choice.lacks.iter().map(|(path, why)| (path.clone(), why.in_words())).collect();
    warn_of(&lacks, "has no copy", context);
    warn_of(&plan.left, "stays as it is", context);
    let turn = choice.steps.first().and_then(|at| steps.turn_of(*at));
    for root in turn.map(|turn| steps.other_worktrees_of(turn)).unwrap_or_default() {
        output::warn(format!(
            "the turn also changed {}; run `hookhost undo` there for that",
            context.places.show(&root)
        ));
    }
    if let Some(turn) = turn.filter(|_| plan.can_be_forced) {
        let id =
            if let [only] = choice.steps[..] { &steps.checkpoints()[only].id } else { &turn.id };
        output::warn(format!(
            "`hookhost undo {id} --everything` takes these back too, and saves what it overwrites"
        ));
    }
    lines.len()
}

fn warn_of(paths: &BTreeMap<PathBuf, String>, outcome: &str, context: &UndoContext) {
    for (path, why) in paths.iter().take(MOST_NAMED) {
        output::warn(format!("{} {outcome}: {}", words::name(path, context.places), one_line(why)));
    }
    if paths.len() > MOST_NAMED {
        output::warn(format!("the same goes for {} more", paths.len() - MOST_NAMED));
    }
}
