//! The subtrees whose hashes a relying party holds (section 7.4), and their lines in a file.
//!
//! The list that a CA publishes (section 6.4.3) has no hashes, so this format is kemlab's own.

use std::collections::BTreeMap;

use crate::{
    TrustAnchorId,
    mtc_names::LANDMARKS,
    mtc_proof::{Hash, Subtree},
};

/// For one CA. A week of hourly landmarks has 338.
const MAX_SUBTREES: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(super) struct Trusted {
    pub(super) log: u16,
    pub(super) landmark: u64,
    pub(super) subtree: Subtree,
    pub(super) hash: Hash,
}

impl Trusted {
    /// Reads `C.1.N.L START END HASH`, and gives the CA `C` too.
    pub(super) fn parse(line: &str) -> Result<(TrustAnchorId, Self), String> {
        let (id, start, end, hash) = match Vec::from_iter(line.split_whitespace().take(5))[..] {
            [id, start, end, hash] => (id, start, end, hash),
            [only] if only.parse::<u64>().is_ok() => {
                return Err("it has one number, like the list that a CA publishes, which has no hashes; each line needs a landmark's ID, a start, an end and a hash".into());
            }
            _ => return Err(
                "it needs a landmark's ID, a start, an end and a hash, with spaces between them"
                    .into(),
            ),
        };
        let id = id.parse::<TrustAnchorId>().map_err(|why| why.to_string())?;
        let named = match id.arcs()[..] {
            [
                ref ca @ ..,
                LANDMARKS,
                log @ 1..=0xffff,
                landmark @ 1..=u64::MAX,
            ] => TrustAnchorId::from_arcs(ca).map(|ca| (ca, log as u16, landmark)),
            _ => None,
        };
        let (ca, log, landmark) = named.ok_or_else(|| {
            format!("{id} is not a landmark's ID, which is its CA's and then .1.LOG.LANDMARK")
        })?;
        let (Ok(start), Ok(end)) = (start.parse(), end.parse()) else {
            return Err("its start and its end must be whole numbers".into());
        };
        let mut trusted = Self {
            log,
            landmark,
            subtree: Subtree { start, end },
            hash: Hash::default(),
        };
        if !trusted.subtree.is_valid() {
            return Err(format!("{} is not a subtree", trusted.subtree));
        }
        match base16ct::mixed::decode(hash, &mut trusted.hash).map(<[u8]>::len) {
            Ok(32) => Ok((ca, trusted)),
            _ => Err("its hash is not 64 hexadecimal digits".into()),
        }
    }

    pub(super) fn line(&self, ca: &TrustAnchorId) -> String {
        let (log, landmark, Subtree { start, end }) = (self.log, self.landmark, self.subtree);
        let hash = base16ct::HexDisplay(&self.hash);
        format!("{ca}.{LANDMARKS}.{log}.{landmark} {start} {end} {hash:x}\n")
    }
}

/// Those of one CA.
#[derive(Clone, Debug, Default)]
pub(super) struct Landmarks(BTreeMap<(u16, Subtree), Trusted>);

impl Landmarks {
    pub(super) fn add(&mut self, new: Trusted) -> Result<(), String> {
        let kept = self.0.entry((new.log, new.subtree)).or_insert(new);
        if kept.hash != new.hash {
            return Err(format!("{} has another hash above", new.subtree));
        }
        kept.landmark = kept.landmark.max(new.landmark);
        match self.0.len() {
            ..=MAX_SUBTREES => Ok(()),
            _ => Err(format!("its CA has more than {MAX_SUBTREES} subtrees")),
        }
    }

    pub(super) fn hash(&self, log: u16, subtree: Subtree) -> Option<&Hash> {
        self.0.get(&(log, subtree)).map(|trusted| &trusted.hash)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Trusted> {
        self.0.values()
    }

    /// The number of each log's latest landmark.
    pub(super) fn latest(&self) -> BTreeMap<u16, u64> {
        let mut latest = BTreeMap::new();
        for trusted in self.iter() {
            let number = latest.entry(trusted.log).or_default();
            *number = trusted.landmark.max(*number);
        }
        latest
    }

    pub(super) fn forget_latest(&mut self) {
        let latest = self.latest();
        self.0
            .retain(|_, trusted| trusted.landmark < latest[&trusted.log]);
    }
}
