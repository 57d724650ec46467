//! How git's subcommands read their arguments.

use crate::is_one_of;
use crate::options::Grammar;

struct SubcommandGrammar {
    subcommands: &'static [&'static str],
    /// Only options whose value could be mistaken for an option or a path need listing.
    grammar: Grammar,
    /// A command whose last word is an option's value and not an operand.
    #[cfg_attr(not(test), expect(dead_code))]
    example: &'static str,
}

#[rustfmt::skip]
const COMMIT_VALUED: &[&str] = &[
    "-m", "--message", "-F", "--file", "-C", "-c", "-t", "--author", "--date", "--fixup",
    "--squash", "--trailer",
];

#[rustfmt::skip]
const HISTORY_VALUED: &[&str] = &[
    "-S", "-G", "-L", "-I", "-O", "-n", "--grep", "--author", "--since", "--until", "--output",
];
const SEARCH_VALUED: &[&str] = &["-e", "-f", "-A", "-B", "-C", "-m", "--max-depth", "--threads"];

static GRAMMARS: &[SubcommandGrammar] = &[
    SubcommandGrammar {
        subcommands: &["commit"],
        grammar: Grammar::gnu(COMMIT_VALUED).with_attached(&["-u", "-S"]),
        example: "git commit -m VALUE",
    },
    SubcommandGrammar {
        subcommands: &["merge", "pull", "rebase", "cherry-pick", "revert"],
        grammar: Grammar::gnu(&["-m", "--message", "-F", "-s", "-X", "-x", "--exec", "--onto"])
            .with_attached(&["-S"]),
        example: "git rebase --onto VALUE",
    },
    SubcommandGrammar {
        subcommands: &["checkout", "switch"],
        grammar: Grammar::gnu(&[
            "-b",
            "-B",
            "-c",
            "-C",
            "--create",
            "--force-create",
            "--orphan",
            "--pathspec-from-file",
        ]),
        example: "git checkout -b VALUE",
    },
    SubcommandGrammar {
        subcommands: &["restore"],
        grammar: Grammar::gnu(&["-s", "--source", "--pathspec-from-file"]),
        example: "git restore --source VALUE",
    },
    SubcommandGrammar {
        subcommands: &["clean"],
        grammar: Grammar::gnu(&["-e", "--exclude"]),
        example: "git clean -e VALUE",
    },
    SubcommandGrammar {
        subcommands: &["push"],
        grammar: Grammar::gnu(&["-o", "--push-option", "--repo", "--receive-pack"]),
        example: "git push -o VALUE",
    },
    SubcommandGrammar {
        subcommands: &["stash", "update-ref"],
        grammar: Grammar::gnu(&["-m", "--message", "--pathspec-from-file"]),
        example: "git stash -m VALUE",
    },
    SubcommandGrammar {
        subcommands: &["branch"],
        grammar: Grammar::gnu(&["-u", "--format", "--sort", "--contains", "--points-at"]),
        example: "git branch --contains VALUE",
    },
    SubcommandGrammar {
        subcommands: &["config"],
        grammar: Grammar::gnu(&["-f", "--file", "--type"]),
        example: "git config --file VALUE",
    },
    SubcommandGrammar {
        subcommands: &[
            "diff",
            "show",
            "log",
            "whatchanged",
            "diff-index",
            "diff-tree",
            "diff-files",
        ],
        grammar: Grammar::exact(HISTORY_VALUED)
            .with_attached(&["-U", "-M", "-B", "-C", "-X", "-l"]),
        example: "git log -S VALUE",
    },
    SubcommandGrammar {
        subcommands: &["blame", "annotate"],
        grammar: Grammar::gnu(&["-L", "-S", "--date", "--ignore-rev", "--ignore-revs-file"]),
        example: "git blame -L VALUE",
    },
    SubcommandGrammar {
        subcommands: &["grep"],
        grammar: Grammar::gnu(SEARCH_VALUED).with_attached(&["-O"]),
        example: "git grep -e VALUE",
    },
    SubcommandGrammar {
        subcommands: &["ls-files"],
        grammar: Grammar::gnu(&["-x", "--exclude", "-X", "--exclude-from"]),
        example: "git ls-files -x VALUE",
    },
    SubcommandGrammar {
        subcommands: &["worktree"],
        grammar: Grammar::gnu(&["-b", "-B", "--reason"]),
        example: "git worktree -b VALUE",
    },
    SubcommandGrammar {
        subcommands: &["archive"],
        grammar: Grammar::gnu(&["-o", "--output", "--prefix", "--format"]),
        example: "git archive -o VALUE",
    },
];

pub fn of(subcommand: &str) -> Grammar {
    let row = GRAMMARS.iter().find(|row| is_one_of(subcommand, row.subcommands));
    row.map_or(Grammar::gnu(&[]), |row| row.grammar)
}

#[cfg(test)]
mod tests {
    use crate::git::Git;

    use super::*;
    use crate::examples;

    #[test]
    fn each_grammar_takes_the_value_in_its_example() {
        for row in GRAMMARS {
            let git = Git::of(&examples::analysis(row.example).invocations[0]);
            assert!(is_one_of(&git.subcommand, row.subcommands), "{}", row.example);
            let options = of(&git.subcommand).parse(&git.arguments);
            assert!(options.operands.is_empty(), "{}", row.example);
        }
    }
}
