//! HMAC (RFC 2104), HKDF (RFC 5869) and TLS 1.3's labelled form of it (§7.1).

use crate::{Bytes, concat, fits, vector};
use alloc::vec;
use sha2::{Digest, Sha256, Sha384};

/// The hash of a cipher suite (§B.4).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hash {
    /// SHA-256.
    Sha256,
    /// SHA-384.
    Sha384,
}

/// `Hash.length` (§7.1).
pub fn length(hash: Hash) -> usize {
    match hash {
        Hash::Sha256 => 32,
        Hash::Sha384 => 48,
    }
}

/// `B` of RFC 2104 §2.
fn block_length(hash: Hash) -> usize {
    match hash {
        Hash::Sha256 => 64,
        Hash::Sha384 => 128,
    }
}

/// The hash of `data` (FIPS 180-4).
#[hax_lib::opaque]
#[hax_lib::ensures(|output| output.len() == length(hash))]
pub fn digest(hash: Hash, data: &[u8]) -> Bytes {
    match hash {
        Hash::Sha256 => Sha256::digest(data).to_vec(),
        Hash::Sha384 => Sha384::digest(data).to_vec(),
    }
}

/// `key`, padded with zeros to one block, XOR `pad` repeated (RFC 2104 §2).
#[hax_lib::requires(key.len() <= block_length(hash))]
#[hax_lib::ensures(|block| block.len() == block_length(hash))]
fn padded_key(hash: Hash, key: &[u8], pad: u8) -> Bytes {
    hax_lib::assert!(key.len() <= block_length(hash));
    let mut block = vec![pad; block_length(hash)];
    for i in 0..key.len() {
        hax_lib::loop_invariant!(|_: usize| block.len() == block_length(hash));
        block[i] ^= key[i];
    }
    block
}

/// `H(K XOR opad, H(K XOR ipad, text))` (RFC 2104 §2).
#[hax_lib::ensures(|tag| tag.len() == length(hash))]
pub fn hmac(hash: Hash, key: &[u8], text: &[u8]) -> Bytes {
    let key = if key.len() > block_length(hash) {
        digest(hash, key)
    } else {
        key.to_vec()
    };
    let inner = digest(hash, &concat(&padded_key(hash, &key, 0x36), text));
    digest(hash, &concat(&padded_key(hash, &key, 0x5c), &inner))
}

/// `HKDF-Extract(salt, IKM)` (RFC 5869 §2.2).
#[hax_lib::ensures(|prk| prk.len() == length(hash))]
pub fn hkdf_extract(hash: Hash, salt: &[u8], ikm: &[u8]) -> Bytes {
    hmac(hash, salt, ikm)
}

/// Whether HKDF can give `size` bytes (RFC 5869 §2.3).
pub fn can_expand(hash: Hash, size: usize) -> bool {
    size <= 255 * length(hash)
}

/// `HKDF-Expand(PRK, info, L)`, where `T(i) = HMAC(PRK, T(i-1) | info | i)` (RFC 5869 §2.3).
#[hax_lib::requires(can_expand(hash, size))]
#[hax_lib::ensures(|okm| okm.len() == size)]
pub fn hkdf_expand(hash: Hash, prk: &[u8], info: &[u8], size: usize) -> Bytes {
    hax_lib::assert!(can_expand(hash, size));
    let mut okm = Bytes::new();
    let mut t = Bytes::new();
    for i in 0..size.div_ceil(length(hash)) {
        hax_lib::loop_invariant!(
            |i: usize| okm.len() == i * length(hash) && t.len() <= length(hash)
        );
        t = hmac(hash, prk, &concat(&concat(&t, info), &[(i + 1) as u8]));
        okm = concat(&okm, &t);
    }
    okm[..size].to_vec()
}

/// Whether each field fits `HkdfLabel`: `uint16`, `<7..255>` with its prefix, `<0..255>` (§7.1).
pub fn label_fits(size: usize, label: &[u8], context: &[u8]) -> bool {
    fits(2, size) && !label.is_empty() && fits(1, 6 + label.len()) && fits(1, context.len())
}

/// The encoding of `HkdfLabel` (§7.1). `proofs/lean` proves it injective.
#[hax_lib::requires(label_fits(size, label, context))]
#[hax_lib::ensures(|info| info.len() == 10 + label.len() + context.len())]
pub fn hkdf_label(size: usize, label: &[u8], context: &[u8]) -> Bytes {
    hax_lib::assert!(label_fits(size, label, context));
    let label = vector(1, &concat(b"tls13 ", label));
    let size = (size as u16).to_be_bytes();
    concat(&concat(&size, &label), &vector(1, context))
}

/// `HKDF-Expand-Label(Secret, Label, Context, Length)` (§7.1).
#[hax_lib::requires(label_fits(size, label, context) && can_expand(hash, size))]
#[hax_lib::ensures(|output| output.len() == size)]
pub fn hkdf_expand_label(
    hash: Hash,
    secret: &[u8],
    label: &[u8],
    context: &[u8],
    size: usize,
) -> Bytes {
    hkdf_expand(hash, secret, &hkdf_label(size, label, context), size)
}
