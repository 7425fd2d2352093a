//! The `kemlab` command, run as a user runs it.

mod advice;
#[cfg(target_os = "linux")]
mod captures;
mod caveats;
mod chains;
mod comparisons;
mod compat;
mod doubts;
#[path = "../host/mod.rs"]
mod host;
mod layers;
#[cfg(target_os = "linux")]
mod limits;
mod link;
mod load;
#[cfg(unix)]
mod manual;
mod measuring;
mod mtc;
mod overwriting;
#[cfg(unix)]
mod probe;
mod quic;
mod report;
mod security;
#[cfg(unix)]
mod servers;
#[cfg(unix)]
mod stand_ins;
mod values;
mod vectors;

use std::process::{Command, Output};

use host::{require, skip, version_in};

const KEMLAB: &str = env!("CARGO_BIN_EXE_kemlab");

/// The command with these space-separated arguments.
fn kemlab(args: &str) -> Command {
    let mut command = host::command(KEMLAB);
    command.args(args.split_whitespace());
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

/// What a command that must end with `status` says, having printed no results.
fn refusal(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let said = stderr(&output);
    assert_eq!(output.status.code(), Some(status), "{command:?}: {said}");
    assert!(output.stdout.is_empty(), "{command:?}");
    said
}

/// The first row's value in a column of CSV that has no quotes.
fn column<'a>(csv: &'a str, name: &str) -> Option<&'a str> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let mut fields = rows.next()?.zip(rows.next()?);
    fields.find(|field| field.0 == name).map(|field| field.1)
}

fn has_openssl() -> bool {
    let is_fit = |version: &str| version.starts_with("OpenSSL") && version_in(version) >= (3, 0);
    require("openssl", "version", is_fit).is_some()
}

fn has_link() -> bool {
    kemlab_link::Link::open(4).map_err(skip).is_ok()
}

/// Whether `program` is there, names itself with `title`, and is no older than `oldest`.
fn has_program(program: &str, title: &str, oldest: (u32, u32)) -> bool {
    let is_fit = |version: &str| version.contains(title) && version_in(version) >= oldest;
    require(program, "--version", is_fit).is_some()
}
