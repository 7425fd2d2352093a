//! What the limits on this process leave for connections across the link.

/// Each is `None` where there is no limit.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Headroom {
    /// How many more files may be open (`ulimit -n`).
    pub files: Option<u64>,
    /// How many more bytes may be mapped, used or not (`ulimit -v` and `ulimit -d`).
    pub address_space: Option<u64>,
    /// How many threads the user may have in all (`ulimit -u`).
    pub threads: Option<u64>,
}
