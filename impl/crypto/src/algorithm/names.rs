//! Finding an algorithm by a name as people type it.

use super::{KemAlg, KeyAlg, KeyKind, SigAlg, table};
use crate::{Error, encoding::foreign::ABSENT_COMPOSITES};

/// `name` without what carries no meaning in one: case, hyphens, underscores and dots.
#[doc(hidden)]
pub fn fold_name(name: &str) -> String {
    name.trim()
        .to_ascii_lowercase()
        .replace(['-', '_', '.'], "")
}

/// A signature may go without the `ecdsa-` before its curve.
pub(crate) fn short(name: &str) -> String {
    fold_name(name).replacen("ecdsap", "p", 1)
}

/// The names of `alg`. A standard hybrid group has its own beside that of the pair.
pub(crate) fn of(alg: KeyAlg) -> impl Iterator<Item = String> {
    let group = match alg {
        KeyAlg::Kem(alg) => alg.standard_group().map(|group| group.title.into()),
        KeyAlg::Signature(_) => None,
    };
    [alg.to_string()].into_iter().chain(group)
}

fn known(added: &[KeyAlg]) -> impl Iterator<Item = KeyAlg> {
    KeyAlg::all().chain(added.iter().copied())
}

fn find_kem(name: &str, added: &[KeyAlg]) -> Option<KemAlg> {
    let name = fold_name(name);
    known(added).find_map(|alg| match alg {
        KeyAlg::Kem(kem) if of(alg).any(|own| fold_name(&own) == name) => Some(kem),
        _ => None,
    })
}

fn find_signature(name: &str, added: &[KeyAlg]) -> Option<SigAlg> {
    let name = short(name);
    known(added).find_map(|alg| match alg {
        KeyAlg::Signature(alg) if short(&alg.to_string()) == name => Some(alg),
        _ => None,
    })
}

pub(crate) fn kem(name: &str, added: &[KeyAlg]) -> Result<KemAlg, Error> {
    find_kem(name, added).ok_or_else(|| unknown(name, Some(KeyKind::Kem), added))
}

pub(crate) fn signature(name: &str, added: &[KeyAlg]) -> Result<SigAlg, Error> {
    find_signature(name, added).ok_or_else(|| unknown(name, Some(KeyKind::Signature), added))
}

pub(crate) fn key(name: &str, added: &[KeyAlg]) -> Result<KeyAlg, Error> {
    find_kem(name, added)
        .map(KeyAlg::Kem)
        .or_else(|| find_signature(name, added).map(KeyAlg::Signature))
        .ok_or_else(|| unknown(name, None, added))
}

/// Says why `name` is no algorithm of the `wanted` kind, and what would be.
fn unknown(name: &str, wanted: Option<KeyKind>, added: &[KeyAlg]) -> Error {
    let shown = name.chars().take(60).collect::<String>();
    let folded = fold_name(&shown);
    let shown = shown.escape_debug();
    let mut absent = ABSENT_COMPOSITES.iter();
    if let Some((_, name, half)) = absent.find(|pair| fold_name(pair.1) == folded) {
        return Error::UnknownName(format!(
            "`{name}` is a composite with {half}, which kemlab lacks"
        ));
    }
    Error::UnknownName(match wanted {
        Some(KeyKind::Kem) if find_signature(name, added).is_some() => {
            format!("`{shown}` is a signature, but a KEM such as mlkem768 is needed here")
        }
        Some(KeyKind::Signature) if find_kem(name, added).is_some() => {
            format!("`{shown}` is a KEM, but a signature such as mldsa44 is needed here")
        }
        _ if needs_research(&folded) => {
            format!("`{shown}` needs the `research` feature: build with `--features research`")
        }
        _ => format!(
            "unknown algorithm `{shown}`: the nearest are {}",
            nearest(&folded, wanted, added)
        ),
    })
}

/// Whether the name is that of a `research` algorithm that this build lacks, or of its hybrid.
#[doc(hidden)]
pub fn needs_research(name: &str) -> bool {
    let is_named = |alg| of(alg).any(|own| short(&own) == short(name));
    table::absent().any(is_named)
}

/// What the papers and other tools call an algorithm, or its forerunner, and what to suggest for it.
const OTHER_NAMES: [(&str, &str); 10] = [
    ("dilithium2", "mldsa44"),
    ("dilithium3", "mldsa65"),
    ("dilithium5", "mldsa87"),
    ("dilithium", "mldsa"),
    ("sphincs", "slhdsa"),
    ("fndsa", "falcon"),
    ("prime256v1", "p256"),
    ("secp256r1", "p256"),
    ("secp384r1", "p384"),
    ("secp521r1", "p521"),
];

/// Names that begin as typed, then the closest ones, with a hybrid's halves in either order.
fn nearest(folded: &str, wanted: Option<KeyKind>, added: &[KeyAlg]) -> String {
    let translate = |name: String, &(other, ours): &(&str, &str)| name.replace(other, ours);
    let translated = OTHER_NAMES.iter().fold(folded.into(), translate);
    let distance = |name: &str| {
        let name = fold_name(name);
        let to = |typed: &str| {
            let distance = strsim::damerau_levenshtein(&name, typed);
            (!name.starts_with(typed), distance)
        };
        to(folded).min(to(&translated))
    };
    let fits = |alg: &KeyAlg| wanted.is_none_or(|kind| kind == alg.kind());
    let mut names: Vec<String> = known(added)
        .filter(fits)
        .map(|alg| alg.to_string())
        .collect();
    names.sort_by_cached_key(|name| match name.split_once('_') {
        Some((classical, pq)) => distance(name).min(distance(&[pq, classical].concat())),
        None => distance(name),
    });
    names[..3].join(", ")
}
