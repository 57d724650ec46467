//! What a hook's rights amount to, in plain words, for the user who is about to approve them.

use std::path::PathBuf;

use hookhost_base::text::commas;
use hookhost_event::Kind;
use hookhost_event::catalog::{GATES, PERMISSION_REQUEST};
use hookhost_repo::Places;

use crate::grants::{Area, Grant, Pattern, Variables};
use crate::hook::Hook;

/// Nothing runs a file with one of these extensions.
const DATA_EXTENSIONS: [&str; 6] = [".md", ".txt", ".log", ".jsonl", ".csv", ".tsv"];
#[rustfmt::skip]
const SECRETS_AT_HOME: [&str; 12] = [
    ".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".config/gcloud/credentials.db",
    ".kube/config", ".docker/config.json", ".gnupg/private-keys-v1.d", ".netrc", ".npmrc",
    ".git-credentials", ".cargo/credentials.toml", ".codex/auth.json",
];
const SECRETS_IN_A_PROJECT: [&str; 3] = [".env", ".env.local", ".env.production"];
const SECRET_NAMES: [&str; 8] =
    ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH", "WEBHOOK", "URL"];
/// Each of these tools runs a command, or writes a file that may be run.
const TOOLS_THAT_ACT: [&str; 5] = ["Bash", "PowerShell", "Monitor", "Write", "Edit"];

impl Hook {
    /// One sentence for each right that amounts to running code, or to reading or sending secrets.
    pub fn cautions(&self, places: &Places) -> Vec<String> {
        if self.is_from_preset || (self.is_script() && !self.confines_programs()) {
            return Vec::new();
        }
        let mut cautions = Vec::from_iter(self.control_of_calls());
        if self.runs_programs() && !self.confines_programs() {
            cautions.push("With `confine = false`, its programs leave the sandbox: they run code with all your rights, and can read your secrets.".into());
            return cautions;
        }
        // A built-in guest's own code is hookhost's, and keeps what it sees to itself.
        if self.runs_a_builtin() && !self.runs_programs() {
            return cautions;
        }
        if self.runs_programs() {
            cautions.push("It can run code: its programs, and whatever they load. The kernel holds that code to these rights.".into());
        }
        let code = self.granted(Grant::writes, may_hold_code);
        if !code.is_empty() {
            cautions.push(format!("It can change {code}. If you or the agent run anything from there, that amounts to running code with all your rights."));
        }
        let secrets = self.readable_secrets(places);
        if !secrets.is_empty() {
            cautions.push(format!("It can read secrets: {}.", secrets.join("; ")));
        }
        if self.rights.network {
            cautions.push(
                "It can send all that it sees to any host, and reach the services on this machine."
                    .into(),
            );
        }
        cautions
    }

    fn control_of_calls(&self) -> Option<String> {
        let is_asked = GATES.iter().chain([&PERMISSION_REQUEST]).any(|event| self.runs_on(event));
        let acts = |tool: &str| self.matcher.matches(tool);
        let names_a_server = self.matcher.text.contains("mcp__");
        if !is_asked || !(TOOLS_THAT_ACT.into_iter().any(acts) || names_a_server) {
            return None;
        }
        let words = match [Kind::Rewrite, Kind::Allow].map(|kind| self.may.contains(&kind)) {
            [true, true] => {
                "With `rewrite` and `allow`, it can put a call of its own in place of the agent's, and skip your prompt. That leaves the sandbox: it amounts to running code with all your rights."
            }
            [true, false] => {
                "With `rewrite`, it can put a call of its own in place of the agent's. That leaves the sandbox: it amounts to running code with all your rights."
            }
            [false, true] => {
                "With `allow`, it can have the agent run code with all your rights, and skip your prompt."
            }
            [false, false] => return None,
        };
        Some(words.into())
    }

    fn readable_secrets(&self, places: &Places) -> Vec<String> {
        let mut secrets = Vec::new();
        let variables = Variables::without_transcripts(places, &self.folder);
        let areas = |pattern: &Pattern| pattern.areas(&variables);
        let except: Vec<Area> = self.rights.except.iter().flat_map(areas).collect();
        let is_left_out = |file: &PathBuf| {
            except.iter().any(|area| file.ancestors().any(|path| area.contains(path)))
        };
        let at_home = SECRETS_AT_HOME.iter().map(|name| places.home.join(name));
        let usual: Vec<PathBuf> = at_home
            .chain([places.claude.join(".credentials.json")])
            .chain(SECRETS_IN_A_PROJECT.iter().map(|name| places.project.join(name)))
            .filter(|file| !is_left_out(file))
            .collect();
        // A filter takes the secrets out of what is read, but not out of what may be written.
        let is_raw = |grant: Grant| {
            grant == Grant::Write || (grant == Grant::Read && self.rights.through.is_none())
        };
        for (_, pattern) in self.rights.files.iter().filter(|(grant, _)| is_raw(*grant)) {
            let areas = areas(pattern);
            let reached = usual.iter().find(|file| areas.iter().any(|area| area.contains(file)));
            if let Some(file) = reached {
                secrets.push(format!("files such as {}", places.show(file)));
            } else if matches!(pattern.variable, Some("transcripts" | "histories")) {
                secrets.push("any that a session's transcript holds".into());
            }
        }
        secrets.dedup();
        let is_secret = |name: &&String| {
            SECRET_NAMES.iter().any(|part| name.to_ascii_uppercase().contains(part))
        };
        if self.rights.sees_variable("*") {
            secrets.push("the whole environment, with your API keys".into());
        } else {
            secrets.extend(self.rights.env.iter().filter(is_secret).map(|name| format!("${name}")));
        }
        secrets
    }

    fn granted(&self, is_wanted: fn(Grant) -> bool, fits: fn(&Pattern) -> bool) -> String {
        let files = self.rights.files.iter();
        let wanted = files.filter(|(grant, pattern)| is_wanted(*grant) && fits(pattern));
        commas(wanted.map(|(_, pattern)| &pattern.text))
    }
}

fn may_hold_code(pattern: &Pattern) -> bool {
    !matches!(pattern.variable, Some("state" | "args"))
        && !DATA_EXTENSIONS.iter().any(|extension| pattern.text.ends_with(extension))
}
