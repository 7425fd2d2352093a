//! What Linux tells of the machine and of a process. Other systems give none of it.

/// What a process has used so far.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Usage {
    /// Its user and system time.
    pub(crate) cpu_seconds: f64,
    pub(crate) resident_bytes: u64,
    pub(crate) peak_resident_bytes: u64,
}

#[cfg(target_os = "linux")]
mod platform {
    use procfs::{CpuInfo, Current, Meminfo, process::Process};

    use super::Usage;

    pub(crate) fn cpu_model() -> Option<String> {
        Some(CpuInfo::current().ok()?.model_name(0)?.into())
    }

    pub(crate) fn kernel_release() -> Option<String> {
        // The library's version has only the three numbers.
        std::fs::read_to_string("/proc/sys/kernel/osrelease").ok()
    }

    pub(crate) fn free_memory() -> Option<u64> {
        Meminfo::current().ok()?.mem_available
    }

    pub(crate) fn usage(pid: u32) -> Option<Usage> {
        let process = Process::new(pid.try_into().ok()?).ok()?;
        let (stat, status) = (process.stat().ok()?, process.status().ok()?);
        Some(Usage {
            cpu_seconds: (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64,
            resident_bytes: status.vmrss? << 10,
            peak_resident_bytes: status.vmhwm? << 10,
        })
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    pub(crate) fn cpu_model() -> Option<String> {
        None
    }

    pub(crate) fn kernel_release() -> Option<String> {
        None
    }

    pub(crate) fn free_memory() -> Option<u64> {
        None
    }

    pub(crate) fn usage(_pid: u32) -> Option<super::Usage> {
        None
    }
}

pub(crate) use platform::{cpu_model, free_memory, kernel_release, usage};
