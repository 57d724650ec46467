//! `branch`, `options` and `unless`.

use serde_json::json;

use crate::support::*;

fn with_rule(project: Project, hook: &str, rule: &str) -> Project {
    project.policy(&format!(
        "[[hook]]\non = \"PreToolUse\"\nguest = \"rules\"\n{hook}\n[[guest.rules.config.rule]]\nid = \"r\"\ndeny = \"No.\"\n{rule}"
    ));
    project
}

#[track_caller]
fn check(project: &Project, denied: &[&str], asked: &[&str], passed: &[&str]) {
    let silence = verdict(&project.bash("true")).to_owned();
    for (expected, commands) in [("deny", denied), ("ask", asked), (&silence, passed)] {
        commands
            .iter()
            .for_each(|command| assert_eq!(verdict(&project.bash(command)), expected, "{command}"));
    }
}

#[test]
fn an_option_counts_however_it_is_spelled_and_unless_judges_the_same_command() {
    let rule = "program = 'kubectl'\noptions = { '--namespace' = 'prod.*' }\nunless = { args = 'get|logs' }";
    check(
        &with_rule(Project::new(), "", rule),
        &[
            "kubectl -nprod delete pod x",
            "export N=prod-eu; sudo sh -c \"kubectl delete pod x --namespace=$N\"",
            "kubectl -n prod get pods && kubectl -n prod delete pod x",
            "for n in dev prod; do kubectl -n $n delete pod x; done",
            "N=prod; if a; then N=dev; fi; kubectl -n prod delete pod x",
            "F='-n prod'; kubectl $F delete pod x",
        ],
        &[
            "kubectl -n $N delete pod x",
            "kubectl -n ${N:-dev} delete pod x",
            "kubectl -n $(whoami) delete pod x",
            "N=prod; a && N=dev; kubectl -n $N delete pod x",
            "N=prod; if a; then N=dev; else kubectl -n $N delete pod x; fi",
            "kubectl -n $(a && echo dev || echo prod) delete pod x",
            "kubectl $FLAGS delete pod x",
            "kubectl -n prod $VERB pod x",
            "$KUBECTL --namespace prod delete pod x",
        ],
        &[
            "kubectl -n $N get pods",
            "kubectl -n dev delete pod $P; echo -n prod",
            "echo kubectl -n prod delete",
        ],
    );
}

#[test]
fn the_branch_is_that_of_the_commands_own_checkout_once_the_line_has_switched() {
    let project = with_rule(
        Project::committed(),
        "repo = true",
        "program = 'git'\nargs = 'commit'\nbranch = 'main'",
    );
    project.git("branch -M main").git("branch topic").git("worktree add -q other -b side");
    check(
        &project,
        &[
            "git commit -m x",
            "git checkout -- . && git commit -m x",
            "git -C other switch -c a; git commit",
        ],
        &["cd $D && git commit -m x", "git switch - && git commit -m x"],
        &[
            "git checkout topic && git commit",
            "git checkout -b new && git commit",
            "git -C other commit",
            "cd other && git commit",
        ],
    );
    project.git("switch -q topic");
    check(&project, &["git switch main && git commit -m x"], &[], &["git commit -m x"]);
}

#[test]
fn unless_exempts_only_the_path_or_the_program_that_it_names() {
    let project = with_rule(Project::new(), "", "path = 'gen/**'\nunless = { path = '*.md' }");
    check(&project, &["touch gen/a.md gen/a.rs", "rm -r gen"], &[], &["touch gen/a.md"]);
    assert_eq!(
        verdict(&project.tool("Write", json!({"file_path": project.path("gen/a.rs")}))),
        "deny"
    );
    let project = with_rule(project, "", "path = 'gen/**'\nunless = { program = 'touch' }");
    check(&project, &["touch gen/a; echo x > gen/a"], &[], &["touch gen/a"]);
}

#[test]
fn validate_points_at_a_wrong_condition() {
    for (rule, message, shown) in [
        ("branch = 'main'", "repo = true", "branch = 'main'"),
        ("unless = { arg = 'x' }", "did you mean `args`", "unless = "),
        ("options = { '--a.b' = '(' }", "is no regex", "options = "),
        ("options = { context = 'x' }", "is no option", "options = "),
        ("unless = {}", "switches the rule off", "unless = "),
    ] {
        with_rule(Project::new(), "", rule).run("validate").exits(1).says(message).says(shown);
    }
}

#[test]
fn a_subcommand_is_seen_past_options() {
    let project = Project::new();
    project.policy(
        r#"
        [[hook]]
        on = "PreToolUse"
        guest = "rules"
        [[guest.rules.config.rule]]
        id = "git"
        program = ["git", "docker", "cargo"]
        subcommand = ["push", "stash (drop|clear)", "compose down"]
        deny = "No."
        [[guest.rules.config.rule]]
        id = "kubectl"
        program = "kubectl"
        unless = { subcommand = "get|logs" }
        deny = "No."
        "#,
    );
    for (line, expected) in [
        ("git -C push -c a=b --no-pager push", "deny"),
        ("git stash --quiet drop", "deny"),
        ("docker --tls compose -f a.yml --dry-run -p x down", "deny"),
        ("cargo +nightly push", "deny"),
        ("docker compose up down", "none"),
        ("git -C push status", "none"),
        ("git stash push", "none"),
        ("git log -- push", "none"),
        ("git", "none"),
        ("git $VERB", "ask"),
        ("kubectl -n delete get pods", "none"),
        ("kubectl -n logs delete pod get", "deny"),
        ("kubectl --unheard-of get delete pod", "ask"),
    ] {
        assert_eq!(verdict(&project.bash(line)), expected, "{line}");
    }
}
