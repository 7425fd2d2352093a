//! Keeps the host's settings away from the programs that tests run, and says what the host lacks.

#![allow(dead_code, reason = "each test crate uses its own part")]

pub(crate) mod chromium;

use std::{env, ffi::OsStr, fmt::Display, fs, io::Write, path::Path, process::Command, thread};

/// These say where programs, their libraries and scratch space are, and not how anything behaves.
const INHERITED: [&str; 6] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "SYSTEMROOT",
    "TMPDIR",
    "TEMP",
];

/// `program` with a home of the tests' own, and without the host's variables or TLS policy.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    // It lasts from run to run, as kemlab's slow chains and Go's standard library are cached in it.
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    fs::create_dir_all(&home).unwrap();
    let inherited = INHERITED.map(|name| Some((name, env::var_os(name)?)));
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(inherited.into_iter().flatten())
        .env("KEMLAB_CACHE", home.join("kemlab"))
        .env("HOME", home)
        .env("LC_ALL", "C")
        // Left unset, each of these means a file under /etc.
        .env("OPENSSL_CONF", "/dev/null")
        .env("GNUTLS_SYSTEM_PRIORITY_FILE", "/dev/null");
    command
}

/// Says loudly that the test is skipped, or fails it if none may be.
pub(crate) fn skip(why: impl Display) {
    assert!(
        env::var_os("KEMLAB_REQUIRE_ALL").is_none_or(|all| all != "1"),
        "{why}"
    );
    let test = thread::current().name().unwrap_or_default().to_owned();
    // Straight to the handle, since the harness hides `eprintln!`.
    _ = writeln!(std::io::stderr(), "SKIPPED: {test}: {why}");
}

/// The exit status is ignored, as some programs have only a help that they count as an error.
fn version_of(program: &str, flag: &str) -> Option<String> {
    let output = command(program).arg(flag).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

/// What `program` prints about its version, or `None` and a loud word if it is missing or unfit.
pub(crate) fn require(program: &str, flag: &str, is_fit: impl Fn(&str) -> bool) -> Option<String> {
    let version = version_of(program, flag).filter(|version| is_fit(version));
    if version.is_none() {
        skip(format!("{program} is missing, or of an unfit version"));
    }
    version
}

/// The first two numbers in a text such as `OpenSSL 3.5.1`.
pub(crate) fn version_in(text: &str) -> (u32, u32) {
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok());
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

/// The paths that `KEMLAB_OPENSSL`, for example, lists in the manner of `PATH`.
pub(crate) fn named_builds(program: &str) -> Vec<String> {
    let list = env::var_os(format!("KEMLAB_{}", program.to_uppercase())).unwrap_or_default();
    let paths = env::split_paths(&list).map(|path| path.display().to_string());
    paths.filter(|path| !path.is_empty()).collect()
}

/// The path and the version of each fit build of `program`: the one on `PATH`, and those named.
pub(crate) fn builds(
    program: &str,
    flag: &str,
    is_fit: impl Fn(&str) -> bool,
) -> Vec<(String, String)> {
    let on_path = version_of(program, flag).map(|version| (program.to_owned(), version));
    if on_path.is_none() {
        skip(format!("there is no {program} on PATH"));
    }
    let named = named_builds(program).into_iter().map(|path| {
        let version = version_of(&path, flag).unwrap_or_else(|| panic!("{path} does not run"));
        (path, version)
    });
    let mut builds: Vec<_> = on_path.into_iter().chain(named).collect();
    let any_runs = !builds.is_empty();
    builds.retain(|(_, version)| is_fit(version));
    if any_runs && builds.is_empty() {
        let variable = program.to_uppercase();
        skip(format!(
            "no {program} on PATH or in KEMLAB_{variable} is new enough"
        ));
    }
    builds
}

/// The program of the released commit, for the tests that `ci/compat` runs.
pub(crate) fn released_kemlab() -> String {
    env::var("KEMLAB_RELEASED").expect("KEMLAB_RELEASED has the path of the released kemlab")
}
