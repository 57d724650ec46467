//! The HTML page, tables in a terminal, and search.

use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

fn archived(lines: &[String]) -> Project {
    let project = Project::new();
    project.say("s", lines.concat());
    project.quiet("Stop", "s");
    project
}

#[test]
fn the_page_renders_markdown_and_diffs_and_leaves_the_rest_text() {
    let text = "**Bold** <img src=x> ![a](https://example.com/a.png) [b](javascript:x)\n\n<script>1</script>\n\n```rust\nfn é() { \"</pre>\" }\n```\n\u{1b}[2J";
    let mut through_shell: Value = serde_json::from_str(&result(4, 3, "", false)).unwrap();
    let hunk = json!({"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-<old>", "+new"]});
    through_shell["toolUseResult"] =
        json!({"bashEditDiff": {"files": [{"filePath": "/a.txt", "hunks": [hunk]}]}});
    let project = archived(&[
        prompt(1, "First question"),
        reply(2, "m", json!({"type": "text", "text": text}), 1),
        call(3, "Bash", json!({"command": "sed -i s/old/new/ a.txt"})),
        format!("{through_shell}\n"),
        call(
            5,
            "Edit",
            json!({"file_path": "/b.txt", "old_string": "same\nbefore", "new_string": "same\nafter"}),
        ),
    ]);
    let page = project.ok("archive show s --format html").stdout;
    for part in [
        "<strong>Bold</strong>",
        "class=\"keyword\">fn",
        "é",
        "<del>-&lt;old&gt;",
        " same\n<del>-before",
        "href=\"#turn-0\">First",
    ] {
        holds(&page, part);
    }
    for part in ["<img", "<script", "href=\"j", "href=\"h", "\u{1b}", "\"</pre>"] {
        lacks(&page, part);
    }
}

#[test]
fn a_subagent_is_nested_where_it_was_called() {
    let project = Project::new();
    project.copy_recorded_transcripts();
    project.ok("archive import");
    let page = project.ok("archive show f2997 --format html").stdout;
    let first = page.rfind("class=\"subagent\"").unwrap();
    assert!(page[..first].contains("<b>Agent (subagent") && page[first..].contains("id=\"turn-"));
}

#[test]
fn words_are_found_in_any_order_and_in_either_normal_form() {
    let project = archived(&[prompt(1, "the cafe\u{301} menu"), prompt(2, "déjà vu")]);
    for (query, is_found) in [
        ("-w vu café", true),
        ("-w menu de\u{301}ja\u{300}", true),
        ("vu café", false),
        ("-w menu tea", false),
    ] {
        let hits = project.ok(&format!("archive search {query} --format json")).json();
        assert_eq!(hits != json!([]), is_found, "{query}");
    }
}

#[test]
fn a_large_input_is_redacted_as_it_is_line_by_line() {
    let (project, key) = (Project::new(), secret(1));
    let block = format!("-----BEGIN PRIVATE KEY-----\n{}\n", "MIIEvQ9x".repeat(8));
    let part = |number| {
        format!("{}{}", prompt(number, &key).repeat(700), if number % 2 == 0 { &block } else { "" })
    };
    let file = project.write("large.jsonl", (0..12).map(part).collect::<String>());
    let one_by_one: String =
        (0..12).map(|number| project.pipe(&["sanitize"], part(number)).stdout).collect();
    assert!(project.ok(&format!("sanitize {}", file.display())).stdout == one_by_one);
    lacks(&one_by_one, "MIIEvQ9x");
}
