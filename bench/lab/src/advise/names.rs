//! Short names for options and for groups of users: each says only what sets it apart.

use super::counsel::UserGroup;
use super::lineup::{Entry, Lineup};
use crate::experiment::{Cell, Chain, Handshake, Mix};

fn varies<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    let first = values.next();
    values.any(|value| Some(value) != first)
}

/// The leaf, and after a slash the issuers if they are others and their signatures are sent.
pub(super) fn keys(handshake: &Handshake) -> String {
    let issuers = handshake.issuers();
    let is_unsigned = handshake.chain == Chain::MtcLandmark && handshake.up_to_date;
    let is_moot =
        (handshake.protocol.stores_certificate() || is_unsigned) && handshake.client_leaf.is_none();
    match issuers == handshake.leaf || is_moot {
        true => handshake.leaf.clone(),
        false => format!("{}/{issuers}", handshake.leaf),
    }
}

impl Lineup {
    fn handshake(&self, entry: &Entry) -> &Handshake {
        &self.cells[entry.cells[self.lead]].handshake
    }

    /// The entry's settings other than its algorithms and its remedy.
    fn settings(&self, entry: &Entry) -> Vec<String> {
        let mut handshake = self.handshake(entry).clone();
        (handshake.client_leaf, handshake.stand_ins, handshake.resume) = (None, Vec::new(), false);
        // These hold for every option that can heed them.
        (
            handshake.tree_size,
            handshake.cosigners,
            handshake.up_to_date,
        ) = (None, None, true);
        if entry.remedy.chain.is_some() {
            handshake.chain = Chain::Full;
        }
        let mut settings = handshake.options();
        // Elsewhere TCP goes without saying.
        if !handshake.is_quic() && self.handshake(&self.today).is_quic() {
            settings.insert(0, handshake.transport.title());
        }
        settings
    }

    pub(super) fn name(&self, entry: &Entry) -> String {
        let handshake = self.handshake(entry);
        if let Some(label) = &handshake.label {
            return label.clone();
        }
        let mut words = vec![keys(handshake)];
        if varies(self.options.iter().map(|it| &self.handshake(it).kex)) {
            words[0] = format!("{} + {}", handshake.kex, words[0]);
        }
        words.extend(entry.remedy.name.map(String::from));
        let usual = self.settings(&self.today);
        words.extend(
            self.settings(entry)
                .into_iter()
                .filter(|it| !usual.contains(it)),
        );
        words.join(", ")
    }

    pub(super) fn groups(&self, mix: &Mix<'_>) -> Vec<UserGroup> {
        let cells = Vec::from_iter(self.today.cells.iter().map(|&at| &self.cells[at]));
        let total: f64 = cells.iter().filter_map(|cell| cell.weight).sum();
        let group = |(cell, (resume, is_stale)): (&&Cell, (bool, bool))| {
            let alike = || {
                cells
                    .iter()
                    .filter(|it| it.network_label == cell.network_label)
            };
            let reply = cell.handshake.response_bytes;
            let has_others = varies(alike().map(|it| it.conditions));
            let words = [
                cell.network_label.clone(),
                (has_others || (cell.network_label.is_none() && !is_stale))
                    .then(|| cell.conditions.to_string()),
                varies(alike().map(|it| it.handshake.response_bytes))
                    .then(|| format!("{reply} B reply")),
                resume.then(|| "returning".into()),
                is_stale.then(|| "stale landmarks".into()),
            ];
            UserGroup {
                name: Vec::from_iter(words.into_iter().flatten()).join(", "),
                share: (1e6 * cell.weight.unwrap_or(0.0) / total).round() / 1e6,
                network: cell.conditions.to_string(),
                response_bytes: reply,
                resume,
                up_to_date: !is_stale,
            }
        };
        let visits = mix.resuming().into_iter().zip(mix.stale());
        cells.iter().zip(visits).map(group).collect()
    }
}
