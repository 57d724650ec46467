//! The `shell` import, as `explain` shows it and as guests get it.

use serde_json::{Value, json};

use crate::support::*;

fn explained(project: &Project, command: &str) -> Value {
    project.pipe(&["explain", "--format", "json", command], "").exits(0).json()
}

/// Hooks that each tell the programs of the line.
fn probes(rights: &[&str]) -> Project {
    let project = Project::new();
    let hook = |(index, keys): (usize, &&str)| {
        probe_hook(&format!("p{index}"), "PreToolUse", json!([["programs"]]), keys)
    };
    project.policy(&rights.iter().enumerate().map(hook).collect::<String>());
    project
}

#[test]
fn unknown_parts_are_typed() {
    let project = Project::new();
    let call = &explained(&project, "cd src && sudo git -C lib commit -m \"a $X b\" > log")["call"];
    let git = &call["commands"][2];
    assert_eq!((&git["program"], &git["subcommands"]), (&json!("git"), &json!(["commit"])));
    assert_eq!(
        git["options"][1],
        json!({"names": ["-m", "--message"], "value": ["a ", null, " b"]})
    );
    assert_eq!(git["folder"], json!(project.path("src/lib")));
    assert_eq!((&call["paths"][0]["action"], &call["unknown"]), (&json!("write"), &Value::Null));

    assert_eq!(explained(&project, "rm 'x")["call"]["unknown"], "syntax");
    assert_eq!(explained(&project, &"$(".repeat(99))["call"]["unknown"], "too-complex");
    project.pipe(&["explain", "--call", "rm -r $X/a"], "").says("runs rm -r <unknown>/a");
}

#[test]
fn five_guests_parse_a_line_once() {
    let project = probes(&["", "", "read = '{project}/**'", "repo = true", ""]);
    let report = explained(&project, "cd a && sudo ls");
    assert_eq!(report["hooks"].to_string().matches("cd sudo ls").count(), 5, "{report}");
    assert_eq!(report["lines_parsed"], 1);
}

#[test]
fn a_script_is_shown_only_to_a_guest_that_may_read_it() {
    let may_read = "read = '{project}/**'";
    let others = [
        format!("{may_read}\nexcept = '{{project}}/*.sh'"),
        format!("{may_read}\nthrough = 'sanitizer'"),
    ];
    let project = probes(&[may_read, "", "stat = '/**'", &others[0], &others[1], may_read]);
    project.write("tidy.sh", "NEXT=hidden\nhidden\n");
    let report = explained(&project, ". ./tidy.sh; $NEXT");
    let sees =
        report["hooks"].as_array().unwrap().iter().map(|hook| hook.to_string().contains("hidden"));
    assert_eq!(sees.collect::<Vec<_>>(), [true, false, false, false, false, true], "{report}");
}
