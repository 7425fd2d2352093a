//! Footnotes on the rows of a table for which the model may be off.

use std::collections::BTreeSet;

use kemlab_lab::results::ModelDoubt;

/// Each doubt that some row has, with its letter.
#[derive(Debug)]
pub(crate) struct Doubts(Vec<(char, ModelDoubt)>);

impl Doubts {
    pub(crate) fn of<'a>(rows: impl Iterator<Item = &'a Vec<ModelDoubt>>) -> Self {
        let distinct: BTreeSet<_> = rows.flatten().copied().collect();
        Self(('a'..='z').zip(distinct).collect())
    }

    pub(crate) fn marks(&self, row: &[ModelDoubt]) -> String {
        let own = self.0.iter().filter(|(_, doubt)| row.contains(doubt));
        own.map(|(letter, _)| letter).collect()
    }

    pub(crate) fn legend(&self) -> String {
        let line =
            |(letter, doubt): &_| format!("Doubt {letter}: the model may be off, as {doubt}.\n");
        self.0.iter().map(line).collect()
    }
}
