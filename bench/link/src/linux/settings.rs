//! The kernel's settings that change a result. A new namespace takes some of them from the host,
//! and their defaults differ between versions, so the link sets them all.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::io;

use super::namespace::Namespace;
use crate::buffers::{FIRST_RECEIVE_BUFFER, MOST_RECEIVE_BUFFER, MOST_SEND_BUFFER};

/// Settings that belong to the whole host. They are only recorded.
const OF_THE_HOST: [(&str, &str); 3] = [
    ("cubic_hystart", "/sys/module/tcp_cubic/parameters/hystart"),
    (
        "cubic_hystart_detect",
        "/sys/module/tcp_cubic/parameters/hystart_detect",
    ),
    ("cubic_beta", "/sys/module/tcp_cubic/parameters/beta"),
];

/// Sysctls under `net.ipv4` that the model assumes.
const FIXED: [(&str, &str); 8] = [
    // Otherwise each connection would start from what earlier ones learnt.
    ("tcp_no_metrics_save", "1"),
    ("tcp_moderate_rcvbuf", "1"),
    ("tcp_slow_start_after_idle", "1"),
    ("tcp_timestamps", "1"),
    ("tcp_sack", "1"),
    ("tcp_ecn", "0"),
    ("tcp_frto", "2"),
    ("tcp_early_retrans", "3"),
];

fn path(name: &str) -> io::Result<CString> {
    Ok(CString::new(format!("/proc/sys/net/ipv4/{name}"))?)
}

/// Sets the receive buffer that sockets have from now on when they are made.
pub(super) fn set_receive_buffer(namespace: &Namespace, first: usize) -> io::Result<()> {
    let sizes = format!("4096 {first} {MOST_RECEIVE_BUFFER}");
    namespace.write(&path("tcp_rmem")?, &sizes)
}

pub(super) fn apply(namespace: &Namespace) -> io::Result<()> {
    for (name, value) in FIXED {
        namespace.write(&path(name)?, value)?;
    }
    set_receive_buffer(namespace, FIRST_RECEIVE_BUFFER)?;
    namespace.write(
        &path("tcp_wmem")?,
        &format!("4096 16384 {MOST_SEND_BUFFER}"),
    )?;
    // Older kernels keep these two from a user namespace; their defaults serve most runs.
    let _ = namespace.write(c"/proc/sys/net/core/somaxconn", "65535");
    let _ = namespace.write(&path("tcp_max_syn_backlog")?, "65535");
    Ok(())
}

/// The settings in force, as the kernel gives them.
pub(super) fn read(namespace: &Namespace) -> io::Result<BTreeMap<String, String>> {
    let tidy = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut settings = BTreeMap::new();
    for name in FIXED
        .map(|(name, _)| name)
        .into_iter()
        .chain(["tcp_rmem", "tcp_wmem"])
    {
        settings.insert(name.into(), tidy(namespace.read(&path(name)?)?));
    }
    // A kernel that has not loaded CUBIC has no such files.
    let of_the_host = OF_THE_HOST.into_iter().filter_map(|(name, path)| {
        Some((name.to_owned(), tidy(std::fs::read_to_string(path).ok()?)))
    });
    settings.extend(of_the_host);
    Ok(settings)
}
