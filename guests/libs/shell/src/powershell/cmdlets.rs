//! Translates PowerShell cmdlets into equivalent Unix commands.

use super::word::{ITEM, Word};
use crate::{is_one_of, quoted};

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "if", "elseif", "else", "foreach", "for", "while", "do", "try", "catch", "finally", "switch", "function",
    "invoke-command", "start-job", "measure-command",
];
/// The parameters that take no value. Any prefix of a name is accepted.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "recurse", "force", "whatif", "confirm", "append", "raw", "file", "directory", "hidden", "verbose", "debug",
    "nonewline", "passthru", "noclobber", "quiet", "simplematch", "casesensitive", "notmatch", "wait", "nonewwindow",
    "usebasicparsing", "useb", "notypeinformation", "asplaintext",
];

/// A cmdlet's arguments, each spelled for bash.
struct Arguments<'a> {
    /// Each parameter in lower case, with its list of values.
    named: Vec<(String, Vec<Word>)>,
    positional: Vec<Vec<Word>>,
    words: &'a [Word],
}

impl<'a> Arguments<'a> {
    fn of(words: &'a [Word]) -> Self {
        let mut arguments = Self { named: Vec::new(), positional: Vec::new(), words };
        let (mut awaits_value, mut is_named) = (false, false);
        for word in words {
            let parameter =
                word.text.strip_prefix('-').filter(|_| !word.is_value).map(str::to_lowercase);
            if let Some(parameter) = parameter {
                let name = parameter.split(':').next().unwrap_or_default();
                // On Linux, `rm` is the program, and takes `-rf`.
                let name =
                    if is_one_of(name, &["rf", "fr", "-recursive"]) { "recurse" } else { name };
                let attached = word.after_colon();
                awaits_value =
                    attached.is_none() && !SWITCHES.iter().any(|switch| switch.starts_with(name));
                is_named = true;
                arguments.named.push((name.into(), Vec::from_iter(attached)));
                continue;
            }
            if !word.continues_list {
                is_named = std::mem::take(&mut awaits_value);
                arguments.positional.extend((!is_named).then(Vec::new));
            }
            let list = match is_named {
                true => arguments.named.last_mut().map(|(_, values)| values),
                false => arguments.positional.last_mut(),
            };
            list.into_iter().for_each(|list| list.push(word.clone()));
        }
        arguments
    }

    fn get(&self, names: &[&str]) -> Option<&[Word]> {
        let is_meant =
            |given: &str| !given.is_empty() && names.iter().any(|name| name.starts_with(given));
        self.named.iter().find(|(given, _)| is_meant(given)).map(|(_, values)| &values[..])
    }

    fn has(&self, switch: &str) -> bool {
        self.get(&[switch]).is_some_and(|values| values.iter().all(|value| value.text != "false"))
    }

    /// Takes a parameter by name, or else the next positional argument.
    fn take(&mut self, names: &[&str]) -> Vec<Word> {
        match self.get(names).filter(|values| !values.is_empty()) {
            Some(values) => values.to_vec(),
            None if self.positional.is_empty() => Vec::new(),
            None => self.positional.remove(0),
        }
    }

    fn paths(&mut self) -> Vec<Word> {
        self.take(&["path", "literalpath", "filepath"])
    }

    fn filters(&self) -> Option<&[Word]> {
        self.get(&["filter", "include"]).filter(|filters| !filters.is_empty())
    }

    /// The paths, or globs for the files in them that the filters select.
    fn filtered_paths(&mut self) -> String {
        let (paths, between) = (self.paths(), if self.has("recurse") { "/**/" } else { "/" });
        let Some(filters) = self.filters() else { return spelled(&paths) };
        let folders: Vec<String> = if paths.is_empty() {
            vec![".".into()]
        } else {
            paths.iter().take(16).map(Word::bash).collect()
        };
        let folders =
            folders.iter().map(|folder| folder.replace("/*\"", "\"").replace("\"*\"", "."));
        let globs = folders.flat_map(|folder| {
            filters.iter().map(move |filter| format!("{folder}{between}{}", filter.bash()))
        });
        globs.collect::<Vec<_>>().join(" ")
    }
}

fn spelled(words: &[Word]) -> String {
    words.iter().map(Word::bash).collect::<Vec<_>>().join(" ")
}

/// Translates one command of a pipeline. `is_called` is true after the call operator `&`.
pub fn as_bash(words: &[Word], is_called: bool, is_piped: bool) -> String {
    let Some((first, rest)) = words.split_first() else { return ":".into() };
    let name = first.text.to_lowercase();
    let blocks = || {
        let blocks = words.iter().filter_map(|word| word.block.as_ref());
        blocks.map(|block| format!("{block}\n")).collect::<String>()
    };
    match (name.as_str(), rest, &first.group) {
        ("if", [Word { group: Some(test), .. }, Word { block: Some(body), .. }], _) => {
            return format!("if {test}\nthen {body}\nfi");
        }
        ("-not" | "!", [Word { group: Some(test), .. }], _) | ("!", [], Some(test)) => {
            return format!("! {{ {test}\n}}");
        }
        _ => {}
    }
    if first.block.is_some() || (is_one_of(&name, KEYWORDS) && !is_piped) {
        return format!("{{ : {}\n{}}}", spelled(words), blocks());
    }
    if first.is_value && !is_called {
        // An expression with an operator prints only its result.
        let has_operator = rest.iter().any(|word| !word.is_value && word.text.starts_with('-'));
        return format!("{} {}", if has_operator { ":" } else { "echo" }, spelled(words));
    }
    if is_one_of(&name, &["foreach-object", "foreach", "%"]) {
        return format!("while read {ITEM}; do :\n{}done", blocks());
    }
    let mut arguments = Arguments::of(rest);
    if arguments.has("whatif") && name.contains('-')
        || arguments.named.iter().any(|(given, _)| given == "whatif")
    {
        return ":".into();
    }
    (on_files(&name, &mut arguments, is_piped))
        .or_else(|| on_text(&name, &mut arguments))
        .or_else(|| on_the_system(&name, &mut arguments))
        .or_else(|| dotnet_call(&name, first))
        .unwrap_or_else(|| spelled(words))
}

fn on_files(name: &str, arguments: &mut Arguments, is_piped: bool) -> Option<String> {
    let recursive = if arguments.has("recurse") { "-r" } else { "" };
    let in_environment =
        |word: &Word| word.text.get(..4).is_some_and(|drive| drive.eq_ignore_ascii_case("env:"));
    let variable = arguments.words.iter().find(|word| in_environment(word));
    let variable = variable.map(|word| word.text[4..].trim_start_matches('/'));
    Some(match (name, variable) {
        (
            "get-childitem" | "gci" | "ls" | "dir" | "get-item" | "gi" | "get-content",
            Some(pattern),
        ) => {
            format!("printenv | grep {}", quoted(pattern))
        }
        (_, Some(_)) => return None,
        ("remove-item" | "ri" | "rm" | "del" | "erase" | "rd" | "rmdir", _) => {
            let paths = arguments.filtered_paths() + " " + &spelled(&arguments.positional.concat());
            format!(
                "{}rm {recursive} -- {paths}",
                if is_piped && paths.trim().is_empty() { "xargs " } else { "" }
            )
        }
        ("get-childitem" | "gci" | "ls" | "dir", _) if arguments.filters().is_some() => {
            format!("ls -d {}", arguments.filtered_paths())
        }
        ("get-childitem" | "gci" | "ls" | "dir", _) if arguments.has("recurse") => {
            let paths = spelled(&arguments.paths());
            match arguments.take(&["filter"]).first().map(Word::bash) {
                Some(filter) => format!("find {paths} -name {filter}"),
                None if paths.contains('*') && !paths.contains('/') => {
                    format!("find . -name {paths}")
                }
                None => format!("find {paths}"),
            }
        }
        ("get-childitem" | "gci" | "ls" | "dir", _) => {
            format!("ls {}", spelled(&arguments.paths()))
        }
        ("get-item" | "gi" | "resolve-path", _) => format!("ls -d {}", spelled(&arguments.paths())),
        ("get-content" | "gc" | "type" | "import-csv", _) => {
            let paths = spelled(&arguments.paths());
            format!("{}cat {paths}", if is_piped && paths.is_empty() { "xargs " } else { "" })
        }
        (
            "set-content" | "add-content" | "ac" | "clear-content" | "clc" | "out-file"
            | "export-csv" | "tee-object",
            _,
        ) => {
            let keeps = is_one_of(name, &["add-content", "ac"])
                || arguments.has("append")
                || arguments.has("noclobber");
            let (paths, value) =
                (spelled(&arguments.paths()), spelled(&arguments.take(&["value", "inputobject"])));
            let source = if is_piped { String::new() } else { format!("echo {value} | ") };
            let screen = if name == "tee-object" { "" } else { " >/dev/null" };
            format!("{source}tee {}{paths}{screen}", if keeps { "-a " } else { "" })
        }
        ("new-item" | "ni", _) => {
            let kind = arguments
                .get(&["itemtype", "type"])
                .and_then(|kinds| Some(kinds.first()?.text.to_lowercase()));
            let program = match kind {
                Some(kind) if kind.starts_with('d') => "mkdir -p",
                _ if arguments.has("force") => "truncate",
                _ => "touch",
            };
            let parts = [arguments.paths(), arguments.get(&["name"]).unwrap_or_default().to_vec()];
            let parts: Vec<String> =
                parts.iter().filter(|part| !part.is_empty()).map(|part| spelled(part)).collect();
            format!("{program} {}", parts.join("/"))
        }
        (
            "copy-item" | "cpi" | "copy" | "move-item" | "mi" | "move" | "rename-item" | "rni"
            | "ren",
            _,
        ) => {
            let program = if name.starts_with('c') {
                "cp"
            } else if arguments.has("force") {
                "mv"
            } else {
                "mv -n"
            };
            let (sources, destination) = (
                spelled(&arguments.paths()),
                spelled(&arguments.take(&["destination", "newname"])),
            );
            format!("{program} {recursive} {sources} {destination}")
        }
        ("set-location" | "sl" | "cd" | "chdir", _) => {
            format!("cd {}", spelled(&arguments.paths()))
        }
        ("push-location", _) => format!("pushd {}", spelled(&arguments.paths())),
        ("test-path", _) => format!("test -e {}", spelled(&arguments.paths())),
        ("pop-location", _) => "popd".into(),
        ("get-location" | "gl", _) => "pwd".into(),
        ("join-path", _) => format!(
            "echo {}/{}",
            spelled(&arguments.paths()),
            spelled(&arguments.take(&["childpath"]))
        ),
        _ => return None,
    })
}

fn on_text(name: &str, arguments: &mut Arguments) -> Option<String> {
    let last = || arguments.words.last().map_or("", |word| &word.text);
    Some(match name {
        "write-output" | "write-host" | "write" => format!("echo {}", spelled(arguments.words)),
        "select-string" | "sls" => {
            let options = if arguments.has("quiet") {
                "-q"
            } else if arguments.has("notmatch") {
                "-v"
            } else {
                ""
            };
            let patterns = arguments.take(&["pattern"]);
            let patterns: Vec<String> =
                patterns.iter().map(|pattern| format!("-e {}", pattern.bash())).collect();
            format!("grep {options} {} {}", patterns.join(" "), spelled(&arguments.paths()))
        }
        "where-object" | "where" | "?" if !last().is_empty() => {
            let is_negated = arguments.words.iter().any(|word| {
                let test = word.block.as_ref().unwrap_or(&word.text).to_lowercase();
                test.contains("-not") || test.contains("-ne")
            });
            let pattern = last().replace('.', "\\.");
            format!("grep {} -e {}", if is_negated { "-v" } else { "" }, quoted(&pattern))
        }
        "select-object" | "select" if last().eq_ignore_ascii_case("name") => "cut -d= -f1".into(),
        "where-object" | "where" | "?" | "select-object" | "select" | "sort-object"
        | "format-table" | "ft" | "format-list" | "fl" | "out-string" | "out-host"
        | "convertto-json" | "convertfrom-json" => "cat".into(),
        "measure-object" | "measure" => "wc".into(),
        "out-null" => "cat >/dev/null".into(),
        _ => return None,
    })
}

fn on_the_system(name: &str, arguments: &mut Arguments) -> Option<String> {
    Some(match name {
        "invoke-expression" | "iex" if arguments.words.is_empty() => "pwsh".into(),
        "invoke-expression" | "iex" => {
            format!("pwsh -Command {}", spelled(&arguments.take(&["command"])))
        }
        "invoke-webrequest" | "iwr" | "invoke-restmethod" | "irm" => {
            let option = |flag: &str, name| {
                let file = arguments.get(&[name]);
                file.map(|file| format!("{flag} {}", spelled(file))).unwrap_or_default()
            };
            let files =
                [option("-o", "outfile"), option("-T", "infile"), option("-d", "body")].join(" ");
            format!("curl {files} {}", spelled(&arguments.take(&["uri"])))
        }
        "start-process" | "saps" => {
            let (program, list) =
                (spelled(&arguments.paths()), spelled(&arguments.take(&["argumentlist"])));
            format!("{program} $(echo {list})")
        }
        "get-process" | "gps" => format!("pgrep {}", spelled(&arguments.take(&["name"]))),
        "stop-process" | "spps" => match arguments.get(&["name", "processname"]) {
            Some(names) => format!("killall {}", spelled(names)),
            None if arguments.positional.is_empty() && arguments.get(&["id"]).is_none() => {
                "xargs kill".into()
            }
            None => format!("kill {}", spelled(&arguments.take(&["id"]))),
        },
        "cmd" | "cmd.exe" => {
            // `cmd` is read as PowerShell, since only its deletion switches differ much.
            let words = arguments.words.iter().skip(1).flat_map(|word| word.text.split(' '));
            let words = words.map(|word| match word.to_lowercase().as_str() {
                "/s" => "-Recurse",
                "/q" | "/f" => "-Force",
                _ => word,
            });
            format!("pwsh -Command {}", quoted(&words.collect::<Vec<_>>().join(" ")))
        }
        "invoke-sqlcmd" => format!("sqlcmd {}", spelled(&arguments.take(&["query"]))),
        "format-volume" | "clear-disk" | "remove-partition" => "mkfs /dev/disk".into(),
        "stop-computer" | "restart-computer" => "shutdown".into(),
        _ => return None,
    })
}

/// Translates a .NET call such as `[IO.File]::Delete(PATH)`. `call` includes the arguments.
fn dotnet_call(name: &str, call: &Word) -> Option<String> {
    let (class, method) =
        name.strip_prefix('[')?.trim_start_matches("system.").split_once("]::")?;
    let command = match (class, method) {
        ("io.directory", "delete") => "rm -r \"$1\"",
        ("io.file", "delete") => "rm \"$1\"",
        ("io.file", _) if method.starts_with("readall") => "cat \"$1\"",
        ("io.file", _) if method.starts_with("writeall") => ": > \"$1\"",
        ("environment", "getenvironmentvariables") => return Some("printenv".into()),
        ("environment", "getenvironmentvariable") => "printenv \"$1\"",
        _ => return None,
    };
    let spelled = call.bash();
    let arguments = &spelled[spelled.find("$(")?..spelled.len() - 1];
    Some(format!("( set -- {arguments}; {command} )"))
}
