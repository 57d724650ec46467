//! A hook's command, and the script that it runs.

use std::path::{Path, PathBuf};

use hookhost_policy::Script;
use hookhost_repo::Places;

use super::discover::{HookFile, Origin};
use super::shell::{commands_sure_to_run, unquoted_variables, variables};
use super::tree::Node;

#[rustfmt::skip]
const RUNNERS: [&str; 17] = [
    "sh", "bash", "zsh", "node", "bun", "deno", "npx", "tsx", "python", "python3", "uv", "ruby", "perl",
    "php", "env", "exec", "timeout",
];
const PATH_VARIABLES: [&str; 5] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_SKILL_DIR", "HOME"];

pub struct CommandLine {
    pub script: Script,
    /// The script that the first command runs.
    pub file: Option<ScriptFile>,
    /// The scripts after a pipe or a `cd`, which are also certain to run.
    later_files: Vec<ScriptFile>,
}

pub struct ScriptFile {
    pub written: String,
    /// None if the path depends on where the hook is installed or run.
    pub path: Option<PathBuf>,
    /// The script's interpreter. Empty if the script is executed directly.
    pub runner: String,
    pub is_relative: bool,
    /// The script must be in the project or the plugin, on every machine.
    pub must_exist: bool,
}

impl CommandLine {
    pub fn of(handler: &Node, file: &HookFile, places: &Places) -> Option<Self> {
        let is_command = handler.get("type").is_none_or(|kind| kind.text() == Some("command"));
        let command =
            handler.get("command")?.text().filter(|text| is_command && !text.trim().is_empty())?;
        let script = match handler.get("args").and_then(Node::items) {
            Some(args) => {
                let words = [command].into_iter().chain(args.iter().filter_map(Node::text));
                Script::Exec(words.map(Into::into).collect())
            }
            None => Script::Shell(command.into()),
        };
        let commands = match &script {
            Script::Exec(words) => vec![words.clone()],
            Script::Shell(line) => commands_sure_to_run(line),
        };
        let (mut files, mut folder) = (Vec::new(), None::<&str>);
        for words in &commands {
            files.push(script_among(words).map(|(word, runner)| {
                let word = match folder {
                    Some(folder) if is_relative(word) => format!("{folder}/{word}"),
                    _ => word.to_owned(),
                };
                ScriptFile::locate(&word, &runner, command.contains("||"), file, places)
            }));
            if let [program, target] = &words[..]
                && program == "cd"
            {
                folder = Some(target);
            }
        }
        let mut files = files.into_iter();
        Some(Self { script, file: files.next().flatten(), later_files: files.flatten().collect() })
    }

    pub fn files(&self) -> impl Iterator<Item = &ScriptFile> {
        self.file.iter().chain(&self.later_files)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().filter_map(|file| file.path.as_deref())
    }

    /// The script whose output is the hook's answer.
    pub fn answering_path(&self) -> Option<&Path> {
        self.files().last()?.path.as_deref()
    }

    /// Whether the command only prints an empty JSON object.
    pub fn only_echoes_empty_object(&self) -> bool {
        matches!(self.lone_command(), Some([echo, text]) if ["echo", "printf"].contains(&echo.as_str()) && text == "{}")
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref()?.path.as_deref()
    }

    pub fn text(&self) -> String {
        match &self.script {
            Script::Shell(line) => line.clone(),
            Script::Exec(words) => words.join(" "),
        }
    }

    /// Whether the command only prints fixed text.
    pub fn only_echoes_text(&self) -> bool {
        matches!(self.lone_command(), Some([echo, text]) if echo == "echo" && !text.starts_with(['{', '$']) && !text.is_empty())
    }

    /// A form of the command that is equal for different spellings.
    pub fn normalised(&self) -> String {
        let mut text = self.text().replace(['"', '\'', '{', '}'], "");
        if let Some((file, path)) = self.file.as_ref().zip(self.path()) {
            text = text.replace(&file.written.replace(['{', '}'], ""), &path.to_string_lossy());
        }
        let words = text.split_whitespace();
        words
            .skip_while(|word| self.file.is_some() && RUNNERS.contains(word))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn uses(&self, variable: &str) -> bool {
        variables(&self.text()).any(|used| used == variable)
    }

    /// The first path variable that appears outside quotes.
    pub fn unquoted_variable(&self) -> Option<&'static str> {
        let Script::Shell(line) = &self.script else { return None };
        unquoted_variables(line)
            .find_map(|used| PATH_VARIABLES.into_iter().find(|name| *name == used))
    }

    /// The program and its argument, if the line is one such command and nothing else.
    fn lone_command(&self) -> Option<[String; 2]> {
        let Script::Shell(line) = &self.script else { return None };
        shlex::split(line)?.try_into().ok()
    }
}

fn is_relative(word: &str) -> bool {
    !word.starts_with(['/', '$', '~', '{'])
}

/// The script file that a command runs, and its interpreter, if any.
fn script_among(words: &[String]) -> Option<(&str, String)> {
    let program = Path::new(words.first()?).file_name().unwrap_or_default().to_string_lossy();
    if !RUNNERS.contains(&&*program) {
        return words[0].contains('/').then(|| (words[0].as_str(), String::new()));
    }
    let has_one_of = |options: &[&str]| words.iter().any(|word| options.contains(&word.as_str()));
    let is_inline = has_one_of(&["-c", "-e", "-m"]);
    let moves = has_one_of(&["--directory", "--project", "--cwd"]);
    let is_the_script = |word: &&String| {
        Script::has_usual_extension(Path::new(word)) && !is_inline && (!moves || word.contains('$'))
    };
    Some((words[1..].iter().find(is_the_script)?, program.into_owned()))
}

impl ScriptFile {
    fn locate(
        word: &str,
        runner: &str,
        may_be_absent: bool,
        file: &HookFile,
        places: &Places,
    ) -> Self {
        let (start, rest) = word.split_once('/').unwrap_or(("", word));
        let is_relative = is_relative(word);
        let skill = matches!(file.origin, Origin::Skill(_)).then(|| file.folder());
        let (base, rest) = match start.trim_start_matches('$').trim_matches(['{', '}']) {
            _ if is_relative => (file.project(places), word),
            "policy" => (Some(file.folder()), rest),
            "CLAUDE_PROJECT_DIR" | "project" => (file.project(places), rest),
            "CLAUDE_PLUGIN_ROOT" => (file.plugin_root(), rest),
            "CLAUDE_SKILL_DIR" => (skill, rest),
            "HOME" | "~" | "home" => (Some(places.home.as_path()), rest),
            "" => (Some(Path::new("/")), rest),
            _ => (None, rest),
        };
        let is_installed = ["node_modules/", ".venv/"].iter().any(|folder| word.contains(folder));
        let must_exist = (is_relative || start.contains("CLAUDE_") || start.starts_with('{'))
            && !is_installed
            && !may_be_absent;
        let path = base
            .filter(|_| !rest.contains(['$', '*', '`']))
            .map(|base| base.join(rest).components().collect());
        Self { written: word.into(), path, runner: runner.into(), is_relative, must_exist }
    }
}
