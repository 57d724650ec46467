//! The work that each git command would discard, judged by its arguments.

use hookhost_shell::git::{
    Git, checkout_index_overwrites, clean_deletes, is_forced, read_tree_resets_files,
    restore_touches_files, rm_discards_changes, switch_discards_changes,
};
use hookhost_shell::options::Options;
use hookhost_shell::{Value, is_one_of};

use crate::disk;

/// A name with one of these extensions is treated as a file, even if it does not exist.
const SOURCE_EXTENSIONS: &[&str] = &[
    "rs", "ts", "tsx", "js", "jsx", "py", "go", "rb", "java", "c", "h", "cpp", "md", "json",
    "toml", "yaml", "yml", "lock", "txt", "css", "html", "sh",
];

/// One destructive effect of a git command.
pub enum Discard {
    /// Restores tracked files. With no pathspecs, it restores the whole checkout.
    Changes {
        pathspecs: Vec<Value>,
        /// The source of the files. `None` means the index, so staged changes survive.
        revision: Option<String>,
    },
    Clean(Clean),
    /// Deletes or moves refs. `onto` is the new target of a moved ref.
    References {
        names: Vec<String>,
        onto: Option<String>,
    },
    /// Moves the current branch to this revision.
    Reset(String),
    AllStashes,
    Worktree {
        name: Value,
        is_forced: bool,
    },
    /// May lose work that the arguments do not identify.
    Unseen,
}

pub struct Clean {
    pub pathspecs: Vec<Value>,
    pub takes_untracked: bool,
    pub takes_ignored: bool,
    pub takes_folders: bool,
    pub takes_repositories: bool,
    pub exclusions: Vec<Value>,
}

/// Empty for a command that throws nothing away.
pub fn discards(git: &Git, options: &Options) -> Vec<Discard> {
    let whole = |revision: &str| Discard::Changes {
        pathspecs: Vec::new(),
        revision: Some(or_head(revision)),
    };
    let verb = options.operand(0).as_str();
    match git.subcommand.as_str() {
        _ if options.has(&["-h", "--help"]) => Vec::new(),
        "checkout" | "restore" if options.has(&["-p", "--patch"]) => vec![Discard::Unseen],
        // The pathspec file can name any path, so assume the whole checkout.
        "checkout" if options.has(&["--pathspec-from-file"]) => vec![whole(verb)],
        "reset" if options.has(&["--hard"]) => vec![whole(verb), Discard::Reset(or_head(verb))],
        "checkout" if checks_out_paths(git, options) => vec![checkout_of_paths(git, options)],
        "checkout" | "switch" => {
            let discards_changes = switch_discards_changes(options);
            let branch = options.value(&["-B", "-C", "--force-create"]);
            let moved = branch.map(|branch| moving(branch_name(branch), verb));
            discards_changes.then(|| whole(verb)).into_iter().chain(moved).collect()
        }
        "restore" => Vec::from_iter(restore(options)),
        "checkout-index" if checkout_index_overwrites(options) => {
            vec![Discard::Changes { pathspecs: options.rest(0), revision: None }]
        }
        "read-tree" if read_tree_resets_files(options) => {
            vec![whole(verb)]
        }
        "rm" if rm_discards_changes(options) => {
            vec![Discard::Changes { pathspecs: options.rest(0), revision: Some(or_head("")) }]
        }
        "clean" => Vec::from_iter(clean(git, options)),
        "stash" if verb == "clear" => vec![Discard::AllStashes],
        "stash" if verb == "drop" => vec![dropping([stash_name(options.operand(1))])],
        "branch" => Vec::from_iter(branch(options)),
        "tag" if options.has(&["-d", "--delete"]) => {
            vec![dropping(options.operands.iter().map(|tag| format!("refs/tags/{tag}")))]
        }
        "update-ref" if options.has(&["-d"]) && verb == "refs/stash" => vec![Discard::AllStashes],
        "update-ref" if options.has(&["-d"]) => vec![dropping([verb.to_owned()])],
        "update-ref" if verb.starts_with("refs/heads/") => {
            vec![moving(verb.into(), options.operand(1))]
        }
        "worktree" if verb == "remove" => {
            vec![Discard::Worktree {
                name: options.operand(1).into(),
                is_forced: is_forced(options),
            }]
        }
        "submodule" if is_forced(options) => vec![Discard::Unseen],
        "merge" | "rebase" | "cherry-pick" | "revert" | "am"
            if options.has(&["--abort", "--skip"]) =>
        {
            vec![Discard::Unseen]
        }
        "apply" if options.has(&["-R", "--reverse"]) => vec![Discard::Unseen],
        "filter-branch" | "filter-repo" => vec![Discard::Unseen],
        _ => Vec::new(),
    }
}

pub fn branch_name(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// `stash@{2}` can be written `2`, and the newest need not be named.
pub fn stash_name(operand: &str) -> String {
    match operand {
        "" => "stash@{0}".into(),
        _ if operand.parse::<u32>().is_ok() => format!("stash@{{{operand}}}"),
        _ => operand.trim_start_matches("refs/").into(),
    }
}

fn or_head(revision: &str) -> String {
    match revision {
        "" | "@" => "HEAD".into(),
        "-" => "@{-1}".into(),
        _ => revision.into(),
    }
}

fn dropping(names: impl IntoIterator<Item = String>) -> Discard {
    Discard::References { names: names.into_iter().collect(), onto: None }
}

fn moving(name: String, revision: &str) -> Discard {
    Discard::References { names: vec![name], onto: Some(or_head(revision)) }
}

fn checkout_of_paths(git: &Git, options: &Options) -> Discard {
    let has_revision = match options.before_dashes {
        Some(before) => before > 0,
        None => options.operands.len() > 1 && !is_a_path(git, options.operand(0)),
    };
    let revision = has_revision.then(|| or_head(options.operand(0)));
    Discard::Changes { pathspecs: options.rest(usize::from(has_revision)), revision }
}

fn restore(options: &Options) -> Option<Discard> {
    let is_staged = options.has(&["-S", "--staged"]);
    let revision = options.text(&["-s", "--source"]).or(is_staged.then_some("HEAD")).map(or_head);
    restore_touches_files(options)
        .then(|| Discard::Changes { pathspecs: options.rest(0), revision })
}

fn clean(git: &Git, options: &Options) -> Option<Discard> {
    let forces = git.arguments.iter().map(|word| match word.strip_prefix('-') {
        Some("-force") => 1,
        Some(letters) if !letters.starts_with('-') => letters.matches('f').count(),
        _ => 0,
    });
    clean_deletes(git, options).then(|| {
        Discard::Clean(Clean {
            pathspecs: if options.operands.is_empty() { vec![".".into()] } else { options.rest(0) },
            takes_untracked: !options.has(&["-X"]),
            takes_ignored: options.has(&["-x", "-X"]),
            takes_folders: options.has(&["-d"]) || !options.operands.is_empty(),
            takes_repositories: forces.sum::<usize>() > 1,
            exclusions: options.values(&["-e", "--exclude"]).into_iter().map(Into::into).collect(),
        })
    })
}

fn branch(options: &Options) -> Option<Discard> {
    let is_forced = is_forced(options) || options.has(&["-D", "-M", "-C"]);
    match options.texts()[..] {
        _ if !is_forced || options.has(&["-r", "--remotes"]) => None,
        _ if options.has(&["-D", "-d", "--delete"]) => {
            Some(dropping(options.operands.iter().map(|name| branch_name(name))))
        }
        [new] if options.has(&["-M", "-C", "-m", "-c", "--move", "--copy"]) => {
            Some(moving(branch_name(new), ""))
        }
        [old, new] if options.has(&["-M", "-C", "-m", "-c", "--move", "--copy"]) => {
            Some(moving(branch_name(new), old))
        }
        [name, ..] => Some(moving(branch_name(name), options.operand(1))),
        [] => None,
    }
}

/// `git checkout NAME` switches branch, unless NAME is a path.
pub fn checks_out_paths(git: &Git, options: &Options) -> bool {
    if let Some(before) = options.before_dashes {
        return options.operands.len() > before;
    }
    options.has(&["--pathspec-from-file"])
        || !options.has(&["-b", "-B", "--orphan", "-t", "--track", "--detach"])
            && (options.operands.len() > 1
                || options.operands.first().is_some_and(|name| is_a_path(git, name)))
}

fn is_a_path(git: &Git, name: &Value) -> bool {
    let has_extension =
        name.rsplit_once('.').is_some_and(|(_, end)| is_one_of(end, SOURCE_EXTENSIONS));
    name.starts_with(['.', ':', '/'])
        || name.ends_with('/')
        || name.contains('*')
        || has_extension
        || disk::exists(&git.cwd.join(name))
}
