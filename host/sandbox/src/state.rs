//! The state that an instance's imports work on.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use bytesize::ByteSize;
use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::{Deadline, Failure, FailureKind};
use hookhost_event::{Payload, Subject};
use hookhost_policy::grants::Variables;
use hookhost_policy::protected::Protected;
use hookhost_policy::{Guest, Hook};
use indicatif::ProgressBar;
use wasmtime::Trap;
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

use crate::access::Access;
use crate::bindings::types::Filtered;
use crate::context::RunContext;
use crate::memory::Budget;
use crate::sandbox::Sandbox;
use crate::workers::Workers;

pub struct State {
    pub hook: Arc<Hook>,
    pub guest: Arc<Guest>,
    pub context: Arc<RunContext>,
    pub variables: Variables,
    pub deadline: Deadline,
    /// Set once it is in a store.
    pub sandbox: Weak<Sandbox>,
    /// What a [plain module](super::json_imports) has yet to fetch.
    pub json_answer: Vec<u8>,
    /// The event as the guest may see it. None outside an event.
    pub payload: Option<Payload>,
    pub files: Files,
    pub filter: Option<Box<dyn Filter>>,
    pub workers: Workers,
    pub terminal: Option<Terminal>,
    pub wasi: Wasi,
    pub memory: Budget,
    pub log_entries: usize,
    /// What the guest has asked `approvals` about.
    pub subjects: Vec<Subject>,
    /// Once git has been too slow, the hook keeps the rest of its time for an answer.
    pub has_waited_for_git: bool,
}

impl State {
    pub fn new(
        hook: &Arc<Hook>,
        guest: &Arc<Guest>,
        context: &Arc<RunContext>,
        variables: Variables,
        deadline: &Deadline,
    ) -> Self {
        Self {
            files: Files::new(hook, &variables),
            memory: Budget::new(hook.rights.memory),
            hook: Arc::clone(hook),
            guest: Arc::clone(guest),
            context: Arc::clone(context),
            variables,
            deadline: deadline.clone(),
            sandbox: Weak::new(),
            json_answer: Vec::new(),
            payload: None,
            filter: None,
            workers: Workers::default(),
            terminal: None,
            wasi: Wasi::default(),
            log_entries: 0,
            subjects: Vec::new(),
            has_waited_for_git: false,
        }
    }

    /// Names the cause of an error that came out of guest code.
    pub fn explain(&self, error: &wasmtime::Error) -> Failure {
        match error.downcast_ref::<Trap>() {
            _ if self.memory.exceeded => {
                let limit = ByteSize(self.memory.limit);
                Failure::new(FailureKind::Memory, format!("ran out of memory at {limit}"))
                    .with_fix("if it needs more, raise `memory`")
            }
            Some(Trap::Interrupt) => Failure::timeout(self.deadline.timeout()),
            Some(trap) => Failure::new(FailureKind::Trap, format!("crashed ({trap})")),
            None => Failure::new(FailureKind::Trap, format!("crashed ({})", error.root_cause())),
        }
    }
}

/// The guest in a hook's `through`. It is an instance too, with a state of its own.
pub trait Filter: Send {
    fn payload(&mut self, json: &str) -> Result<String, Failure>;

    /// Filters lines that start at `offset` in `file`, which is at `path`.
    fn read(
        &mut self,
        lines: &[u8],
        file: &File,
        path: &Path,
        offset: u64,
    ) -> Result<Filtered, Failure>;

    /// Notes what was found for the audit log, and returns the lines.
    fn count(&mut self, filtered: Filtered) -> Vec<u8>;

    /// Filters lines without counting what was found.
    fn apply(&mut self, lines: &[u8], continues: bool) -> Result<Filtered, Failure>;
}

pub struct Files {
    pub access: Access,
    /// Worked out at the first write.
    pub protected: Option<Protected>,
    pub has_prepared_state: bool,
    pub written: u64,
    pub locks: Vec<(String, File)>,
    /// Only the shell parser has this: each path that it has tried, and whether that was permitted.
    pub tried: Option<Vec<(PathBuf, bool)>>,
}

impl Files {
    pub fn new(hook: &Hook, variables: &Variables) -> Self {
        Self {
            access: Access::new(hook, variables),
            protected: None,
            has_prepared_state: false,
            written: 0,
            locks: Vec::new(),
            tried: None,
        }
    }
}

#[derive(Default)]
pub struct Terminal {
    pub bar: Option<ProgressBar>,
    pub reader_has_gone: bool,
    /// What the command has printed, if that is for the host and not for the user.
    pub captured: Option<Vec<u8>>,
}

pub struct Wasi {
    /// Built at the first WASI call, so that other guests pay nothing.
    pub context: Option<Box<WasiP1Ctx>>,
    pub stdin: String,
    pub stdout: MemoryOutputPipe,
    pub stderr: MemoryOutputPipe,
    pub exit_status: Option<i32>,
}

impl Default for Wasi {
    fn default() -> Self {
        let [stdout, stderr] = [(); 2].map(|()| MemoryOutputPipe::new(OUTPUT_BYTES));
        Self { context: None, stdin: String::new(), stdout, stderr, exit_status: None }
    }
}

impl Wasi {
    pub fn note_exit(&mut self, error: &wasmtime::Error) {
        self.exit_status = error.downcast_ref::<I32Exit>().map(|exit| exit.0);
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&[self.stdout.contents(), self.stderr.contents()].concat())
            .into_owned()
    }
}
