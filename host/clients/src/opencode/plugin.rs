//! The plugin file that `init` writes. Only one line of it differs between set-ups.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookhost_base::{Diagnostic, Source};
use hookhost_repo::Places;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::{Deserialize, Serialize};

use crate::registration::{
    EntryOptions, HookFormat, Needs, Registration, STANDBY_FLAG, Standby, folder_from,
};
use crate::vocabulary::Vocabulary;

const TEMPLATE: &str = include_str!("plugin.js");
const FIRST_WORDS: &str = "// Written by `hookhost init";
const SETTINGS_LINE: &str = "const SETTINGS = ";
const ARGUMENTS: &str = r#""run", "--client", "opencode""#;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    fail_closed: bool,
    timeouts_ms: BTreeMap<String, u64>,
}

impl Settings {
    /// A project's formatter may have spread the settings over several lines, or changed quotes.
    fn within(text: &str) -> Self {
        let read = || {
            let (_, rest) = text.split_once(SETTINGS_LINE)?;
            let lines: Vec<&str> =
                rest.lines().take_while(|line| !line.trim().is_empty()).collect();
            let object = lines.join("\n");
            let root = CstRootNode::parse(object.trim_end_matches(';'), &ParseOptions::default());
            serde_json::from_value(root.ok()?.to_serde_value()?).ok()
        };
        read().unwrap_or_default()
    }

    fn as_plugin(&self) -> String {
        let settings = format!("{SETTINGS_LINE}{};", serde_json::json!(self));
        TEMPLATE
            .lines()
            .flat_map(|line| [if line.starts_with(SETTINGS_LINE) { &settings } else { line }, "\n"])
            .collect()
    }
}

pub struct Plugin(pub &'static Vocabulary);

impl HookFormat for Plugin {
    fn register(
        &self,
        source: &Arc<Source>,
        needs: &Needs,
        how: &EntryOptions,
    ) -> Result<String, Diagnostic> {
        if !source.text.trim().is_empty() && !source.text.starts_with(FIRST_WORDS) {
            let message = "hookhost did not write this file, and leaves it as it is".into();
            return Err(source.error("foreign-plugin", 0..0, message).fix("give it another name"));
        }
        let old = Settings::within(&source.text);
        // Keep a longer timeout that the user has set.
        let longer = |(&hook, timeout): (&&str, &Duration)| {
            let chosen = old.timeouts_ms.get(hook).copied().unwrap_or_default();
            (hook.into(), chosen.max(timeout.as_millis() as u64))
        };
        let mut timeouts_ms = if how.only_adds { old.timeouts_ms.clone() } else { BTreeMap::new() };
        timeouts_ms.extend(self.0.native_timeouts(needs).iter().map(longer));
        let fail_closed = how.fail_closed || old.fail_closed;
        let settings = Settings { fail_closed, timeouts_ms };
        Ok(match settings.as_plugin() {
            _ if settings.timeouts_ms.is_empty() => String::new(),
            plugin if how.is_standby => {
                plugin.replace(ARGUMENTS, &format!("{ARGUMENTS}, {STANDBY_FLAG:?}"))
            }
            plugin => plugin,
        })
    }

    fn events_in(&self, file: &Arc<Source>) -> BTreeMap<String, Duration> {
        let native = Settings::within(&file.text).timeouts_ms.into_iter();
        self.0.common_timeouts(native.map(|(hook, ms)| (hook, Duration::from_millis(ms))))
    }
}

pub struct Files;

impl Registration for Files {
    fn user_folder(&self, places: &Places) -> PathBuf {
        folder_from("XDG_CONFIG_HOME", ".config", places).join("opencode")
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        let folder =
            if is_users { self.user_folder(places) } else { places.project.join(".opencode") };
        folder.join("plugins/hookhost.js")
    }

    fn standby(&self, places: &Places) -> Option<Standby> {
        let file = self.user_folder(places).join("plugins/hookhost-standby.js");
        Some(Standby { file, manifest: None })
    }

    fn controls(&self, places: &Places) -> Vec<PathBuf> {
        ["opencode.json", "opencode.jsonc"].map(|name| places.project.join(name)).into()
    }

    /// The client silently skips a plugin that fails to load.
    fn obstacles(&self, places: &Places, _: bool) -> Vec<Diagnostic> {
        let files = self.loaded_files(places);
        let sources = files.iter().filter_map(|file| Source::read(file).ok());
        let is_changed = |source: &Arc<Source>| {
            !source.text.lines().eq(Settings::within(&source.text).as_plugin().lines())
        };
        let obstacle = |source: Arc<Source>| {
            let message = format!(
                "{} is not what this hookhost writes, and OpenCode skips a plugin that fails to load",
                places.show(&source.path)
            );
            Diagnostic::error("changed-plugin", message)
                .fix("run `hookhost init --client opencode` again")
        };
        sources.filter(is_changed).map(obstacle).collect()
    }
}
