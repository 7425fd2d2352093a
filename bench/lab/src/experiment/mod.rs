//! Experiments: what to measure, from flags or a file, and the grid of cells that it makes.

mod algorithm_table;
mod algorithms;
pub(crate) mod built_in;
mod cell;
mod conditions;
mod draft;
mod figures;
mod file;
mod fitting;
mod grid;
mod lists;
pub(crate) mod metric;
mod mix;
pub(crate) mod paper;
mod plan;
mod resources;
mod rows;
mod selector;
mod settings;
mod sizes;
mod text;
mod transport;
mod users;
mod values;

use std::path::Path;
use std::sync::Arc;

pub use algorithms::Algorithms;
pub use cell::{Cell, Chain, Cipher, Compress, Handshake, Protocol, Transport};
pub use conditions::{Conditions, Congestion, LossUnit, Start};
use draft::Draft;
pub(crate) use draft::{Choice, leaf_algorithm};
use figures::Figures;
pub(crate) use figures::{Original, Reference, Row, Sheet, figure, push_new};
pub(crate) use metric::{Cost, Metric};
pub(crate) use mix::{Change, Mix};
pub(crate) use paper::{Listed, LoadSize, PaperFolder};
pub use plan::{Plan, RunSettings, Shard};
pub(crate) use resources::{Like, Resources, Server};
pub(crate) use rows::Kind;
pub use rows::{Group, SETTINGS, Setting, Use};
pub(crate) use selector::{Selector, Test, spelled};
pub use settings::Settings;
pub(crate) use sizes::STAPLE_OVERHEAD;
use text::Text;
pub(crate) use text::read as read_text;
pub(crate) use transport::DATAGRAM;
use users::Users;
pub use values::parse_duration;

use crate::Result;
pub use crate::stand_in::StandIn;

/// Handshakes and networks, each of which is run on each.
#[derive(Debug, Clone)]
pub struct Experiment {
    name: String,
    base: Settings,
    handshakes: Vec<Settings>,
    networks: Vec<Users>,
    flags: Settings,
    notes: Vec<String>,
    reference: Option<Arc<Reference>>,
}

impl Experiment {
    fn named(name: &str, base: Settings) -> Self {
        Self {
            name: name.into(),
            base,
            handshakes: Vec::new(),
            networks: Vec::new(),
            flags: Settings::default(),
            notes: Vec::new(),
            reference: None,
        }
    }

    /// The grid that `flags` describe, with defaults for the rest.
    pub fn from_flags(flags: &Settings) -> Self {
        Self::named("grid", Settings::default()).with_flags(flags)
    }

    /// Reads the text of an experiment file.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        file::parse(
            &Text::new(name, text),
            &Algorithms::default(),
            Path::new(""),
        )
    }

    /// A built-in experiment or a file, which may name `algorithms` besides those that it gives.
    pub fn open(name: &str, algorithms: &Algorithms) -> Result<Self> {
        let path = Path::new(name);
        match built_in::find(name) {
            Ok((name, Some(paper))) => paper.experiment(name, algorithms),
            Ok((name, None)) => built_in::plain(name, algorithms),
            Err(unknown) if !path.exists() && path.extension().is_none() => Err(unknown),
            // By the file's name alone, so that shards merge however each spelled the path.
            Err(_) => Ok(Self {
                name: path.file_name().unwrap_or_default().display().to_string(),
                ..file::parse(
                    &Text::new(name, &text::read(path)?),
                    algorithms,
                    path.parent().unwrap_or(path),
                )?
            }),
        }
    }

    /// Makes this, as it stands and under `full`, the experiment that the figures of `source` are for.
    fn held_against(
        mut self,
        source: &str,
        figures: Vec<Figures>,
        full: &Settings,
    ) -> Result<Self> {
        let plans = [self.plan()?, self.clone().with_flags(full).plan()?];
        self.reference = Some(Arc::new(Reference {
            source: source.into(),
            figures,
            original: Original::of(&plans),
        }));
        Ok(self)
    }

    pub(crate) fn built_in_reference(name: &str) -> Option<Reference> {
        let (_, paper) = built_in::find(name).ok().filter(|found| found.0 == name)?;
        let experiment = paper?.experiment(name, &Algorithms::default()).ok()?;
        experiment.reference.map(Arc::unwrap_or_clone)
    }

    /// A built-in experiment or a file, under `flags`. With neither, it is the grid of the
    /// algorithms that the flags name, or the overview if they name none.
    pub fn find(name: Option<&str>, flags: &Settings) -> Result<Self> {
        let name = match name {
            None if flags.has_any(Group::Algorithms) => return Ok(Self::from_flags(flags)),
            name => name.unwrap_or(built_in::OVERVIEW),
        };
        Ok(Self::open(name, flags.algorithms())?.with_flags(flags))
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The algorithms that its settings may name.
    pub fn algorithms(&self) -> Algorithms {
        self.base.under(&self.flags).algorithms().clone()
    }

    /// Puts `flags` in the place of this experiment's own values.
    pub fn with_flags(mut self, flags: &Settings) -> Self {
        if flags.has_any(Group::Algorithms) {
            // A label describes algorithms that are now others.
            for handshake in &mut self.handshakes {
                handshake.remove(|setting| setting.kind == Kind::Text);
            }
        }
        self.flags = self.flags.under(flags);
        self
    }

    /// Whether anything is said of the network.
    pub fn has_network(&self) -> bool {
        let mut layers = self
            .users()
            .into_iter()
            .map(|it| self.layer(&[&it.settings]));
        layers.any(|layer| layer.has_any(Group::Network))
    }

    /// The `[[network]]` tables, or an empty one.
    fn users(&self) -> Vec<Users> {
        match self.networks.is_empty() {
            true => vec![Users::on(Settings::default())],
            false => self.networks.clone(),
        }
    }

    /// The `[[handshake]]` tables, or an empty one.
    fn handshake_tables(&self) -> Vec<Settings> {
        match self.handshakes.is_empty() {
            true => vec![Settings::default()],
            false => self.handshakes.clone(),
        }
    }

    /// What holds in `tables`: the file's top under each in turn, and all that under the flags.
    fn layer(&self, tables: &[&Settings]) -> Settings {
        let below = (tables.iter()).fold(self.base.clone(), |below, table| below.under(table));
        below.under(&self.flags)
    }
}
