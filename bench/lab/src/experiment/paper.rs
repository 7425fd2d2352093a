//! A paper as a folder of data: built in, or anywhere on disk.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::fitting::{self, Substitute};
use super::selector::{items, spelled};
use super::text::{self, Text};
use super::{Algorithms, Experiment, Settings, file};
use crate::words::{fold, quoted};
use crate::{Error, Result};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/papers");
const INDEX: &str = "paper.toml";

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Index {
    source: String,
    #[serde(rename = "experiment")]
    pub(crate) experiments: Vec<Listed>,
    #[serde(default, rename = "substitute")]
    substitutes: Vec<Substitute>,
    pub(crate) load: Option<LoadTest>,
    pub(crate) speeds: Option<Speeds>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Listed {
    pub(crate) name: Stem,
    /// What turns the file's sample into the paper's own grid and counts.
    #[serde(default)]
    pub(crate) full: Overrides,
    /// The labels that a sample leaves out.
    #[serde(default)]
    pub(crate) slow: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LoadTest {
    pub(crate) name: Stem,
    pub(crate) sample: LoadSize,
    pub(crate) full: LoadSize,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LoadSize {
    pub(crate) clients: Vec<std::num::NonZeroU16>,
    pub(crate) seconds: std::num::NonZeroU16,
}

/// A file of the times of single operations.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Speeds {
    pub(crate) file: String,
    #[serde(default)]
    pub(crate) note: String,
}

/// An experiment's name, which is also that of its file and of its results' folder.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Stem(pub(crate) String);

impl TryFrom<String> for Stem {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_ ".contains(c);
        match !name.is_empty() && name.chars().all(is_plain) {
            true => Ok(Self(name)),
            false => Err(format!(
                "{} is no name for an experiment: give its file's name without .toml, in letters, digits, - and _",
                quoted(&name)
            )),
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(crate) struct Overrides(pub(crate) Settings);

impl TryFrom<Map<String, Value>> for Overrides {
    type Error = String;

    fn try_from(table: Map<String, Value>) -> Result<Self, String> {
        let mut settings = Settings::default();
        for (name, values) in &table {
            file::setting(name, None)?;
            for value in items(values) {
                let added = settings.add(name, &spelled(value));
                added.map_err(|why| format!("{name}: {why}"))?;
            }
        }
        Ok(Self(settings))
    }
}

/// A paper: its experiments, its figures and its findings.
#[derive(Debug, Clone)]
pub struct PaperFolder {
    name: String,
    /// None if it is built in.
    path: Option<PathBuf>,
    pub(crate) index: Index,
}

fn read(name: &str, path: Option<&Path>, file: &str) -> Result<String> {
    let Some(path) = path else {
        let text = BUILT_IN.get_file(format!("{name}/{file}"));
        let text = text.and_then(|it| it.contents_utf8()).map(Into::into);
        return text.ok_or_else(|| Error::Usage(format!("the paper {name} has no {file}")));
    };
    text::read(&path.join(file))
}

impl PaperFolder {
    fn new(name: &str, path: Option<&Path>) -> Result<Self> {
        let place = path
            .unwrap_or(name.as_ref())
            .join(INDEX)
            .display()
            .to_string();
        let index: Index = Text::new(&place, &read(name, path, INDEX)?).deserialize()?;
        if index.experiments.is_empty() {
            return Err(Error::Usage(format!("{place} lists no experiment")));
        }
        Ok(Self {
            name: name.into(),
            path: path.map(Into::into),
            index,
        })
    }

    /// The papers that are built in.
    pub fn built_in() -> &'static [Self] {
        static ALL: LazyLock<Vec<PaperFolder>> = LazyLock::new(|| {
            let open = |dir: &Dir<'_>| PaperFolder::new(&dir.path().to_string_lossy(), None);
            let all = BUILT_IN.dirs().map(open).collect::<Result<_>>();
            all.expect("a test reads every built-in paper")
        });
        &ALL
    }

    /// A built-in paper, or a folder with a `paper.toml`.
    pub fn open(name: &str) -> Result<Self> {
        let (path, all) = (Path::new(name), Self::built_in());
        if let Some(paper) = all.iter().find(|paper| fold(&paper.name) == fold(name)) {
            return Ok(paper.clone());
        }
        if !path.is_dir() {
            let names = Vec::from_iter(all.iter().map(Self::name)).join(", ");
            return Err(Error::Usage(format!(
                "{} is no folder and no built-in paper ({names})",
                quoted(name)
            )));
        }
        let whole = path.canonicalize().map_err(Error::at(path))?;
        Self::new(
            &whole.file_name().unwrap_or_default().to_string_lossy(),
            Some(path),
        )
    }

    /// Its folder's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its authors and title.
    pub fn source(&self) -> &str {
        &self.index.source
    }

    /// The names of its experiments, without that of any load test.
    pub fn experiments(&self) -> impl Iterator<Item = &str> {
        self.index.experiments.iter().map(|it| it.name.0.as_str())
    }

    /// Those, and the load test's.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let load = self.index.load.iter().map(|it| it.name.0.as_str());
        self.experiments().chain(load)
    }

    fn place(&self, file: &str) -> PathBuf {
        self.path
            .as_deref()
            .unwrap_or(self.name.as_ref())
            .join(file)
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        match self.path {
            Some(_) => self.place(file).exists(),
            None => BUILT_IN.contains(self.place(file)),
        }
    }

    /// Hands one of its files to `parse`.
    pub(crate) fn parse<T>(
        &self,
        file: &str,
        parse: impl FnOnce(&Text<'_>) -> Result<T>,
    ) -> Result<T> {
        let text = read(&self.name, self.path.as_deref(), file)?;
        parse(&Text::new(&self.place(file).display().to_string(), &text))
    }

    /// The name under which this build has an algorithm of the paper, or a substitute.
    pub(crate) fn available(&self, algorithm: &str) -> Option<String> {
        fitting::available(algorithm, &self.index.substitutes).map(|(name, _)| name)
    }

    fn fitted(&self, name: &str, stands_alone: bool) -> Result<(String, Vec<String>)> {
        let mut file = self.parse(&format!("{name}.toml"), |text| text.editable())?;
        let notes = fitting::fit(&mut file, &self.index.substitutes);
        if stands_alone {
            file.entry(file::SOURCE)
                .or_insert(toml_edit::value(self.source()));
            fitting::embed_figures(&mut file, |csv| read(&self.name, self.path.as_deref(), csv))?;
        }
        Ok((file.to_string(), notes))
    }

    /// One of its experiments as a file that needs no other and that this build can run, and notes
    /// on what was replaced or left out for that.
    pub fn print(&self, experiment: &str) -> Result<(String, Vec<String>)> {
        self.fitted(experiment, true)
    }

    pub(crate) fn experiment(&self, name: &str, algorithms: &Algorithms) -> Result<Experiment> {
        let (text, notes) = self.fitted(name, self.path.is_none())?;
        let place = self.place(&format!("{name}.toml")).display().to_string();
        let mut experiment = file::parse(&Text::new(&place, &text), algorithms, &self.place(""))?;
        experiment.name = name.into();
        experiment.notes.extend(notes);
        let listed = self.index.experiments.iter().find(|it| it.name.0 == name);
        let figures = experiment.reference.as_ref().map(|it| it.figures.clone());
        match listed {
            Some(it) => {
                experiment.held_against(self.source(), figures.unwrap_or_default(), &it.full.0)
            }
            None => Ok(experiment),
        }
    }
}
