//! What is committed and derived from something else is current, and the docs' examples work.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::Digest;

use crate::support::*;

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_under(&Path::new(ROOT).join("docs"))
        .into_iter()
        .chain(["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name)));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn each_built_guest_matches_its_digest() {
    let dist = Path::new(ROOT).join("guests/dist");
    for guest in ["guards", "sanitizer", "skill-tracker", "archiver", "archiver-commands", "budget"]
    {
        let digest = hex::encode(sha2::Sha256::digest(
            fs::read(dist.join(format!("{guest}.wasm"))).unwrap(),
        ));
        assert_eq!(
            digest + "\n",
            fs::read_to_string(dist.join(format!("{guest}.sha256"))).unwrap()
        );
    }
}

#[test]
fn the_rule_reference_is_generated_from_the_rules() {
    let packs =
        command_guard::packs().map(|(pack, rules)| (format!("command-guard: {pack}"), rules));
    let sections = packs.into_iter().chain([
        ("path-guard".into(), path_guard::RULES.to_vec()),
        ("secrets".into(), secret_guard::RULES.to_vec()),
    ]);
    let sections: String =
        sections.map(|(title, rules)| format!("\n## {title}\n\n{}", rule_list(&rules))).collect();
    let expected = format!(
        "# Rule reference\n\nEach rule stops a call that would do what follows its name. It asks, unless it is marked as denying.\n`UPDATE_DOCS=1 cargo test rule_reference` generates this page.\n{sections}"
    );
    let path = Path::new(ROOT).join("docs/rule-reference.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == expected,
        "run `UPDATE_DOCS=1 cargo test rule_reference`"
    );
}

#[test]
fn every_policy_in_the_docs_is_valid_and_its_examples_pass() {
    let (project, mut checked) = (Project::new(), 0);
    project.write("NOTES.md", "notes");
    project.write("~/work/policies/team.toml", "version = 1");
    for (path, page) in pages() {
        for block in blocks(&page, "toml") {
            let version = if block.contains("version = 1") { "" } else { "version = 1\n" };
            // Any guest of the user's own stands for itself.
            let own = block.split("guest = \"").skip(1).filter_map(|rest| rest.split('"').next());
            let undeclared = own
                .filter(|name| name.starts_with("stop-"))
                .map(|name| format!("\n[guest.{name}]\nsource = \"{PROBE}\""));
            project.write("~/.claude/guests/no-todo.wasm", fs::read(PROBE).unwrap());
            project.write(
                "~/.claude/hookhost.toml",
                format!("{version}{block}{}", undeclared.collect::<String>()),
            );
            let run = project.run("validate");
            assert_eq!(run.status, 0, "{path:?}:\n{}", run.stdout);
            if block.contains("examples") {
                project.ok("guest test");
            }
            checked += 1;
        }
    }
    assert!(checked > 8);
}

/// In a `console` block, each `$ ` line is run, and the lines under it must be in its output.
#[test]
fn every_console_session_in_the_docs_goes_as_shown() {
    let mut checked = 0;
    for (_, page) in pages() {
        let project = Project::new();
        project.copy_recorded_transcripts();
        for step in blocks(&page, "console")
            .iter()
            .flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ "))
        {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            assert!(command.contains("hookhost "), "{command}");
            let run = project.shell(command, "");
            assert!(run.status == 0 || !shown.is_empty(), "{command}: {run:?}");
            let output =
                (run.stdout + &run.stderr).replace(project.root.to_str().unwrap(), "/home/you/app");
            shown
                .lines()
                .flat_map(|line| line.split('…'))
                .for_each(|part| holds(&output, part.trim()));
            checked += 1;
        }
    }
    assert!(checked > 8);
}

#[test]
fn each_figure_of_the_readme_stands_on_the_page_that_it_cites() {
    let read = |name: &str| fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let readme = read("README.md");
    let section = readme.split("\n## ").find_map(|it| it.strip_prefix("Figures\n\n")).unwrap();
    let number = regex_lite::Regex::new(r"\d([\d,./]*\d)?").unwrap();
    for paragraph in section.split("\n\n") {
        let page = read(paragraph.split_once("](").unwrap().1.split([')', '#']).next().unwrap());
        for figure in number.find_iter(paragraph) {
            holds(&page, &format!("| {} |", figure.as_str()));
        }
    }
}

#[test]
fn links_and_named_tests_exist() {
    let tests: String = files_under(&Path::new(ROOT).join("tests/cli"))
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    for (path, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_there = file.exists() && (heading.is_empty() || has_heading(&file, heading));
            assert!(is_there, "{path:?} links to {link}");
        }
        let names = page.split('`').skip(1).step_by(2).filter(|code| {
            code.matches('_').count() > 3
                && code.chars().all(|c| c.is_ascii_lowercase() || c == '_')
        });
        names.for_each(|name| {
            assert!(tests.contains(&format!("fn {name}(")), "{path:?} names the test {name}")
        });
    }
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let text = fs::read_to_string(page).unwrap();
    text.lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

/// The rules as a Markdown list. Each rule's advice is in the reason that it gives.
fn rule_list(rules: &[&hookhost_guard_core::Rule]) -> String {
    let item = |rule: &&hookhost_guard_core::Rule| {
        let is_denied = rule.verdict == hookhost_guard_core::Verdict::Deny;
        format!("- `{}`{}: {}\n", rule.id, if is_denied { " (denies)" } else { "" }, rule.harm)
    };
    rules.iter().map(item).collect()
}
