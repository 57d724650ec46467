//! How much of its input a text filter lets through.

use super::names::SearchTerm;
use crate::files::{AWK, CUT, GREP, HEAD, JQ, QUIET_SEARCH, SED, jq_arguments};
use crate::{Invocation, Value, is_one_of};

/// A prefix this short identifies a key without revealing it.
const LONGEST_HARMLESS_START: usize = 12;
#[rustfmt::skip]
const PASS_ALL: &[&str] = &[
    "cat", "tac", "nl", "less", "more", "bat", "batcat", "strings", "rev", "base64", "base32", "tail", "sort",
    "uniq", "tr", "tee", "od", "xxd", "hexdump", "fold", "fmt", "column", "paste", "diff", "comm", "join",
    "json.tool", "json_pp", "gron", "jless", "xmllint", "pygmentize", "envsubst", "expand", "iconv", "pr",
];
const PASS_NOTHING: &[&str] =
    &["wc", "md5sum", "md5", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "cmp"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// `NAME=value` lines, of which most are harmless.
    Environment,
    /// `NAME=value` lines, of which most are secret.
    Dotenv,
    Opaque,
}

pub enum FilterEffect {
    All,
    /// The lines that one of these patterns matches.
    Lines(Vec<Value>),
    /// Only the text before the `=` on each line.
    Names,
    Nothing,
}

impl FilterEffect {
    /// `None` for a program that is not a filter.
    pub fn of(call: &Invocation) -> Option<Self> {
        Some(match call.program.as_str() {
            program if is_one_of(program, PASS_ALL) => Self::All,
            program if is_one_of(program, PASS_NOTHING) => Self::Nothing,
            "grep" | "egrep" | "fgrep" | "rg" | "ag" => search(call),
            "head" | "cut" => cut(call),
            "awk" | "gawk" | "mawk" => awk(call),
            "sed" | "gsed" => sed(call),
            "jq" | "yq" => query(call),
            _ => return None,
        })
    }

    pub fn hides(&self, shape: Shape) -> bool {
        match self {
            Self::All => false,
            Self::Nothing => true,
            Self::Names => shape != Shape::Opaque,
            Self::Lines(patterns) => patterns
                .iter()
                .flat_map(|pattern| SearchTerm::all_in(pattern))
                .all(|term| match shape {
                    Shape::Environment => !term.hints_at_a_secret(),
                    Shape::Dotenv => term.is_a_plain_setting(),
                    Shape::Opaque => false,
                }),
        }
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
    let has_context = call.arguments.iter().any(is_line_count);
    if options.has(QUIET_SEARCH) {
        FilterEffect::Nothing
    } else if has_context
        || options.has(&["-v", "--invert-match", "-A", "-B", "-C", "--context", "-f", "--file"])
    {
        FilterEffect::All
    } else if options.has(&["-o", "--only-matching"])
        && patterns.iter().all(|pattern| stays_within_a_name(pattern))
    {
        FilterEffect::Names
    } else {
        FilterEffect::Lines(patterns.into_iter().map(Into::into).collect())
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
        _ if options.has(&["--complement"]) => FilterEffect::All,
        Some(..=LONGEST_HARMLESS_START) => FilterEffect::Nothing,
        _ if takes_names => FilterEffect::Names,
        _ => FilterEffect::All,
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
        FilterEffect::All
    }
}

fn sed(call: &Invocation) -> FilterEffect {
    let options = SED.parse(&call.arguments);
    let mut scripts = options.values(&["-e", "--expression"]);
    let reads_a_pipe = options.operands.len() <= usize::from(scripts.is_empty());
    if scripts.is_empty() {
        scripts.push(options.operand(0));
    }
    let mut commands = scripts.iter().flat_map(|script| script.split(';'));
    if commands.any(|command| replaces_values(command.trim(), reads_a_pipe)) {
        FilterEffect::Names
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
    let takes_every_line = SearchTerm::all_in(name).all(|term| term.is_empty());
    is_replaced && !replacement.contains('&') && (takes_every_line || reads_a_pipe)
}

/// Whether the call prints the environment, as `jq -n env` does.
pub fn queries_environment(call: &Invocation) -> bool {
    is_one_of(&call.program, &["jq", "yq"]) && {
        let filter = JQ.parse(&jq_arguments(call)).operand(0).clone();
        let first = filter.split('|').next().unwrap_or_default().trim();
        is_one_of(first, &["env", "$ENV"]) && matches!(query(call), FilterEffect::All)
    }
}

fn query(call: &Invocation) -> FilterEffect {
    let filter = JQ.parse(&jq_arguments(call)).operand(0).clone();
    let last = filter.rsplit('|').next().unwrap_or_default().trim();
    let is_about_shape =
        is_one_of(last.trim_end_matches("[]"), &["keys", "keys_unsorted", "length", "type"])
            || last.starts_with("has(");
    let is_metadata = last.contains(".metadata.name") || last.contains(".metadata.labels");
    if is_about_shape || is_metadata { FilterEffect::Nothing } else { FilterEffect::All }
}
