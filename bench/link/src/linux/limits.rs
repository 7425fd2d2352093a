//! The limits on this process's resources.
#![allow(unsafe_code)]

use std::os::fd::BorrowedFd;

use procfs::process::Process;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::Headroom;

/// Lets this process open as many files as its hard limit allows: each connection in flight takes
/// several. A failure is left to show when a socket cannot be opened.
pub fn raise_descriptor_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// Makes room for many open files now. The kernel's table of them doubles when it is full, which
/// stalls the thread that opens one for some milliseconds, and that may be in a timed handshake.
pub(super) fn grow_file_table(any: BorrowedFd<'_>) {
    const ENOUGH: u64 = 8000;
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let _ = rustix::io::fcntl_dupfd_cloexec(any, ENOUGH.min(limit.saturating_sub(1)) as i32);
}

/// glibc reserves 64 MiB for each of up to eight heaps a core, as threads come.
fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the call takes two numbers, and the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

impl Headroom {
    /// What is left now. Where address space is limited, new threads share the heaps that there
    /// are from here on, so that what is left can be planned with.
    pub fn claim() -> Self {
        let limit = |resource| getrlimit(resource).current;
        let process = Process::myself().ok();
        let open = process
            .as_ref()
            .and_then(|it| it.fd_count().ok())
            .unwrap_or(0) as u64;
        let left = |(resource, pages): (_, u64)| {
            Some(limit(resource)?.saturating_sub(pages * procfs::page_size()))
        };
        let statm = process.and_then(|process| process.statm().ok());
        let used = statm.map(|statm| [(Resource::As, statm.size), (Resource::Data, statm.data)]);
        let address_space = used.into_iter().flatten().filter_map(left).min();
        if address_space.is_some() {
            share_one_heap();
        }
        Self {
            files: limit(Resource::Nofile).map(|most| most.saturating_sub(open)),
            address_space,
            threads: limit(Resource::Nproc),
        }
    }
}
