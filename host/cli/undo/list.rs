//! `hookhost undo list`

use hookhost_base::path_text;
use hookhost_base::text::clip;
use hookhost_repo::Places;
use hookhost_store::snapshots::{Plan, Snapshot, Store};
use serde_json::{Value, json};

use super::choose::readable;
use crate::output::{self, Format};
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// Show this many
    #[arg(long, short = 'n', default_value_t = 20, value_name = "COUNT")]
    limit: usize,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

pub fn run(args: &Args, store: &Store, places: &Places) {
    let listed = store.list();
    let plans =
        readable(store, listed.iter()).take(args.limit).map(|snapshot| Plan::new(snapshot, &[]));
    if args.format == Format::Json {
        output::json(&plans.map(|plan| to_json(&plan)).collect());
        return;
    }
    if listed.is_empty() {
        println!("This project has no snapshots in {}.", places.show(&store.folder));
        return;
    }
    let heading =
        ["ID", "TIME (UTC)", "SAVED", "DIFFER NOW", "LEFT OUT", "TAKEN"].map(String::from);
    output::table([heading.to_vec()].into_iter().chain(plans.map(|plan| row(&plan))));
    if listed.len() > args.limit {
        println!("--limit {} shows them all.", listed.len());
    }
}

fn count_saved(snapshot: &Snapshot) -> usize {
    snapshot.files.len()
        + snapshot.repositories.iter().map(|saved| saved.references.len()).sum::<usize>()
}

fn row(plan: &Plan) -> Vec<String> {
    let snapshot = &plan.snapshot;
    vec![
        snapshot.id.clone(),
        snapshot.time.naive_utc().format("%F %T").to_string(),
        count_saved(snapshot).to_string(),
        plan.count_lost().to_string(),
        snapshot.left_out.len().to_string(),
        clip(&super::show::trigger(snapshot), 60),
    ]
}

fn to_json(plan: &Plan) -> Value {
    let snapshot = &plan.snapshot;
    let references = snapshot.repositories.iter().flat_map(|saved| &saved.references);
    json!({
        "id": snapshot.id,
        "time": snapshot.time,
        "occasion": snapshot.trigger,
        "before": snapshot.before,
        "project": path_text::encode(&snapshot.project),
        "files": snapshot.files.iter().map(|file| path_text::encode(&file.path)).collect::<Value>(),
        "references": references.map(|reference| reference.name.as_str()).collect::<Value>(),
        "differ_now": plan.count_lost(),
        "left_out": snapshot.left_out,
    })
}
