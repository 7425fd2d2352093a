//! The OpenSSL that is on `PATH`, through a small C program that is compiled for it at run time, so
//! that nothing of kemlab links to it.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Stdio},
    sync::Mutex,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use kemlab_tls::pki::Output;
use tempfile::TempDir;

use super::{Contestant, Spent};
use crate::case::{Case, HOST};

/// The compiled driver.
pub(crate) struct OpenSsl(TempDir);

/// A running driver, which waits for a count, runs that many handshakes, and prints their times.
struct Driver(Mutex<(Child, BufReader<ChildStdout>)>);

/// The folder above the `bin` that holds `openssl`.
fn prefix() -> Option<PathBuf> {
    let program = env::split_paths(&env::var_os("PATH")?)
        .find_map(|folder| folder.join("openssl").canonicalize().ok())?;
    Some(program.parent()?.parent()?.into())
}

impl OpenSsl {
    pub(crate) fn compile() -> Result<Self> {
        let (prefix, folder) = (
            prefix().context("there is no openssl on PATH")?,
            TempDir::new()?,
        );
        fs::write(folder.path().join("driver.c"), include_str!("openssl.c"))?;
        let mut compiler = Command::new(env::var_os("CC").unwrap_or("cc".into()));
        compiler
            .current_dir(folder.path())
            .args(["-O2", "driver.c", "-o", "driver", "-I"])
            .arg(prefix.join("include"));
        for libraries in [prefix.join("lib"), prefix.join("lib64")] {
            compiler
                .arg("-L")
                .arg(&libraries)
                .args(["-Xlinker", "-rpath", "-Xlinker"])
                .arg(&libraries);
        }
        let output = compiler
            .args(["-lssl", "-lcrypto"])
            .output()
            .context("there is no C compiler")?;
        ensure!(
            output.status.success(),
            "its headers or libraries are missing under {}",
            prefix.display()
        );
        Ok(Self(folder))
    }

    /// Fails for a case that this OpenSSL does not speak.
    pub(crate) fn start(&self, case: &Case) -> Result<Box<dyn Contestant>> {
        let files = Output::new(self.0.path(), true);
        let mut child = Command::new(self.0.path().join("driver"))
            .arg(files.certificates("root.pem", case.pki.root.chain())?)
            .arg(files.certificates("chain.pem", case.pki.leaf.chain())?)
            .arg(files.key("key.pem", case.pki.leaf.key())?)
            .args([
                &case.group.title().replace("ML-KEM-", "MLKEM"),
                &case.suite.to_string(),
                HOST,
            ])
            .arg(if case.resumes() { "resume" } else { "full" })
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no pipe")?);
        let driver = Driver(Mutex::new((child, answers)));
        driver.handshakes(1)?;
        Ok(Box::new(driver))
    }
}

impl Contestant for Driver {
    fn handshakes(&self, count: u32) -> Result<Spent> {
        let (child, answers) = &mut *self.0.lock().map_err(|_| anyhow!("the driver is broken"))?;
        // A driver that has ended has left its reason to be read.
        _ = writeln!(child.stdin.as_ref().context("no pipe")?, "{count}");
        let mut line = String::new();
        answers.read_line(&mut line)?;
        let times = line
            .trim()
            .split_once(' ')
            .and_then(|(client, server)| Some([client.parse().ok()?, server.parse().ok()?]));
        Ok(Spent(
            times
                .with_context(|| line.trim().to_owned())?
                .map(Duration::from_nanos),
        ))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Ok((child, _)) = self.0.get_mut() {
            // Waiting closes its input, at which it ends.
            _ = child.wait();
        }
    }
}
