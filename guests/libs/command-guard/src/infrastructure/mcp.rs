//! MCP tools whose names say that they destroy something. Each breaks the rule that the same act
//! would break in the shell.

use hookhost_guard_core::{McpCall, Rule};
use hookhost_shell::is_one_of;

#[rustfmt::skip]
const DESTROYING_VERBS: &[&str] = &[
    "delete", "drop", "destroy", "remove", "purge", "terminate", "wipe", "truncate", "uninstall",
    "flush",
];
/// Words that can follow the noun without changing what is destroyed.
const FILLERS: &[&str] =
    &["tool", "by", "id", "name", "all", "force", "permanently", "many", "data"];

/// The nouns, in the singular, and the rule that destroying one of them breaks.
#[rustfmt::skip]
const THINGS: &[(&[&str], &str)] = &[
    (&["database", "db", "schema", "keyspace"], "database.drop"),
    (&["table", "collection", "dataset"], "database.drop-table"),
    (&["namespace"], "kubernetes.delete-namespace"),
    (&["organization", "org", "account", "subscription"], "cloud.delete"),
    (&["repository", "repo", "release", "package"], "hosting.delete"),
    (&["bucket"], "cloud.delete-storage"),
    (&["volume"], "docker.delete-volumes"),
    (&["stack", "infrastructure"], "infra.destroy"),
    (&["chart", "pvc"], "kubernetes.delete"),
    (&[
        "project", "cluster", "instance", "server", "vm", "droplet", "app", "application", "service", "deployment", "site",
        "worker", "function", "environment", "workspace", "zone", "domain", "backup", "snapshot", "queue", "topic", "secret",
        "branch", "resource",
    ], "cloud.delete"),
];

pub fn broken_rule(call: &McpCall) -> Option<&'static Rule> {
    let id = rule_id(call).filter(|_| !call.is_dry_run())?;
    super::rules().into_iter().find(|rule| rule.id == id)
}

fn rule_id(call: &McpCall) -> Option<&'static str> {
    let has_no_filter = || {
        call.argument("filter")
            .is_none_or(|filter| filter.as_object().is_some_and(|fields| fields.is_empty()))
    };
    if call.has_word(&["flushall", "flushdb"])
        || call.words.ends_with(&["flush".into(), "all".into()])
    {
        return Some("database.flush");
    }
    if call.has_word(&["reset"])
        && call.has_word(&["database", "db", "branch", "migrate"])
        && !call.has_word(&["git", "password"])
    {
        return Some("database.reset");
    }
    if !call.has_word(DESTROYING_VERBS)
        || call.has_word(&["from", "get", "list", "check", "git", "kubectl"])
    {
        return None;
    }
    if call.has_word(&["many", "all"])
        && call.argument("collection").or(call.argument("table")).is_some()
    {
        return has_no_filter().then_some("database.every-row");
    }
    // The last noun names the thing destroyed: `delete_project_item` leaves the project.
    let is_a_noun =
        |word: &&String| !is_one_of(word, DESTROYING_VERBS) && !is_one_of(word, FILLERS);
    let noun = call.words.iter().rfind(is_a_noun)?;
    let kind = call.texts(&["kind", "resourcetype"]).first().map(|kind| kind.to_lowercase());
    let noun = kind.as_ref().filter(|_| noun.starts_with("resource")).unwrap_or(noun);
    let singulars = [
        noun.as_str(),
        noun.trim_end_matches('s'),
        noun.trim_end_matches("es"),
        &noun.replace("ies", "y"),
    ];
    let is_named = |nouns| singulars.iter().any(|singular| is_one_of(singular, nouns));
    THINGS.iter().find(|(nouns, _)| is_named(nouns)).map(|(_, rule)| *rule)
}

#[cfg(test)]
mod tests {
    use hookhost_sdk::call::McpTool;

    use super::*;

    #[test]
    fn each_noun_breaks_its_rule() {
        for (nouns, id) in THINGS {
            for tool in nouns.iter().map(|noun| format!("delete_{noun}")) {
                let call =
                    McpCall::of(&McpTool { server: "any".into(), tool, arguments: "{}".into() });
                assert_eq!(broken_rule(&call).map(|rule| rule.id), Some(*id));
            }
        }
    }
}
