//! kemlab's fuzz targets and their seeds. `fuzz/run` gives them to libFuzzer, and `cargo test` runs
//! each on its seeds and on a fixed series of changes to them.

mod certificates;
mod lab;
mod mtc;
mod tls;

/// Code that must cope with any input.
#[derive(Debug)]
pub struct Target {
    /// The name for `fuzz/run`.
    pub name: &'static str,
    /// Panics on a fault. Says whether the input was good enough to get to the end, as every seed is.
    pub run: fn(&[u8]) -> bool,
    /// Makes inputs from kemlab's own handshakes and files.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub const TARGETS: [Target; 9] = [
    tls::RECORDS,
    tls::MESSAGES,
    tls::CLIENT,
    tls::SERVER,
    tls::quic::TARGET,
    certificates::TARGET,
    mtc::TARGET,
    lab::EXPERIMENTS,
    lab::RESULTS,
];

/// Stands between the parts of an input. Unlike a length, it stays true when bytes are inserted.
const SEPARATOR: &[u8] = b"\xfe|#\xfd";

fn parts(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(input);
    std::iter::from_fn(move || {
        let bytes = rest?;
        let end = bytes
            .windows(SEPARATOR.len())
            .position(|window| window[0] == SEPARATOR[0] && window == SEPARATOR);
        rest = end.map(|end| &bytes[end + SEPARATOR.len()..]);
        Some(&bytes[..end.unwrap_or(bytes.len())])
    })
}

/// Text that kemlab calls safe to print must hold nothing that a terminal would obey.
#[track_caller]
fn assert_printable(text: impl ToString) {
    let text = text.to_string();
    assert!(!text.contains(char::is_control), "{text:?}");
}
