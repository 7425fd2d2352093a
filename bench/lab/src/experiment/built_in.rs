//! The experiment files that are built in, fitted to the algorithms of this build.

use std::collections::BTreeSet;

use kemlab_crypto::KeyAlg;

use crate::words::{fold, nearest, quoted};
use crate::{Error, Result};

macro_rules! files {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../experiments/", $name, ".toml")))),+] };
}

const FILES: &[(&str, &str)] = files!(
    "overview",
    "wiggers",
    "kemtls",
    "giron",
    "giron-loss",
    "giron-tls",
    "giron-pdk",
    "giron-load",
    "tzinos",
    "tzinos-local"
);

/// The keys whose values are algorithms.
const ALGORITHM_KEYS: [&str; 5] = ["kex", "leaf", "ca", "client-leaf", "client-issuer"];

/// A built-in experiment file, as this build can run it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// Its text.
    pub text: String,
    /// What was replaced or left out for lack of an algorithm.
    pub notes: Vec<String>,
}

/// The name under which this build has an algorithm, or its stand-in.
pub(crate) fn available(name: &str) -> Option<String> {
    [name.to_owned(), name.replace("kyber", "mlkem")]
        .into_iter()
        .find(|name| name.parse::<KeyAlg>().is_ok())
}

/// The text that a handshake's line gives `key`.
fn value_in<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = line.split_once(&format!(" {key} = \""))?;
    rest.split('"').next()
}

impl BuiltIn {
    /// The labels of the handshakes that the file marks as too slow for a sample.
    pub(crate) fn slow_labels(&self) -> Vec<&str> {
        let slow = self.text.lines().filter(|line| line.ends_with("# slow"));
        slow.filter_map(|line| value_in(line, "label")).collect()
    }
}

/// Finds a built-in experiment. Its handshakes stand one to a line, so a line that needs an
/// algorithm which this build lacks becomes a comment.
pub fn built_in(name: &str) -> Result<BuiltIn> {
    let names = || FILES.iter().map(|&(name, _)| name);
    let Some(&(name, original)) = FILES.iter().find(|(known, _)| fold(known) == fold(name)) else {
        let (nearest, all) = (
            nearest(name, names()),
            names().collect::<Vec<_>>().join(", "),
        );
        return Err(Error::Usage(format!(
            "{} is no file and no built-in experiment; the nearest is `{nearest}` (of {all})",
            quoted(name)
        )));
    };

    let (mut text, mut replaced, mut lacking) = (String::new(), false, BTreeSet::new());
    let mut looked_up = std::collections::HashMap::new();
    for line in original.lines() {
        let (mut fitted, mut runs) = (line.to_owned(), true);
        for key in ALGORITHM_KEYS {
            let Some(wanted) = value_in(line, key) else {
                continue;
            };
            match looked_up.entry(wanted).or_insert_with(|| available(wanted)) {
                Some(found) => {
                    fitted = fitted.replace(
                        &format!(" {key} = \"{wanted}\""),
                        &format!(" {key} = \"{found}\""),
                    )
                }
                None => {
                    runs = false;
                    lacking.insert(wanted.rsplit('_').next().unwrap_or(wanted));
                }
            }
        }
        replaced |= runs && fitted != line;
        text += &if runs {
            format!("{fitted}\n")
        } else {
            format!("# {line}\n")
        };
    }

    let mut notes = Vec::new();
    if replaced {
        notes.push("ML-KEM stands in for Kyber, which needs `--features research`".into());
    }
    if !lacking.is_empty() {
        notes.push(format!(
            "left out, since this build lacks them: {}",
            Vec::from_iter(lacking).join(", ")
        ));
    }
    Ok(BuiltIn { name, text, notes })
}

#[cfg(test)]
mod tests {
    #[test]
    fn wiggers_slowest_hash_based_handshakes_are_marked_above_level_1() {
        let file = super::built_in("wiggers").unwrap();
        let handles = [
            "KSsSsSs",
            "KSsXX",
            "KSfSfSf-SfSf",
            "KSsSsSs-SsSs",
            "KSsXX-SsX",
        ];
        let labels = ["L3", "L5"].map(|level| handles.map(|handle| format!("{handle} {level}")));
        assert_eq!(file.slow_labels(), labels.as_flattened());
    }
}
