//! The flags that say whose settings a command changes.

use std::path::PathBuf;

use hookhost_clients as clients;
use hookhost_setup::managed::Managed;
use hookhost_setup::target::Choice;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// The agent [default: claude]
    #[arg(long, value_name = "NAME", value_parser = clients::names())]
    client: Option<String>,
    /// For all your projects
    #[arg(long, conflicts_with_all = ["local", "plugin"])]
    user: bool,
    /// Use settings.local.json, which your team does not share
    #[arg(long, conflicts_with = "plugin")]
    local: bool,
    /// For the plugin in this folder
    #[arg(long, value_name = "DIR")]
    plugin: Option<PathBuf>,
    /// For everyone on a machine, as its administrator. With DIR, the files go there, to be deployed
    #[arg(long, value_name = "DIR",  conflicts_with_all = ["user", "local", "plugin"])]
    managed: Option<Option<PathBuf>>,
    /// With --managed: where hookhost is on those machines [default: where it is here]
    #[arg(long, value_name = "FILE", requires = "managed")]
    binary: Option<PathBuf>,
}

impl TargetArgs {
    pub fn choice(&self) -> anyhow::Result<Choice> {
        let named = self.client.as_deref().and_then(clients::named).map(|client| client.name);
        if let Some(client) = named.filter(|name| *name != clients::DEFAULT.name) {
            anyhow::ensure!(
                !self.local && self.plugin.is_none() && self.managed.is_none(),
                "--local, --plugin and --managed are for Claude Code; leave them out, or add --user"
            );
            return Ok(Choice::Other { client, is_users: self.user });
        }
        if let Some(staged_in) = self.managed.clone() {
            return Ok(Choice::Managed(Managed { staged_in, binary: self.binary.clone() }));
        }
        Ok(match &self.plugin {
            Some(root) => Choice::Plugin(root.clone()),
            None if self.user => Choice::User,
            None if self.local => Choice::Local,
            None => Choice::Project,
        })
    }
}
