//! The built-in algorithms together with a user's own.

mod entry;
mod taken;

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, OnceLock},
};

pub use entry::Entry;
use taken::Taken;

use crate::{
    Error, Kem, KemAlg, KeyAlg, KeyKind, SigAlg, Signature,
    adapters::{SignatureAdapter, added::Checked},
    algorithm::{Parts, names, table},
};

/// What a 24-bit length allows: that of a certificate in TLS, and that in a hybrid signature.
const MAX_LEN: usize = (1 << 24) - 1;

/// The algorithms that a configuration knows: the built-in ones, and any that were added.
///
/// It is cheap to clone, and a clone does not see what is added later. An added algorithm is a
/// `Copy` value like any other, so its memory is never freed: add it once, and not for each
/// connection. Adding the same entry to two registries makes two algorithms, which are not equal.
#[derive(Clone, Default)]
pub struct Registry(Option<Arc<Added>>);

#[derive(Clone, Default)]
struct Added {
    /// Each algorithm, followed by its hybrids.
    keys: Vec<KeyAlg>,
    /// By the DER `AlgorithmIdentifier`.
    identified: HashMap<Vec<u8>, KeyAlg>,
    /// Made when it is first needed, which for a registry that only reads is never.
    taken: OnceLock<Taken>,
}

impl Added {
    fn taken(&self) -> &Taken {
        self.taken.get_or_init(|| {
            let mut taken = Taken::built_in();
            self.keys.iter().for_each(|&alg| taken.note(alg, ""));
            taken
        })
    }
}

impl Registry {
    /// Finds a KEM as [`KemAlg`]'s `FromStr` does, also among the added ones and their hybrids.
    pub fn kem(&self, name: &str) -> Result<KemAlg, Error> {
        names::kem(name, self.added())
    }

    /// Finds a signature as [`SigAlg`]'s `FromStr` does, also among the added ones and their hybrids.
    pub fn signature(&self, name: &str) -> Result<SigAlg, Error> {
        names::signature(name, self.added())
    }

    /// Finds either kind as [`KeyAlg`]'s `FromStr` does, also among the added ones and their hybrids.
    pub fn key(&self, name: &str) -> Result<KeyAlg, Error> {
        names::key(name, self.added())
    }

    /// [`KeyAlg::all`], then each added algorithm followed by its hybrids.
    pub fn keys(&self) -> impl Iterator<Item = KeyAlg> + use<> {
        KeyAlg::all().chain(self.added().to_vec())
    }

    /// Adds a post-quantum KEM, and its hybrid with each curve.
    ///
    /// It is an error if a name, a code point or an OID of theirs is taken.
    pub fn add_kem(&mut self, entry: Entry, kem: impl Kem + 'static) -> Result<KemAlg, Error> {
        let kem: Box<dyn Kem> = Box::new(Checked::kem(Box::new(kem)));
        let sizes = [
            ("public key", kem.public_key_len()),
            ("ciphertext", kem.ciphertext_len()),
            ("shared secret", kem.secret_len()),
        ];
        let hybrids = self.admit(KeyKind::Kem, &entry, &sizes)?;
        let row = entry.leak(hybrids, kem);
        table::kem_and_hybrids(row).for_each(|alg| self.insert(alg));
        Ok(KemAlg {
            parts: Parts::PostQuantum(row),
        })
    }

    /// Adds a post-quantum signature, and its hybrid with each classical one.
    ///
    /// It is an error if a name, a code point or an OID of theirs is taken.
    pub fn add_signature(
        &mut self,
        entry: Entry,
        signature: impl Signature + 'static,
    ) -> Result<SigAlg, Error> {
        let signature: Box<dyn SignatureAdapter> =
            Box::new(Checked::signature(Box::new(signature)));
        let sizes = [
            ("public key", signature.public_key_len()),
            ("signature", signature.signature_len()),
        ];
        let hybrids = self.admit(KeyKind::Signature, &entry, &sizes)?;
        let row = entry.leak(hybrids, signature);
        table::signature_and_hybrids(row).for_each(|alg| self.insert(alg));
        Ok(SigAlg {
            parts: Parts::PostQuantum(row),
        })
    }

    /// An entry with code points and OIDs that nothing in this registry has. Add it before asking
    /// for the next.
    ///
    /// It is for closed experiments: the numbers depend on what was added before, and go on below
    /// the ranges for private use when those are full. The OIDs are under the example arc 2.999,
    /// and as long as those of ML-DSA and its hybrids, so that certificates keep their size.
    pub fn free_entry(&self, kind: KeyKind, name: &str, level: u8) -> Result<Entry, Error> {
        const HYBRID_OID_LEN: usize = 23;
        let (taken, count) = (self.taken(), partner_count(kind));
        // From the top, where new built-in rows come last. From 0x4000 up, an arc has three bytes.
        let private = match kind {
            KeyKind::Kem => 0xFE00..=0xFEFF,
            KeyKind::Signature => 0xFF00..=0xFFFF,
        };
        let numbers = (0x4000..0xFE00).chain(private).rev();
        let mut free = numbers.filter(|&number| !taken.has_number(kind, number));
        while let Some(number) = free.next() {
            let mut entry = Entry::new(name, level, number, &format!("2.999.0.0.0.0.{number}"))?;
            entry.hybrids_oid.resize(HYBRID_OID_LEN - 1, 0);
            if !taken.has_oid_of(&entry, count) {
                let hybrids: Vec<_> = free.take(count.into()).collect();
                taken.check(kind, &entry, &hybrids)?;
                return Ok(entry.hybrid_code_points(hybrids));
            }
        }
        Err(Error::InvalidEntry(format!(
            "no code point is left for `{name}`"
        )))
    }

    /// The added algorithms, each followed by its hybrids.
    pub fn added(&self) -> &[KeyAlg] {
        self.0.as_ref().map_or(&[], |added| &added.keys)
    }

    /// A registry that reads the keys of `algorithms`, for those who have these and no registry.
    #[doc(hidden)]
    pub fn holding(algorithms: impl IntoIterator<Item = KeyAlg>) -> Self {
        let mut registry = Self::default();
        for alg in algorithms {
            if alg.is_added() && !registry.added().contains(&alg) {
                registry.insert(alg);
            }
        }
        registry
    }

    /// The added algorithm whose signatures have the DER `AlgorithmIdentifier` `id`.
    #[doc(hidden)]
    pub fn added_signature(&self, id: &[u8]) -> Option<SigAlg> {
        match self.0.as_ref()?.identified.get(id)? {
            KeyAlg::Signature(alg) => Some(*alg),
            KeyAlg::Kem(_) => None,
        }
    }

    /// The algorithm that a DER `AlgorithmIdentifier` names. The NIST curves have one identifier for
    /// both kinds of key, and `curve_kind` chooses.
    pub(crate) fn identify(&self, id: &[u8], curve_kind: KeyKind) -> Result<KeyAlg, Error> {
        match self.0.as_ref().and_then(|added| added.identified.get(id)) {
            Some(&alg) => Ok(alg),
            None => KeyAlg::from_identifier(id, curve_kind),
        }
    }

    fn taken(&self) -> &Taken {
        static NONE_ADDED: OnceLock<Added> = OnceLock::new();
        self.0
            .as_deref()
            .unwrap_or_else(|| NONE_ADDED.get_or_init(Added::default))
            .taken()
    }

    /// Checks `entry` and its `sizes`, and gives the numbers of its hybrids.
    fn admit(
        &self,
        kind: KeyKind,
        entry: &Entry,
        sizes: &[(&str, usize)],
    ) -> Result<Vec<u16>, Error> {
        if let Some((what, len)) = sizes.iter().find(|size| !(1..=MAX_LEN).contains(&size.1)) {
            return Err(Error::InvalidEntry(format!(
                "a {what} of `{}` has {len} bytes, but it must have 1 to {MAX_LEN}",
                entry.name
            )));
        }
        let hybrids = entry.hybrids(partner_count(kind))?;
        self.taken().check(kind, entry, &hybrids)?;
        Ok(hybrids)
    }

    fn insert(&mut self, alg: KeyAlg) {
        let added = Arc::make_mut(self.0.get_or_insert_default());
        added.keys.push(alg);
        // The RSA sizes share an identifier, and a key's length then tells them apart.
        added.identified.entry(alg.identifier()).or_insert(alg);
        if let Some(taken) = added.taken.get_mut() {
            taken.note(alg, "");
        }
    }
}

/// How many numbers the hybrids of an algorithm take.
fn partner_count(kind: KeyKind) -> u8 {
    table::partners(kind).last().map_or(0, |partner| partner.0)
}

/// Two registries are equal if they hold the same algorithms in the same order.
impl PartialEq for Registry {
    fn eq(&self, other: &Self) -> bool {
        self.added() == other.added()
    }
}

impl Eq for Registry {}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let added: Vec<_> = self.added().iter().map(ToString::to_string).collect();
        f.debug_struct("Registry").field("added", &added).finish()
    }
}
