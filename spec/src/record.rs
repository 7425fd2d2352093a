//! Record protection (§5.2, §5.3, §7.3).

use crate::hash::{Hash, hkdf_expand_label};
use crate::{Bytes, concat};
use alloc::vec;

/// `iv_length` of every TLS 1.3 cipher suite (§5.3).
pub const IV_LENGTH: usize = 12;

/// The most bytes that a `TLSInnerPlaintext` may have, padding included (§5.4).
pub const MAX_INNER_LENGTH: usize = (1 << 14) + 1;

/// An AEAD (RFC 5116).
#[hax_lib::attributes]
pub trait Aead {
    /// How many bytes sealing adds.
    #[hax_lib::requires(true)]
    fn tag_length(&self) -> usize;
    /// `AEAD-Encrypt(key, nonce, additional_data, plaintext)`.
    #[hax_lib::requires(true)]
    fn seal(&self, key: &[u8], nonce: &[u8], additional_data: &[u8], plaintext: &[u8]) -> Bytes;
    /// `AEAD-Decrypt(key, nonce, additional_data, ciphertext)`.
    #[hax_lib::requires(true)]
    fn open(
        &self,
        key: &[u8],
        nonce: &[u8],
        additional_data: &[u8],
        ciphertext: &[u8],
    ) -> Option<Bytes>;
}

/// One direction's keys (§7.3).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrafficKeys {
    /// `write_key`.
    pub key: Bytes,
    /// `write_iv`.
    pub iv: Bytes,
}

/// The key and IV of a traffic secret (§7.3).
#[hax_lib::requires(crate::hash::can_expand(hash, key_length))]
#[hax_lib::ensures(|keys| keys.key.len() == key_length && keys.iv.len() == IV_LENGTH)]
pub fn traffic_keys(hash: Hash, secret: &[u8], key_length: usize) -> TrafficKeys {
    TrafficKeys {
        key: hkdf_expand_label(hash, secret, b"key", b"", key_length),
        iv: hkdf_expand_label(hash, secret, b"iv", b"", IV_LENGTH),
    }
}

/// The IV, XOR the big-endian sequence number padded on the left (§5.3).
#[hax_lib::requires(iv.len() == IV_LENGTH)]
#[hax_lib::ensures(|nonce| nonce.len() == IV_LENGTH)]
pub fn nonce(iv: &[u8], sequence: u64) -> Bytes {
    hax_lib::assert!(iv.len() == IV_LENGTH);
    let mut nonce = concat(&[0; IV_LENGTH - 8], &sequence.to_be_bytes());
    for i in 0..IV_LENGTH {
        hax_lib::loop_invariant!(|_: usize| nonce.len() == IV_LENGTH);
        nonce[i] ^= iv[i];
    }
    nonce
}

/// `opaque_type || legacy_record_version || length`, which is also the additional data (§5.2).
fn header(length: usize) -> Bytes {
    concat(&[23, 3, 3], &(length as u16).to_be_bytes())
}

/// Whether the header's 16 bits can give the length of every record that `aead` seals (§5.2).
fn tag_fits<A: Aead>(aead: &A) -> bool {
    aead.tag_length() < (1 << 16) - MAX_INNER_LENGTH
}

/// Whether content, its type and its padding make a `TLSInnerPlaintext` (§5.2, §5.4).
pub fn can_seal(content_type: u8, content: &[u8], padding: usize) -> bool {
    content_type != 0 && padding < MAX_INNER_LENGTH && content.len() < MAX_INNER_LENGTH - padding
}

/// A whole `TLSCiphertext` (§5.2).
#[hax_lib::requires(
    keys.iv.len() == IV_LENGTH && tag_fits(aead) && can_seal(content_type, content, padding)
)]
pub fn seal<A: Aead>(
    aead: &A,
    keys: &TrafficKeys,
    sequence: u64,
    content_type: u8,
    content: &[u8],
    padding: usize,
) -> Bytes {
    hax_lib::assert!(tag_fits(aead) && can_seal(content_type, content, padding));
    let inner = concat(&concat(content, &[content_type]), &vec![0; padding]);
    let header = header(inner.len() + aead.tag_length());
    concat(
        &header,
        &aead.seal(&keys.key, &nonce(&keys.iv, sequence), &header, &inner),
    )
}

/// The content type and content of a whole `TLSCiphertext`, if it is sound (§5.2, §5.4).
#[hax_lib::requires(keys.iv.len() == IV_LENGTH && tag_fits(aead))]
pub fn open<A: Aead>(
    aead: &A,
    keys: &TrafficKeys,
    sequence: u64,
    record: &[u8],
) -> Option<(u8, Bytes)> {
    hax_lib::assert!(tag_fits(aead));
    let length = record.len().checked_sub(5)?;
    if length > MAX_INNER_LENGTH + aead.tag_length() || record[..5] != header(length)[..] {
        return None;
    }
    let inner = aead.open(
        &keys.key,
        &nonce(&keys.iv, sequence),
        &record[..5],
        &record[5..],
    )?;
    let mut last_nonzero: Option<usize> = None;
    #[allow(
        clippy::needless_range_loop,
        reason = "hax translates loops over ranges"
    )]
    for i in 0..inner.len() {
        hax_lib::loop_invariant!(|i: usize| last_nonzero.is_none() || last_nonzero.unwrap() < i);
        if inner[i] != 0 {
            last_nonzero = Some(i);
        }
    }
    let end = last_nonzero?;
    Some((inner[end], inner[..end].to_vec()))
}
