//! What a paper's names for its handshakes stand for, as the cells have it.

use std::collections::HashSet;

use super::Comparison;
use crate::experiment::Handshake;
use crate::table::Table;

/// A handshake's protocol and algorithms, each with its role.
pub(super) fn spelled_out(handshake: &Handshake) -> String {
    let Handshake {
        protocol,
        kex,
        leaf,
        ..
    } = handshake;
    let issuers = handshake.issuers();
    let plain = format!("{protocol}, key exchange {kex}, leaf {leaf}, CA {issuers}");
    [vec![plain], handshake.options()].concat().join(", ")
}

/// A row for each name among the main figures of `comparisons`, if there are any.
pub fn key(comparisons: &[Comparison]) -> Option<Table> {
    with_labels(comparisons, std::iter::empty())
}

/// The same, and a row for the first of `handshakes` with each label that is not among those names.
pub(super) fn with_labels<'a>(
    comparisons: &'a [Comparison],
    handshakes: impl Iterator<Item = &'a Handshake>,
) -> Option<Table> {
    let mut table = Table::new("What the names stand for", &["name", "algorithms"]);
    let (mut names, mut rows) = (HashSet::new(), HashSet::new());
    for it in comparisons.iter().filter(|it| it.headline) {
        names.insert(&it.handshake);
        if it.handshake != it.algorithms && rows.insert((&it.handshake, &it.algorithms)) {
            table.push([it.handshake.clone(), it.algorithms.clone()]);
        }
    }
    for handshake in handshakes {
        if let Some(label) = handshake.label.as_ref().filter(|&it| names.insert(it)) {
            table.push([label.clone(), spelled_out(handshake)]);
        }
    }
    (!table.rows.is_empty()).then_some(table)
}
