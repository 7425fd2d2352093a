//! Reads `proofs/faults/*.toml`, and makes a fault's edits.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    /// Short names for paths from the repository's root.
    files: BTreeMap<String, PathBuf>,
    /// By kind, and then by name.
    faults: BTreeMap<String, BTreeMap<String, Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    r#in: Vec<String>,
    edits: Vec<(String, String)>,
    refutes: Option<Vec<String>>,
    #[serde(default)]
    without_leaks: bool,
    #[serde(default)]
    fall_back: bool,
    harmless: Option<String>,
    #[serde(default)]
    models: Vec<String>,
    refused: Option<String>,
}

/// What must come of a fault.
pub enum Expected {
    /// A prover finds an attack on each of these claims.
    Refutes(Vec<String>),
    /// Every claim of these models keeps its verdict.
    Harmless {
        /// Why.
        reason: String,
        /// Their ids.
        models: Vec<String>,
    },
    /// The spec is no protocol any more, and the generator stops with these words.
    Refused(String),
}

/// One change to the spec or to a model.
pub struct Fault {
    /// `list/kind/name`.
    pub id: String,
    /// What must come of it.
    pub expected: Expected,
    /// Tamarin looks only for attacks that need no leak from a session, and no rogue key.
    pub(super) without_leaks: bool,
    /// The PDK models keep their fall-back, which otherwise could hide that PDK itself is unharmed.
    pub(super) fall_back: bool,
    files: Vec<PathBuf>,
    edits: Vec<(String, String)>,
}

impl Fault {
    fn new(id: String, entry: Entry, names: &BTreeMap<String, PathBuf>) -> Result<Self> {
        let path = |name| names.get(name).cloned();
        let files: Option<Vec<_>> = entry.r#in.iter().map(path).collect();
        let files = files.with_context(|| format!("{id} names a file that [files] lacks"))?;
        ensure!(!files.is_empty(), "{id} names no file");
        let expected = match (entry.refutes, entry.harmless, entry.refused, entry.models) {
            (Some(claims), None, None, models) if !claims.is_empty() && models.is_empty() => {
                Expected::Refutes(claims)
            }
            (None, Some(reason), None, models) if !models.is_empty() => {
                Expected::Harmless { reason, models }
            }
            (None, None, Some(words), models) if models.is_empty() => Expected::Refused(words),
            _ => anyhow::bail!("{id} needs one of: refutes; harmless and models; refused"),
        };
        Ok(Fault {
            id,
            expected,
            without_leaks: entry.without_leaks,
            fall_back: entry.fall_back,
            files,
            edits: entry.edits,
        })
    }

    pub(super) fn is_in_spec(&self) -> bool {
        self.files.iter().any(|file| file.starts_with("spec"))
    }

    /// Each of its files under `root`, with the text that the fault gives it. An edit replaces every
    /// occurrence. It is an error if an edit finds nothing, or if a file stays as it was.
    pub fn edited(&self, root: &Path) -> Result<Vec<(&Path, String)>> {
        let read = |file| crate::text::read(&root.join(file));
        let sound: Vec<_> = self.files.iter().map(read).collect::<Result<_>>()?;
        let mut texts = sound.clone();
        for (from, to) in &self.edits {
            let found = texts.iter().any(|text| text.contains(from));
            ensure!(found, "{} is stale: its files lack {from:?}", self.id);
            for text in &mut texts {
                *text = text.replace(from, to);
            }
        }
        let changed = texts.iter().zip(&sound).all(|(text, sound)| text != sound);
        ensure!(changed, "{} is stale: a file stays as it was", self.id);
        Ok(self.files.iter().map(PathBuf::as_path).zip(texts).collect())
    }
}

/// The faults of every list in `folder`, in the order of their ids.
pub fn load(folder: &Path) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    let entries = folder.read_dir();
    for entry in entries.with_context(|| format!("cannot read {}", folder.display()))? {
        let file = entry?.path();
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        if file.extension().is_none_or(|extension| extension != "toml") {
            continue;
        }
        let list: List = toml::from_str(&crate::text::read(&file)?)
            .with_context(|| file.display().to_string())?;
        for (kind, entries) in list.faults {
            for (name, entry) in entries {
                let id = format!("{stem}/{kind}/{name}");
                faults.push(Fault::new(id, entry, &list.files)?);
            }
        }
    }
    faults.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(faults)
}
