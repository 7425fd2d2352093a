//! The lists in `signature_algorithms` and `signature_algorithms_cert` (RFC 8446, section 4.2.3):
//! how ours are ordered and kept short, and how a peer's rank our certificates.

use kemlab_crypto::{KeyAlg, KeyKind, Registry, SigAlg, Status};
use kemlab_pki::{Certificate, Identity};

use crate::{codec::CodePoints, messages::Extensions};

/// The entries that OpenSSL 4.0 reads and that s2n allows.
const MAX_LIST_LEN: usize = 128;
/// Stands for the own numbers of all 60 hybrids of SLH-DSA, which do not fit in a default list.
const SLH_DSA_HYBRIDS: u16 = 0xFFFC;

/// Whether a group or a scheme is in the range for private use, where other programs have other
/// meanings for it.
pub(crate) fn is_private(code_point: u16) -> bool {
    code_point >= 0xFE00
}

/// `items` without repeats, which peers may refuse.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut list = Vec::new();
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
    list
}

/// The number that a default list has in place of those of `alg`.
fn shared_number(alg: KeyAlg) -> Option<u16> {
    const SLH_DSA: std::ops::RangeInclusive<u16> = 0x0911..=0x091C;
    let KeyAlg::Signature(alg) = alg else {
        return None;
    };
    alg.classical_part()
        .and(alg.post_quantum_part())
        .filter(|pq| SLH_DSA.contains(&pq.code_point()))
        .map(|_| SLH_DSA_HYBRIDS)
}

/// The algorithms that a peer may use by default, best first: every one that is not superseded.
///
/// What most peers have comes first, since wolfSSL 5.5 reads only 19 entries of a list: ML-DSA,
/// then ECDSA, Ed25519 and RSA.
pub fn default_algorithms() -> Vec<KeyAlg> {
    const ML_DSA: std::ops::RangeInclusive<u16> = 0x0904..=0x0906;
    const RSA: u16 = 0x0804;
    let mut all: Vec<_> = KeyAlg::all()
        .filter(|alg| alg.status() != Status::Superseded)
        .collect();
    all.sort_by_key(|alg| match alg {
        KeyAlg::Signature(alg) => match alg.code_point() {
            number if ML_DSA.contains(&number) => 0,
            RSA => 2,
            _ if alg.post_quantum_part().is_none() => 1,
            number if !is_private(number) => 3,
            _ => 4,
        },
        KeyAlg::Kem(alg) if alg.post_quantum_part().is_some() => 5,
        KeyAlg::Kem(_) => 6,
    });
    all
}

/// The defaults with what was added to `registry`. That comes last, so as to push no built-in
/// algorithm past what other stacks read.
pub(crate) fn defaults_of(registry: &Registry) -> Vec<KeyAlg> {
    let mut all = default_algorithms();
    let added = registry.added().iter();
    all.extend(added.filter(|alg| alg.status() != Status::Superseded));
    all
}

/// The list that offers `algorithms`, each by its `numbers`. Those that the user has named keep
/// their own numbers as long as they fit, so that a peer need not know the shared one.
pub(crate) fn list<A: Copy + Into<KeyAlg>, I: Iterator<Item = u16>>(
    algorithms: impl Iterator<Item = A> + Clone,
    numbers: impl Fn(A) -> I,
    are_named: bool,
) -> Vec<u16> {
    let own = distinct(algorithms.clone().flat_map(&numbers));
    if are_named && own.len() <= MAX_LIST_LEN {
        return own;
    }
    distinct(algorithms.flat_map(|alg| {
        let shared = shared_number(alg.into());
        numbers(alg).map(move |own| shared.unwrap_or(own))
    }))
}

/// A peer's two lists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Offered<'a> {
    keys: CodePoints<'a>,
    /// The same as `keys` where the peer has sent only one list.
    issuers: CodePoints<'a>,
}

impl<'a> Offered<'a> {
    pub(crate) fn of(request: &Extensions<'a>) -> Option<Self> {
        let keys = request.key_schemes?.0;
        let issuers = request.issuer_schemes.map_or(keys, |list| list.0);
        Some(Self { keys, issuers })
    }
}

/// Entries of which a peer must list one.
struct Choices {
    own: Vec<u16>,
    shared: Option<u16>,
}

impl Choices {
    fn new(own: Vec<u16>) -> Self {
        let is_meant = |alg: &SigAlg| own.contains(&alg.code_point());
        let hybrid = SigAlg::hybrids().find(is_meant);
        Self {
            shared: hybrid.and_then(|alg| shared_number(alg.into())),
            own,
        }
    }

    /// The place of the first entry of `list` that will do, and our own number for it.
    fn first_in(&self, list: CodePoints<'_>) -> Option<(usize, u16)> {
        list.iter().enumerate().find_map(|(place, entry)| {
            let own = match self.shared {
                Some(shared) if shared == entry => self.own.first(),
                _ => self.own.iter().find(|&&own| own == entry),
            };
            own.map(|&own| (place, own))
        })
    }
}

/// What a peer must list to accept an identity of ours.
pub(crate) struct Needs {
    key: Choices,
    /// The signatures on each way from the leaf to a root.
    paths: Vec<Vec<Choices>>,
    has_private_signature: bool,
}

/// How well an identity suits a peer's lists.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    /// The scheme that the key is used under.
    pub(crate) scheme: u16,
    /// Whether the peer lists every signature on some way to a root. If no chain is such, another is sent
    /// all the same (RFC 8446, section 4.4.2.2).
    pub(crate) is_verifiable: bool,
    /// Whether the key or an issuer signs under a number that the peer may mean otherwise.
    pub(crate) has_private_signature: bool,
    /// Where the peer lists the key.
    pub(crate) place: usize,
}

impl Needs {
    pub(crate) fn of(identity: &Identity, registry: &Registry) -> Self {
        let signatures = |path: Vec<&Certificate>| {
            let schemes = path
                .into_iter()
                .map(|certificate| certificate.signature_schemes_with(registry));
            // We have no number for an algorithm that we lack, so we cannot tell whether it is listed.
            schemes
                .filter(|own| !own.is_empty())
                .map(Choices::new)
                .collect::<Vec<_>>()
        };
        let paths: Vec<_> = identity.paths().into_iter().map(signatures).collect();
        let key = Choices::new(identity.key().schemes());
        let has_private = |choices: &Choices| choices.own.iter().copied().any(is_private);
        Self {
            // A peer that offers our KEMs means what we mean by the other numbers too.
            has_private_signature: identity.algorithm().kind() == KeyKind::Signature
                && (has_private(&key) || paths.iter().all(|path| path.iter().any(has_private))),
            key,
            paths,
        }
    }

    /// The scheme for a key that is used before any offer.
    pub(crate) fn first_scheme(&self) -> u16 {
        self.key.own.first().copied().unwrap_or_default()
    }

    /// `None` if the peer does not offer the key's algorithm.
    pub(crate) fn fit(&self, offered: Offered<'_>) -> Option<Fit> {
        let (place, scheme) = self.key.first_in(offered.keys)?;
        let is_listed = |choices: &Choices| choices.first_in(offered.issuers).is_some();
        Some(Fit {
            scheme,
            is_verifiable: self.paths.iter().any(|path| path.iter().all(is_listed)),
            has_private_signature: self.has_private_signature,
            place,
        })
    }
}
