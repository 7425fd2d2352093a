//! Finding an algorithm by a name as people type it.

use super::{KemAlg, KeyAlg, KeyKind, SigAlg, table};
use crate::Error;

/// Case, hyphens and underscores carry no meaning.
fn fold(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace(['-', '_'], "")
}

pub(super) fn kem(name: &str) -> Option<KemAlg> {
    let name = fold(name);
    let mut all = KemAlg::singles().chain(KemAlg::hybrids());
    all.find(|alg| fold(&alg.parts.name()) == name || fold(&alg.to_string()) == name)
}

pub(super) fn signature(name: &str) -> Option<SigAlg> {
    let short = |name: &str| fold(name).replacen("ecdsap", "p", 1);
    let name = short(name);
    SigAlg::all()
        .chain(SigAlg::hybrids())
        .find(|alg| short(&alg.to_string()) == name)
}

/// Says why `name` is no algorithm of the `wanted` kind, and what would be.
pub(super) fn unknown(name: &str, wanted: Option<KeyKind>) -> Error {
    let shown = name.chars().take(60).collect::<String>();
    let folded = fold(&shown);
    let shown = shown.escape_debug();
    Error::UnknownName(match wanted {
        Some(KeyKind::Kem) if signature(name).is_some() => {
            format!("`{shown}` is a signature, but a KEM such as mlkem768 is needed here")
        }
        Some(KeyKind::Signature) if kem(name).is_some() => {
            format!("`{shown}` is a KEM, but a signature such as mldsa44 is needed here")
        }
        _ if needs_research(&folded) => {
            format!("`{shown}` needs the `research` feature: build with `--features research`")
        }
        _ => format!(
            "unknown algorithm `{shown}`: the nearest are {}",
            nearest(&folded, wanted)
        ),
    })
}

/// Whether the name is that of a `research` algorithm, alone or after a classical one.
fn needs_research(folded: &str) -> bool {
    let is_classical =
        |name: &str| name.is_empty() || kem(name).is_some() || signature(name).is_some();
    let ends_in = |name| folded.strip_suffix(&fold(name)).is_some_and(is_classical);
    cfg!(not(feature = "research")) && table::research_names().any(ends_in)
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
fn nearest(folded: &str, wanted: Option<KeyKind>) -> String {
    let translate = |name: String, &(other, ours): &(&str, &str)| name.replace(other, ours);
    let translated = OTHER_NAMES.iter().fold(folded.into(), translate);
    let distance = |name: &str| {
        let name = fold(name);
        let to = |typed: &str| {
            let distance = strsim::damerau_levenshtein(&name, typed);
            (!name.starts_with(typed), distance)
        };
        to(folded).min(to(&translated))
    };
    let fits = |alg: &KeyAlg| wanted.is_none_or(|kind| kind == alg.kind());
    let mut names: Vec<String> = KeyAlg::all()
        .filter(fits)
        .map(|alg| alg.to_string())
        .collect();
    names.sort_by_cached_key(|name| match name.split_once('_') {
        Some((classical, pq)) => distance(name).min(distance(&[pq, classical].concat())),
        None => distance(name),
    });
    names[..3].join(", ")
}
