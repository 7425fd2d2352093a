//! Gives each fault a copy of the models of its own.

use super::list::Fault;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use tempfile::TempDir;

pub(super) enum Planted {
    /// A folder with `models` and `proofs`.
    In(TempDir),
    /// What the generator said as it stopped.
    Refused(String),
}

pub(super) struct Planter {
    root: PathBuf,
    /// A copy of the workspace, made for the first fault in the spec. They take turns in it.
    workspace: Mutex<Option<TempDir>>,
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot start {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed:\n{complaint}");
    Ok(())
}

/// The copies get new times, so that cargo never takes the build of an earlier fault for theirs.
fn copy(folders: &[PathBuf], into: &Path) -> Result<()> {
    succeed(Command::new("cp").arg("-R").args(folders).arg(into))
}

impl Planter {
    pub(super) fn new(root: &Path) -> Self {
        Planter {
            root: root.into(),
            workspace: Mutex::new(None),
        }
    }

    pub(super) fn plant(&self, fault: &Fault) -> Result<Planted> {
        let edit = |tree: &Path| -> Result<()> {
            for (file, text) in fault.edited(&self.root)? {
                std::fs::write(tree.join(file), text)?;
            }
            Ok(())
        };
        let folder = TempDir::new()?;
        copy(&[self.root.join("proofs")], folder.path())?;
        if !fault.is_in_spec() {
            copy(&[self.root.join("models")], folder.path())?;
            edit(folder.path())?;
            return Ok(Planted::In(folder));
        }

        let mut turn = self.workspace.lock().ok().context("a fault panicked")?;
        let workspace = match &mut *turn {
            Some(workspace) => workspace.path(),
            None => turn.insert(self.copy_workspace()?).path(),
        };
        copy(&[self.root.join("spec")], workspace)?;
        edit(workspace)?;
        let cargo = |verb| {
            let mut command = Command::new("cargo");
            command
                .args([verb, "--quiet", "--package=kemlab-proofs"])
                .arg("--bin=kemlab-proofs")
                .current_dir(workspace)
                .env("CARGO_TARGET_DIR", self.root.join("target/faults"))
                .env("CARGO_PROFILE_DEV_DEBUG", "false");
            command
        };
        // A fault that does not compile is stale, not refused.
        succeed(&mut cargo("build"))?;
        if let Err(error) = succeed(cargo("run").args(["--", "--generate"])) {
            return Ok(Planted::Refused(error.to_string()));
        }
        copy(&[workspace.join("models")], folder.path())?;
        Ok(Planted::In(folder))
    }

    fn copy_workspace(&self) -> Result<TempDir> {
        let mut parts = Vec::new();
        for entry in self.root.read_dir()? {
            let entry = entry?;
            if !matches!(entry.file_name().to_str(), Some("target" | ".git")) {
                parts.push(entry.path());
            }
        }
        let workspace = TempDir::new()?;
        copy(&parts, workspace.path())?;
        Ok(workspace)
    }
}
