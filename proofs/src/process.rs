//! Runs a prover within limits of time and memory.

use anyhow::{Context, Result, bail};
use std::fmt;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The limits of one run.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Limits {
    /// Seconds that one model may take
    #[arg(long, default_value_t = Limits::default().timeout, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// MiB that one prover may allocate
    #[arg(long, default_value_t = Limits::default().memory, value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            timeout: 1200,
            memory: 4096,
        }
    }
}

/// The error of a run that met one of its limits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exceeded {
    Seconds(u32),
    Mebibytes(u32),
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Exceeded::Seconds(limit) => {
                write!(f, "timed out after {limit} s; --timeout allows more")
            }
            Exceeded::Mebibytes(limit) => {
                write!(
                    f,
                    "ran out of its {limit} MiB of memory; --memory allows more"
                )
            }
        }
    }
}

impl std::error::Error for Exceeded {}

/// What the runtimes of Haskell, Rust, OCaml and C++ say when they get no more, in lower case.
const OUT_OF_MEMORY: [&str; 8] = [
    "heap exhausted",
    "heap overflow",
    "unable to commit",
    "malloc: failed",
    "memory allocation of",
    "out of memory",
    "out_of_memory",
    "bad_alloc",
];

/// Where `name` is on PATH.
pub fn find(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let found = std::env::split_paths(&path)
        .map(|folder| folder.join(name))
        .find(|file| file.is_file());
    std::path::absolute(found?).ok()
}

/// The standard output of a run that ended well.
pub fn run(program: &Path, arguments: &[String], folder: &Path, limits: Limits) -> Result<String> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    // Children inherit both limits, so a Maude that outlives its Tamarin ends too.
    let (kib, cpu_seconds) = (
        u64::from(limits.memory) * 1024,
        u64::from(limits.timeout) + 1,
    );
    let mut child = Command::new("/bin/sh")
        .args([
            "-c",
            &format!("ulimit -d {kib}; ulimit -t {cpu_seconds}; exec \"$0\" \"$@\""),
        ])
        .arg(program)
        .args(arguments)
        .current_dir(folder)
        // Printing a deep term overflows the default stack of tamarin-rs's threads.
        .env("RUST_MIN_STACK", (64 << 20).to_string())
        .env("LC_ALL", "C.UTF-8")
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let deadline = Instant::now() + Duration::from_secs(limits.timeout.into());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if Instant::now() > deadline {
            child.kill()?;
            child.wait()?;
            bail!(Exceeded::Seconds(limits.timeout));
        }
        std::thread::sleep(Duration::from_millis(20));
    };
    let text = |mut file: std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    let stdout = text(stdout)?;
    if !status.success() {
        let stderr = text(stderr)?;
        let complaint = stderr.to_lowercase();
        if OUT_OF_MEMORY.iter().any(|words| complaint.contains(words)) {
            bail!(Exceeded::Mebibytes(limits.memory));
        }
        let all = stdout + &stderr;
        let lines: Vec<_> = all.lines().collect();
        let last = lines[lines.len().saturating_sub(12)..].join("\n");
        bail!(
            "{} failed ({status}; memory limit {} MiB):\n{last}",
            program.display(),
            limits.memory
        );
    }
    Ok(stdout)
}
