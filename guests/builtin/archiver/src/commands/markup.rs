//! Renders a transcript's text as HTML. The text cannot inject tags, links or images.

use std::cell::RefCell;
use std::collections::HashMap;

use hookhost_sdk::cli;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use synoptic::{Highlighter, TokOpt};

/// Highlighting time grows faster than linearly with the length of a block or a line.
const LONGEST_HIGHLIGHTED: usize = 16 << 10;
const LONGEST_HIGHLIGHTED_LINE: usize = 400;

#[rustfmt::skip]
const EXTENSIONS: [(&str, &str); 14] = [
    ("rust", "rs"), ("python", "py"), ("javascript", "js"), ("typescript", "ts"), ("ruby", "rb"), ("shell", "sh"),
    ("console", "sh"), ("zsh", "sh"), ("c++", "cpp"), ("csharp", "cs"), ("kotlin", "kt"), ("haskell", "hs"),
    ("markdown", "md"), ("golang", "go"),
];

pub fn escaped(text: &str) -> String {
    html_escape::encode_quoted_attribute(&cli::printable(text)).into_owned()
}

pub fn markdown(text: &str) -> String {
    let text = cli::printable(text);
    let mut events = Parser::new_ext(&text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let (mut inert, mut addresses) = (Vec::new(), Vec::new());
    while let Some(event) = events.next() {
        inert.push(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock) => Event::Html("<p class=\"raw\">".into()),
            Event::End(TagEnd::HtmlBlock) => Event::Html("</p>".into()),
            Event::SoftBreak => Event::HardBreak,
            // The page's own outline has the higher levels.
            Event::Start(Tag::Heading { .. }) => {
                Event::Html(format!("<{}>", HeadingLevel::H3).into())
            }
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H3)),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                addresses.push(dest_url);
                continue;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match (addresses.pop(), inert.last()) {
                (Some(address), Some(Event::Text(shown))) if *shown == address => continue,
                (address, _) => {
                    Event::Text(format!(" ({})", address.as_deref().unwrap_or_default()).into())
                }
            },
            Event::Start(Tag::CodeBlock(kind)) => {
                let lines = events.by_ref().map_while(|event| {
                    if let Event::Text(text) = event { Some(text.into_string()) } else { None }
                });
                let code: String = lines.collect();
                let language = if let CodeBlockKind::Fenced(name) = &kind { name } else { "" };
                Event::Html(
                    format!("<pre><code>{}</code></pre>", highlighted(&code, language)).into(),
                )
            }
            event => event,
        });
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, inert.into_iter());
    html
}

/// Highlighters are cached, since building one costs more than highlighting most blocks.
fn highlighter_for(language: &str) -> Option<Highlighter> {
    thread_local!(static BUILT: RefCell<HashMap<String, Option<Highlighter>>> = RefCell::default());
    let name = language.split([' ', ',']).next().filter(|name| !name.is_empty())?.to_lowercase();
    let extension =
        EXTENSIONS.iter().find(|(long, _)| *long == name).map_or(&*name, |(_, short)| short);
    BUILT.with_borrow_mut(|built| {
        built
            .entry(extension.into())
            .or_insert_with(|| synoptic::from_extension(extension, 1))
            .clone()
    })
}

pub fn highlighted(code: &str, language: &str) -> String {
    let code = cli::printable(code);
    let is_small = code.len() <= LONGEST_HIGHLIGHTED
        && code.lines().all(|line| line.len() <= LONGEST_HIGHLIGHTED_LINE);
    let Some(mut highlighter) = is_small.then(|| highlighter_for(language)).flatten() else {
        return escaped(&code);
    };
    // The highlighter only measures tokens, on an ASCII copy with one byte per character.
    let plain = |line: &str| line.chars().map(|c| if c.is_ascii() { c } else { 'x' }).collect();
    let lines: Vec<String> = code.lines().map(plain).collect();
    highlighter.run(&lines);
    let mut html = String::new();
    for (index, line) in code.lines().enumerate() {
        let mut characters = line.chars();
        for token in highlighter.line(index, &lines[index]) {
            let mut take =
                |like: &str| escaped(&characters.by_ref().take(like.len()).collect::<String>());
            html += &match token {
                TokOpt::Some(text, kind) => {
                    format!("<span class=\"{}\">{}</span>", escaped(&kind), take(&text))
                }
                TokOpt::None(text) => take(&text),
            };
        }
        html += &(escaped(characters.as_str()) + "\n");
    }
    html
}

pub fn diff(diff: &str) -> String {
    let line = |line: &str| match line.as_bytes().first() {
        Some(b'+') => format!("<ins>{}\n</ins>", escaped(line)),
        Some(b'-') => format!("<del>{}\n</del>", escaped(line)),
        Some(b'@') => format!("<span class=\"comment\">{}\n</span>", escaped(line)),
        _ => escaped(line) + "\n",
    };
    diff.lines().map(line).collect()
}
