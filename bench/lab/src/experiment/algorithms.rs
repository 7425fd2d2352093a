//! The algorithms that an experiment may name.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use kemlab_crypto::{KeyAlg, Registry};
use toml::de::DeTable;

use super::algorithm_table::{self, Given, TABLE};
use super::text::{self, Mistake, Text};
use crate::stand_in::StandIn;
use crate::{Error, Result};

const BUILT_IN_FILE: &str = "the built-in stand-ins";

#[derive(Debug, Clone)]
struct Known {
    real: Registry,
    /// Those, and the stand-ins.
    registry: Registry,
    /// The built-in ones first.
    stand_ins: Vec<(KeyAlg, Given)>,
    built_in: usize,
}

/// The real algorithms, the built-in stand-ins, and any that were added.
#[derive(Debug)]
pub struct Algorithms(AssertUnwindSafe<Arc<Known>>);

impl Clone for Algorithms {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(self.0.0.clone()))
    }
}

impl Default for Algorithms {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Algorithms> = LazyLock::new(|| {
            Algorithms::with_registry(Registry::default()).expect("the built-in names are free")
        });
        BUILT_IN.clone()
    }
}

impl Algorithms {
    /// Those of `registry`, to which a program may have added its own, and the built-in stand-ins.
    pub fn with_registry(registry: Registry) -> Result<Self> {
        let mut algorithms = Self(AssertUnwindSafe(Arc::new(Known {
            real: registry.clone(),
            registry,
            stand_ins: Vec::new(),
            built_in: 0,
        })));
        let text = Text::new(BUILT_IN_FILE, include_str!("../../stand-ins.toml"));
        let count = text.parse(|top| algorithms.add_tables(&text, top))?;
        Arc::make_mut(&mut algorithms.0).built_in = count;
        Ok(algorithms)
    }

    /// Adds the stand-ins of the file's `[[algorithm]]` tables.
    pub fn read(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        let text = Text::new(&name, &text::read(path)?);
        match text.parse(|top| self.add_tables(&text, top))? {
            0 => Err(Error::Usage(format!("{name} has no [[{TABLE}]] table"))),
            _ => Ok(()),
        }
    }

    /// Adds a file's stand-ins, all or none, and counts them. One that an earlier file gave in the
    /// same terms is no clash, so an experiment may hold what `--algorithms` has.
    pub(super) fn add_tables(
        &mut self,
        text: &Text<'_>,
        top: &DeTable<'_>,
    ) -> Result<usize, Mistake> {
        let (tables, mut known) = (text::tables(top, TABLE)?, Known::clone(&self.0));
        let (count, mut earlier) = (tables.len(), self.0.stand_ins.clone());
        for (span, table) in tables {
            let given = algorithm_table::parse(text, span, table)?;
            let is_same = |(_, other): &(_, Given)| other.stand_in == given.stand_in;
            if let Some(at) = earlier.iter().position(is_same) {
                earlier.swap_remove(at);
                continue;
            }
            let algorithm = (given.stand_in)
                .register(&mut known.registry, &given.source)
                .map_err(|error| (given.name_span.clone(), error.to_string()))?;
            known.stand_ins.push((algorithm, given));
        }
        if count > 0 {
            *self.0 = known.into();
        }
        Ok(count)
    }

    /// The algorithm of this name. A bare curve, such as `p256`, is the KEM.
    pub fn find(&self, name: &str) -> Result<KeyAlg> {
        let found = self.registry().key(name);
        found.map_err(|error| Error::Usage(error.to_string()))
    }

    /// Every stand-in, the built-in ones first.
    pub fn stand_ins(&self) -> impl Iterator<Item = (KeyAlg, &StandIn)> {
        let all = self.0.stand_ins.iter();
        all.map(|(algorithm, given)| (*algorithm, &given.stand_in))
    }

    /// The stand-ins that files have added.
    pub fn added(&self) -> impl Iterator<Item = KeyAlg> {
        let added = self.stand_ins().skip(self.0.built_in);
        added.map(|(algorithm, _)| algorithm)
    }

    /// Whether one is a clone of the other, with nothing added since.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// All but the stand-ins.
    pub(crate) fn real(&self) -> &Registry {
        &self.0.real
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.0.registry
    }

    /// The stand-in that `algorithm` is, or is a hybrid of.
    pub fn stand_in_in(&self, algorithm: KeyAlg) -> Option<&StandIn> {
        self.given(algorithm).map(|given| &given.stand_in)
    }

    fn given(&self, algorithm: KeyAlg) -> Option<&Given> {
        let part = match algorithm {
            KeyAlg::Kem(alg) => KeyAlg::Kem(alg.post_quantum_part()?),
            KeyAlg::Signature(alg) => KeyAlg::Signature(alg.post_quantum_part()?),
        };
        let found = self.0.stand_ins.iter().find(|(known, _)| *known == part);
        found.map(|(_, given)| given)
    }

    /// `why`, led by the file and line of `algorithm` if a file has given it.
    pub(super) fn blame(
        &self,
        algorithm: KeyAlg,
        place: fn(&Given) -> &str,
        why: String,
    ) -> String {
        match self.given(algorithm).map(place) {
            Some(place) if !place.starts_with(BUILT_IN_FILE) => format!("{place}: {why}"),
            _ => why,
        }
    }
}
