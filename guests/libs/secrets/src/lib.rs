//! Finds secrets in text. A [`Scanner`] goes by their form and their place. [`Known`] goes by their
//! values, which it learns from the files and variables that hold them.

mod call;
mod escapes;
mod excerpts;
pub mod file_names;
mod known;
mod learn;
mod needles;
mod on_disk;
mod scan;
mod settings;
pub mod sources;
pub mod stores;
mod terraform;

pub use self::call::Call;
pub use self::known::Known;
pub use self::learn::{Content, Secret, is_strong};
pub use self::on_disk::{Unread, content_of, text_at};
pub use self::scan::{Config, Finding, Kind, Markers, Scanner, has_sure_form, markers_in, redact};
