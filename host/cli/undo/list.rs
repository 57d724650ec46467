//! `hookhost undo list`

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use hookhost_base::path_text;
use hookhost_base::text::{clip, counted, one_line};
use hookhost_timeline::{Change, Checkpoint, Event, Part, Step, Steps, Turn, net_changes, part_of};
use serde_json::{Value, json};

use super::context::UndoContext;
use super::{timelines, words};
use crate::output::{self, Format};
use crate::print::println;

/// How many of a step's changes are named.
const MOST_NAMED: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Show this many turns
    #[arg(long, short = 'n', default_value_t = 20, value_name = "COUNT")]
    limit: usize,
    /// Show only this session's turns
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// A turn's part in one worktree.
struct Listed<'a> {
    all: &'a Steps<'a>,
    turn: &'a Turn,
    /// Its prompt, which may have come in another worktree, or else its first step.
    start: &'a Checkpoint,
    /// Those that changed something.
    steps: Vec<Step<'a>>,
}

pub fn run(args: &Args, context: &UndoContext) -> anyhow::Result<()> {
    let (timeline, places) = (timelines::timeline_here(context), context.places);
    let worktrees = timeline.worktrees()?;
    worktrees.iter().for_each(|worktree| timelines::catch_up(worktree, context));
    let all = worktrees.iter().map(Steps::of).collect::<Result<Vec<_>, _>>()?;
    let mut turns = newest_first(&all);
    let is_wanted = |session: &Option<String>| {
        args.session
            .as_ref()
            .is_none_or(|start| session.as_ref().is_some_and(|id| id.starts_with(start)))
    };
    turns.retain(|(steps, turn)| is_wanted(&steps.checkpoints()[turn.at].session));
    let prompts = all.iter().flat_map(Steps::checkpoints).filter(|it| it.is_prompt());
    let prompts: HashMap<&str, &Checkpoint> = prompts.map(|prompt| (&*prompt.id, prompt)).collect();

    let mut listed = Vec::new();
    for &(all, turn) in turns.iter().take(args.limit) {
        let warn =
            |error| output::warn(format!("a step of the turn {} cannot be read: {error}", turn.id));
        let mut steps: Vec<Step> =
            turn.steps.iter().filter_map(|at| all.step(*at).map_err(warn).ok()).collect();
        steps.retain(|step| !net_changes([step]).is_empty() || !step.lasting.is_empty());
        let start = prompts.get(&*turn.id).copied().unwrap_or(&all.checkpoints()[turn.at]);
        listed.push(Listed { all, turn, start, steps });
    }
    let checkpoints =
        listed.iter().flat_map(|it| it.steps.iter().map(|step| step.checkpoint).chain([it.start]));
    let texts = words::redacted(checkpoints.clone(), context);
    let texts: HashMap<&str, String> =
        checkpoints.map(|checkpoint| &*checkpoint.id).zip(texts).collect();

    if args.format == Format::Json {
        output::json(&listed.iter().flat_map(|turn| to_json(turn, &texts)).collect());
        return Ok(());
    }
    timelines::mention_earlier(context);
    if turns.is_empty() {
        println!("This project has no checkpoints in {}.", places.show(&timeline.store.folder));
    }
    for (index, turn) in listed.iter().enumerate() {
        if index > 0 {
            println!();
        }
        print(turn, &texts, context);
    }
    if turns.len() > args.limit {
        println!("\n--limit {} shows them all.", turns.len());
    }
    Ok(())
}

/// The clock orders the turns of different worktrees, and never those of one.
fn newest_first<'a>(all: &'a [Steps<'a>]) -> Vec<(&'a Steps<'a>, &'a Turn)> {
    let mut turns = Vec::new();
    for steps in all {
        let mut time = DateTime::<Utc>::MIN_UTC;
        for turn in &steps.turns {
            time = time.max(steps.checkpoints()[turn.at].time);
            turns.push((time, steps, turn));
        }
    }
    turns.sort_by_key(|(time, ..)| *time);
    turns.into_iter().rev().map(|(_, steps, turn)| (steps, turn)).collect()
}

fn print(
    Listed { all, turn, start, steps }: &Listed,
    texts: &HashMap<&str, String>,
    context: &UndoContext,
) {
    let (places, worktree) = (context.places, all.worktree());
    let mut heading = vec![output::bold(&turn.id), words::time(start)];
    heading.extend(start.session.iter().map(|id| format!("session {:.8}", one_line(id))));
    if worktree.root != places.project || worktree.root != places.main_checkout {
        let name = worktree.root.file_name().unwrap_or_default().to_string_lossy();
        heading.push(format!("worktree {}", clip(&one_line(&name), 40)));
    }
    heading.extend((start.id == turn.id).then(|| words::title(start, &texts[&*start.id])));
    heading.extend(steps.is_empty().then(|| "(changed nothing)".into()));
    println!("{}", heading.join("  "));
    for step in steps {
        let Step { checkpoint, .. } = step;
        if checkpoint.id != turn.id {
            let notes =
                [(checkpoint.agent.is_some(), "  (subagent)"), (step.is_undone, "  (undone)")];
            let notes: String =
                notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| *note).collect();
            println!(
                "  {}  {}{notes}",
                checkpoint.id,
                words::title(checkpoint, &texts[&*checkpoint.id])
            );
        }
        let changes = net_changes([step]);
        let mut lines = words::lines(&changes, places);
        let is_lost =
            |change: &Change| !step.is_undone && step.lost.binary_search(&change.path).is_ok();
        lines.sort_by_key(|line| !is_lost(line.change));
        for line in lines.iter().take(MOST_NAMED) {
            let note = if is_lost(line.change) {
                format!("  {}", output::red("(unsaved work)"))
            } else {
                String::new()
            };
            match checkpoint.event {
                Event::Snapshot(_) => {
                    println!("      saved    {}", words::name(&line.change.path, places))
                }
                _ => println!(
                    "      {:7}  {}{note}",
                    line.verb(["added", "deleted", "changed"]),
                    line.name
                ),
            }
        }
        if lines.len() > MOST_NAMED {
            println!("      and {}", counted(lines.len() - MOST_NAMED, "more change"));
        }
        step.lasting
            .iter()
            .for_each(|words| println!("      {:7}  {}", "lasting", one_line(words)));
    }
}

/// A turn's steps from the newest on, and then its prompt, which stands for all of them.
fn to_json(
    Listed { all, turn, start, steps }: &Listed,
    texts: &HashMap<&str, String>,
) -> Vec<Value> {
    let entry = |checkpoint: &Checkpoint, occasion: Value, steps: &[Step]| {
        let changes = net_changes(steps);
        let files =
            changes.iter().filter(|change| !change.entries().all(|entry| entry.is_folder()));
        let files = files.filter(|change| part_of(&change.path).0 == Part::File);
        let references = changes.iter().filter_map(|change| match part_of(&change.path).0 {
            Part::Reference(name) => Some(name),
            _ => None,
        });
        let left_out = changes.iter().filter_map(|change| {
            let why = change.old.as_ref()?.why_missing()?;
            Some(json!({"path": path_text::encode(&change.path), "why": why.in_words()}))
        });
        json!({
            "id": checkpoint.id,
            "time": checkpoint.time,
            "occasion": occasion,
            "before": texts[&*checkpoint.id],
            "project": path_text::encode(&all.worktree().root),
            "files": files.map(|change| path_text::encode(&change.path)).collect::<Value>(),
            "references": references.collect::<Value>(),
            "differ_now": all.count_differing(&changes),
            "left_out": left_out.collect::<Value>(),
            "session": checkpoint.session,
            "agent": checkpoint.agent,
            "turn": turn.id,
            "lost": steps.iter().flat_map(|step| &step.lost).map(path_text::encode).collect::<Value>(),
            "lasting": steps.iter().flat_map(|step| step.lasting.iter().cloned()).collect::<Value>(),
            "is_undone": !steps.is_empty() && steps.iter().all(|step| step.is_undone),
        })
    };
    let of_steps = steps
        .iter()
        .rev()
        .map(|step| entry(step.checkpoint, json!(step.occasion), std::slice::from_ref(step)));
    let prompt = start.is_prompt().then(|| entry(start, "prompt".into(), steps));
    of_steps.chain(prompt).collect()
}
