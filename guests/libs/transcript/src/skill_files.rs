//! The skill tracker's files, relative to `logs/`. The archiver knows them too, since they hold
//! skill arguments, which `archive resanitize` and `archive remove` must reach.

/// The start of every tracker file's name.
pub const PREFIX: &str = "skill-";
pub const JOURNAL: &str = "skill-journal.jsonl";
/// Held briefly to append to the journal, or to replace it with a redacted copy.
pub const JOURNAL_LOCK: &str = "skill-journal.lock";
pub const TALLY: &str = "skill-tally.json";
/// Holds the journal offset that the views have reached. It is not read from the large tally.
pub const CURSOR: &str = "skill-cursor";
/// Held to write the tally, the cursor or a view.
pub const VIEWS_LOCK: &str = "skill-usage.lock";
