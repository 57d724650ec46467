//! Confinement on Linux, which needs no privilege.
//!
//! Landlock lets the program read whole folders, and write only its own. Landlock cannot
//! leave a file out of a folder, match a glob, or stop a `chmod`. So a seccomp filter sends each call
//! that would change a file to a broker in this process, which checks the grants and makes the change
//! itself. A call that the broker passes back still has Landlock to get past.
//!
//! Reads go to the broker too where a grant is a glob or has a part left out. Giving Landlock a
//! folder's entries one by one would cost a walk of the tree, and forbid the new files that most
//! formatters make. The broker never approves a path and then lets the call go on, because the
//! caller could swap the path in between.

mod broker;
mod filter;
mod listener;
mod paths;
mod request;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use hookhost_base::limits::OUTPUT_BYTES;
use hookhost_base::process::{self, Leftovers, Output};
use hookhost_base::{Deadline, Failure};
use hookhost_policy::grants::Grant;
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use rustix::fs::{Mode, OFlags};
use rustix::process::Signal;
use rustix::thread::{CapabilitySet, CapabilitySets};

use self::listener::Listener;
use self::paths::open_real;
use super::reach::Reach;
use super::refusal::cannot_confine;

/// Linux 5.19, from which on a signal cannot make the broker carry a call out twice.
const OLDEST: ABI = ABI::V2;
const NEWEST: ABI = ABI::V9;

pub fn command(program: &Path, _: &Reach) -> Command {
    Command::new(program)
}

pub fn shortfall() -> Option<&'static str> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let lack = "before Linux 6.12, a confined program can send signals to your other processes";
    strict.scope(Scope::Signal).is_err().then_some(lack)
}

pub fn run(
    mut command: Command,
    reach: &Reach,
    input: &[u8],
    deadline: &Deadline,
) -> Result<Output, Failure> {
    let no_landlock = |_| cannot_confine("that takes Linux 5.19 or later, with Landlock enabled");
    let mut ruleset = Some(ruleset(reach).map_err(no_landlock)?);
    let filter = filter::compile(reach.has_partial_areas).map_err(cannot_confine)?;
    let (ours, theirs) = UnixStream::pair().map_err(cannot_confine)?;
    let (stopped, stop) = io::pipe().map_err(cannot_confine)?;
    let confine_itself = move || {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        drop_privileges()?;
        match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => {}
            _ => return Err(io::ErrorKind::PermissionDenied.into()),
        }
        listener::install(&filter, theirs.as_fd())
    };
    #[allow(unsafe_code)]
    // SAFETY: the closure only makes system calls. It takes no lock, and allocates nothing.
    unsafe {
        command.pre_exec(confine_itself)
    };

    // The listener is sent last, so a child that has sent none has failed to confine itself.
    let (child, listener) =
        match (process::start(command, Stdio::piped()), Listener::receive(&ours)) {
            (Ok(child), Ok(listener)) => (child, listener),
            (Err(failure), Ok(_)) => return Err(failure),
            (Err(failure), Err(_)) => {
                return Err(cannot_confine(format!("seccomp refuses ({failure})")));
            }
            (Ok(child), Err(error)) => {
                let _ = process::finish(
                    child,
                    &[],
                    0,
                    &Deadline::after(Default::default()),
                    Leftovers::End,
                );
                return Err(cannot_confine(error));
            }
        };
    std::thread::scope(|scope| {
        // Without a broker, the kernel fails each call that is meant for it.
        let serve = move || {
            // The protected paths are looked up while the program is still starting.
            if reach.access.areas(Grant::Write).next().is_some() {
                reach.protected();
            }
            listener.serve(&stopped, |call| broker::answer(call, reach));
        };
        let broker = std::thread::Builder::new().spawn_scoped(scope, serve);
        let output = process::finish(child, input, OUTPUT_BYTES, deadline, Leftovers::End);
        drop(stop);
        broker.map_err(cannot_confine).and(output)
    })
}

fn ruleset(reach: &Reach) -> Result<RulesetCreated, RulesetError> {
    let (all, read) = (AccessFs::from_all(NEWEST), AccessFs::from_read(NEWEST));
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(NEWEST))?
        .create()?;
    let writable =
        reach.own.both().into_iter().chain([Path::new("/dev/null")]).map(|path| (path, all));
    let readable = reach.readable.iter().map(|path| (path.as_path(), read));
    for (path, rights) in readable.chain(writable) {
        if let Ok(entry) = open_real(path, OFlags::PATH, Mode::empty()) {
            ruleset = ruleset.add_rule(PathBeneath::new(entry, rights))?;
        }
    }
    Ok(ruleset)
}

/// Gives up inherited files, and root's capabilities but the one to read other users' files.
fn drop_privileges() -> io::Result<()> {
    #[allow(unsafe_code)]
    // SAFETY: this only sets a flag on descriptors, and closes none.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let kept = rustix::thread::capabilities(None)?.effective & CapabilitySet::DAC_OVERRIDE;
    let sets =
        CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(rustix::thread::set_capabilities(None, sets)?)
}
