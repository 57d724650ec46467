//! `find` and `fd`. Their results are modelled as globs.

use crate::files::Files;
use crate::options::Grammar;
use crate::shell::Shell;
use crate::value::EMPTY;
use crate::xargs::call_for_each;
use crate::{Action, Invocation, Value, globs, is_one_of};

/// The tests and options that take one value.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-type", "-xtype", "-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-size", "-perm",
    "-user", "-group", "-uid", "-gid", "-newer", "-newermt", "-maxdepth", "-mindepth", "-links",
    "-inum", "-printf", "-fprint", "-fstype", "-regextype", "-samefile", "-lname",
];
const NAME_TESTS: &[&str] =
    &["-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex"];
const FD_VALUED: &[&str] =
    &["-e", "--extension", "-t", "--type", "-d", "--max-depth", "-E", "--exclude", "-S", "--size"];
/// The most globs that one search yields, since each root multiplies each branch.
const MOST_GLOBS: usize = 1024;

/// One side of an `-o`.
#[derive(Default)]
struct Branch {
    /// The glob from the branch's last name test.
    glob: Option<Value>,
    /// The branch matches only empty files or broken links, or only prunes the search.
    is_harmless: bool,
}

/// The state of a partly parsed `find` expression.
struct Search {
    roots: Vec<Value>,
    is_shallow: bool,
    earlier: Vec<Branch>,
    current: Branch,
}

impl Search {
    fn start_branch(&mut self, follows_prune: bool) {
        self.earlier.push(std::mem::take(&mut self.current));
        // `-name .git -prune -o ...` skips the match, but `-prune -exec ...` acts on it.
        if follows_prune {
            self.earlier.iter_mut().for_each(|branch| branch.is_harmless = true);
        }
    }

    fn found(&self) -> Vec<Value> {
        let between = if self.is_shallow { "" } else { "**/" };
        let branches = self.earlier.iter().chain([&self.current]);
        let paths = branches.filter(|branch| !branch.is_harmless).flat_map(|branch| {
            let glob = branch.glob.clone().unwrap_or("*".into());
            let roots = self.roots.iter().map(|root| root.part(root.trim_end_matches('/')));
            roots.map(move |root| root + "/" + between + &glob)
        });
        paths.take(MOST_GLOBS).collect()
    }
}

/// The folders that `find` starts at, and the expression after them.
fn split_roots(arguments: &[Value]) -> (Vec<Value>, impl Iterator<Item = &Value>) {
    let mut words = arguments.iter().peekable();
    // GNU and BSD options that precede the folders. The word after `-f` is itself a folder.
    let is_leading = |word: &&Value| {
        let letters = word.strip_prefix('-').unwrap_or("?");
        letters == "-"
            || letters.starts_with('O')
            || letters.chars().all(|letter| "HLPEXdsxfD".contains(letter))
    };
    while let Some(option) = words.next_if(is_leading) {
        words.next_if(|_| option == "-D");
    }
    let mut roots: Vec<Value> =
        std::iter::from_fn(|| words.next_if(|word| !word.starts_with(['-', '(', '!'])))
            .cloned()
            .collect();
    if roots.is_empty() {
        roots.push(".".into());
    }
    (roots, words)
}

fn glob_of_test(test: &str, pattern: &Value) -> Value {
    if test.contains("regex") {
        Value::literal(globs::of_regex(pattern))
    } else {
        pattern.part(pattern.trim_start_matches("./").trim_start_matches("*/"))
    }
}

pub fn find(shell: &mut Shell, call: &Invocation) -> Value {
    let (roots, mut words) = split_roots(&call.arguments);
    let is_shallow = call.arguments.windows(2).any(|pair| pair[0] == "-maxdepth" && pair[1] == "1");
    let mut search = Search { roots, is_shallow, earlier: Vec::new(), current: Branch::default() };
    let (mut printed, mut previous) = (None::<Value>, "");
    while let Some(word) = words.next() {
        let is_negated = is_one_of(previous, &["!", "-not"]);
        match word.as_str() {
            "-o" | "-or" => search.start_branch(previous == "-prune"),
            _ if is_one_of(word, NAME_TESTS) => {
                let pattern = words.next().unwrap_or(&EMPTY);
                if !is_negated {
                    search.current.glob = Some(glob_of_test(word, pattern));
                }
            }
            "-empty" if !is_negated => search.current.is_harmless = true,
            "-xtype" => search.current.is_harmless |= words.next().is_some_and(|kind| kind == "l"),
            "-delete" => {
                for path in search.found() {
                    shell.access(Action::Delete, &path, true, None);
                }
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let goes_on = |word: &&Value| !is_one_of(word, &[";", "\\;", "+"]);
                let command = Vec::from_iter(words.by_ref().take_while(goes_on).cloned());
                let output = call_for_each(shell, &command, "{}", &search.found());
                *printed.get_or_insert_default() += output;
            }
            _ if is_one_of(word, VALUED) => drop(words.next()),
            _ => {}
        }
        previous = word;
    }
    printed.unwrap_or_else(|| search.found().into_iter().map(|path| path + "\n").collect())
}

pub fn fd(shell: &mut Shell, call: &Invocation) -> Value {
    let is_exec = |word: &Value| is_one_of(word, &["-x", "--exec", "-X", "--exec-batch"]);
    let exec = call.arguments.iter().position(is_exec);
    let (search, command) = call.arguments.split_at(exec.unwrap_or(call.arguments.len()));
    let options = Grammar::exact(FD_VALUED).parse(search);
    let glob = match (options.value(&["-e", "--extension"]), options.operand(0)) {
        (Some(extension), _) => Value::from("*.") + extension,
        (None, pattern) if options.has(&["-g", "--glob"]) => pattern.into(),
        (None, pattern) => Value::literal(globs::of_regex(pattern)),
    };
    let found = options.operands.get(1).map_or(".".into(), |&root| root.clone()) + "/**/" + glob;
    let Some((_, command)) = command.split_first() else { return found + "\n" };
    let mut command = command.to_vec();
    if !command.iter().any(|word| word.contains("{}")) {
        command.push("{}".into());
    }
    call_for_each(shell, &command, "{}", &[found])
}
