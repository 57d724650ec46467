//! The host's main bounds on input, output and time. `docs/limits.md` says what happens past them.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

/// Each hook gets a copy of the payload.
pub const PAYLOAD_BYTES: u64 = 64 * MIB;
/// A line is redacted whole.
pub const LINE_BYTES: u64 = 64 * MIB;
/// What a guest reads is copied into its memory.
pub const READ_BYTES: u64 = 64 * MIB;
/// A guest's component. A Python guest takes 18 MB.
pub const COMPONENT_BYTES: u64 = 64 * MIB;
/// Policies, settings files, case files and front matter.
/// Policies are parsed on every event.
pub const CONFIG_FILE_BYTES: u64 = MIB;
/// What a script or a WASI guest may print, on each stream.
/// The output is held in memory.
pub const OUTPUT_BYTES: usize = 16 << 20;

/// The end of each stream that a guest gets from a program.
pub const PROGRAM_OUTPUT_BYTES: usize = 1 << 20;
pub const COMPLAINT_CHARS: usize = 4_000;
/// One guest's keys and values, in one session or one project.
/// They are read and written whole.
pub const KEYVALUE_BYTES: usize = 256 << 10;
/// A notice is one line on a desktop.
pub const NOTICE_CHARS: usize = 200;
pub const NOTICES_PER_HOOK: usize = 3;

/// A policy's own file, and those that it extends.
/// Each file is parsed on every event.
pub const FILES_PER_POLICY: usize = 8;
/// This limit and those on matchers keep a project's policy from stalling the user's hooks.
pub const HOOKS_PER_POLICY: usize = 1_000;
/// A compiled matcher, or each part of a matcher that uses look-around.
pub const MATCHER_BYTES: usize = 256 << 10;
pub const LOOK_AROUND_CHARS_PER_POLICY: usize = 2_000;

/// An OCI manifest, including its policy lines. Many registries reject larger manifests.
pub const OCI_MANIFEST_BYTES: usize = 4 << 20;
/// One call of `oras`.
pub const REGISTRY_TIME: Duration = Duration::from_secs(10 * 60);
pub const LINES_KEPT_PARSED: usize = 8;
/// This limit and those on log entries and locks keep a guest from flooding the host.
pub const EFFECTS_PER_HOOK: usize = 64;
/// Each target of an approval is looked up on disk.
pub const SUBJECTS_PER_HOOK: usize = 256;
/// A reason goes into the conversation.
pub const REASON_CHARS: usize = 2_000;
/// A denial on Stop is the model's next task.
pub const TASK_CHARS: usize = 50_000;
/// The client swaps context of 10,000 characters for a preview and a file path.
pub const CONTEXT_CHARS: usize = 9_500;

pub const LOG_ENTRY_CHARS: usize = 2_000;
pub const LOG_ENTRIES_PER_HOOK: usize = 200;
pub const LOG_FILE_BYTES: u64 = 5 * MIB;
pub const LOCKS_PER_HOOK: usize = 64;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
/// The default for a hook that may start programs.
pub const PROGRAM_TIMEOUT: Duration = Duration::from_secs(60);
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
pub const DEFAULT_MEMORY_BYTES: u64 = 256 * MIB;
pub const DEFAULT_QUOTA_BYTES: u64 = 128 * MIB;
/// What an event may spend on first compiles, on top of its hooks' own timeouts.
pub const COMPILE_ALLOWANCE: Duration = Duration::from_secs(20);
/// How much longer the client's timeout is than the watchdog's.
pub const CLIENT_MARGIN: Duration = Duration::from_secs(5);
/// The total time that a project's approval-free hooks add to an event. It is less than
/// [`CLIENT_MARGIN`], or a cloned repository could delay a deny until the client times out.
pub const UNAPPROVED_ALLOWANCE: Duration = Duration::from_secs(3);

/// What one event spends on copying the state to another disk.
pub const MOVE_TIME: Duration = Duration::from_secs(1);
/// The components and scripts that are kept with one approved policy.
/// A cloned repository must not fill the user's disk.
pub const APPROVED_COPIES_BYTES: u64 = 256 * MIB;

/// The output of one git command. A listing of a million tracked files fits.
pub const GIT_OUTPUT_BYTES: usize = 256 << 20;
/// How long the host waits for git when the query is its own and not a guest's.
pub const GIT_TIME: Duration = Duration::from_secs(2);

/// The largest file, or pack of commits, that a checkpoint copies.
/// The user waits while it is copied.
pub const CHECKPOINT_FILE_BYTES: u64 = 512 * MIB;
/// The copies in one checkpoint. Small files and those that a verdict relies on may double it.
pub const CHECKPOINT_BYTES: u64 = 1024 * MIB;
/// The files and folders in one checkpoint, and in one folder of it.
/// Each entry is looked at on every call.
pub const CHECKPOINT_ENTRIES: usize = 1_000_000;
pub const CHECKPOINT_FOLDER_ENTRIES: usize = 100_000;
/// The paths that one call can name.
pub const NAMED_PATHS: usize = 10_000;
/// What a checkpoint spends on finding new files, and again on reading them: round a call, and at
/// either end of a turn. A later checkpoint goes on from there.
pub const CALL_SCAN_TIME: Duration = Duration::from_millis(2_500);
pub const TURN_SCAN_TIME: Duration = Duration::from_secs(5);
/// A checkout whose known files take longer to look at is scanned only at either end of a turn.
pub const SLOW_SCAN_TIME: Duration = Duration::from_secs(1);
/// One file's diff, as a guest gets it.
pub const DIFF_BYTES: usize = 64 << 10;
/// The timelines of all repositories.
/// They hold raw secrets, so their age is limited too.
pub const TIMELINE_BYTES: u64 = 2048 * MIB;
/// A checkpoint's age is counted in days on which its repository was used, or any repository.
pub const TIMELINE_DAYS: usize = 7;
pub const IDLE_TIMELINE_DAYS: usize = 60;
/// The days of use between the notice about an only copy and its deletion.
pub const NOTICE_DAYS: usize = 3;

/// How long a one-time pass from `hookhost allow` stays valid.
pub const PASS_TIME: Duration = Duration::from_secs(24 * 60 * 60);
/// How long session state is kept: as long as the client can resume the session.
pub const SESSION_TIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub const GUEST_STACK_BYTES: usize = 1 << 20;
/// Room for a guest, its filter inside one of its calls, and the host's own frames.
pub const THREAD_STACK_BYTES: usize = 4 * GUEST_STACK_BYTES;
/// Ids and names from a payload are stored clipped to this length.
pub const STORED_NAME_CHARS: usize = 128;

/// How much of the unpushed history is searched for secrets before a push, while the user waits.
pub const UNPUSHED_COMMITS: usize = 200;
pub const UNPUSHED_BYTES: usize = 4 << 20;
