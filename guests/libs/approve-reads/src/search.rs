//! `grep` and `rg`, which read whole trees.

use hookhost_sdk::repo::{self, FileState};
use hookhost_shell::Path;

use crate::options::{Arguments, Harmless, read_files, short};
use crate::places::{Folder, Tree, may_match};
use crate::proof::require;
use crate::values::{Listing, Stream, Value, filtered};

#[rustfmt::skip]
const GREP: Harmless = short("0abcEFGhHiIlLnoPqrsvwx", "ABCem")
    .long(&[
        "--color", "--colour", "--count", "--extended-regexp", "--files-with-matches", "--fixed-strings", "--ignore-case",
        "--invert-match", "--line-number", "--no-filename", "--only-matching", "--quiet", "--recursive", "--word-regexp",
    ])
    .long_valued(&["--include", "--exclude", "--exclude-dir", "--max-count", "--regexp"]);

#[rustfmt::skip]
const RIPGREP: Harmless = short("cFHiIlnNoPqsSUvwx", "ABCegmMtT")
    .long(&[
        "--count", "--count-matches", "--files", "--files-with-matches", "--files-without-match", "--fixed-strings",
        "--heading", "--hidden", "--ignore-case", "--json", "--line-number", "--multiline", "--no-filename",
        "--no-heading", "--only-matching", "--smart-case", "--stats", "--vimgrep", "--word-regexp", "--column",
    ])
    .long_valued(&[
        "--after-context", "--before-context", "--color", "--context", "--glob", "--max-columns", "--max-count",
        "--max-depth", "--regexp", "--sort", "--type", "--type-not",
    ]);

fn take_pattern(arguments: &mut Arguments) -> Option<()> {
    if arguments.has(&["-e", "--regexp", "--files"]) {
        Some(())
    } else {
        arguments.take_text().map(drop)
    }
}

pub fn grep(words: &[Value], input: &Stream, folder: &Folder) -> Option<Stream> {
    let mut arguments = GREP.read(words, folder)?;
    take_pattern(&mut arguments)?;
    read_files(&arguments, input, folder)?;
    let owned = |texts: Vec<&str>| texts.into_iter().map(String::from).collect::<Vec<_>>();
    let mut searched = owned(arguments.paths()?);
    if arguments.has(&["-r", "--recursive"]) {
        // With `--exclude`, grep may also search files that no `--include` matches.
        let names = if arguments.has(&["--exclude"]) {
            Vec::new()
        } else {
            owned(arguments.values(&["--include"]))
        };
        let all = Tree {
            names,
            skipped_folders: owned(arguments.values(&["--exclude-dir"])),
            ..Tree::default()
        };
        let mut trees: Vec<Tree> =
            searched.drain(..).map(|root| Tree { root, ..all.clone() }).collect();
        if arguments.may_have_no_operand() {
            trees.push(Tree { root: ".".into(), is_bare: true, ..all });
        }
        for tree in &trees {
            searched.extend(folder.walk(tree)?);
        }
        searched.iter().try_for_each(|path| folder.look_at(path).map(drop))?;
    }
    let lists_files = arguments.has(&["-l", "-L"]) && arguments.has_only("EFilLnrswe");
    Some(match lists_files && !arguments.may_have_no_operand() && !searched.contains(&"-".into()) {
        true => Stream::lines_of(Listing::Known(searched)),
        false => filtered(input, arguments.operands.is_empty() && arguments.has_only("EFivwe")),
    })
}

pub fn ripgrep(words: &[Value], input: &Stream, folder: &Folder) -> Option<Stream> {
    let mut arguments = RIPGREP.read(words, folder)?;
    take_pattern(&mut arguments)?;
    let mut roots = arguments.paths()?;
    require(!roots.contains(&"-"))?;
    if arguments.may_have_no_operand() {
        require(!matches!(input, Stream::Reserved))?;
        roots.push(".");
    }
    let globs = arguments.values(&["-g", "--glob"]);
    let wanted: Vec<&str> = globs.into_iter().filter(|glob| !glob.starts_with('!')).collect();
    for root in roots {
        if folder.open(root)? && !arguments.has(&["--files"]) {
            let skips_the_git_folder = !arguments.has(&["--hidden"]);
            if !skips_the_git_folder || passes_over_secrets(root, &wanted, folder).is_none() {
                let found = folder.walk(&Tree { root: root.into(), ..Tree::default() })?;
                found.iter().try_for_each(|path| folder.look_at(path).map(drop))?;
            }
        }
    }
    Some(Stream::Opaque)
}

/// Proves that `rg` skips all secrets: it skips git-ignored files, barring a glob or `.ignore`.
fn passes_over_secrets(root: &str, globs: &[&str], folder: &Folder) -> Option<()> {
    use FileState::{Changed, Clean, Ignored, Staged, Unchecked, Untracked};
    let real = folder.look_at(root)?;
    let checkout = Path::literal(repo::checkout_of(&real).ok()??.root);
    require(real == checkout || !repo::is_ignored(&real).ok()?)?;
    let states = [Clean, Staged, Changed, Unchecked, Untracked, Ignored];
    for file in repo::files(&checkout, &[], &states).ok()? {
        let path = Path::literal(file.path);
        let name = &path.name();
        require(![".ignore", ".rgignore"].contains(&name.as_str()))?;
        if path.beneath(&real).is_none() {
            // The root may lie in a submodule, or in another repository.
            require(real.beneath(&path).is_none())?;
            continue;
        }
        let is_passed_over =
            file.state == Ignored && !globs.iter().any(|glob| may_match(glob.trim(), name));
        let is_opaque = file.is_folder || file.state == Unchecked;
        require(is_passed_over || !(is_opaque || folder.boundary.is_secret(&path)))?;
    }
    Some(())
}
