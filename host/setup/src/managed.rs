//! An administrator's policy, and the drop-in of Claude Code's managed settings that runs it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hookhost_base::disk::real_path_or_given;
use hookhost_base::platform;
use hookhost_clients::claude::settings::{MANAGED_ARGUMENTS, MANAGED_DROP_INS, own_drop_in};
use hookhost_clients::{EntryOptions, Settings};
use hookhost_repo::places::POLICY_FILE;

use crate::guests;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Managed {
    /// The folder from which the files will be deployed. None writes them to their final place.
    pub staged_in: Option<PathBuf>,
    /// Where hookhost is on the machines that get the files.
    pub binary: Option<PathBuf>,
}

impl Managed {
    pub fn policy(&self) -> PathBuf {
        self.folder().join(POLICY_FILE)
    }

    pub fn settings(&self) -> PathBuf {
        own_drop_in(&self.folder())
    }

    fn folder(&self) -> PathBuf {
        real_path_or_given(self.staged_in.as_deref().unwrap_or(platform::managed_settings_folder()))
    }

    /// The requested binary, or else the registered binary, or else the running binary.
    pub fn binary(&self) -> anyhow::Result<PathBuf> {
        let registered = || Settings::open(&self.settings()).ok()?.managed_binary();
        let binary = match self.binary.clone().or_else(registered) {
            Some(binary) => binary,
            None => {
                std::env::current_exe().context("cannot tell where hookhost is; give --binary")?
            }
        };
        ensure!(binary.is_absolute(), "--binary takes an absolute path, since a user sets PATH");
        Ok(binary)
    }

    /// The registration fails closed. Otherwise, removing the binary would disable the policy.
    pub fn registration(&self) -> anyhow::Result<EntryOptions> {
        let quoted = |path: &Path| -> anyhow::Result<String> {
            let text = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
            Ok(shlex::try_quote(text)?.into_owned())
        };
        let deployed_policy = platform::managed_settings_folder().join(POLICY_FILE);
        Ok(EntryOptions {
            fail_closed: true,
            arguments: format!("{MANAGED_ARGUMENTS}{}", quoted(&deployed_policy)?),
            program: Some(quoted(&self.binary()?)?),
            ..EntryOptions::default()
        })
    }

    /// Lets every user read the files, and only their owner write them, whatever the umask is.
    pub fn share(&self) -> anyhow::Result<()> {
        let folder = self.folder();
        let mut paths = vec![folder.join(MANAGED_DROP_INS), self.policy(), self.settings()];
        let copies = fs::read_dir(folder.join(guests::FOLDER)).into_iter().flatten().flatten();
        for copy in copies.map(|copy| copy.path()) {
            if copy.extension().is_some_and(|end| end == "wasm") {
                paths.extend([copy, folder.join(guests::FOLDER)]);
            }
        }
        // A staging folder is the user's own, and only its contents are deployed.
        if folder == Self::default().folder() {
            paths.push(folder);
        }
        for path in paths.iter().filter(|path| path.exists() && !path.is_symlink()) {
            let mode = if path.is_dir() { 0o755 } else { 0o644 };
            fs::set_permissions(path, platform::permissions_of(mode))
                .with_context(|| format!("cannot set the mode of {}", path.display()))?;
        }
        Ok(())
    }
}
