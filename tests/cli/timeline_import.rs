//! The `timeline` import gives a guest what its grants reach, and no more.

use serde_json::json;

use crate::support::*;

fn seen_with(project: &Project, keys: &str) -> String {
    project.probe(json!([["timeline"], ["stops"]]), keys);
    project.outcomes().join("\n")
}

#[test]
fn names_need_stat_and_diffs_need_read_and_what_was_typed_needs_records() {
    let (project, key) = (Project::committed(), secret(1));
    project.turn(&[&format!(
        "echo 'one {key}' > a.txt; echo two > docs/b.txt; git add docs; git commit -qm Third"
    )]);
    lacks(&seen_with(&project, ""), "Step");

    let named = seen_with(&project, "stat = '{project}/**'");
    holds(&named, "a.txt");
    holds(&named, "lacks `repo = true`");
    holds(&named, "add `records = true`");
    for hidden in ["one", "LineCounts", "Go on", "./tool", "Third"] {
        lacks(&named.replace("None", "").replace("undone", ""), hidden);
    }

    let read = seen_with(&project, "read = '{project}/**'\nexcept = '{project}/docs'\nrepo = true");
    holds(&read, "+one ***");
    holds(&read, "Third");
    lacks(&read, &key);
    lacks(&read, "b.txt");
}
