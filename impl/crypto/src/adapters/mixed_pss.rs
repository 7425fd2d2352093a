//! Verifying RSA-PSS whose mask has another hash than its message, which `aws-lc-rs` cannot be told.
//!
//! The arithmetic is `num-bigint`'s and the hashes are AWS-LC's. This is only the check of the
//! padding, on public values.

use aws_lc_rs::digest::{self, Algorithm};
use num_bigint::BigUint;

use super::rsa::{PublicNumbers, digest_of};
use crate::pss::{MaskHash, Pss};

/// RSASSA-PSS-VERIFY (RFC 8017, sections 8.1.2 and 9.1.2).
pub(super) fn verifies(
    key: &PublicNumbers<'_>,
    pss: Pss,
    message: &[u8],
    signature: &[u8],
) -> bool {
    encoded_message(key, signature)
        .and_then(|encoded| is_encoding_of(message, &encoded, key.bits() - 1, pss))
        .unwrap_or(false)
}

/// `EM`, if the signature is in range and opens to a number that is shorter than the modulus.
fn encoded_message(key: &PublicNumbers<'_>, signature: &[u8]) -> Option<Vec<u8>> {
    let [modulus, exponent, number] =
        [key.modulus.as_bytes(), key.exponent.as_bytes(), signature].map(BigUint::from_bytes_be);
    // The exponents that AWS-LC takes, which also bounds the work.
    let is_sound = exponent.bit(0) && (2..=33).contains(&exponent.bits());
    if !is_sound || signature.len() != key.bits().div_ceil(8) || number >= modulus {
        return None;
    }
    let opened = number.modpow(&exponent, &modulus);
    (opened.bits() < modulus.bits()).then(|| {
        let mut encoded = opened.to_bytes_le();
        encoded.resize((key.bits() - 1).div_ceil(8), 0);
        encoded.reverse();
        encoded
    })
}

/// `EM = maskedDB || H || 0xbc`, where `DB = 0x00.. || 0x01 || salt`.
fn is_encoding_of(message: &[u8], encoded: &[u8], bits: usize, pss: Pss) -> Option<bool> {
    let hash = digest_of(pss.hash);
    let rest = encoded.strip_suffix(&[0xbc])?;
    let (masked, h) = rest.split_at(rest.len().checked_sub(hash.output_len())?);
    let mask = mgf1(pss.mask, h);
    let mut db: Vec<u8> = masked.iter().zip(mask).map(|(a, b)| a ^ b).collect();
    *db.first_mut()? &= 0xff >> (8 * encoded.len() - bits);
    let (padding, salt) = db.split_at(db.len().checked_sub(pss.salt_len.into())?);
    let zeros = padding.strip_suffix(&[1])?;
    let signed = [&[0; 8], digest::digest(hash, message).as_ref(), salt].concat();
    Some(zeros.iter().all(|&byte| byte == 0) && digest::digest(hash, &signed).as_ref() == h)
}

fn mgf1(hash: MaskHash, seed: &[u8]) -> impl Iterator<Item = u8> {
    let hash: &'static Algorithm = match hash {
        MaskHash::Sha1 => &digest::SHA1_FOR_LEGACY_USE_ONLY,
        MaskHash::Sha224 => &digest::SHA224,
        MaskHash::Sha2(hash) => digest_of(hash),
    };
    (0u32..).flat_map(move |counter| {
        let block = digest::digest(hash, &[seed, &counter.to_be_bytes()].concat());
        block.as_ref().to_vec()
    })
}
