//! The state that an instance's imports work on.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use bytesize::ByteSize;
use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::{Deadline, Failure, FailureKind, Speller};
use hookhost_event::{Payload, Subject, ToolCall};
use hookhost_policy::grants::Variables;
use hookhost_policy::protected::Protected;
use hookhost_policy::{Guest, Hook, Rights};
use hookhost_repo::{Answers, Places};
use hookhost_store::values::Values;
use hookhost_timeline::Request;
use hookhost_timeline::activity::Activity;
use indicatif::ProgressBar;
use wasmtime::{Store, Trap, component};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

use crate::access::Access;
use crate::bindings::shell::Line;
use crate::earlier_values::EarlierValues;
use crate::facts::Facts;
use crate::filter::Filter;
use crate::handled::Asked;
use crate::memory::Budget;
use crate::sandbox::Sandbox;
use crate::workers::Workers;

/// The state that hooks share for one payload. All fields but `facts` and `snapshot_hooks` are caches.
pub struct Run {
    pub facts: Arc<Facts>,
    pub(crate) shared: Arc<Shared>,
    /// The hooks that may request a snapshot.
    pub(crate) snapshot_hooks: Vec<Arc<Hook>>,
    pub(crate) lines: Mutex<Vec<ParsedLine>>,
    pub(crate) instances: AtomicUsize,
}

/// What one event's hooks share. `replay` shares it between events too, since no file changes.
#[derive(Default)]
pub struct Shared {
    pub(crate) git: Arc<Answers>,
    /// The instance that holds the analysis of the call, while no guest is using it.
    pub(crate) idle: Mutex<Option<(Store<State>, component::Instance)>>,
}

impl Shared {
    pub fn with_answers(git: &Arc<Answers>) -> Arc<Self> {
        Arc::new(Self { git: Arc::clone(git), ..Self::default() })
    }
}

/// An answer of the `shell` import.
pub struct ParsedLine {
    /// The text, its folder, and whether it is PowerShell.
    pub question: (String, String, bool),
    /// Each file that the parser tried, and whether the read was permitted. The answer is valid for
    /// any hook whose grants agree on these files.
    pub files: Vec<(PathBuf, bool)>,
    pub line: Line,
}

pub struct State {
    pub hook: Arc<Hook>,
    pub guest: Arc<Guest>,
    pub sandbox: Arc<Sandbox>,
    /// None outside an event.
    pub run: Option<Arc<Run>>,
    pub variables: Variables,
    pub deadline: Deadline,
    /// The JSON answer that a plain module has yet to fetch.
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
    /// The subjects that the guest has looked up in `approvals`.
    pub subjects: Vec<Subject>,
    pub snapshot: Requested,
    pub asked: Asked,
    pub values: Values,
    /// Under `--all`, the project that the command has entered, and the guest as it is set up there.
    pub entered: Option<(Arc<Sandbox>, Arc<Guest>)>,
    /// What the guest has last read of the timeline.
    pub activity: Option<Activity>,
    pub earlier_values: EarlierValues,
    /// Set after git times out, so that the hook keeps the rest of its time for answering.
    pub has_waited_for_git: bool,
}

/// A hook's request for a snapshot. The request survives the hook's timeout.
pub type Requested = Arc<Mutex<Option<Request>>>;

impl State {
    /// `hook` must run `guest`.
    pub fn new(
        hook: &Arc<Hook>,
        guest: &Arc<Guest>,
        sandbox: &Arc<Sandbox>,
        run: Option<&Arc<Run>>,
        variables: Variables,
        deadline: &Deadline,
    ) -> Self {
        Self {
            files: Files {
                access: Access::new(hook, &variables),
                protected: None,
                speller: Speller::default(),
                has_prepared_state: false,
                written: 0,
                locks: Vec::new(),
                tried: None,
            },
            memory: Budget::new(hook.rights.memory),
            hook: Arc::clone(hook),
            guest: Arc::clone(guest),
            sandbox: Arc::clone(sandbox),
            run: run.cloned(),
            variables,
            deadline: deadline.clone(),
            snapshot: Requested::default(),
            asked: Asked::default(),
            values: Values::default(),
            json_answer: Vec::new(),
            payload: None,
            filter: None,
            workers: Workers::default(),
            terminal: None,
            wasi: Wasi::default(),
            log_entries: 0,
            subjects: Vec::new(),
            entered: None,
            activity: None,
            earlier_values: EarlierValues::default(),
            has_waited_for_git: false,
        }
    }

    /// A helper guest's state: this guest's deadline and memory limit, and only `grant`'s rights.
    pub fn helper(&self, guest: &Arc<Guest>, grant: impl FnOnce(&mut Rights)) -> Self {
        let mut hook = Hook::bare(guest, &self.hook.folder);
        hook.rights.memory = self.hook.rights.memory;
        grant(&mut hook.rights);
        let (hook, variables) = (Arc::new(hook), self.variables.clone());
        Self::new(&hook, guest, &self.sandbox, self.run.as_ref(), variables, &self.deadline)
    }

    /// The project whose timeline and records the guest reads.
    pub fn project(&self) -> &Arc<Sandbox> {
        self.entered.as_ref().map_or(&self.sandbox, |(sandbox, _)| sandbox)
    }

    /// Passes a text from the host's stores through the hook's filter, if it has one.
    pub fn filtered_text(&mut self, text: &str) -> Result<String, String> {
        let Some(filter) = &mut self.filter else { return Ok(text.into()) };
        let filtered = filter.apply(text.as_bytes(), false).map_err(|failure| failure.message)?;
        Ok(String::from_utf8_lossy(&filtered.lines).into_owned())
    }

    pub fn facts(&self) -> Option<&Facts> {
        Some(&self.run.as_ref()?.facts)
    }

    /// The call as this guest may see it.
    pub fn call(&self) -> Result<Option<ToolCall>, String> {
        let Places { project, home, .. } = &self.sandbox.places;
        self.payload
            .as_ref()
            .map_or(Ok(None), |payload| hookhost_clients::call::of(payload, project, home))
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

pub struct Files {
    pub access: Access,
    /// Computed at the first write.
    pub protected: Option<Protected>,
    pub speller: Speller,
    pub has_prepared_state: bool,
    pub written: u64,
    pub locks: Vec<(String, File)>,
    /// Only for the shell parser: each path that it tried, and whether access was permitted.
    pub tried: Option<Vec<(PathBuf, bool)>>,
}

#[derive(Default)]
pub struct Terminal {
    pub bar: Option<ProgressBar>,
    pub reader_has_gone: bool,
    /// The command's output, if the host captures it instead of showing it to the user.
    pub captured: Option<Box<dyn Write + Send>>,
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
