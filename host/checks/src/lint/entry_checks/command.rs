//! Commands and scripts that cannot start, or only in some places.

use std::fs;
use std::sync::Arc;

use hookhost_base::{Severity, Source, platform};
use hookhost_policy::Script;

use super::Checker;
use crate::lint::command_line::{CommandLine, ScriptFile};
use crate::lint::discover::Origin;
use crate::lint::shell::{sh_syntax_error, syntax_error};

const FAILS: &str = "the hook fails, and the client goes on without it";
const BLOCKS: &str = "it exits with status 2, which the client takes for a block";

impl Checker<'_> {
    pub fn command(&mut self, line: &CommandLine) {
        let is_posix = self.entry.value("shell") != "powershell";
        if is_posix && let Script::Shell(text) = &line.script {
            self.command_syntax(text);
        }
        if let Script::Exec(words) = &line.script
            && (words[0].starts_with(['~'])
                || words[0].starts_with("$HOME")
                || (words[0].contains(' ') && !words[0].starts_with(['/', '$', '{'])))
        {
            let words = [
                "with `args` there is no shell, so `command` is taken for a program's name as it stands",
                FAILS,
                "remove `args`, or give only the program in `command`",
            ];
            return self.error("missing-script", "command", words);
        }
        if let Some(variable) = line.unquoted_variable().filter(|_| is_posix) {
            let message = format!("`${variable}` is not in quotes");
            let consequence = "the hook fails where the path holds a space";
            let fix = format!("write \"${{{variable}}}/...\"");
            self.warn("unquoted-path", "command", [&message, consequence, &fix]);
        }
        if line.uses("CLAUDE_PLUGIN_ROOT") {
            self.plugin_root();
        }
    }

    fn command_syntax(&mut self, text: &str) {
        let under_sh = || sh_syntax_error(text).filter(|_| self.entry.value("shell") != "bash");
        if let Some((_, cause)) = syntax_error(text) {
            let message = format!("the command is not valid shell: {cause}");
            self.error("shell-syntax", "command", [&message, BLOCKS, "correct it"]);
        } else if let Some(cause) = under_sh() {
            let message = format!("the client runs the command with sh, and not bash: {cause}");
            self.error("shell-syntax", "command", [&message, BLOCKS, "wrap it in `bash -c`"]);
        }
    }

    fn plugin_root(&mut self) {
        let file = &self.entry.file;
        match file.origin {
            Origin::Skill(_) => {
                let words = [
                    "`${CLAUDE_PLUGIN_ROOT}` is used in front matter",
                    "older clients leave it empty there, and do not find the script",
                    "require a current client, or run `hookhost import`",
                ];
                self.warn("plugin-root-in-front-matter", "command", words);
            }
            Origin::Agent(_) if file.config_folder.is_none() => {
                let words = [
                    "`${CLAUDE_PLUGIN_ROOT}` is used in an agent's front matter",
                    "outside a plugin it is empty, and inside one an agent's hooks never run",
                    "run `hookhost import` on the plugin",
                ];
                self.warn("plugin-root-in-front-matter", "command", words);
            }
            Origin::Settings | Origin::Agent(_) => {
                let words = [
                    "`${CLAUDE_PLUGIN_ROOT}` is empty outside a plugin",
                    "the script is not found, and the hook fails",
                    "use `${CLAUDE_PROJECT_DIR}`",
                ];
                self.error("empty-plugin-root", "command", words);
            }
            Origin::Plugin | Origin::Policy => {}
        }
    }

    pub fn script(&mut self, file: &ScriptFile) {
        let written = &file.written;
        if file.is_relative {
            let words = [
                &format!("`{written}` is a relative path"),
                "the hook fails once the model has changed directory",
                "start it with \"${CLAUDE_PROJECT_DIR}\" or \"${CLAUDE_PLUGIN_ROOT}\"",
            ];
            self.warn("relative-path", "command", words);
        }
        let Some(path) = &file.path else { return };
        let Ok(found) = fs::metadata(path) else {
            let severity = if file.must_exist { Severity::Error } else { Severity::Warning };
            let exits_with_2 =
                ["python", "sh", "uv", "perl"].iter().any(|name| file.runner.starts_with(name));
            let message = format!("there is no {}", path.display());
            let consequence = if exits_with_2 { BLOCKS } else { FAILS };
            let fix = "correct the path, or add the file";
            return self.add(severity, "missing-script", "command", [&message, consequence, fix]);
        };
        if file.runner.is_empty() && !platform::is_executable(&found) {
            let message = format!("{} is not executable", path.display());
            self.error("not-executable", "command", [&message, FAILS, "run `chmod +x` on it"]);
        }
        if let Ok(source) = Source::read(path) {
            self.script_text(file, &source);
        }
    }

    fn script_text(&mut self, file: &ScriptFile, source: &Arc<Source>) {
        let first_line = source.text.split_inclusive('\n').next().unwrap_or_default();
        let interpreter = first_line.strip_prefix("#!").map(str::trim_end);
        let is_shell = interpreter
            .map_or(source.path.extension().is_some_and(|e| e == "sh"), |line| {
                line.ends_with("/sh") || line.ends_with("bash") || line.ends_with(" sh")
            });
        let is_for_sh = file.runner == "sh"
            || (file.runner.is_empty() && interpreter.is_some_and(|line| line.ends_with("/sh")));
        if first_line.ends_with("\r\n")
            && (is_shell || (file.runner.is_empty() && interpreter.is_some()))
        {
            let message = "the script has Windows line endings".into();
            let problem = source.error("crlf-script", 0..first_line.len() - 2, message);
            self.problems.push(problem.consequence(FAILS).fix("save it with LF"));
        } else if is_shell && let Some((offset, cause)) = syntax_error(&source.text) {
            let message = format!("this is not valid shell: {cause}");
            let problem = source.error("shell-syntax", offset..offset + 1, message);
            self.problems.push(problem.consequence(BLOCKS).fix("correct it"));
        } else if is_for_sh && let Some(cause) = sh_syntax_error(&source.text) {
            let message = format!("the script runs under sh, and needs bash: {cause}");
            let problem = source.error("shell-syntax", 0..first_line.trim_end().len(), message);
            self.problems.push(problem.consequence(BLOCKS).fix("run it with bash"));
        }
    }
}
