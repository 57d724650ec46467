//! The `shell` import. A built-in guest parses, so that no shell line can crash or hang the host.

use std::path::Path;
use std::sync::{Arc, Mutex};

use hookhost_base::limits::LINES_KEPT_PARSED;
use hookhost_base::{Failure, lock};
use hookhost_event::{ShellLine, ToolCall};
use hookhost_policy::builtin::SHELL_PARSER;
use hookhost_policy::grants::Grant;
use hookhost_policy::{Guest, Rights};
use hookhost_store::logs::Level;

use crate::bindings::shell as wit;
use crate::bindings::shell::{Cause, Doubt, Line, Parsed};
use crate::cache::Where;
use crate::instance::Instance;
use crate::runtime::Runtime;
use crate::state::{ParsedLine, State};

pub const PARSER: &str = "hookhost:builtin/shell-parser";

impl wit::Host for State {
    fn current(&mut self) -> Result<Option<Line>, String> {
        Ok(match self.call()? {
            Some(ToolCall::Shell(ShellLine { text, cwd })) => Some(self.line((text, cwd, false))),
            Some(ToolCall::Powershell(ShellLine { text, cwd })) => {
                Some(self.line((text, cwd, true)))
            }
            _ => None,
        })
    }

    fn parse(&mut self, text: String, cwd: String) -> Line {
        self.line((text, cwd, false))
    }
}

impl State {
    fn line(&mut self, question: (String, String, bool)) -> Line {
        let (run, own) = (self.run.clone(), Mutex::default());
        let lines = run.as_ref().map_or(&own, |run| &run.lines);
        let fits = |known: &&ParsedLine| {
            known.question == question
                && known.files.iter().all(|(path, was_read)| self.may_follow(path) == *was_read)
        };
        if let Some(known) = lock(lines).iter().find(fits) {
            return known.line.clone();
        }
        match self.ask_the_parser(question) {
            Ok(parsed) => {
                let line = parsed.line.clone();
                let mut kept = lock(lines);
                kept.truncate(LINES_KEPT_PARSED - 1);
                kept.push(parsed);
                line
            }
            Err(failure) => {
                if self.may_log() {
                    let message = format!("the shell parser failed: {failure}");
                    self.sandbox.logs.error(&self.hook.name, Level::Warning, &message);
                }
                let seen = Parsed { commands: Vec::new(), paths: Vec::new() };
                Line::Unknown(Doubt { cause: Cause::TooComplex, seen })
            }
        }
    }

    /// False for a hook with a filter, since a parsed script would bypass the filter.
    fn may_follow(&self, real: &Path) -> bool {
        self.hook.rights.through.is_none() && self.files.access.permit(real, Grant::Read).is_some()
    }

    fn ask_the_parser(&self, question: (String, String, bool)) -> Result<ParsedLine, Failure> {
        self.with_parser(|parser| {
            let (text, cwd, is_powershell) = &question;
            let arguments = (text.as_str(), cwd.as_str(), *is_powershell);
            let line = parser.call_export(PARSER, "parse", arguments)?;
            let files = parser.store.data_mut().files.tried.take().unwrap_or_default();
            Ok(ParsedLine { question, files, line })
        })
    }

    /// The parser may read only the files that this hook may read.
    pub(crate) fn with_parser<T>(
        &self,
        work: impl FnOnce(&mut Instance) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (parser, own) = (Arc::new(Guest::of(&SHELL_PARSER)), &self.hook.rights);
        let compiled = self
            .deadline
            .paused(|| Runtime::get()?.load(&parser, &self.sandbox.places, Where::InOwnProcess))?;
        let readable = own
            .files
            .iter()
            .filter(|(grant, _)| grant.includes(Grant::Read) && own.through.is_none());
        let mut state = self.helper(&parser, |rights| {
            *rights = Rights { except: own.except.clone(), ..Rights::default() };
            rights.grant(Grant::Read, readable.map(|(_, pattern)| pattern.clone()).collect());
        });
        state.files.tried = Some(Vec::new());
        let mut instance = Instance::start(&compiled, state)?;
        let answer = work(&mut instance);
        instance.leave();
        answer
    }
}
