//! The `processes` pack: ending processes by a name that the user's other programs share.

use hookhost_guard_core::{Rule, ask};
use hookhost_shell::options::Grammar;
use hookhost_shell::{Invocation, Machine, Value, is_one_of};

pub static KILL_BROADLY: Rule = ask(
    "process.kill-broadly",
    "end every process of a common program, which can take the user's editor or this session with it",
    "End the process that you started by its id, its port or its full command line.",
);

/// Runtimes, shells, editors, browsers and agents, without their versions.
#[rustfmt::skip]
const COMMON_PROGRAMS: &[&str] = &[
    "node", "nodejs", "npm", "npx", "pnpm", "yarn", "bun", "deno", "python", "pythonw", "ruby", "perl", "php", "java",
    "dotnet", "go", "cargo", "beam", "electron", "sh", "bash", "zsh", "fish", "pwsh", "powershell", "cmd", "tmux", "screen",
    "ssh", "sshd", "git", "code", "cursor", "vim", "nvim", "emacs", "chrome", "google chrome", "chromium", "firefox",
    "safari", "msedge", "terminal", "iterm", "docker", "dockerd", "claude", "codex", "gemini", "copilot", "opencode",
    "systemd", "xorg", "server", "dev",
];
/// How many commands before a `kill` are searched for the source of its process ids.
const LONGEST_PIPELINE: usize = 8;

/// Describes the processes that the last of `calls` would kill, if the selection is too broad.
pub fn too_broad(calls: &[Invocation]) -> Option<String> {
    let (call, earlier) =
        calls.split_last().filter(|(call, _)| call.machine != Machine::Throwaway)?;
    match call.program.as_str() {
        "pkill" | "killall" | "taskkill" => selected_by(call),
        "killall5" => Some("every process".into()),
        "tmux" if call.arguments.first().is_some_and(|first| first == "kill-server") => {
            Some("every tmux session".into())
        }
        "kill" if only_probes(call) => None,
        // Skip the first argument, where `-1` is a signal and not a process id.
        "kill" if call.arguments.iter().skip(1).any(|word| word == "-1") => {
            Some("every process".into())
        }
        "kill" if !call.arguments.iter().all(|word| word.is_known()) => listed_by(earlier),
        _ => None,
    }
}

fn only_probes(call: &Invocation) -> bool {
    call.has_argument(&["-0", "-l", "--help", "--version", "-V"])
}

/// Describes an overly broad selection by `pkill`, `pgrep`, `killall` or a similar program.
fn selected_by(call: &Invocation) -> Option<String> {
    const NARROWING: &[&str] =
        &["-P", "--parent", "-g", "--pgroup", "-t", "--terminal", "-F", "--pidfile", "--session"];
    // `-TERM` and `-9` are signals, not bundles of options.
    let is_signal = |word: &Value| {
        word.strip_prefix('-').is_some_and(|name| {
            name.parse::<u8>().is_ok()
                || (name.len() > 2
                    && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()))
        })
    };
    let is_switch = |word: &Value| call.program == "taskkill" && word.starts_with('/');
    let mut arguments = call.arguments.clone();
    arguments.retain(|word| !is_signal(word) && !is_switch(word));
    let grammar = Grammar::exact(&[
        "-u", "-U", "--user", "--uid", "--euid", "--signal", "-s", "-P", "-g", "-t", "-F", "-d",
    ]);
    let options = grammar.parse(&arguments);
    if options.has(NARROWING) || (call.program != "pgrep" && only_probes(call)) {
        return None;
    }
    if options.operands.is_empty() && options.has(&["-u", "-U", "--user", "--uid", "--euid"]) {
        return Some("every process of a user".into());
    }
    options.operands.iter().find_map(|pattern| common_program_in(pattern))
}

/// Finds a broad selection that feeds `kill`: `kill $(pgrep node)`, `ps | grep node | xargs kill`.
fn listed_by(earlier: &[Invocation]) -> Option<String> {
    let mut patterns = Vec::new();
    for call in earlier.iter().rev().take(LONGEST_PIPELINE) {
        let options = Grammar::exact(&[]).parse(&call.arguments);
        match call.program.as_str() {
            "pgrep" | "pidof" if patterns.is_empty() => return selected_by(call),
            "ps" => {
                let programs = patterns.iter().map(|pattern: &&Value| common_program_in(pattern));
                return programs.collect::<Option<Vec<_>>>()?.pop();
            }
            "grep" | "egrep" | "rg" if !options.has(&["-v"]) => patterns.push(options.operand(0)),
            "grep" | "egrep" | "rg" | "awk" | "cut" | "tr" | "xargs" | "sudo" | "read" | "sort" => {
            }
            _ => return None,
        }
    }
    None
}

fn common_program_in(pattern: &str) -> Option<String> {
    // `[n]ode` keeps a search from finding itself.
    let plain = pattern.to_lowercase().replace(['[', ']', '^', '$', '(', ')', '\\'], "");
    plain.split('|').find_map(|alternative| {
        let name = alternative.trim_matches(['.', '*', '+', ' ']).trim_end_matches(".exe");
        let name =
            if name.starts_with("/usr/") { name.rsplit('/').next().unwrap_or(name) } else { name };
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        match name {
            "" => (!alternative.contains(char::is_numeric)).then(|| "every process".into()),
            name => is_one_of(name, COMMON_PROGRAMS).then(|| format!("every {name} process")),
        }
    })
}
