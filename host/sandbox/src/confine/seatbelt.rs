//! Confinement on macOS, through a Seatbelt profile. It has never been run on a Mac.

#![cfg_attr(target_os = "linux", allow(dead_code))]

use std::path::Path;
use std::process::{Command, Stdio};

use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::process::{self, Leftovers, Output};
use hookhost_base::{Deadline, Failure};
use hookhost_policy::grants::{Area, Grant};
use hookhost_policy::protected::NAME_PATTERNS;

use super::reach::Reach;
use super::refusal::cannot_confine;

const LAUNCHER: &str = "/usr/bin/sandbox-exec";
const ALWAYS: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"#;
const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"))
"#;

pub fn command(program: &Path, reach: &Reach) -> Command {
    let mut command = Command::new(LAUNCHER);
    command.arg("-p").arg(profile(reach)).arg("--").arg(program);
    command
}

pub fn shortfall() -> Option<&'static str> {
    Some(
        "the profile for macOS is untested, and a process that starts its own session outlives its hook there",
    )
}

pub fn run(
    command: Command,
    _: &Reach,
    input: &[u8],
    deadline: &Deadline,
) -> Result<Output, Failure> {
    let child = process::start(command, Stdio::piped()).map_err(cannot_confine)?;
    let output = process::finish(child, input, OUTPUT_BYTES, deadline, Leftovers::End)?;
    match output.stderr.starts_with(b"sandbox-exec:") && output.status != Some(0) {
        true => Err(cannot_confine(String::from_utf8_lossy(&output.stderr).trim())),
        false => Ok(output),
    }
}

/// Of the rules that match, the last decides.
fn profile(reach: &Reach) -> String {
    let (except, snapshots) = reach.access.left_out();
    let beneath = |path: &Path| format!("^{}(/|$)", escaped(path));
    let granted = |grant| reach.access.areas(grant).map(|area| regex_of(area) + "$").collect();
    let left_out = except.iter().map(|area| regex_of(area) + "(/|$)").chain([beneath(snapshots)]);
    let protected = reach.protected().paths();
    let holders = protected.iter().flat_map(|path| path.ancestors().skip(1));
    let holders = holders.map(|folder| format!("^{}$", escaped(folder)));
    let protected = protected.iter().map(|path| beneath(path)).chain(NAME_PATTERNS.map(Into::into));
    let rules: [(&str, Vec<String>); 7] = [
        (
            "allow file-read* file-map-executable",
            reach.readable.iter().map(|path| beneath(path)).collect(),
        ),
        ("allow file-read* file-map-executable", granted(Grant::Read)),
        ("allow file-write*", granted(Grant::Write)),
        ("deny file-read-data file-write* file-link", left_out.map(in_any_case).collect()),
        ("deny file-write* file-link", protected.map(in_any_case).collect()),
        ("deny file-write*", holders.map(in_any_case).collect()),
        ("allow file* file-link", reach.own.both().map(beneath).into()),
    ];
    let mut profile = format!("{ALWAYS}{}", if reach.has_network { NETWORK } else { "" });
    // A rule with no filter would apply to every file.
    for (rule, regexes) in rules.iter().filter(|(_, regexes)| !regexes.is_empty()) {
        let quoted = regexes.iter().map(|regex| regex.replace('\\', r"\\").replace('"', "\\\""));
        let filters: String = quoted.map(|regex| format!(" (regex \"{regex}\")")).collect();
        profile += &format!("({rule}{filters})\n");
    }
    profile
}

fn escaped(path: &Path) -> String {
    regex_lite::escape(path.to_string_lossy().trim_end_matches('/'))
}

/// Matches the area's paths from their start.
fn regex_of(area: &Area) -> String {
    let mut regex = format!("^{}", escaped(&area.base));
    let whole = area.is_whole_folder().then_some("**");
    for step in area.glob().or(whole).into_iter().flat_map(|glob| glob.split('/')) {
        if step == "**" {
            regex += "(/[^/]+)*";
            continue;
        }
        regex.push('/');
        let mut is_in_class = false;
        for c in step.chars() {
            match c {
                '!' if regex.ends_with('[') && is_in_class => regex += "^/",
                '*' if !is_in_class => regex += "[^/]*",
                '?' if !is_in_class => regex += "[^/]",
                _ if is_in_class || c == '[' => regex.push(c),
                _ => regex += &regex_lite::escape(&c.to_string()),
            }
            is_in_class = c == '[' || (is_in_class && c != ']');
        }
    }
    regex
}

/// Seatbelt has no flag for this. The regex is in lower case.
fn in_any_case(regex: String) -> String {
    let (mut folded, mut is_in_class, mut is_escaped) = (String::new(), false, false);
    for c in regex.chars() {
        match c {
            'a'..='z' if !is_in_class => folded.extend(['[', c, c.to_ascii_uppercase(), ']']),
            _ => folded.push(c),
        }
        is_in_class = (c == '[' && !is_escaped) || (is_in_class && c != ']');
        is_escaped = c == '\\' && !is_escaped;
    }
    folded
}

#[cfg(test)]
mod tests {
    use hookhost_policy::grants::{Pattern, Variables};
    use hookhost_repo::Places;
    use regex_lite::Regex;

    use super::*;

    #[test]
    fn a_regex_matches_what_its_pattern_covers() {
        let home = Path::new("/nonexistent");
        let places =
            Places::new(home.into(), home.join(".claude"), home.into(), &home.join("a [b]+"));
        let variables = Variables::without_transcripts(&places, home);
        let files =
            ["", "a.py", "apy", "src", "src/a.py", "src/x/b.py", "srcs/a.py", "b1.md", "c1.md"];
        for pattern in ["**", "src/**", "a.py", "*.py", "**/*.py", "src/*/?.py", "[!a-b]?.md"] {
            let area =
                &Pattern::parse(&format!("{{project}}/{pattern}")).unwrap().areas(&variables)[0];
            let regex = Regex::new(&(regex_of(area) + "$")).unwrap();
            for path in files.map(|file| places.project.join(file)) {
                let text = path.to_str().unwrap().trim_end_matches('/');
                assert_eq!(regex.is_match(text), area.contains(&path), "{pattern}: {text}");
            }
        }
    }

    #[test]
    fn protected_names_match_in_any_case() {
        let matches = |path| {
            NAME_PATTERNS
                .iter()
                .any(|name| Regex::new(&in_any_case((*name).into())).unwrap().is_match(path))
        };
        assert!(
            ["/a/.GIT/hooks/x", "/a/HookHost.toml", "/a/.Claude/Settings.local.json"]
                .into_iter()
                .all(matches)
        );
        assert!(
            !["/a/.github/x", "/a/settings.json", "/a/.claude/notes.md"].into_iter().any(matches)
        );
    }
}
