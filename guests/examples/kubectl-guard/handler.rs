pub mod hookhost;

use hookhost::{Effect, Event, Result};

fn handle(_event: &Event) -> Result<Vec<Effect>> {
    for command in hookhost::commands()? {
        if !command.runs("kubectl") || command.has_subcommand(&["get", "describe", "logs"]) {
            continue;
        }
        match command.option("--context").map(|context| context.known()) {
            Some(None) => return Ok(vec![Effect::ask("This context may be production.")]),
            Some(Some(name)) if name.starts_with("prod") => {
                return Ok(vec![Effect::deny("Production is read-only.")]);
            }
            _ => {}
        }
    }
    Ok(Vec::new())
}
