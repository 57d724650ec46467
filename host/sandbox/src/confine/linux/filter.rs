//! The seccomp filter, which picks the system calls that the broker decides.

use std::collections::BTreeMap;

use libc::{BPF_ABS, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

/// The number of the first call that came with Linux 6.6. The kernel then seems to lack that call
/// and all later ones, so that no new way to change a file gets past the broker.
const FIRST_UNKNOWN_CALL: u32 = 452;
/// `FS_IOC_FSSETXATTR`, `FS_IOC_ENABLE_VERITY` and `FS_IOC_SET_ENCRYPTION_POLICY`. Like
/// `FS_IOC_SETFLAGS`, they change a file that is open only for reading.
const CHANGING_IOCTLS: [u64; 3] = [0x401c_5820, 0x4080_6685, 0x800c_6613];

#[rustfmt::skip]
const ALWAYS: &[c_long] = {
    use libc::*;
    &[
        SYS_mkdirat, SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_linkat, SYS_symlinkat,
        SYS_truncate, SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat,
        SYS_socket, SYS_socketpair, SYS_setsid, SYS_setpgid,
        // The broker refuses the rest: they open files or sockets unseen,
        SYS_openat2, SYS_open_by_handle_at, SYS_io_uring_setup,
        // or change a file's access list,
        SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
        // or reach what the user's other processes keep in the kernel.
        SYS_keyctl, SYS_add_key, SYS_request_key, SYS_bpf, SYS_perf_event_open, SYS_syslog, SYS_shmget,
        SYS_shmat, SYS_shmctl, SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_semget, SYS_semop,
        SYS_semtimedop, SYS_semctl, SYS_mq_open, SYS_mq_unlink,
    ]
};
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER_FORMS: &[c_long] = {
    use libc::*;
    &[
        SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link, SYS_symlink, SYS_chmod,
        SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat,
    ]
};
#[cfg(not(target_arch = "x86_64"))]
const OLDER_FORMS: &[c_long] = &[];

/// With `sees_reads`, the broker also gets the calls that open a file only to read it.
pub fn compile(sees_reads: bool) -> Result<BpfProgram, BackendError> {
    let when = |argument, comparison, value| {
        SeccompRule::new(vec![SeccompCondition::new(
            argument,
            SeccompCmpArgLen::Dword,
            comparison,
            value,
        )?])
    };
    let opening = |flags_argument| -> Result<Vec<SeccompRule>, BackendError> {
        let changes =
            [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC].map(|bit| bit as u64);
        let changes = changes.into_iter().filter(|_| !sees_reads);
        changes.map(|bit| when(flags_argument, SeccompCmpOp::MaskedEq(bit), bit)).collect()
    };
    let ioctls = CHANGING_IOCTLS.into_iter().chain([libc::FS_IOC_SETFLAGS as _]);
    let ioctls = ioctls.map(|request| when(1, SeccompCmpOp::Eq, request));

    // A call with no rules always matches.
    let always = ALWAYS.iter().chain(OLDER_FORMS).map(|&call| (call, Vec::new()));
    let mut calls: BTreeMap<c_long, Vec<SeccompRule>> = always.collect();
    #[cfg(target_arch = "x86_64")]
    calls.insert(libc::SYS_open, opening(1)?);
    calls.insert(libc::SYS_openat, opening(2)?);
    calls.insert(libc::SYS_ioctl, ioctls.collect::<Result<_, _>>()?);
    calls.insert(libc::SYS_prlimit64, vec![when(0, SeccompCmpOp::Ne, 0)?]);

    // seccompiler has no action for a listener, so another action holds its place.
    let (placeholder, architecture) = (SeccompAction::Trace(0), std::env::consts::ARCH.try_into()?);
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, placeholder.clone(), architecture)?;
    let mut program = BpfProgram::try_from(filter)?;
    let tracing = instruction(BPF_RET | BPF_K, placeholder.into(), 0);
    for found in program.iter_mut().filter(|found| **found == tracing) {
        found.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    let refuse_unknown_calls = [
        instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        instruction(BPF_JMP | BPF_JGE | BPF_K, FIRST_UNKNOWN_CALL, 1),
        instruction(BPF_RET | BPF_K, SeccompAction::Errno(libc::ENOSYS as u32).into(), 0),
    ];
    program.splice(..0, refuse_unknown_calls);
    Ok(program)
}

fn instruction(code: u32, operand: u32, skipped_if_false: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: skipped_if_false, k: operand }
}
