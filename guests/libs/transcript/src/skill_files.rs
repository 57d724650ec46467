//! The skill tracker's files, relative to `logs/`. The archiver knows them too, since they hold
//! skill arguments, which `archive resanitize` and `archive remove` must reach.

/// What the name of each starts with.
pub const PREFIX: &str = "skill-";
pub const JOURNAL: &str = "skill-journal.jsonl";
/// Held for a moment to add to the journal, or to put a redacted one in its place.
pub const JOURNAL_LOCK: &str = "skill-journal.lock";
pub const TALLY: &str = "skill-tally.json";
/// The offset in the journal that the views have reached, apart because the tally can be large.
pub const CURSOR: &str = "skill-cursor";
/// Held to write the tally, the cursor or a view.
pub const VIEWS_LOCK: &str = "skill-usage.lock";
