//! `explain --call`: prints a call's JSON as readable lines.

use hookhost_base::text::one_line;
use serde_json::Value;

use crate::output;
use crate::print::println;

pub fn show(call: &Value) {
    let items = |key: &str| call[key].as_array().into_iter().flatten();
    let mut lines = Vec::new();
    for command in items("commands") {
        let words = [&command["program"]]
            .into_iter()
            .chain(command["arguments"].as_array().into_iter().flatten());
        let words: Vec<String> = words.map(word).collect();
        lines.push(format!(
            "runs {}  (in {}{})",
            words.join(" "),
            word(&command["folder"]),
            notes(command)
        ));
    }
    for access in items("paths").chain(items("files")) {
        let action = access["action"].as_str().unwrap_or_default();
        lines.push(format!("{action} {}{}", word(&access["path"]), notes(access)));
    }
    match (call["kind"].as_str(), call["unknown"].as_str()) {
        (_, Some("syntax")) => lines.push("a part of it does not parse".into()),
        (_, Some(_)) => lines.push("it is too long or too deep to follow to its end".into()),
        (Some("mcp"), _) => {
            lines.push(format!("calls {} of the MCP server {}", call["tool"], call["server"]))
        }
        (Some("unreadable"), _) => lines.push(format!("cannot be read: {}", call["error"])),
        _ if lines.is_empty() => lines.push("runs no command, and names no file".into()),
        _ => {}
    }
    println!("{}", output::bold("The call"));
    lines.iter().for_each(|line| println!("  {}", one_line(line)));
}

fn word(word: &Value) -> String {
    let quoted =
        |text: &str| shlex::try_quote(text).map_or_else(|_| format!("{text:?}"), Into::into);
    match word {
        Value::Array(pieces) => {
            pieces.iter().map(|piece| piece.as_str().map_or("<unknown>".into(), quoted)).collect()
        }
        known => quoted(known.as_str().unwrap_or_default()),
    }
}

fn notes(part: &Value) -> String {
    let notes = [
        (part["recursive"] == true, ", with all it holds"),
        (part["origin"] == "script", ", from a script"),
        (part["is_remote"] == true, ", on another machine"),
        (part["is_certain"] == false, ", perhaps"),
    ];
    notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| *note).collect()
}
