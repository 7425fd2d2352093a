//! The README and `docs/`, followed as a reader would.
//!
//! A block marked `sh` is run, and a `text` block that comes next is its output. In any other, which
//! is slow or needs more than kemlab, each `kemlab` command has its flags checked. A block that starts
//! with a comment such as `# mine.toml` is that file.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use super::{KEMLAB, has_program, host, stdout};

/// Each page's path and text.
fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    [root.join("docs"), root]
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// Each fenced block's mark and text.
pub(super) fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap())
}

/// Writes the files that `page` shows into `folder`.
pub(super) fn save_files(page: &str, folder: &Path) {
    for (_, text) in blocks(page) {
        let first = Vec::from_iter(text.lines().next().unwrap().split(' '));
        if let ["#" | "//", name] = first[..] {
            fs::write(folder.join(name), text).unwrap();
        }
    }
}

/// What `script` prints.
pub(super) fn run(script: &str, folder: &Path) -> String {
    const PRELUDE: &str = r#"
        PATH=$(dirname "$KEMLAB"):$PATH
        export GOTOOLCHAIN=local GOWORK=off CGO_ENABLED=0
        trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
        listening() { for _ in {1..600}; do (: </dev/tcp/127.0.0.1/4433) && break; sleep 0.1; done; }
    "#;
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
    let script = format!("{PRELUDE}{script}")
        .replace(" &\n", " &\nlistening\n")
        .replace("4433", &free.unwrap().port().to_string());
    stdout(
        host::command("bash")
            .args(["-e", "-c", &script])
            .current_dir(folder)
            .env("KEMLAB", KEMLAB),
    )
}

/// Times differ from run to run and can reorder a table, so this holds only for most of the words.
fn assert_is_like(shown: &str, printed: String) {
    let is_word = |word: &&str| word.starts_with(char::is_alphabetic);
    let words = BTreeSet::from_iter(shown.split_whitespace().filter(is_word));
    let lacking = Vec::from_iter(words.iter().filter(|&word| !printed.contains(word)));
    assert!(
        10 * lacking.len() <= words.len(),
        "no {lacking:?} in\n{printed}"
    );
}

#[test]
fn the_quick_commands_run() {
    if !has_program("bash", "GNU bash", (3, 0)) {
        return;
    }
    let mut count = 0;
    for (_, page) in pages() {
        let folder = tempfile::tempdir().unwrap();
        save_files(&page, folder.path());
        let mut printed = None;
        for (mark, text) in blocks(&page) {
            if let ("text", Some(printed)) = (mark, printed.take()) {
                assert_is_like(text, printed);
            }
            match mark {
                "sh" => printed.insert(run(text, folder.path())).clone(),
                "toml" => {
                    fs::write(folder.path().join("page.toml"), text).unwrap();
                    run("kemlab size page.toml", folder.path())
                }
                _ => continue,
            };
            count += 1;
        }
    }
    assert!(count >= 5, "only {count} blocks were found");
}

#[test]
fn the_other_commands_have_flags_that_exist() {
    if !has_program("bash", "GNU bash", (3, 0)) {
        return;
    }
    let (folder, mut script) = (tempfile::tempdir().unwrap(), String::new());
    for (_, page) in pages() {
        for (_, text) in blocks(&page).filter(|&(mark, _)| mark != "text") {
            let joined = text.replace("\\\n", "");
            let commands = joined.lines().filter(|line| line.starts_with("kemlab "));
            commands.for_each(|line| script += &format!("{}\n", line.trim_end_matches('&')));
        }
    }
    assert!(script.lines().count() >= 20);
    // A flag that does not exist is refused before the `--help` behind it is seen.
    let only_parse = "kemlab() { command kemlab \"$@\" --help; }\n";
    run(&format!("{only_parse}{script}"), folder.path());
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase();
        words
            .chars()
            .filter(kept)
            .collect::<String>()
            .replace(' ', "-")
    };
    for (path, page) in pages() {
        let links = page.split("](").skip(1);
        for link in links.filter_map(|rest| rest.split(')').next()) {
            if link.contains("://") {
                continue;
            }
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => path.clone(),
                _ => path.with_file_name(file),
            };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                headings.any(|line| anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                path.display()
            );
        }
    }
}
