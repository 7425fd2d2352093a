//! The names, code points and OIDs that are in use, each with who has it.

use std::collections::HashMap;

use super::Entry;
use crate::{
    Error, KeyAlg, KeyKind,
    algorithm::{names, table},
    variant::{OIDS, RSA_PKCS1, RSASSA_PSS},
};

/// Entries of `signature_algorithms` that belong to no row.
const OTHER_SCHEMES: [(u16, &str); 2] = [
    (0xFE01, "the AuthKEM draft"),
    (0xFFFC, "the hybrids of SLH-DSA in a default list"),
];

#[derive(Clone, PartialEq, Eq, Hash)]
enum Label {
    Name(String),
    Group(u16),
    Scheme(u16),
    Oid(Vec<u8>),
}

/// The holder of each label, as an error names it.
#[derive(Clone)]
pub(super) struct Taken(HashMap<Label, String>);

impl Taken {
    /// What the built-in algorithms have, in a build with every feature.
    pub(super) fn built_in() -> Self {
        let mut taken = Self(HashMap::new());
        KeyAlg::all().for_each(|alg| taken.note(alg, ""));
        table::absent().for_each(|alg| taken.note(alg, " of the `research` feature"));
        let schemes = RSA_PKCS1
            .map(|number| (number, "RSA"))
            .into_iter()
            .chain(OTHER_SCHEMES);
        taken
            .0
            .extend(schemes.map(|(number, holder)| (Label::Scheme(number), holder.into())));
        for oid in OIDS.iter().map(|named| named.1).chain([RSASSA_PSS]) {
            let holder = "a signature of RSA or ECDSA".into();
            taken.0.insert(Label::Oid(oid.as_bytes().into()), holder);
        }
        taken
    }

    /// Takes what `alg` has. The RSA sizes share numbers, which stay with the first.
    pub(super) fn note(&mut self, alg: KeyAlg, remark: &str) {
        let group = match alg {
            KeyAlg::Kem(alg) => Some(Label::Group(alg.code_point())),
            KeyAlg::Signature(_) => None,
        };
        let names = names::of(alg).map(|name| Label::Name(names::short(&name)));
        let numbers = alg.peer_schemes().map(Label::Scheme).chain(group);
        for label in names.chain(numbers).chain([Label::Oid(alg.oid_contents())]) {
            self.0
                .entry(label)
                .or_insert_with(|| format!("`{alg}`{remark}"));
        }
    }

    fn holder_of_number(&self, kind: KeyKind, number: u16) -> Option<&str> {
        let [high, low] = number.to_be_bytes();
        if high == low && low & 0x0F == 0x0A {
            return Some("GREASE (RFC 8701)");
        }
        let group = self
            .0
            .get(&Label::Group(number))
            .filter(|_| kind == KeyKind::Kem);
        group
            .or(self.0.get(&Label::Scheme(number)))
            .map(String::as_str)
    }

    pub(super) fn has_number(&self, kind: KeyKind, number: u16) -> bool {
        self.holder_of_number(kind, number).is_some()
    }

    /// Whether the OID of `entry`, or that of one of its `count` hybrids, is taken.
    pub(super) fn has_oid_of(&self, entry: &Entry, count: u8) -> bool {
        (0..=count).any(|arc| self.0.contains_key(&oid(entry, arc)))
    }

    /// Checks that `entry` and its `hybrids` clash with nothing.
    pub(super) fn check(&self, kind: KeyKind, entry: &Entry, hybrids: &[u16]) -> Result<(), Error> {
        let alone = (0, entry.name.clone());
        let paired = table::partners(kind)
            .into_iter()
            .map(|(arc, name)| (arc, format!("{name}_{}", entry.name)));
        let numbers = [&[entry.code_point], hybrids].concat();
        for (arc, name) in [alone].into_iter().chain(paired) {
            let Some(&number) = numbers.get(usize::from(arc)) else {
                continue;
            };
            let refuse = |what: &str, holder: &str| {
                Err(Error::InvalidEntry(format!(
                    "{what} `{name}` is taken by {holder}"
                )))
            };
            let sibling = numbers[..arc.into()]
                .contains(&number)
                .then_some("the algorithm or another of its hybrids");
            if let Some(holder) = self.0.get(&Label::Name(names::short(&name))) {
                return refuse("the name", holder);
            }
            if let Some(holder) = self.holder_of_number(kind, number).or(sibling) {
                return refuse(&format!("the code point {number:#06X} of"), holder);
            }
            if let Some(holder) = self.0.get(&oid(entry, arc)) {
                return refuse("the OID of", holder);
            }
        }
        Ok(())
    }
}

/// That of the hybrid with the classical `arc`, or for 0 the entry's own.
fn oid(entry: &Entry, arc: u8) -> Label {
    Label::Oid(match arc {
        0 => entry.oid.clone(),
        _ => [&entry.hybrids_oid[..], &[arc]].concat(),
    })
}
