//! What every other crate of the host builds on: files, processes, text, limits and errors.

mod deadline;
mod diagnostic;
pub mod disk;
mod failure;
pub mod limits;
mod log;
pub mod path_text;
pub mod platform;
pub mod process;
mod record;
mod spelling;
mod sync;
pub mod text;

pub use deadline::Deadline;
pub use diagnostic::{Consequence, Diagnostic, Severity, Source, Span};
pub use failure::{Failure, FailureKind};
pub use log::Log;
pub use record::Record;
pub use spelling::Speller;
pub use sync::{MemoryOutput, lock};
