//! `find` and `fd`. Their results are modelled as globs.

use crate::interpreter::Interpreter;
use crate::options::Grammar;
use crate::{Action, Invocation, is_one_of};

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
    glob: Option<String>,
    /// The branch matches only empty files or broken links, or only prunes the search.
    is_harmless: bool,
}

/// The state of a partly parsed `find` expression.
struct Search<'a> {
    roots: Vec<&'a str>,
    is_shallow: bool,
    earlier: Vec<Branch>,
    current: Branch,
}

impl Search<'_> {
    fn start_branch(&mut self, follows_prune: bool) {
        self.earlier.push(std::mem::take(&mut self.current));
        // `-name .git -prune -o ...` skips the match, but `-prune -exec ...` acts on it.
        if follows_prune {
            self.earlier.iter_mut().for_each(|branch| branch.is_harmless = true);
        }
    }

    fn found(&self) -> Vec<String> {
        let between = if self.is_shallow { "" } else { "**/" };
        let branches = self.earlier.iter().chain([&self.current]);
        let paths = branches.filter(|branch| !branch.is_harmless).flat_map(|branch| {
            let glob = branch.glob.as_deref().unwrap_or("*");
            let roots = self.roots.iter().map(|root| root.trim_end_matches('/'));
            roots.map(move |root| format!("{root}/{between}{glob}"))
        });
        paths.take(MOST_GLOBS).collect()
    }
}

/// The folders that `find` starts at, and the expression after them.
fn split_roots(arguments: &[String]) -> (Vec<&str>, impl Iterator<Item = &str>) {
    let words = arguments.iter().map(String::as_str);
    let mut words = words.peekable();
    // GNU and BSD options that precede the folders. The word after `-f` is itself a folder.
    let is_leading = |word: &&str| {
        let letters = word.strip_prefix('-').unwrap_or("?");
        letters == "-"
            || letters.starts_with('O')
            || letters.chars().all(|letter| "HLPEXdsxfD".contains(letter))
    };
    while let Some(option) = words.next_if(is_leading) {
        words.next_if(|_| option == "-D");
    }
    let mut roots: Vec<&str> =
        std::iter::from_fn(|| words.next_if(|word| !word.starts_with(['-', '(', '!']))).collect();
    if roots.is_empty() {
        roots.push(".");
    }
    (roots, words)
}

fn glob_of_test(test: &str, pattern: &str) -> String {
    if test.contains("regex") {
        glob_of_regex(pattern)
    } else {
        pattern.trim_start_matches("./").trim_start_matches("*/").into()
    }
}

impl Interpreter {
    pub fn find(&mut self, call: &Invocation) -> String {
        let (roots, mut words) = split_roots(&call.arguments);
        let is_shallow =
            call.arguments.windows(2).any(|pair| pair[0] == "-maxdepth" && pair[1] == "1");
        let mut search =
            Search { roots, is_shallow, earlier: Vec::new(), current: Branch::default() };
        let (mut printed, mut previous) = (None::<String>, "");
        while let Some(word) = words.next() {
            let is_negated = is_one_of(previous, &["!", "-not"]);
            match word {
                "-o" | "-or" => search.start_branch(previous == "-prune"),
                _ if is_one_of(word, NAME_TESTS) => {
                    let pattern = words.next().unwrap_or_default();
                    if !is_negated {
                        search.current.glob = Some(glob_of_test(word, pattern));
                    }
                }
                "-empty" if !is_negated => search.current.is_harmless = true,
                "-xtype" => search.current.is_harmless |= words.next() == Some("l"),
                "-delete" => {
                    for path in search.found() {
                        self.access(Action::Delete, &path, true, None);
                    }
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command: Vec<String> = words
                        .by_ref()
                        .take_while(|word| !is_one_of(word, &[";", "\\;", "+"]))
                        .map(Into::into)
                        .collect();
                    let output = self.call_for_each(&command, "{}", &search.found());
                    printed.get_or_insert_default().push_str(&output);
                }
                _ if is_one_of(word, VALUED) => drop(words.next()),
                _ => {}
            }
            previous = word;
        }
        printed.unwrap_or_else(|| search.found().iter().map(|path| format!("{path}\n")).collect())
    }

    pub fn fd(&mut self, call: &Invocation) -> String {
        let exec = call
            .arguments
            .iter()
            .position(|word| is_one_of(word, &["-x", "--exec", "-X", "--exec-batch"]));
        let (search, command) = call.arguments.split_at(exec.unwrap_or(call.arguments.len()));
        let options = Grammar::exact(FD_VALUED).parse(search);
        let glob = match (options.value(&["-e", "--extension"]), options.operand(0)) {
            (Some(extension), _) => format!("*.{extension}"),
            (None, pattern) if options.has(&["-g", "--glob"]) => pattern.into(),
            (None, pattern) => glob_of_regex(pattern),
        };
        let found = format!("{}/**/{glob}", options.operands.get(1).unwrap_or(&"."));
        let Some((_, command)) = command.split_first() else { return found + "\n" };
        let mut command = command.to_vec();
        if !command.iter().any(|word| word.contains("{}")) {
            command.push("{}".into());
        }
        self.call_for_each(&command, "{}", &[found])
    }
}

/// The plain ending of a regex, as a glob: `.*\.pyc$` gives `*.pyc`.
pub fn glob_of_regex(regex: &str) -> String {
    let plain = regex.trim_end_matches('$').replace("\\.", "\0");
    let ending = plain
        .rsplit(|c: char| !c.is_alphanumeric() && !"\0_-~".contains(c))
        .next()
        .unwrap_or_default();
    let ending = ending.replace('\0', ".");
    if ending.starts_with(['.', '~']) || ending.is_empty() { format!("*{ending}") } else { ending }
}
