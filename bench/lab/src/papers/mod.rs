//! Papers' experiments: ours beside their figures, and their findings put to the test. Each paper
//! is a [folder of data](PaperFolder), and nothing here knows of a particular one but its name.

mod causes;
mod claims;
mod compare;
mod findings;
mod key;
mod overrides;
mod replay;
mod reproduction;
mod speeds;

use std::sync::LazyLock;

pub use crate::experiment::built_in::{BuiltIn, built_in};
pub use crate::experiment::paper::PaperFolder;
pub use compare::{Comparison, compare, table};
pub use findings::{Finding, Verdict};
pub use key::key;
pub use overrides::{caveats, doubts};
pub(crate) use reproduction::reproduce;
pub use reproduction::{Reproduction, Scope};

use crate::words::words;

words! {
    /// Four of the built-in papers, by name. [`PaperFolder::open`] takes these and any other.
    Paper {
        /// Post-quantum TLS 1.3.
        Wiggers = "wiggers",
        /// TLS 1.3 against KEMTLS.
        Kemtls = "kemtls",
        /// Hybrid KEMTLS.
        Giron = "giron",
        /// Key exchange under loss.
        Tzinos = "tzinos",
        /// What a [`Reproduction`] has for any other. It has no citation and no experiments.
        Other = "other",
    }
}

impl Paper {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Wiggers, Self::Kemtls, Self::Giron, Self::Tzinos];

    fn place(self) -> Option<usize> {
        let mut all = PaperFolder::built_in().iter();
        all.position(|paper| paper.name() == self.to_string())
    }

    /// Its authors and title.
    pub fn citation(self) -> &'static str {
        self.place()
            .map_or("", |at| PaperFolder::built_in()[at].source())
    }

    /// The names of its [built-in](built_in()) experiments.
    pub fn experiments(self) -> &'static [&'static str] {
        static NAMES: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
            let all = PaperFolder::built_in().iter();
            all.map(|paper| paper.experiments().collect()).collect()
        });
        self.place().map_or(&[], |at| &NAMES[at])
    }
}
