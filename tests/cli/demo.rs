//! `hookhost demo`

use std::fs;

use regex_lite::Regex;

use crate::support::*;

/// The words of a demo, without the ids, the times and the folder that differ between runs.
fn stable_words(text: &str) -> Vec<String> {
    let varying = Regex::new(r"\b[0-9a-f]{7,8}\b|\d{4}-\d\d-\d\d \d\d:\d\d|/\S*/project").unwrap();
    varying.replace_all(text, "*").split_whitespace().map(String::from).collect()
}

#[test]
fn the_demo_goes_as_the_readme_shows_and_leaves_nothing_behind() {
    let project = Project::with_repository();
    let temp = project.path("~/temp");
    fs::create_dir(&temp).unwrap();
    let before = files_under(&project.home);
    let mut demo = project.command(BINARY);
    // Under a git hook or an agent, such variables lead to the user's own repository.
    demo.env("GIT_DIR", project.path(".git")).env("CLAUDE_PROJECT_DIR", &project.root);
    demo.arg("demo").env("TMPDIR", &temp).env("CLAUDECODE", "1");
    let run = finish(demo, "").exits(0);

    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let (_, shown) = readme.split_once("$ hookhost demo\n").unwrap();
    let (shown, _) = shown.split_once("```").unwrap();
    assert_eq!(stable_words(&run.stdout), stable_words(shown), "{}", run.stdout);
    assert_eq!(fs::read_dir(temp).unwrap().count(), 0);
    assert_eq!(files_under(&project.home), before);
}
