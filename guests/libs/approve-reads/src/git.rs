//! The subcommands of git that only read.

use hookhost_guard_core::disk;
use hookhost_sdk::{place, repo};
use hookhost_shell::Path;
use hookhost_shell::git::{PATCHES, SUMMARIES};

use crate::git_config::{TRACKED, has_plain_config};
use crate::options::{Arguments, Harmless, short};
use crate::places::Folder;
use crate::proof::require;
use crate::values::{Listing, Stream, Value};

/// These options print no lines of a file, but still reveal its content.
const CONTENT_SEARCHES: &[&str] = &["-S", "-G"];

#[rustfmt::skip]
const HISTORY: Harmless = short("0bipsuwMU", "nGLS")
    .long(&[
        "--abbrev-commit", "--all", "--branches", "--cached", "--check", "--color", "--count", "--date", "--decorate",
        "--diff-filter", "--exit-code", "--first-parent", "--follow", "--format", "--graph", "--ignore-all-space",
        "--left-right", "--max-count", "--merges", "--name-only", "--name-status", "--no-color", "--no-ext-diff",
        "--no-merges", "--no-patch", "--numstat", "--oneline", "--patch", "--pretty", "--quiet", "--remotes", "--reverse",
        "--shortstat", "--staged", "--stat", "--summary", "--tags", "--unified", "--word-diff",
    ])
    .long_valued(&["--after", "--author", "--before", "--grep", "--since", "--until"]);

#[rustfmt::skip]
const REFERENCES: Harmless = short("alrv", "")
    .long(&["--all", "--list", "--remotes", "--show-current", "--verbose", "--no-color"])
    .long_valued(&["--format", "--sort", "--contains", "--merged", "--no-merged", "--points-at"]);

#[rustfmt::skip]
fn options_of(subcommand: &str) -> Option<Harmless> {
    Some(match subcommand {
        "log" | "show" | "diff" | "rev-list" | "stash" | "reflog" => HISTORY,
        "status" => short("bsu", "").long(&["--branch", "--ignored", "--porcelain", "--short", "--untracked-files"]),
        "branch" => REFERENCES,
        "tag" => Harmless { switches: "ln", ..REFERENCES },
        "blame" => short("elsw", "L").long(&["--date", "--line-porcelain", "--porcelain"]),
        "grep" => short("0cEFhiIlnPqvw", "ABCe").long(&["--cached", "--count", "--line-number", "--name-only"]),
        "shortlog" => short("ens", "").long(&["--all", "--no-merges", "--since"]),
        "ls-files" => short("cdmosz", "").long(&[
            "--cached", "--deleted", "--error-unmatch", "--exclude-standard", "--ignored", "--modified", "--others", "--stage",
        ]),
        "ls-tree" => short("dlr", "").long(&["--name-only"]),
        "rev-parse" => short("q", "").long(&[
            "--abbrev-ref", "--git-dir", "--is-inside-work-tree", "--short", "--show-prefix", "--show-toplevel", "--verify",
        ]),
        "merge-base" => short("", "").long(&["--is-ancestor"]),
        "describe" => short("", "").long(&["--abbrev", "--always", "--tags"]),
        "show-ref" => short("", "").long(&["--heads", "--tags"]),
        "for-each-ref" => short("", "").long_valued(&["--count", "--format", "--sort"]),
        "check-ignore" | "remote" => short("v", ""),
        "worktree" => short("", "").long(&["--porcelain"]),
        _ => return None,
    })
}

pub fn run(mut words: &[Value], input: &Stream, folder: &Folder) -> Option<Stream> {
    let mut folder = folder.clone();
    let subcommand = loop {
        words = match (words.first()?.text()?, &words[1..]) {
            ("--no-pager" | "-P", rest) => rest,
            ("-C", [Value::Text(path), rest @ ..]) => {
                folder = folder.enter(path)?;
                rest
            }
            (subcommand, _) => break subcommand,
        };
    };
    let (root, words) = (checkout_around(&folder)?, &words[1..]);
    let arguments = options_of(subcommand)?.read(words, &folder)?;
    let first = words.first().and_then(Value::text);
    require(match subcommand {
        "branch" | "tag" => arguments.operands.is_empty() || arguments.has(&["-l", "--list"]),
        "remote" => arguments.operands.is_empty(),
        "stash" => matches!(first, Some("list" | "show")) && !arguments.has(&["-u"]),
        "worktree" => first == Some("list"),
        "reflog" => first == Some("show") || arguments.operands.is_empty(),
        "shortlog" => !matches!(input, Stream::Reserved),
        _ => true,
    })?;
    for (_, value) in &arguments.options {
        // These formats run gpg.
        require(!value.is_some_and(|value| value.contains("%G") || value.contains("signature")))?;
    }
    let ranges = arguments.values(&["-L"]).into_iter().filter(|_| subcommand != "blame");
    let operands =
        arguments.paths()?.into_iter().skip(usize::from(has_pattern(subcommand, &arguments)));
    for operand in operands.chain(ranges) {
        // With an absolute path or a `..`, `diff` can compare folders outside the repository.
        let leaves = operand.starts_with('/') || operand.split('/').any(|step| step == "..");
        require(subcommand != "diff" || !leaves)?;
        // `REVISION:PATH` names a file too.
        for path in [operand, operand.rsplit(':').next()?] {
            folder.look_at(path)?.beneath(&root)?;
        }
    }
    if shows_content(subcommand, &arguments, &root) {
        folder.boundary.tracks_no_secret(&root)?;
    }
    Some(printed(subcommand, &arguments, &folder, root).unwrap_or(Stream::Opaque))
}

fn has_pattern(subcommand: &str, arguments: &Arguments) -> bool {
    subcommand == "grep"
        && !arguments.has(&["-e"])
        && arguments.operands.first().is_some_and(|first| first.text().is_some())
}

fn shows_content(subcommand: &str, arguments: &Arguments, root: &Path) -> bool {
    // Given a blob id, `show` prints the whole file, whatever the options.
    let may_be_a_files_id = |word: &&str| {
        word.chars().all(|c| c.is_ascii_hexdigit())
            && !matches!(repo::resolve(root, word), Ok(Some(_)))
    };
    let has_patch = arguments.has(PATCHES) || arguments.has(CONTENT_SEARCHES);
    let is_a_summary = !has_patch && arguments.has(SUMMARIES);
    let verb = arguments.operands.first().and_then(|verb| verb.text());
    match subcommand {
        "blame" | "grep" => true,
        "diff" => !is_a_summary,
        // Without a summary option, other options or config can make `stash show` print a patch.
        "stash" if verb == Some("show") => !is_a_summary,
        "show" => {
            !is_a_summary
                || arguments.paths().is_none_or(|words| words.iter().any(may_be_a_files_id))
        }
        "log" | "rev-list" | "stash" | "reflog" => has_patch,
        _ => false,
    }
}

fn printed(subcommand: &str, arguments: &Arguments, folder: &Folder, root: Path) -> Option<Stream> {
    if subcommand == "rev-parse"
        && arguments.operands.is_empty()
        && arguments.options == [("--show-toplevel".into(), None)]
    {
        return Some(Stream::Line(root.to_string()));
    }
    // A pathspec with `..`, or a leading `:` or `/`, can reach above the folder.
    let specs = arguments.operands.iter().map(|spec| {
        spec.text().filter(|spec| !spec.contains("..") && !spec.starts_with([':', '/']))
    });
    let specs: Vec<String> = specs.map(|spec| spec.map(Into::into)).collect::<Option<_>>()?;
    require(subcommand == "ls-files" && arguments.has_only("z"))?;
    let here = folder.look_at(".")?;
    let tracked = repo::files(&here, &specs, TRACKED).ok()?;
    let relative =
        tracked.iter().filter_map(|file| Path::literal(&file.path).beneath(&here).map(Into::into));
    Some(Stream::Listing {
        of: Listing::Known(relative.collect()),
        ends_with_nul: arguments.has(&["-z"]),
    })
}

/// Accepts only the project's own checkout: a clone can contain a bare repository with any config.
fn checkout_around(folder: &Folder) -> Option<Path> {
    let real = folder.look_at(".")?;
    let root = Path::literal(repo::checkout_of(&real).ok()??.root);
    require(folder.boundary.workspace.roots.contains(&root))?;
    let mut inner = real.ancestors().take_while(|inner| *inner != root && !inner.is_empty());
    require(inner.all(|it| ["HEAD", ".git"].iter().all(|name| !disk::exists(&it.join(*name)))))?;
    has_plain_config(&Path::literal(place("git"))).map(|()| root)
}
