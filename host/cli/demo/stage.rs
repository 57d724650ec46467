//! A scratch home and project, and the part of a client that calls hookhost around each command.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Context, ensure};
use hookhost_event::catalog::{POST_TOOL_USE, PRE_TOOL_USE};
use hookhost_repo::Places;
use serde_json::{Value, json};

pub struct Stage {
    /// The scratch folders.
    places: Places,
    calls: u32,
}

/// What a call came to.
pub enum Outcome {
    Stopped { reason: String },
    Ran { output: String, message: Option<String> },
}

impl Stage {
    pub fn new(folder: &Path, user: &Places) -> anyhow::Result<Self> {
        let mut places = user.in_scratch(folder)?;
        // The user's compiled guests save seconds, but a demo makes no folder in the real home.
        if !places.cache.is_dir() {
            places.cache = places.home.join("cache/hookhost");
        }
        Ok(Self { places, calls: 0 })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.places.project.join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        fs::write(self.path(name), text).with_context(|| format!("cannot write {name}"))
    }

    /// Runs a line as the user would, with no hook around it.
    pub fn shell(&self, line: &str) -> anyhow::Result<String> {
        let script = format!("hookhost() {{ \"$0\" \"$@\"; }}; {line}");
        let mut shell = self.command("sh");
        printed(line, shell.args(["-c", &script]).arg(env::current_exe()?).output())
    }

    /// Runs a line as the agent would: only if hookhost lets it, and with the output that hookhost
    /// leaves.
    pub fn call(&mut self, line: &str) -> anyhow::Result<Outcome> {
        self.calls += 1;
        let mut call = json!({
            "tool_name": "Bash",
            "tool_input": {"command": line},
            "tool_use_id": format!("call-{}", self.calls),
        });
        let text = |value: &Value| value.as_str().map(String::from);
        let before = self.event(PRE_TOOL_USE, call.clone())?;
        if let Some(reason) = text(&before["hookSpecificOutput"]["permissionDecisionReason"]) {
            return Ok(Outcome::Stopped { reason });
        }
        let stdout = self.shell(line)?;
        call["tool_response"] = json!({"stdout": stdout, "stderr": "", "interrupted": false});
        let after = self.event(POST_TOOL_USE, call)?;
        let masked = text(&after["hookSpecificOutput"]["updatedToolOutput"]["stdout"]);
        Ok(Outcome::Ran {
            output: masked.unwrap_or(stdout),
            message: text(&after["systemMessage"]),
        })
    }

    /// Sends an event in Claude Code's shape, and returns the answer.
    pub fn event(&self, name: &str, mut fields: Value) -> anyhow::Result<Value> {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = "demo".into();
        fields["cwd"] = self.places.project.to_string_lossy().into();
        let mut payload = tempfile::tempfile_in(&self.places.home)?;
        write!(payload, "{fields}")?;
        payload.rewind()?;
        let mut hook = self.command(env::current_exe()?);
        let answer = printed("hookhost run", hook.arg("run").stdin(payload).output())?;
        Ok(if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer)? })
    }

    /// The user's variables stay out, since one such as `GIT_DIR` could lead to real files.
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.places.project).env_clear();
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs(self.places.cache.parent().map(|folder| ("XDG_CACHE_HOME", folder)));
        command.env("HOME", &self.places.home).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }
}

fn printed(line: &str, output: std::io::Result<Output>) -> anyhow::Result<String> {
    let output = output.with_context(|| format!("cannot start `{line}`"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "`{line}` failed: {}{}", stdout, stderr.trim_end());
    Ok(stdout.into_owned())
}
