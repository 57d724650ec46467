//! Shows the hooks' notices: on the desktop, or else through the terminal, or else as a message.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use hookhost_base::limits::NOTICE_CHARS;
use hookhost_base::{Deadline, disk, process, text};
use hookhost_event::{Answer, Effect, Kind};
use hookhost_repo::Places;
use hookhost_sandbox::Facts;

use crate::report::Report;

const DESKTOP_TIME: Duration = Duration::from_secs(2);

pub fn notify(reports: &[Report], answer: &mut Answer, facts: &Facts) {
    let mut notices: Vec<&str> = Vec::new();
    // The agent has not stopped if it is sent back, so only the hook that does that is heard.
    let is_sent_back = answer.kind() == Some(Kind::Deny) && facts.payload.is_stop();
    let denies =
        |report: &Report| report.handled.effects.iter().any(|effect| effect.kind == Kind::Deny);
    let reports = reports.iter().filter(|report| !is_sent_back || denies(report));
    for notice in reports.flat_map(|report| &report.handled.asked.notices) {
        if !notices.contains(&notice.as_str()) {
            notices.push(notice);
        }
    }
    if notices.is_empty() {
        return;
    }
    let masked =
        facts.sandbox.redact(&notices.join("\n")).unwrap_or_else(|| "A hook has a notice.".into());
    let words = masked.split_whitespace().collect::<Vec<_>>().join(" ");
    let words = text::clip(&text::one_line(&words), NOTICE_CHARS);
    let project = facts.places().project.file_name().unwrap_or_default().to_string_lossy();
    let title = format!("hookhost: {}", text::one_line(&project));
    if on_the_desktop(&title, &words, facts.places()) {
        return;
    }
    let sequence = terminal_sequence(&title, &words, &std::env::var("TERM").unwrap_or_default());
    let to_terminal =
        || std::fs::File::options().write(true).open("/dev/tty")?.write_all(sequence.as_bytes());
    // Claude Code gives its hooks no terminal, and writes the sequence for them.
    if facts.client.is_claude_code() {
        answer.extra.insert("terminalSequence".into(), sequence.into());
    } else if to_terminal().is_err() {
        answer.add(&Effect::new(Kind::Message, format!("[{title}] {words}")));
    }
}

fn on_the_desktop(title: &str, words: &str, places: &Places) -> bool {
    let (name, arguments) = if cfg!(target_os = "macos") {
        let script =
            ["on run a", "display notification (item 2 of a) with title (item 1 of a)", "end run"];
        let script = script.into_iter().flat_map(|line| ["-e", line]);
        ("osascript", script.chain([title, words]).map(String::from).collect())
    } else {
        // The body is markup, with backslash escapes.
        let body = words.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;");
        ("notify-send", vec!["--".into(), title.into(), body])
    };
    // This program is not confined, so it must not be one that the agent could have written.
    let checkouts = places.worktrees();
    let is_the_users = |path: &std::path::PathBuf| {
        let real = disk::real_path_or_given(path);
        path.is_absolute()
            && !checkouts.iter().chain([&places.project]).any(|root| real.starts_with(root))
    };
    let Some(program) = disk::programs_named(name).find(is_the_users) else { return false };
    let mut command = Command::new(program);
    command.args(arguments);
    let shown = process::run(command, &[], 1 << 16, &Deadline::after(DESKTOP_TIME));
    shown.is_ok_and(|output| output.status == Some(0))
}

/// A notification in the terminal's dialect, and a bell for a terminal that knows none.
fn terminal_sequence(title: &str, words: &str, terminal: &str) -> String {
    let code = match terminal {
        _ if terminal.contains("kitty") => "99;;",
        _ if terminal.contains("rxvt") || terminal.starts_with("foot") => "777;notify;hookhost;",
        _ => "9;",
    };
    format!("\x1b]{code}{title}: {words}\x07\x07")
}
