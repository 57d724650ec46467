//! `find`, with tests, printing, and an `-exec` that only reads.

use hookhost_shell::is_one_of;

use crate::places::{Folder, Tree};
use crate::proof::require;
use crate::values::{Listing, Stream, Value, with_placeholder};

#[rustfmt::skip]
const VALUED_TESTS: &[&str] = &[
    "-path", "-ipath", "-regex", "-iregex", "-type", "-maxdepth", "-mindepth", "-size", "-mtime", "-mmin", "-perm", "-user",
    "-newermt",
];
const PLAIN_WORDS: &[&str] =
    &["-empty", "-executable", "-readable", "-a", "-and", "-prune", "-quit", "-not", "!"];
const GROUPING: &[&str] = &["-o", "-or", "(", ")"];

/// Checks a program that `-exec` runs.
type Exec = fn(&str, &[Value], &Stream, &Folder) -> Option<Stream>;

pub fn run(words: &[Value], folder: &Folder, exec: Exec) -> Option<Stream> {
    let is_root = |word: &&Value| word.text().is_none_or(|text| !text.starts_with(['-', '(', '!']));
    let (roots, expression) = words.split_at(words.iter().take_while(is_root).count());
    let mut roots =
        roots.iter().map(|root| root.possibilities()).collect::<Option<Vec<_>>>()?.concat();
    if !words.iter().take_while(is_root).any(|root| root.text().is_some()) {
        roots.push(".".into());
    }
    roots.iter().try_for_each(|root| folder.look_at(root).map(drop))?;

    let texts: Vec<&str> = expression.iter().map(Value::text).collect::<Option<_>>()?;
    let is_one_branch = !texts.iter().any(|word| is_one_of(word, GROUPING));
    let listing = |names: &Vec<String>, ends_with_nul| {
        let tree =
            |root: &String| Tree { root: root.clone(), names: names.clone(), ..Tree::default() };
        let of =
            Listing::Beneath { cwd: folder.path.clone(), trees: roots.iter().map(tree).collect() };
        Stream::Listing { of, ends_with_nul }
    };
    // Name tests are the only tests used to narrow the paths that later actions receive.
    let (mut names, mut printed, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(&word) = texts.get(at) {
        at += 1;
        match word {
            "-name" | "-iname" => {
                let is_negated = at > 1 && ["!", "-not"].contains(&texts[at - 2]);
                if is_one_branch && !is_negated {
                    names = vec![(*texts.get(at)?).to_owned()];
                }
                at += 1;
            }
            "-newer" => at += folder.look_at(texts.get(at)?).map(|_| 1)?,
            "-print" | "-print0" => printed.push(listing(&names, word == "-print0")),
            "-ls" | "-printf" => {
                printed.push(Stream::Opaque);
                at += usize::from(word == "-printf");
            }
            "-exec" => {
                let is_end =
                    |end: &usize| texts[*end] == ";" || texts[end - 1..=*end] == ["{}", "+"];
                let end = (at + 1..texts.len()).find(is_end)?;
                let items = Value::Paths(listing(&names, false).paths(false, folder)?);
                let arguments = with_placeholder(&expression[at + 1..end], "{}", &items)?;
                exec(texts[at], &arguments, &Stream::Opaque, folder)?;
                printed.push(Stream::Opaque);
                at = end + 1;
            }
            _ if is_one_of(word, VALUED_TESTS) => at += 1,
            _ => require(is_one_of(word, PLAIN_WORDS) || is_one_of(word, GROUPING))?,
        }
    }
    Some(match printed.len() {
        0 => listing(&names, false),
        1 => printed.remove(0),
        _ => Stream::Opaque,
    })
}
