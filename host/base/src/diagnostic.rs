//! An error or warning at a position in a user's file, and its rendering.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::limits::CONFIG_FILE_BYTES;
use crate::{disk, text};

pub type Span = Range<usize>;

/// A file that people edit.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    /// Without the byte order mark.
    pub text: String,
    has_byte_order_mark: bool,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: &str) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.into(), has_byte_order_mark: false })
    }

    pub fn read(path: &Path) -> io::Result<Arc<Self>> {
        let bytes = disk::read(path, CONFIG_FILE_BYTES)?;
        let (text, is_invalid) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
        if is_invalid {
            return Err(io::Error::other("it is not UTF-8 text; save it as UTF-8"));
        }
        let has_byte_order_mark = text.len() < bytes.len();
        Ok(Arc::new(Self { path: path.into(), text: text.into(), has_byte_order_mark }))
    }

    /// As [`Source::read`], with `otherwise` as the text of a file that does not exist yet.
    pub fn read_or(path: &Path, otherwise: &str) -> Result<Arc<Self>, Diagnostic> {
        match Self::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::new(path, otherwise)),
            other => other.map_err(|error| Diagnostic::unreadable(path, &error)),
        }
    }

    /// Replaces the file's text, keeping its byte order mark. A file that has changed since it was
    /// read is left alone.
    pub fn save(&self, text: &str) -> anyhow::Result<()> {
        anyhow::ensure!(
            Self::read(&self.path).map_or(true, |now| now.text == self.text),
            "{} has changed since it was read, and was left as it is; run the command again",
            self.path.display()
        );
        let mark = if self.has_byte_order_mark { "\u{feff}" } else { "" };
        disk::save(&self.path, format!("{mark}{text}").as_bytes())
    }

    pub fn error(self: &Arc<Self>, id: &'static str, span: Span, message: String) -> Diagnostic {
        Diagnostic::error(id, message).at(self, span)
    }

    pub fn warning(self: &Arc<Self>, id: &'static str, span: Span, message: String) -> Diagnostic {
        Diagnostic::warning(id, message).at(self, span)
    }

    /// Line and column, from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// The effect of a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Consequence {
    /// The client drops a settings file, so none of its hooks run.
    FileIgnored,
    /// A description for the reader. No code depends on its wording.
    Other(Box<str>),
}

impl Consequence {
    pub fn in_words(&self) -> &str {
        match self {
            Self::FileIgnored => {
                "the client ignores the whole file, its other hooks and its permission rules too, and says nothing"
            }
            Self::Other(words) => words,
        }
    }
}

impl From<&str> for Consequence {
    fn from(words: &str) -> Self {
        Self::Other(words.into())
    }
}

/// A problem and its fix. Code tells diagnostics apart by `id`, never by message.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub id: &'static str,
    pub source: Arc<Source>,
    pub span: Span,
    pub message: String,
    /// The effect of the problem, if the message does not state it.
    pub consequence: Option<Consequence>,
    pub fix: String,
}

impl Diagnostic {
    /// A diagnostic that points at no file until [`Diagnostic::at`] places it.
    pub fn new(severity: Severity, id: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity,
            id,
            source: Source::new("", ""),
            span: 0..0,
            message: message.into(),
            consequence: None,
            fix: String::new(),
        }
    }

    pub fn error(id: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, id, message)
    }

    pub fn warning(id: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, id, message)
    }

    pub fn at(self, source: &Arc<Source>, span: Span) -> Self {
        Self { source: Arc::clone(source), span, ..self }
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        Source::new(path, "")
            .error("unreadable", 0..0, format!("cannot read the file: {error}"))
            .fix("check the path, and that it is a text file that you may read")
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn consequence(self, consequence: impl Into<Consequence>) -> Self {
        Self { consequence: Some(consequence.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Renders the diagnostic with its source line underlined, in ANSI colours.
    pub fn render(&self) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let text = &self.source.text;
        let span =
            text.floor_char_boundary(self.span.start)..text.ceil_char_boundary(self.span.end);
        let snippet = Snippet::source(text)
            .path(text::one_line(&self.source.path.to_string_lossy()))
            .annotation(AnnotationKind::Primary.span(span));
        let effect = self.consequence.as_ref().map(Consequence::in_words);
        let report = level
            .primary_title(text::printable(&self.message))
            .id(self.id)
            .element(snippet)
            .elements(effect.map(|words| Level::NOTE.with_name("effect").message(words)))
            .element(Level::HELP.with_name("fix").message(text::printable(&self.fix)));
        Renderer::styled().render(&[report])
    }

    /// Sorts problems by file, then by position.
    pub fn sort(problems: &mut [Self]) {
        problems
            .sort_by(|a, b| (&a.source.path, a.span.start).cmp(&(&b.source.path, b.span.start)));
    }

    pub fn repeats(&self, other: &Self) -> bool {
        (&self.source.path, &self.span, &self.message)
            == (&other.source.path, &other.span, &other.message)
    }

    pub fn to_json(&self) -> Value {
        let (line, column) = self.source.position(self.span.start);
        json!({
            "severity": self.severity.name(),
            "id": self.id,
            "file": self.source.path.to_string_lossy(),
            "line": line,
            "column": column,
            "message": self.message,
            "consequence": self.consequence.as_ref().map(Consequence::in_words),
            "fix": self.fix,
        })
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (line, _) = self.source.position(self.span.start);
        write!(f, "{}:{line}: {} ({})", self.source.path.display(), self.message, self.fix)
    }
}

impl std::error::Error for Diagnostic {}
