//! An anonymous network namespace, held by a child process.
//!
//! A threaded process cannot enter a user namespace, so a forked child (the keeper) enters it and
//! opens files and sockets there on request. A descriptor stays tied to the namespace that it was
//! opened in, and the user who owns a user namespace may configure it from outside. The keeper
//! exits when its channel closes, however this process ends.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};

use libc::{c_int, pid_t};
use socket2::{Domain, Socket, Type};

use super::sys::{self, check};

/// A request is four numbers (one of these, then its arguments) and a path ending in a zero.
const OPEN: c_int = 1;
const SOCKET: c_int = 2;
const WATCH: c_int = 3;
const FORGET: c_int = 4;
const PATH_AT: usize = 16;

/// How many programs the keeper can clean up after.
const MAX_PROGRAMS: usize = 512;

#[derive(Debug)]
pub(super) struct Namespace {
    keeper: pid_t,
    channel: Socket,
    turn: Mutex<()>,
    /// Absent for a privileged user, who needs none.
    user: Option<File>,
    net: Option<OwnedFd>,
}

impl Namespace {
    pub(super) fn create() -> io::Result<Self> {
        let (channel, theirs) = Socket::pair(Domain::UNIX, Type::SEQPACKET, None)?;
        // SAFETY: the child runs `keep` alone, which takes no lock and does not allocate.
        let keeper = check(unsafe { libc::fork() })?;
        if keeper == 0 {
            keep(theirs.as_raw_fd());
        }
        drop(theirs);
        let mut namespace = Self {
            keeper,
            channel,
            turn: Mutex::new(()),
            user: None,
            net: None,
        };
        namespace.net = Some(sys::receive_descriptor(namespace.channel.as_fd())?);

        let user = namespace.open(c"/proc/self/ns/user", libc::O_RDONLY)?;
        if user.metadata()?.ino() != fs::metadata("/proc/self/ns/user")?.ino() {
            // SAFETY: these calls take nothing and cannot fail.
            let (uid, gid) = unsafe { (libc::geteuid(), libc::getegid()) };
            // Programs run across the link keep their user's identity.
            namespace.write(c"/proc/self/setgroups", "deny")?;
            namespace.write(c"/proc/self/uid_map", &format!("{uid} {uid} 1"))?;
            namespace.write(c"/proc/self/gid_map", &format!("{gid} {gid} 1"))?;
            namespace.user = Some(user);
        }
        Ok(namespace)
    }

    fn tell(&self, numbers: [c_int; 4], path: &CStr) -> io::Result<()> {
        let request = [
            numbers.map(c_int::to_ne_bytes).as_flattened(),
            path.to_bytes_with_nul(),
        ]
        .concat();
        self.channel
            .send_with_flags(&request, libc::MSG_NOSIGNAL)
            .map(drop)
    }

    fn ask(&self, numbers: [c_int; 4], path: &CStr) -> io::Result<OwnedFd> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.tell(numbers, path)?;
        sys::receive_descriptor(self.channel.as_fd())
    }

    pub(super) fn open(&self, path: &CStr, flags: c_int) -> io::Result<File> {
        self.ask([OPEN, flags, 0, 0], path).map(File::from)
    }

    pub(super) fn socket(&self, domain: c_int, kind: c_int) -> io::Result<Socket> {
        self.ask([SOCKET, domain, kind, 0], c"").map(Socket::from)
    }

    pub(super) fn write(&self, path: &CStr, text: &str) -> io::Result<()> {
        self.open(path, libc::O_WRONLY)?.write_all(text.as_bytes())
    }

    pub(super) fn read(&self, path: &CStr) -> io::Result<String> {
        let mut text = String::new();
        self.open(path, libc::O_RDONLY)?.read_to_string(&mut text)?;
        Ok(text)
    }

    /// Starts a program in this namespace. With `own_group`, it leads a process group that ends
    /// with it; without, it stays in ours, and so can read the terminal.
    pub(super) fn spawn(&self, mut command: Command, own_group: bool) -> io::Result<Program<'_>> {
        let user = self.user.as_ref().map(AsRawFd::as_raw_fd);
        let net = self.net.as_ref().map(AsRawFd::as_raw_fd);
        if own_group {
            command.process_group(0);
        }
        // SAFETY: the closure makes system calls only, on descriptors that outlive `spawn`.
        unsafe {
            command.pre_exec(move || {
                [user, net]
                    .into_iter()
                    .flatten()
                    .try_for_each(|fd| check(libc::setns(fd, 0)).map(drop))
            });
        }
        let child = command.spawn()?;
        let pid = child.id() as pid_t;
        let program = Program {
            child,
            group: own_group.then_some(-pid),
            namespace: self,
        };
        self.tell([WATCH, program.target(), 0, 0], c"")?;
        Ok(program)
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = self.channel.shutdown(Shutdown::Both);
        // SAFETY: the keeper is our child, and a null status is allowed.
        unsafe { libc::waitpid(self.keeper, std::ptr::null_mut(), 0) };
    }
}

/// A program at one end of the link. It is killed, with its process group, when this is dropped
/// or this process dies.
#[derive(Debug)]
pub struct Program<'a> {
    child: Child,
    group: Option<pid_t>,
    namespace: &'a Namespace,
}

impl Program<'_> {
    /// The process, to wait for or to talk to.
    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    fn target(&self) -> pid_t {
        self.group.unwrap_or(self.child.id() as pid_t)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            // SAFETY: `kill` touches no memory.
            unsafe { libc::kill(group, libc::SIGKILL) };
        }
        let _ = self.child.kill();
        let _ = self.namespace.tell([FORGET, self.target(), 0, 0], c"");
        let _ = self.child.wait();
    }
}

/// The keeper's whole life. Other threads may have held locks at the fork, the allocator's among
/// them, so it keeps to system calls.
fn keep(inherited: RawFd) -> ! {
    let mut programs: [pid_t; MAX_PROGRAMS] = [0; MAX_PROGRAMS];
    let mut request = [0u8; 256];
    // SAFETY: every pointer is to a live local or a literal. A path ends in a zero, since the last
    // byte of `request` is never written. No Rust value in this process is used or dropped after
    // its descriptor is closed, since the process ends in `_exit`.
    unsafe {
        let channel = libc::dup2(inherited, 0);
        if libc::syscall(libc::SYS_close_range, 1, c_int::MAX, 0) != 0 {
            for fd in 1..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 16) {
                libc::close(fd as c_int);
            }
        }
        // Ctrl-C must not end the keeper before it has ended the programs.
        libc::setsid();

        let net = check(libc::unshare(libc::CLONE_NEWNET))
            .or_else(|_| check(libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET)))
            .and_then(|_| check(libc::open(c"/proc/self/ns/net".as_ptr(), libc::O_RDONLY)));
        sys::send_descriptor(channel, &net);

        while net.is_ok()
            && libc::recv(channel, request.as_mut_ptr().cast(), request.len() - 1, 0) > 0
        {
            let [operation, a, b, _] = request.as_ptr().cast::<[c_int; 4]>().read_unaligned();
            let fd = match operation {
                OPEN => check(libc::open(request.as_ptr().add(PATH_AT).cast(), a)),
                SOCKET => check(libc::socket(a, b, 0)),
                _ => {
                    let (old, new) = if operation == WATCH { (0, a) } else { (a, 0) };
                    if let Some(slot) = programs.iter_mut().find(|slot| **slot == old) {
                        *slot = new;
                    }
                    continue;
                }
            };
            sys::send_descriptor(channel, &fd);
            if let Ok(fd) = fd {
                libc::close(fd);
            }
        }
        for target in programs.into_iter().filter(|&target| target != 0) {
            libc::kill(target, libc::SIGKILL);
        }
        libc::_exit(0)
    }
}
