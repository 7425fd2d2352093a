//! The machine and the build that results come from.

use std::collections::BTreeMap;
use std::{env::consts, process::Command, thread};

use serde::{Deserialize, Serialize};

use crate::system;

/// Where results were measured. It holds no name or address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Host {
    /// kemlab's version.
    pub kemlab: String,
    /// Rises when the link or the model is corrected so that stored times can no longer be pooled
    /// with new ones.
    #[serde(default)]
    pub(crate) engine_revision: u32,
    /// Whether it was a release build.
    pub optimized: bool,
    /// The operating system.
    pub os: String,
    /// The kernel's release.
    pub kernel: String,
    /// The architecture.
    pub arch: String,
    /// The CPU's model.
    pub cpu: String,
    /// The cores that kemlab could use.
    pub cores: usize,
    /// On the link, the kernel's settings that change a result.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kernel_settings: BTreeMap<String, String>,
}

fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program)
        .args(args)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

impl Host {
    pub(crate) const ENGINE_REVISION: u32 = 1;

    /// This machine and this build.
    pub fn current() -> Self {
        let kernel = system::kernel_release().or_else(|| output_of("uname", &["-r"]));
        let cpu = system::cpu_model()
            .or_else(|| std::env::var("PROCESSOR_IDENTIFIER").ok())
            .or_else(|| output_of("sysctl", &["-n", "machdep.cpu.brand_string"]));
        Self {
            kemlab: env!("CARGO_PKG_VERSION").into(),
            engine_revision: Self::ENGINE_REVISION,
            optimized: !cfg!(debug_assertions),
            os: consts::OS.into(),
            kernel: kernel.as_deref().unwrap_or("unknown").trim().into(),
            arch: consts::ARCH.into(),
            cpu: cpu.unwrap_or_else(|| "unknown CPU".into()),
            cores: thread::available_parallelism().map_or(1, usize::from),
            kernel_settings: BTreeMap::new(),
        }
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}, {} cores, {} {}",
            self.cpu, self.cores, self.os, self.kernel
        )?;
        if !self.optimized {
            f.write_str(", unoptimized build")?;
        }
        Ok(())
    }
}
