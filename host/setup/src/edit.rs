//! A planned change to a user's file, not yet saved.

use std::sync::Arc;

use anyhow::Context;
use hookhost_base::Source;

pub struct Edit {
    pub source: Arc<Source>,
    pub text: String,
}

impl Edit {
    pub fn changes_the_file(&self) -> bool {
        self.source.text != self.text
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let path = &self.source.path;
        match self.changes_the_file() {
            false => Ok(()),
            // A symlink's target is someone's dotfile, and has to stay valid JSON.
            true if self.text.is_empty()
                && path.is_symlink()
                && path.extension().is_some_and(|end| end == "json") =>
            {
                self.source.save("{}\n")
            }
            true if self.text.is_empty() => std::fs::remove_file(path)
                .with_context(|| format!("cannot remove {}", path.display())),
            true => self.source.save(&self.text),
        }
    }
}
