//! The ids of stops, turns and calls, which the completion scripts ask for.

use hookhost_base::text::{clip, one_line};
use hookhost_repo::Places;

use crate::print::println;
use crate::{allow, undo};

/// The hidden command, which takes the words before the cursor.
pub const COMMAND: &str = "complete-ids";
const MOST_IDS: usize = 40;
const LONGEST_TITLE: usize = 70;

/// Prints the ids that could come next, newest first, each with a tab and its title.
pub fn run(typed: &[String], places: &Places) -> anyhow::Result<()> {
    let ids = match Vec::from_iter(typed.iter().map(String::as_str))[..] {
        ["allow", ..] => allow::newest_stops(MOST_IDS, places),
        ["undo", "list" | "clear", ..] | ["undo", .., "--session"] => Vec::new(),
        ["undo", ..] => undo::newest_steps(MOST_IDS, places)?,
        _ => Vec::new(),
    };
    for (id, title) in ids {
        println!("{}\t{}", one_line(&id), clip(&one_line(&title), LONGEST_TITLE));
    }
    Ok(())
}
