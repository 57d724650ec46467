//! How the commands print.

use hookhost_sdk::Result;
use hookhost_sdk::cli::{self, Format};

#[derive(clap::Args)]
pub struct Output {
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

impl Output {
    /// Prints `data` as JSON, or has `as_text` print it.
    pub fn print<T: serde::Serialize>(
        &self,
        data: &T,
        as_text: impl FnOnce(&T) -> Result<()>,
    ) -> Result<()> {
        if self.format == Format::Json { cli::print_json(data) } else { as_text(data) }
    }
}

/// Shortens a timestamp to the form `2026-03-04 09:15`.
pub fn minute_of(time: &str) -> String {
    time.chars().take(16).collect::<String>().replace('T', " ")
}
