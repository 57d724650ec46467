//! Text that a call spells out and puts into a message, an issue, a pull request or a gist.

use hookhost_guard_core::Finding;
use hookhost_sdk::call::{self, McpTool, ToolCall};
use hookhost_shell::command::Command;
use hookhost_shell::{Invocation, Machine, post_of};

use crate::inspector::{Guesses, Inspector, text_of};
use crate::rules::{PUBLISH, finding};
use crate::writes::words_of;

const MESSAGE_FILES: &[&str] = &["-F", "--file", "--body-file", "--notes-file", "--input"];
#[rustfmt::skip]
const MCP_POSTS: &[&str] = &[
    "issue", "pull", "merge_request", "gist", "comment", "commit", "review", "push_files",
    "update_file", "message", "post",
];

pub fn findings(inspector: &Inspector) -> Vec<Finding> {
    let calls = inspector.leaks.analysis.invocations.iter();
    let mut posts = Vec::from_iter(
        calls.filter_map(|call| Some((post_of(call)?.to_string(), text_of_post(call, inspector)))),
    );
    if let Ok(Some(ToolCall::Mcp(tool))) = call::current()
        && is_a_post(&tool)
    {
        posts.push((tool.tool, tool.arguments));
    }
    let check = |(what, text): (String, String)| {
        let names =
            inspector.secrets_in(&text, Guesses::ByPlace).into_iter().map(|found| found.name);
        let finding = finding(
            &PUBLISH,
            names.collect(),
            &format!("by `{what}`"),
            &inspector.leaks.workspace.cwd,
        )?;
        Some(Finding { is_about_the_line: true, ..finding })
    };
    posts.into_iter().filter_map(check).collect()
}

fn is_a_post(tool: &McpTool) -> bool {
    let name = tool.tool.to_lowercase();
    let only_reads =
        name.split(['_', '-']).any(|word| ["get", "list", "search", "read"].contains(&word));
    !only_reads && MCP_POSTS.iter().any(|noun| name.contains(noun))
}

/// The call's words, git's message file, and what the line itself has written to a file that it sends.
fn text_of_post(call: &Invocation, inspector: &Inspector) -> String {
    let (command, written) = (Command::of(call), &inspector.leaks.analysis.written);
    let named = command
        .options
        .iter()
        .filter(|option| option.names.iter().any(|it| MESSAGE_FILES.contains(&&**it)));
    let mut texts = vec![words_of(call)];
    for (file, is_named) in named
        .filter_map(|option| Some((option.value.as_ref()?, true)))
        .chain(command.operands.iter().map(|it| (it, false)))
    {
        let path = command.folder.join(file).normalized();
        match written.get(&path) {
            Some(content) if is_named || call.program != "git" => texts.push(content.to_string()),
            None if is_named && call.program == "git" && call.machine == Machine::Local => {
                texts.push(text_of(&path))
            }
            _ => {}
        }
    }
    texts.join("\n")
}
