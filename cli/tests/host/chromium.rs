//! Headless Chromium, kept off the network.

use std::{fs, path::Path, process::Command};

use super::{command, require, skip, version_in};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --no-proxy-server \
    --disable-background-networking --disable-component-update --disable-sync --dump-dom";

fn in_folder(folder: &Path) -> Command {
    let mut chromium = command("chromium");
    chromium
        .args(FLAGS.split(' '))
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .arg("--user-data-dir=profile")
        .current_dir(folder);
    // Its sandbox refuses to start as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium
}

/// A Chromium of at least version `oldest` that prints the page whose address is added, with its
/// profile in the scratch `folder`. Where there is none that works, `None` and a loud word.
pub(crate) fn find(oldest: u32, folder: &Path) -> Option<Command> {
    require("chromium", "--version", |version| {
        version_in(version).0 >= oldest
    })?;
    // A snap cannot see the folder, and some containers allow no sandbox.
    let page = folder.join("blank.html");
    fs::write(&page, "<title>blank</title>").unwrap();
    let shown = in_folder(folder).arg(page).output().unwrap();
    if !String::from_utf8_lossy(&shown.stdout).contains("<title>blank</title>") {
        let why = String::from_utf8_lossy(&shown.stderr);
        skip(format!("chromium cannot show a page here: {why}"));
        return None;
    }
    Some(in_folder(folder))
}
