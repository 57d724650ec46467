//! The channel through which seccomp hands a system call to this process. See seccomp_unotify(2).

#![allow(unsafe_code)]

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::{MaybeUninit, zeroed};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use libc::{seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use seccompiler::sock_filter;

pub struct Listener(OwnedFd);

/// A system call whose thread is waiting for an answer.
pub struct Call<'a> {
    listener: &'a Listener,
    id: u64,
    pub thread: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

pub enum Answer {
    /// The kernel carries the call out, under Landlock. The caller may have changed the call's
    /// paths by then, so this answer must be safe for any path.
    LeaveToKernel,
    Done,
    Failed(Errno),
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
}

/// Applies the filter to this process, and sends its listener through `socket`. Allocates nothing.
pub fn install(filter: &[sock_filter], socket: BorrowedFd) -> io::Result<()> {
    let program =
        libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut().cast() };
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: the kernel only reads `program`, and returns a descriptor that nothing else owns.
    let listener = unsafe {
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) {
            ..0 => return Err(io::Error::last_os_error()),
            descriptor => OwnedFd::from_raw_fd(descriptor as _),
        }
    };
    let (mut space, files) =
        ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [listener.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&files));
    rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

impl Listener {
    /// Takes what [`install`] has sent, without waiting.
    pub fn receive(socket: impl AsFd) -> io::Result<Self> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, flags)?;
        let file = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        file.map(Self).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }

    /// Answers one call at a time, until no caller is left or the other end of `stop` is closed.
    pub fn serve(self, stop: impl AsFd, answer: impl Fn(&Call) -> Answer) {
        loop {
            let mut ready =
                [PollFd::new(&self.0, PollFlags::IN), PollFd::new(&stop, PollFlags::IN)];
            match rustix::event::poll(&mut ready, None) {
                Err(Errno::INTR) => continue,
                Ok(_)
                    if ready[0].revents().contains(PollFlags::IN)
                        && ready[1].revents().is_empty() => {}
                _ => return,
            }
            // SAFETY: the struct holds only integers, and the kernel wants it zeroed.
            let mut sent: seccomp_notif = unsafe { zeroed() };
            // SAFETY: this request takes a `seccomp_notif`. It fails if the caller has gone.
            if unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut sent) }.is_ok() {
                let (number, arguments) = (sent.data.nr.into(), sent.data.args);
                let call =
                    Call { listener: &self, id: sent.id, thread: sent.pid, number, arguments };
                self.reply(call.id, answer(&call));
            }
        }
    }

    fn reply(&self, id: u64, answer: Answer) {
        let mut reply = seccomp_notif_resp { id, val: 0, error: 0, flags: 0 };
        match answer {
            Answer::Done => {}
            Answer::LeaveToKernel => reply.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Failed(error) => reply.error = -error.raw_os_error(),
            Answer::Opened { file, closes_on_exec } => {
                let mut added = seccomp_notif_addfd {
                    id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
                };
                // SAFETY: this request takes a `seccomp_notif_addfd`. Its success is the reply.
                match unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut added) } {
                    Ok(()) => return,
                    Err(error) => reply.error = -error.raw_os_error().unwrap_or(libc::EIO),
                }
            }
        }
        // SAFETY: this request takes a `seccomp_notif_resp`. It fails if the caller has gone.
        let _ = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) };
    }

    /// # Safety
    ///
    /// `T` must be the type that `request` takes.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> io::Result<()> {
        // SAFETY: the descriptor is open, and the caller vouches for the argument.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

impl Call<'_> {
    /// False once the caller has gone, when its thread id may be another process's.
    pub fn is_waiting(&self) -> bool {
        // SAFETY: this request takes a `u64`.
        unsafe { self.listener.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { self.id }) }
            .is_ok()
    }
}
