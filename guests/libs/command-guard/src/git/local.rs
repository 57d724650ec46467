//! Git commands that can lose work in the local repository, judged by their arguments alone.

use hookhost_guard_core::{Rule, disposable};
use hookhost_loss::checks_out_paths;
use hookhost_shell::git::{
    Git, checkout_index_overwrites, clean_deletes, is_dry, is_forced, read_tree_resets_files,
    restore_touches_files, rm_discards_changes, switch_discards_changes,
};
use hookhost_shell::is_one_of;
use hookhost_shell::options::Options;

use super::rules::*;

/// A git command that can lose work, and the rule that it breaks.
struct RuleRow {
    subcommands: &'static [&'static str],
    /// The allowed first operands, such as `drop` in `git stash drop`. Empty allows any.
    first_operands: &'static [&'static str],
    rule: &'static Rule,
    applies: fn(&Git, &Options) -> bool,
    #[cfg_attr(not(test), expect(dead_code))]
    example: &'static str,
}

/// Only the first row that names a command is tested.
static RULE_ROWS: &[RuleRow] = &[
    RuleRow {
        subcommands: &["reset"],
        first_operands: &[],
        rule: &RESET_HARD,
        applies: |_, options| options.has(&["--hard"]),
        example: "git reset --hard",
    },
    RuleRow {
        subcommands: &["checkout"],
        first_operands: &[],
        rule: &DISCARD,
        applies: |git, options| {
            is_forced(options) || (!picks_a_side(options) && checks_out_paths(git, options))
        },
        example: "git checkout -- src",
    },
    RuleRow {
        subcommands: &["switch"],
        first_operands: &[],
        rule: &DISCARD,
        applies: |_, options| switch_discards_changes(options),
        example: "git switch --discard-changes main",
    },
    RuleRow {
        subcommands: &["restore"],
        first_operands: &[],
        rule: &DISCARD,
        applies: restores_worktree,
        example: "git restore src",
    },
    RuleRow {
        subcommands: &["checkout-index"],
        first_operands: &[],
        rule: &DISCARD,
        applies: |_, options| checkout_index_overwrites(options),
        example: "git checkout-index -af",
    },
    RuleRow {
        subcommands: &["read-tree"],
        first_operands: &[],
        rule: &DISCARD,
        applies: |_, options| read_tree_resets_files(options),
        example: "git read-tree --reset -u HEAD",
    },
    RuleRow {
        subcommands: &["rm"],
        first_operands: &[],
        rule: &DISCARD,
        applies: |_, options| rm_discards_changes(options),
        example: "git rm -f notes.md",
    },
    RuleRow {
        subcommands: &["submodule"],
        first_operands: &["update"],
        rule: &DISCARD,
        applies: |_, options| is_forced(options),
        example: "git submodule update --force",
    },
    RuleRow {
        subcommands: &["clean"],
        first_operands: &[],
        rule: &CLEAN,
        applies: cleans_work,
        example: "git clean -fd",
    },
    RuleRow {
        subcommands: &["stash"],
        first_operands: &["drop", "clear"],
        rule: &STASH_DROP,
        applies: |_, _| true,
        example: "git stash drop",
    },
    RuleRow {
        subcommands: &["branch"],
        first_operands: &[],
        rule: &BRANCH_DELETE,
        applies: overwrites_branch,
        example: "git branch -D topic",
    },
    RuleRow {
        subcommands: &["update-ref"],
        first_operands: &["refs/stash"],
        rule: &STASH_DROP,
        applies: |_, options| options.has(&["-d"]),
        example: "git update-ref -d refs/stash",
    },
    RuleRow {
        subcommands: &["update-ref"],
        first_operands: &[],
        rule: &BRANCH_DELETE,
        applies: |_, options| options.has(&["-d"]),
        example: "git update-ref -d refs/heads/topic",
    },
    RuleRow {
        subcommands: &["worktree"],
        first_operands: &["remove"],
        rule: &WORKTREE_REMOVE,
        applies: |_, options| is_forced(options),
        example: "git worktree remove --force ../topic",
    },
    RuleRow {
        subcommands: &["submodule"],
        first_operands: &["deinit"],
        rule: &WORKTREE_REMOVE,
        applies: |_, options| is_forced(options),
        example: "git submodule deinit --force vendor",
    },
    RuleRow {
        subcommands: &["filter-branch", "filter-repo"],
        first_operands: &[],
        rule: &REWRITE,
        applies: |_, options| !options.has(&["--analyze", "--dry-run", "--version"]),
        example: "git filter-repo --path src",
    },
    RuleRow {
        subcommands: &["lfs"],
        first_operands: &["migrate"],
        rule: &REWRITE,
        applies: |_, options| {
            is_one_of(options.operand(1), &["import", "export"]) && !options.has(&["--no-rewrite"])
        },
        example: "git lfs migrate import",
    },
    RuleRow {
        subcommands: &["reflog"],
        first_operands: &["expire", "delete", "drop"],
        rule: &RECOVERY,
        applies: |_, options| !is_dry(options),
        example: "git reflog expire --all",
    },
    RuleRow {
        subcommands: &["prune"],
        first_operands: &[],
        rule: &RECOVERY,
        applies: |_, options| !is_dry(options),
        example: "git prune",
    },
    RuleRow {
        subcommands: &["gc"],
        first_operands: &[],
        rule: &RECOVERY,
        applies: prunes_everything,
        example: "git gc --prune=now",
    },
];

pub fn broken_rule(git: &Git, options: &Options) -> Option<&'static Rule> {
    let row = RULE_ROWS.iter().find(|row| {
        is_one_of(&git.subcommand, row.subcommands)
            && (row.first_operands.is_empty() || is_one_of(options.operand(0), row.first_operands))
    })?;
    (row.applies)(git, options).then_some(row.rule)
}

/// Choosing hunks, or one side of a conflict, is deliberate.
fn picks_a_side(options: &Options) -> bool {
    options.has(&["-p", "--patch", "--ours", "--theirs"])
}

fn restores_worktree(_: &Git, options: &Options) -> bool {
    !picks_a_side(options) && restore_touches_files(options)
}

fn cleans_work(git: &Git, options: &Options) -> bool {
    let only_output = !options.operands.is_empty()
        && options.operands.iter().all(|path| disposable::is_within_project(path));
    clean_deletes(git, options) && !only_output && !options.has(&["-i", "--interactive"])
}

fn overwrites_branch(_: &Git, options: &Options) -> bool {
    let forces = (options.has(&["-D"]) || is_forced(options)) && !options.has(&["-r", "--remotes"]);
    // `git branch -M main` and `git branch -M master main` are how a new repository is set up.
    let renames =
        options.has(&["-M"]) && options.operands.len() > 1 && options.operand(0) != "master";
    forces || renames
}

fn prunes_everything(git: &Git, options: &Options) -> bool {
    let expires_now = |value: &str| is_one_of(value, &["now", "all", "0"]);
    let by_config = git
        .config
        .iter()
        .any(|(key, value)| key.starts_with("gc.") && key.contains("expire") && expires_now(value));
    by_config || options.text(&["--prune"]).is_some_and(expires_now)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples;

    #[test]
    fn each_row_fires_on_its_example() {
        for row in RULE_ROWS {
            examples::assert_fires(row.example, row.rule);
            let git = Git::of(&examples::call(row.example));
            assert!(is_one_of(&git.subcommand, row.subcommands), "{}", row.example);
        }
    }
}
