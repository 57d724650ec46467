//! Completion, through the script that bash loads.

use crate::support::*;

/// What bash offers for the last word of a line.
fn offered(project: &Project, line: &str) -> Vec<String> {
    let script = r#"eval "$(hookhost completions bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        function=$(complete -p hookhost) function=${function#*-F }
        ${function% *} hookhost "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = project.command("bash");
    bash.args(["-c", script, "bash", "hookhost"]).args(line.split(' '));
    let run = finish(bash, "").exits(0);
    assert_eq!(run.stderr, "");
    run.stdout.split_whitespace().map(String::from).collect()
}

#[test]
fn commands_and_the_options_of_a_guests_command_are_completed() {
    let project = Project::new();
    assert_eq!(offered(&project, "un"), ["undo", "uninstall"]);
    assert_eq!(offered(&project, "archive sea"), ["search"]);
    assert_eq!(offered(&project, "report --sin"), ["--since"]);
    assert_eq!(offered(&project, "run --client co"), ["codex", "copilot"]);
}

#[test]
fn the_ids_of_stops_turns_and_calls_are_completed_newest_first() {
    let project = Project::committed();
    assert!(offered(&project, "undo --to ").is_empty());
    project.turn(&["echo a > first.txt"]);
    project.turn(&["true", "echo b > second.txt"]);
    let listed = project.ok("undo list").stdout;
    let first_words = listed.lines().filter_map(|line| line.split_whitespace().next());
    let ids: Vec<&str> = first_words.filter(|word| word.len() == 8).collect();
    assert_eq!(ids.len(), 4, "{listed}");
    assert_eq!(offered(&project, "undo --to "), ids);
    assert_eq!(offered(&project, &format!("undo show {:.6}", ids[1])), [ids[1]]);
    // With no candidate, bash completes paths itself.
    assert!(offered(&project, "undo sec").is_empty());

    let stop = |line| {
        let answer = project.bash(line).to_string();
        answer.split_once("hookhost allow ").unwrap().1[..8].to_owned()
    };
    let [older, newer] = ["git push -f origin main", "terraform destroy -auto-approve"].map(stop);
    assert_eq!(offered(&project, "allow ")[..2], [newer, older]);
}
