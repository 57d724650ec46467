//! Taking hooks out of the YAML at the top of a skill or an agent.

use hookhost_base::Span;
use hookhost_checks::lint::front_matter::range_in;
use hookhost_checks::lint::{Node, Position};
use serde_json::Value;

/// The file without the `removed` hook entries, or None if removing them would change the meaning
/// of other YAML.
pub fn without(text: &str, root: &Node, removed: &[Position]) -> Option<String> {
    let hooks = root.field("hooks")?;
    let (mut expected, mut starts) = (root.to_json(), Vec::new());
    match prune(&hooks.value, &mut Vec::new(), removed, &mut starts) {
        Some(rest) => expected["hooks"] = rest,
        None => {
            expected.as_object_mut()?.shift_remove("hooks");
            starts = vec![hooks.key_span.start];
        }
    }
    let mut by_lines = text.to_owned();
    for block in starts.iter().rev().map(|start| block_at(text, *start)) {
        by_lines.get(block.clone())?;
        by_lines.replace_range(block, "");
    }
    // Flow style and anchors cannot be removed by line, so the fallback rewrites `hooks` whole.
    let (mut rewritten, block) = (text.to_owned(), block_at(text, hooks.key_span.start));
    let newline = if text[block.clone()].ends_with("\r\n") { "\r\n" } else { "\n" };
    rewritten.replace_range(block, &format!("hooks: {}{newline}", expected["hooks"]));

    [by_lines, rewritten].into_iter().find(|text| {
        let parsed = range_in(text).and_then(|range| Node::from_yaml(text, range).ok());
        parsed.is_some_and(|root| {
            root.map_or(serde_json::json!({}), |root| root.to_json()) == expected
        })
    })
}

/// The node without the removed entries. `starts` gets the offsets of the largest removed parts.
fn prune(
    node: &Node,
    path: &mut Vec<String>,
    removed: &[Position],
    starts: &mut Vec<usize>,
) -> Option<Value> {
    let paths = || removed.iter().map(steps_to);
    if paths().any(|steps| steps == *path) {
        return None;
    }
    if !paths().any(|steps| steps.starts_with(path)) {
        return Some(node.to_json());
    }
    let fields =
        node.fields().into_iter().flatten().map(|f| (f.key.clone(), f.key_span.start, &f.value));
    let items = node.items().unwrap_or_default().iter().enumerate();
    let items = items.map(|(i, item)| (i.to_string(), item.span.start, item));
    let (mut kept, mut has_lost_its_hooks) = (Vec::new(), false);
    for (step, start, child) in fields.chain(items) {
        let inner_starts = starts.len();
        path.push(step.clone());
        match prune(child, path, removed, starts) {
            Some(rest) => kept.push((step, rest)),
            None => {
                has_lost_its_hooks |= step == "hooks";
                starts.splice(inner_starts.., [start]);
            }
        }
        path.pop();
    }
    match node.items() {
        _ if kept.is_empty() || has_lost_its_hooks => None,
        Some(_) => Some(kept.into_iter().map(|(_, item)| item).collect()),
        None => Some(kept.into_iter().collect()),
    }
}

/// The line that holds `offset`, and the lines that belong under it.
fn block_at(text: &str, offset: usize) -> Span {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_item = |line: &str| line.trim_start().starts_with("- ") || line.trim() == "-";
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let mut lines = text[start..].split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let (mut end, mut seen) = (start + first.len(), start + first.len());
    for line in lines {
        seen += line.len();
        if line.trim().is_empty() {
            continue;
        }
        // A list may stand at the same depth as its key.
        if indent(line) > indent(first)
            || (indent(line) == indent(first) && is_item(line) && !is_item(first))
        {
            end = seen;
        } else if !line.trim_start().starts_with('#') {
            break;
        }
    }
    start..end
}

/// The keys and indices that lead from `hooks` to an entry.
fn steps_to(position: &Position) -> Vec<String> {
    let within = position.handler.into_iter().flat_map(|index| ["hooks".into(), index.to_string()]);
    [position.event.clone(), position.group.to_string()].into_iter().chain(within).collect()
}
