//! Experiments: what to measure, from flags or a file, and the grid of cells that it makes.

mod algorithm_table;
mod algorithms;
pub(crate) mod built_in;
mod cell;
mod draft;
mod file;
mod grid;
mod lists;
mod plan;
mod resources;
mod rows;
mod settings;
mod text;
mod values;

use std::path::Path;

pub use algorithms::Algorithms;
pub use cell::{Cell, Chain, Cipher, Conditions, Congestion, Handshake, LossUnit, Protocol, Start};
use draft::Draft;
pub(crate) use draft::{Choice, STAPLE_OVERHEAD, leaf_algorithm};
pub use plan::{Plan, RunSettings, Shard};
pub(crate) use resources::{Like, Resources, Server};
pub(crate) use rows::Kind;
pub use rows::{Group, SETTINGS, Setting, Use};
pub use settings::Settings;
use text::Text;
pub use values::parse_duration;

use crate::Result;
pub use crate::stand_in::StandIn;

/// Handshakes and networks, each of which is run on each.
#[derive(Debug, Clone)]
pub struct Experiment {
    name: String,
    /// What the settings of the handshakes are applied to.
    starts: Starts,
    base: Settings,
    handshakes: Vec<Settings>,
    networks: Vec<Settings>,
    flags: Settings,
    notes: Vec<String>,
}

/// An algorithm is never changed, so a panic cannot leave one half so.
#[derive(Debug, Clone)]
struct Starts(Vec<Draft>);

impl std::panic::UnwindSafe for Starts {}
impl std::panic::RefUnwindSafe for Starts {}

impl Experiment {
    fn named(name: &str, base: Settings) -> Self {
        Self {
            name: name.into(),
            starts: Starts(vec![Draft::default()]),
            base,
            handshakes: Vec::new(),
            networks: Vec::new(),
            flags: Settings::default(),
            notes: Vec::new(),
        }
    }

    /// The grid that `flags` describe, with defaults for the rest.
    pub fn from_flags(flags: &Settings) -> Self {
        Self::named("grid", Settings::default()).with_flags(flags)
    }

    /// These handshakes, with `samples` of each unless flags say otherwise.
    pub(crate) fn of_choices(name: &str, choices: Vec<Choice>, samples: u32) -> Self {
        let draft = |choice: Choice| Draft {
            samples: Some(samples),
            ..choice.into()
        };
        Self {
            starts: Starts(choices.into_iter().map(draft).collect()),
            ..Self::named(name, Settings::default())
        }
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
        Ok(match built_in::built_in(name) {
            Ok(built_in) => Self {
                notes: built_in.notes,
                ..file::parse(
                    &Text::new(built_in.name, &built_in.text),
                    algorithms,
                    Path::new(""),
                )?
            },
            Err(unknown) if !path.exists() && path.extension().is_none() => return Err(unknown),
            // By the file's name alone, so that shards merge however each spelled the path.
            Err(_) => Self {
                name: path.file_name().unwrap_or_default().display().to_string(),
                ..file::parse(
                    &Text::new(name, &text::read(path)?),
                    algorithms,
                    path.parent().unwrap_or(path),
                )?
            },
        })
    }

    /// A built-in experiment or a file, under `flags`. With neither, it is the grid of the
    /// algorithms that the flags name, or the overview if they name none.
    pub fn find(name: Option<&str>, flags: &Settings) -> Result<Self> {
        let name = match name {
            None if flags.has_any(Group::Algorithms) => return Ok(Self::from_flags(flags)),
            name => name.unwrap_or("overview"),
        };
        Ok(Self::open(name, flags.algorithms())?.with_flags(flags))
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
        self.layers(&self.networks)
            .iter()
            .any(|layer| layer.has_any(Group::Network))
    }

    fn layers(&self, tables: &[Settings]) -> Vec<Settings> {
        let whole = |table| self.base.under(table).under(&self.flags);
        if tables.is_empty() {
            vec![whole(&Settings::default())]
        } else {
            tables.iter().map(whole).collect()
        }
    }
}
