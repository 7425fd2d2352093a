//! When a chain matches a peer's `trust_anchors` (draft-ietf-tls-trust-anchor-ids).
//!
//! An ID is the contents of a RELATIVE-OID. A chain with its intermediate suppressed and both forms
//! of a Merkle Tree Certificate differ from other chains only in the IDs that they match.

use crate::Bytes;
use alloc::vec::Vec;

/// The `ExtensionType`. None is assigned, and this is BoringSSL's.
pub const EXTENSION: u16 = 0xca34;

/// The IDs of some groups: for each component, its least and its greatest value.
pub type Pattern = Vec<(u64, u64)>;

/// The components of `id`. Each is in base 128, in the fewest digits, and has at most 64 bits.
pub fn components(id: &[u8]) -> Option<Vec<u64>> {
    let mut found = Vec::new();
    let mut value: u64 = 0;
    let mut is_sound = true;
    #[allow(
        clippy::needless_range_loop,
        reason = "hax translates loops over ranges"
    )]
    for i in 0..id.len() {
        let is_padded = value == 0 && id[i] == 0x80;
        is_sound = is_sound && !is_padded && value >> 57 == 0;
        value = value << 7 | u64::from(id[i] & 0x7f);
        if id[i] < 0x80 {
            found.push(value);
            value = 0;
        }
    }
    if is_sound && value == 0 && !found.is_empty() {
        Some(found)
    } else {
        None
    }
}

/// Whether `id` has as many components as `pattern`, each within its bounds.
pub fn contains(pattern: &Pattern, id: &[u8]) -> bool {
    match components(id) {
        Some(values) if values.len() == pattern.len() => {
            (0..values.len()).all(|i| pattern[i].0 <= values[i] && values[i] <= pattern[i].1)
        }
        _ => false,
    }
}

/// Whether a `requested` ID is that of the chain's `anchor`, or of one of the `groups` that have it.
pub fn matches(requested: &[Bytes], anchor: &[u8], groups: &[Pattern]) -> bool {
    requested
        .iter()
        .any(|id| id[..] == anchor[..] || groups.iter().any(|group| contains(group, id)))
}
