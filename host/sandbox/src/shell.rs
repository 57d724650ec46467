//! The `shell` import. A built-in guest does the parsing, so that no line can stop the host.

use std::path::Path;
use std::sync::Arc;

use hookhost_base::Failure;
use hookhost_base::limits::LINES_KEPT_PARSED;
use hookhost_event::{ShellLine, ToolCall};
use hookhost_policy::grants::Grant;
use hookhost_policy::{Code, Guest, Hook, builtin};
use hookhost_store::logs::Level;

use crate::bindings::shell as wit;
use crate::bindings::shell::{Cause, Doubt, Line, Parsed};
use crate::context::ParsedLine;
use crate::state::State;

const PARSER: &str = "hookhost:builtin/shell-parser";

impl wit::Host for State {
    fn current(&mut self) -> Result<Option<Line>, String> {
        let Some(payload) = &self.payload else { return Ok(None) };
        Ok(match self.context.client.call(payload, &self.context.places)? {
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
        let context = Arc::clone(&self.context);
        let fits = |known: &&ParsedLine| {
            known.question == question
                && known.files.iter().all(|(path, was_read)| self.may_follow(path) == *was_read)
        };
        if let Some(known) = context.parsed_lines().iter().find(fits) {
            return known.line.clone();
        }
        match self.ask_the_parser(question) {
            Ok(parsed) => {
                let line = parsed.line.clone();
                let mut kept = context.parsed_lines();
                kept.truncate(LINES_KEPT_PARSED - 1);
                kept.push(parsed);
                line
            }
            Err(failure) => {
                if self.may_log() {
                    context.logs.error(
                        &self.hook.name,
                        Level::Warning,
                        &format!("the shell parser failed: {failure}"),
                    );
                }
                let seen = Parsed { commands: Vec::new(), paths: Vec::new() };
                Line::Unknown(Doubt { cause: Cause::TooComplex, seen })
            }
        }
    }

    /// What is learnt from a script would go round a filter.
    fn may_follow(&self, real: &Path) -> bool {
        self.hook.rights.through.is_none() && self.files.access.permit(real, Grant::Read).is_some()
    }

    /// The parser may read what this hook may, and nothing else.
    fn ask_the_parser(&self, question: (String, String, bool)) -> Result<ParsedLine, Failure> {
        let sandbox =
            self.sandbox.upgrade().ok_or_else(|| Failure::unusable("the event has ended"))?;
        let parser = Arc::new(Guest::new("shell", Code::Builtin(&builtin::GUARDS)));
        let compiled = self.deadline.paused(|| sandbox.load(&parser))?;

        let (mut hook, own) = (Hook::bare(&parser, &self.hook.folder), &self.hook.rights);
        let readable = own
            .files
            .iter()
            .filter(|(grant, _)| grant.includes(Grant::Read) && own.through.is_none());
        hook.rights.grant(Grant::Read, readable.map(|(_, pattern)| pattern.clone()).collect());
        hook.rights.except.clone_from(&own.except);
        let mut state = State::new(
            &Arc::new(hook),
            &parser,
            &self.context,
            self.variables.clone(),
            &self.deadline,
        );
        state.files.tried = Some(Vec::new());

        let mut instance = sandbox.instantiate(&compiled, state)?;
        let (text, cwd, is_powershell) = &question;
        let line =
            instance.call_export(PARSER, "parse", (text.as_str(), cwd.as_str(), *is_powershell))?;
        let files = instance.store.data_mut().files.tried.take().unwrap_or_default();
        Ok(ParsedLine { question, files, line })
    }
}
