//! Where the content of a file, a variable or a program's output ends up.

use std::rc::Rc;

use crate::path::Path;
use crate::value::Value;

/// One way by which some content leaves the line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outlet {
    pub sink: Sink,
    pub form: Form,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Sink {
    /// The call's output.
    Screen(Ending),
    File(Path),
    /// A commit's message, an issue or the like, by this command.
    Post(Value),
    Network,
    /// A program that could do anything with it.
    #[default]
    Program,
}

/// What may happen after the content has been printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ending {
    /// The line may exit with an error, even if all of its `deciding_inputs` are there.
    pub may_fail: bool,
    /// A program follows that may run for long.
    pub may_last: bool,
}

/// What the filters on its way have made of the content.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    /// Only the lines that this search finds get through.
    pub search: Option<Rc<Search>>,
    /// A value may have been parted from its name.
    pub is_cut: bool,
    /// A value may no longer be spelled as it was.
    pub is_encoded: bool,
    /// It comes from git's history, and may differ from what is on the disk.
    pub is_from_history: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Search {
    pub patterns: Vec<Value>,
    pub syntax: Syntax,
    pub ignores_case: bool,
    /// In a folder, only files whose names match one of these are searched, if there are any.
    pub includes: Vec<String>,
    /// Files and folders with these names are passed over.
    pub excludes: Vec<String>,
    pub skips_hidden: bool,
    pub skips_ignored: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Basic,
    Extended,
    Fixed,
}

/// A path without which a command that decides the line's exit status fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub path: Path,
    pub may_be_folder: bool,
}

/// The outlets of content that is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exposure {
    /// The content may be copied or sent anywhere.
    #[default]
    Untraced,
    /// With no outlet, the content is only used, counted, or reduced to names.
    Traced(Vec<Outlet>),
}

impl Exposure {
    /// Of content that a tool returns as it is.
    pub fn shown() -> Self {
        Self::Traced(vec![Outlet { sink: Sink::Screen(Ending::default()), form: Form::default() }])
    }

    pub(crate) fn add(&mut self, other: &Self) {
        match (&mut *self, other) {
            (Self::Traced(outlets), Self::Traced(more)) => outlets.extend_from_slice(more),
            (Self::Untraced, _) => self.clone_from(other),
            (_, Self::Untraced) => {}
        }
    }

    pub fn is_unseen(&self) -> bool {
        matches!(self, Self::Traced(outlets) if outlets.is_empty())
    }

    /// Whether the content enters the conversation, and goes nowhere else.
    pub fn is_only_shown(&self) -> bool {
        let is_shown = |outlet: &Outlet| matches!(outlet.sink, Sink::Screen(_));
        matches!(self, Self::Traced(outlets) if !outlets.is_empty() && outlets.iter().all(is_shown))
    }
}

/// A possible credential that comes from no file, with one of its outlets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disclosure {
    pub source: Disclosed,
    pub is_local: bool,
    pub outlet: Outlet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Disclosed {
    /// One that the line inherits.
    Variable(String),
    Environment,
    /// The output of a credential helper or the like, by its first words.
    Program(Value),
    /// The output of a script that is not shell code.
    Script(Path),
}

impl Disclosed {
    /// `$API_KEY`, `the environment` or `gh auth token`.
    pub fn in_words(&self) -> Value {
        match self {
            Self::Variable(name) => Value::literal(format!("${name}")),
            Self::Environment => "the environment".into(),
            Self::Program(words) => words.clone(),
            Self::Script(path) => path.name(),
        }
    }
}
