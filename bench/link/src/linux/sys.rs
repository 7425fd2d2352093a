//! The system calls that `std` lacks. Nothing here allocates, so a forked child may use it.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::io;
use std::mem::{size_of, zeroed};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

pub(super) fn check(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

/// Has the kernel kill the program when the thread that starts it ends, even by a crash.
pub fn end_with_this_thread(command: &mut Command) -> &mut Command {
    // SAFETY: the closure makes one system call, which takes a number and touches no memory.
    unsafe {
        command.pre_exec(|| {
            check(libc::prctl(
                libc::PR_SET_PDEATHSIG,
                libc::SIGKILL as libc::c_ulong,
            ))
            .map(drop)
        })
    }
}

/// The period of the kernel's timer tick.
pub(crate) fn tick() -> Option<Duration> {
    // SAFETY: zeros are a valid `timespec`, and the call gets a pointer to it.
    let (result, resolution) = unsafe {
        let mut resolution: libc::timespec = zeroed();
        (
            libc::clock_getres(libc::CLOCK_MONOTONIC_COARSE, &mut resolution),
            resolution,
        )
    };
    (result == 0 && resolution.tv_nsec > 0).then(|| Duration::from_nanos(resolution.tv_nsec as u64))
}

/// Asks that the calling thread wakes on time: with no timer slack, and with the shortest time
/// slice, which since Linux 6.12 lets it preempt others. Neither needs a privilege.
pub(super) fn wake_promptly() {
    const SHORTEST_SLICE_NS: u64 = 100_000;
    // SAFETY: zeros are a valid `sched_attr`, and the calls get a pointer to it with its size.
    unsafe {
        libc::prctl(libc::PR_SET_TIMERSLACK, 1 as libc::c_ulong);
        let mut attributes: libc::sched_attr = zeroed();
        if libc::syscall(
            libc::SYS_sched_getattr,
            0,
            &raw mut attributes,
            size_of::<libc::sched_attr>(),
            0,
        ) == 0
        {
            attributes.sched_runtime = SHORTEST_SLICE_NS;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}

/// How many datagrams `socket` has dropped, or 0 if the kernel does not say.
pub(super) fn dropped(socket: BorrowedFd<'_>) -> u64 {
    let mut counters = [0u32; libc::SK_MEMINFO_DROPS as usize + 1];
    let mut len = size_of_val(&counters) as libc::socklen_t;
    // SAFETY: the pointers are to live values, and the kernel writes at most `len` bytes.
    unsafe {
        let (level, name) = (libc::SOL_SOCKET, libc::SO_MEMINFO);
        libc::getsockopt(
            socket.as_raw_fd(),
            level,
            name,
            counters.as_mut_ptr().cast(),
            &raw mut len,
        );
    }
    counters[libc::SK_MEMINFO_DROPS as usize].into()
}

/// Waits until one of `fds` can be read or `timeout` has passed, and says which can.
pub(super) fn wait_readable<const N: usize>(
    fds: [BorrowedFd<'_>; N],
    timeout: Duration,
) -> [bool; N] {
    let mut polled = fds.map(|fd| libc::pollfd {
        fd: fd.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: zeros are a valid `timespec`; the pointers are to live values, with their length.
    unsafe {
        let mut time: libc::timespec = zeroed();
        time.tv_sec = timeout.as_secs() as _;
        time.tv_nsec = timeout.subsec_nanos() as _;
        libc::ppoll(
            polled.as_mut_ptr(),
            N as libc::nfds_t,
            &time,
            std::ptr::null(),
        );
    }
    polled.map(|fd| fd.revents != 0)
}

fn interface_request(name: &CStr) -> libc::ifreq {
    // SAFETY: zeros are a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { zeroed() };
    for (to, &from) in request.ifr_name[..libc::IFNAMSIZ - 1]
        .iter_mut()
        .zip(name.to_bytes())
    {
        *to = from as libc::c_char;
    }
    request
}

/// Turns an open `/dev/net/tun` into a device that carries bare IP packets.
pub(super) fn create_tun(tun: BorrowedFd<'_>, name: &CStr) -> io::Result<()> {
    let mut request = interface_request(name);
    request.ifr_ifru.ifru_flags = (libc::IFF_TUN | libc::IFF_NO_PI) as libc::c_short;
    // SAFETY: TUNSETIFF takes a pointer to an `ifreq`.
    check(unsafe { libc::ioctl(tun.as_raw_fd(), libc::TUNSETIFF as _, &mut request) }).map(drop)
}

/// The index of a device in the namespace that `socket` belongs to.
pub(super) fn interface_index(socket: BorrowedFd<'_>, name: &CStr) -> io::Result<u32> {
    let mut request = interface_request(name);
    // SAFETY: SIOCGIFINDEX takes a pointer to an `ifreq`, and sets the field read here.
    unsafe {
        check(libc::ioctl(
            socket.as_raw_fd(),
            libc::SIOCGIFINDEX as _,
            &mut request,
        ))?;
        Ok(request.ifr_ifru.ifru_ifindex as u32)
    }
}

/// Runs `call` on a message of one `errno` value, with room for one descriptor.
fn with_message<T>(errno: &mut i32, call: impl FnOnce(&mut libc::msghdr) -> T) -> T {
    let mut data = libc::iovec {
        iov_base: std::ptr::from_mut(errno).cast(),
        iov_len: size_of::<i32>(),
    };
    let mut control = [0u64; 4];
    // SAFETY: zeros are a valid `msghdr`.
    let mut message: libc::msghdr = unsafe { zeroed() };
    message.msg_iov = &mut data;
    message.msg_iovlen = 1;
    message.msg_control = control.as_mut_ptr().cast();
    // SAFETY: CMSG_SPACE is arithmetic.
    message.msg_controllen = unsafe { libc::CMSG_SPACE(size_of::<RawFd>() as u32) } as _;
    call(&mut message)
}

/// Sends a descriptor, or the error that came in its place.
pub(super) fn send_descriptor(channel: RawFd, fd: &io::Result<RawFd>) {
    let mut errno = fd
        .as_ref()
        .err()
        .map_or(0, |error| error.raw_os_error().unwrap_or(libc::EIO));
    // SAFETY: the control buffer is aligned, and has room for a header and a descriptor.
    with_message(&mut errno, |message| unsafe {
        if let Ok(fd) = fd {
            let header = libc::CMSG_FIRSTHDR(message);
            (*header).cmsg_level = libc::SOL_SOCKET;
            (*header).cmsg_type = libc::SCM_RIGHTS;
            (*header).cmsg_len = libc::CMSG_LEN(size_of::<RawFd>() as u32) as _;
            libc::CMSG_DATA(header).cast::<RawFd>().write_unaligned(*fd);
        } else {
            message.msg_controllen = 0;
        }
        libc::sendmsg(channel, message, libc::MSG_NOSIGNAL);
    });
}

/// Receives what [`send_descriptor`] sent.
pub(super) fn receive_descriptor(channel: BorrowedFd<'_>) -> io::Result<OwnedFd> {
    let mut errno = 0;
    // SAFETY: the kernel fills the buffers within their lengths. A header that it wrote is for
    // the one descriptor sent, which is new in this process and so has no other owner.
    let fd = with_message(&mut errno, |message| unsafe {
        loop {
            match check(libc::recvmsg(channel.as_raw_fd(), message, libc::MSG_CMSG_CLOEXEC) as _) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(_) => break,
            }
        }
        let header = libc::CMSG_FIRSTHDR(message);
        Ok((!header.is_null()).then(|| {
            OwnedFd::from_raw_fd(libc::CMSG_DATA(header).cast::<RawFd>().read_unaligned())
        }))
    })?;
    // With no error and no descriptor, the kernel found no room for it in this process.
    fd.ok_or_else(|| io::Error::from_raw_os_error(if errno == 0 { libc::EMFILE } else { errno }))
}
