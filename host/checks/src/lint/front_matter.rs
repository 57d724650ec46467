//! The YAML at the top of a skill or an agent.

use std::sync::Arc;

use hookhost_base::{Diagnostic, Source, Span};

use super::tree::Node;

/// None for a file whose front matter has no hooks, whatever else is wrong with it.
pub fn read(source: &Arc<Source>) -> Result<Option<Node>, Diagnostic> {
    let names_hooks = |line: &str| line.trim_start_matches(['"', '\'']).starts_with("hooks");
    let Some(range) = range_in(&source.text) else {
        let is_opened = source.text.lines().next().is_some_and(|line| line.trim_end() == "---");
        if !is_opened || !source.text.lines().any(|line| line.starts_with("hooks:")) {
            return Ok(None);
        }
        let problem = source.error("invalid-yaml", 0..3, "the front matter is never closed".into());
        return Err(problem
            .consequence("its hooks do not load")
            .fix("end it with a line of `---`"));
    };
    if !source.text[range.clone()].lines().any(names_hooks) {
        return Ok(None);
    }
    Node::from_yaml(&source.text, range).map_err(|(offset, cause)| {
        let message = format!("this is not valid YAML: {cause}");
        source
            .error("invalid-yaml", offset..offset + 1, message)
            .consequence("its hooks may not load")
            .fix("correct it; a value that holds `: ` or ` #` goes in quotes")
    })
}

/// The byte range of the YAML in a file, without its `---` lines.
pub fn range_in(text: &str) -> Option<Span> {
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
    let length: usize = lines.take_while(|line| line.trim_end() != "---").map(str::len).sum();
    (start + length < text.len()).then_some(start..start + length)
}
