//! How much of its input a text filter lets through.

use std::rc::Rc;

use super::names::search_terms;
use crate::files::{AWK, CUT, GREP, HEAD, JQ, QUIET_SEARCH, SED, jq_arguments};
use crate::options::Grammar;
use crate::outlet::{Form, Search, Syntax};
use crate::{Invocation, Value, is_one_of};

/// A prefix this short identifies a key without revealing it.
const LONGEST_HARMLESS_START: usize = 12;
/// These leave each line whole, or only lay it out anew.
#[rustfmt::skip]
const PASS_ALL: &[&str] = &[
    "cat", "tac", "nl", "less", "more", "bat", "batcat", "strings", "tail", "sort", "uniq", "tee",
    "column", "paste", "diff", "comm", "join", "json.tool", "json_pp", "gron", "jless", "xmllint",
    "pygmentize", "envsubst", "expand", "pr", "fmt",
];
#[rustfmt::skip]
const ENCODERS: &[&str] = &["base64", "base32", "basenc", "uuencode", "od", "xxd", "hexdump", "hd", "rev", "fold", "iconv"];
/// Words in a program's code with which it may spell a value differently.
#[rustfmt::skip]
const ENCODING_WORDS: &[&str] = &[
    "base64", "b64", "b32", "btoa", "hex", "rot13", "rot_13", "reverse", "[::-1]", "upper", "lower",
    "upcase", "downcase", "ord(", "charcode", "explode", "zlib", "gzip", "unpack",
];
const PASS_NOTHING: &[&str] =
    &["wc", "md5sum", "md5", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "cmp"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// `NAME=value` lines.
    Settings,
    Opaque,
}

pub enum FilterEffect {
    All,
    /// The lines that a search finds, or with `is_cut` the parts of them.
    Lines {
        search: Rc<Search>,
        is_cut: bool,
    },
    /// Any part of each line.
    Cut,
    Encoded,
    /// Only the text before the `=` on each line.
    Names,
    Nothing,
}

impl FilterEffect {
    /// `None` for a program that is not a filter.
    pub fn of(call: &Invocation) -> Option<Self> {
        Some(match call.program.as_str() {
            program if is_one_of(program, PASS_ALL) => Self::All,
            program if is_one_of(program, ENCODERS) => Self::Encoded,
            program if is_one_of(program, PASS_NOTHING) => Self::Nothing,
            "grep" | "egrep" | "fgrep" | "rg" | "ag" => search(call),
            "dd" if call.arguments.iter().any(|word| word.starts_with("conv=")) => Self::Encoded,
            "dd" if call.arguments.iter().any(|word| word.starts_with("of=")) => return None,
            "dd" => Self::All,
            "head" | "cut" => cut(call),
            "tr" => translate(call),
            "awk" | "gawk" | "mawk" => awk(call),
            "sed" | "gsed" => sed(call),
            "jq" | "yq" => query(call),
            _ => return None,
        })
    }

    /// Of a program that prints what it likes of its input.
    pub fn of_code(code: &str) -> Self {
        let code = code.to_lowercase();
        if ENCODING_WORDS.iter().any(|word| code.contains(word)) {
            Self::Encoded
        } else {
            Self::Cut
        }
    }

    /// None if the filter lets no value through.
    pub fn apply(&self, form: &Form, shape: Shape) -> Option<Form> {
        let mut form = form.clone();
        match self {
            Self::Nothing => return None,
            Self::Names if shape == Shape::Settings && !form.is_encoded => return None,
            Self::All => {}
            // Only the first search sees the lines as the file has them.
            Self::Lines { search, is_cut } => {
                let is_first =
                    form == Form { is_from_history: form.is_from_history, ..Form::default() };
                form.search = if is_first { Some(Rc::clone(search)) } else { form.search };
                form.is_cut |= is_cut;
            }
            Self::Cut | Self::Names => form.is_cut = true,
            Self::Encoded => form.is_encoded = true,
        }
        Some(form)
    }
}

fn search(call: &Invocation) -> FilterEffect {
    let options = GREP.parse(&call.arguments);
    let mut patterns = options.values(&["-e", "--regexp"]);
    if patterns.is_empty() {
        patterns.push(options.operand(0));
    }
    let is_line_count =
        |word: &Value| word.strip_prefix('-').is_some_and(|n| n.parse::<u8>().is_ok());
    let shows_other_lines = call.arguments.iter().any(is_line_count)
        || options.has(&["-v", "--invert-match", "-A", "-B", "-C", "--context", "-f", "--file"])
        || options.has(&["--after-context", "--before-context"]);
    let is_cut = options.has(&["-o", "--only-matching"]);
    if options.has(QUIET_SEARCH) {
        return FilterEffect::Nothing;
    }
    if is_cut && !shows_other_lines && patterns.iter().all(|pattern| stays_within_a_name(pattern)) {
        return FilterEffect::Names;
    }
    let is_grep = call.program.ends_with("grep");
    let globs = |names| options.values(names).into_iter().map(|glob| glob.to_string());
    let (negated, chosen): (Vec<_>, Vec<_>) =
        globs(&["-g", "--glob"]).partition(|it| it.starts_with('!'));
    let goes_by_default = !is_grep && chosen.is_empty() && !options.has(&["-u", "--unrestricted"]);
    let search = Search {
        // An empty pattern finds every line.
        patterns: if shows_other_lines {
            vec![Value::default()]
        } else {
            patterns.into_iter().cloned().collect()
        },
        syntax: match call.program.as_str() {
            program if program == "fgrep" || options.has(&["-F", "--fixed-strings"]) => {
                Syntax::Fixed
            }
            "grep" if !options.has(&["-E", "-P", "--extended-regexp", "--perl-regexp"]) => {
                Syntax::Basic
            }
            _ => Syntax::Extended,
        },
        ignores_case: call.program == "ag"
            || options.has(&["-i", "--ignore-case", "-S", "--smart-case"]),
        includes: globs(&["--include"]).chain(chosen).collect(),
        excludes: globs(&["--exclude", "--exclude-dir"])
            .chain(negated.iter().map(|it| it[1..].into()))
            .collect(),
        skips_hidden: goes_by_default && !options.has(&["--hidden", "-."]),
        skips_ignored: goes_by_default && !options.has(&["--no-ignore", "--no-ignore-vcs"]),
    };
    FilterEffect::Lines { search: search.into(), is_cut }
}

/// `tr` on line breaks, blanks or quotes leaves a value as it is.
fn translate(call: &Invocation) -> FilterEffect {
    let options = Grammar::gnu(&[]).parse(&call.arguments);
    let harmless = ["\\n", "\\r", "\\t", "\\0", "[:space:]", "[:blank:]"];
    let set = harmless.iter().fold(options.operand(0).to_string(), |set, it| set.replace(it, ""));
    match set.contains(char::is_alphanumeric) || options.has(&["-c", "-C", "--complement"]) {
        true => FilterEffect::Encoded,
        false if set.contains(['=', ':']) => FilterEffect::Cut,
        false => FilterEffect::All,
    }
}

fn stays_within_a_name(pattern: &str) -> bool {
    let pattern = pattern
        .replace("[^=]", "[x]")
        .replace("[^#=]", "[x]")
        .replace("[^=#]", "[x]")
        .replace("(?==)", "=");
    let (name, value) = pattern.split_once('=').unwrap_or((&pattern, ""));
    let has_wildcard = name.contains('.') || name.contains("[^") || name.contains("\\S");
    let is_pinned = name.starts_with('^') || pattern.ends_with('=') || !name.contains(['[', '\\']);
    value.is_empty() && !has_wildcard && is_pinned
}

/// `cut` and `head`.
fn cut(call: &Invocation) -> FilterEffect {
    let options = if call.program == "cut" { CUT } else { HEAD }.parse(&call.arguments);
    let count = options.text(&["-c", "--characters", "-b", "--bytes"]).and_then(|range| match call
        .program
        .as_str()
    {
        "cut" => range.strip_prefix("1-").or(range.strip_prefix('-')),
        _ => Some(range),
    });
    let takes_names = options.text(&["-d", "--delimiter"]) == Some("=")
        && options.text(&["-f", "--fields"]) == Some("1");
    match count.and_then(|count| count.parse::<usize>().ok()) {
        _ if options.has(&["--complement"]) => FilterEffect::Cut,
        Some(..=LONGEST_HARMLESS_START) => FilterEffect::Nothing,
        _ if takes_names => FilterEffect::Names,
        _ if call.program == "head" => FilterEffect::All,
        _ => FilterEffect::Cut,
    }
}

fn awk(call: &Invocation) -> FilterEffect {
    let options = AWK.parse(&call.arguments);
    let mut program = options.operand(0).replace(char::is_whitespace, "");
    // Testing or measuring a value does not print it.
    for test in ["length($2)", "$2==", "$2!=", "$2?", "if($2)"] {
        program = program.replace(test, "");
    }
    let splits_at_equals = options.text(&["-F"]) == Some("=") || program.contains("FS=\"=\"");
    let prints_the_line =
        program.contains("print}") || program.contains("print;") || !program.ends_with('}');
    let names_only_the_first = program.contains("$1")
        && program.split('$').skip(1).all(|rest| rest.starts_with(['1', '/']));
    if splits_at_equals && names_only_the_first && !prints_the_line {
        FilterEffect::Names
    } else {
        // A comparison that ignores case prints nothing in another case.
        FilterEffect::of_code(program.split_once("print").map_or("", |(_, printed)| printed))
    }
}

fn sed(call: &Invocation) -> FilterEffect {
    let options = SED.parse(&call.arguments);
    let mut scripts = options.values(&["-e", "--expression"]);
    let reads_a_pipe = options.operands.len() <= usize::from(scripts.is_empty());
    if scripts.is_empty() {
        scripts.push(options.operand(0));
    }
    let commands = || scripts.iter().flat_map(|script| script.split(';')).map(str::trim);
    let respells = |command: &str| {
        command.starts_with("y/") || command.starts_with("s/./") || command.contains("\\U")
    };
    if commands().any(|command| replaces_values(command, reads_a_pipe)) {
        FilterEffect::Names
    } else if commands().any(respells) {
        FilterEffect::Encoded
    } else if commands().any(|command| command.contains("s/") || command.starts_with('s')) {
        FilterEffect::Cut
    } else {
        FilterEffect::All
    }
}

/// Whether a command such as `s/=.*/=set/` removes the value from every input line.
fn replaces_values(command: &str, reads_a_pipe: bool) -> bool {
    let Some(rest) = command.strip_prefix('s') else { return false };
    let Some(delimiter) = rest.chars().next() else { return false };
    let mut parts = rest.split(delimiter).skip(1);
    let (Some(pattern), Some(replacement)) = (parts.next(), parts.next()) else { return false };
    let pattern = pattern.replace('\\', "");
    let Some((name, value)) = pattern.rsplit_once('=') else { return false };
    let is_replaced =
        is_one_of(value.trim_start_matches(')').trim_end_matches('$'), &[".*", ".+", "..*"]);
    // A pattern that names some settings misses the rest, unless a pipe has filtered them out.
    let takes_every_line = search_terms(name).all(|term| term.is_empty());
    is_replaced && !replacement.contains('&') && (takes_every_line || reads_a_pipe)
}

/// Whether the call prints the environment, as `jq -n env` does.
pub fn queries_environment(call: &Invocation) -> bool {
    is_one_of(&call.program, &["jq", "yq"]) && {
        let filter = JQ.parse(&jq_arguments(call)).operand(0).clone();
        let first = filter.split('|').next().unwrap_or_default().trim();
        is_one_of(first, &["env", "$ENV"]) && !matches!(query(call), FilterEffect::Nothing)
    }
}

fn query(call: &Invocation) -> FilterEffect {
    let filter = JQ.parse(&jq_arguments(call)).operand(0).clone();
    let last = filter.rsplit('|').next().unwrap_or_default().trim();
    let is_about_shape =
        is_one_of(last.trim_end_matches("[]"), &["keys", "keys_unsorted", "length", "type"])
            || last.starts_with("has(");
    let is_metadata = last.contains(".metadata.name") || last.contains(".metadata.labels");
    if is_about_shape || is_metadata {
        FilterEffect::Nothing
    } else {
        FilterEffect::of_code(&filter)
    }
}
