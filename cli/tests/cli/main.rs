//! The `kemlab` command, run as a user runs it.

mod link;
mod load;
#[cfg(unix)]
mod manual;
mod measuring;
mod report;
mod vectors;

use std::io::Write;
use std::process::{Command, Output};

/// The command with these space-separated arguments, and a cache of the tests' own.
fn kemlab(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kemlab"));
    command
        .args(args.split_whitespace())
        .env("KEMLAB_CACHE", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

/// What a command that must succeed prints.
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", stderr(&output));
    String::from_utf8(output.stdout).unwrap()
}

fn json(command: &mut Command) -> serde_json::Value {
    serde_json::from_str(&stdout(command.args(["--format", "json"]))).unwrap()
}

/// Says loudly that the test is skipped, or fails it if none may be.
fn skip(why: impl std::fmt::Display) {
    assert!(
        std::env::var_os("KEMLAB_REQUIRE_ALL").is_none_or(|all| all != "1"),
        "{why}"
    );
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let _ = writeln!(std::io::stderr(), "SKIPPED: {test}: {why}");
}

fn has_link() -> bool {
    kemlab_link::Link::open(4).map_err(skip).is_ok()
}

fn has_program(name: &str) -> bool {
    Command::new(name)
        .arg("--version")
        .output()
        .map_err(|error| skip(format!("{name}: {error}")))
        .is_ok()
}
