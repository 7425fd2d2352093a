//! Running programs in a scratch folder.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Write,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::host;
pub(crate) use crate::host::{require, version_in};

pub(crate) const KEMLAB: &str = env!("CARGO_BIN_EXE_kemlab");
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Folder {
    folder: TempDir,
    started: AtomicUsize,
}

/// A running program, which ends when this is dropped.
pub(crate) struct Process {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            started: AtomicUsize::new(0),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `words` are the arguments, with spaces between them.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = host::command(program);
        command
            .args(words.split_whitespace())
            .current_dir(self.folder.path());
        command
    }

    pub(crate) fn start(&self, command: &mut Command) -> Process {
        let number = self.started.fetch_add(1, Ordering::Relaxed);
        let [stdout, stderr] = ["out", "err"].map(|kind| self.path(&format!("{number}.{kind}")));
        command
            .stdin(Stdio::piped())
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap());
        Process {
            child: command.spawn().unwrap(),
            stdout,
            stderr,
        }
    }

    pub(crate) fn run(&self, program: &str, words: &str) -> Ended {
        self.start(&mut self.command(program, words)).finish("")
    }

    #[track_caller]
    pub(crate) fn ok(&self, program: &str, words: &str) -> Ended {
        let ended = self.run(program, words);
        assert_eq!(ended.status, Some(0), "{program} {words}: {ended:#?}");
        ended
    }

    /// `kemlab server` with `flags`, and its address.
    pub(crate) fn serve(&self, flags: &str) -> (Process, String) {
        self.start(&mut self.command(KEMLAB, &format!("server --listen 127.0.0.1:0 {flags}")))
            .listening()
    }
}

/// The flags that give `server` or `client` the files which `pki --out folder` wrote.
pub(crate) fn identity(folder: &str) -> String {
    format!("--cert {folder}/chain.pem --key {folder}/key.pem")
}

pub(crate) fn wait_for<T>(mut ready: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match ready() {
            None if Instant::now() < deadline => thread::sleep(Duration::from_millis(5)),
            outcome => return outcome,
        }
    }
}

fn text(path: &PathBuf) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into()
}

impl Process {
    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for a line with the loopback address that the program has bound.
    pub(crate) fn listening(mut self) -> (Self, String) {
        let address = wait_for(|| {
            assert!(
                self.child.try_wait().unwrap().is_none(),
                "{}",
                text(&self.stderr)
            );
            let stdout = text(&self.stdout);
            stdout[stdout.find("127.0.0.1:")?..]
                .split_once('\n')
                .map(|line| line.0.trim().to_owned())
        });
        (self, address.unwrap())
    }

    /// What the program has written to stderr so far.
    pub(crate) fn log(&self) -> String {
        text(&self.stderr)
    }

    /// Waits until the program has logged `expected`.
    #[track_caller]
    pub(crate) fn assert_logs(&self, expected: &str) {
        let found = wait_for(|| text(&self.stderr).contains(expected).then_some(()));
        assert!(found.is_some(), "no {expected:?} in {}", text(&self.stderr));
    }

    /// Gives the program all of its input, and waits for its end.
    pub(crate) fn finish(mut self, input: &str) -> Ended {
        _ = self.child.stdin.take().unwrap().write_all(input.as_bytes());
        let status = wait_for(|| self.child.try_wait().unwrap()).and_then(|status| status.code());
        Ended {
            status,
            stdout: text(&self.stdout),
            stderr: text(&self.stderr),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Ended {
    /// Checks that each of `expected` is in what the program printed.
    #[track_caller]
    pub(crate) fn says(&self, expected: &[&str]) {
        for part in expected {
            assert!(
                self.stdout.contains(part) || self.stderr.contains(part),
                "no {part:?} in {self:#?}"
            );
        }
    }
}
