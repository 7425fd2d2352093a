//! Hybrid KEMs and signatures (Giron et al., *Post-Quantum Hybrid KEMTLS Performance in Simulated
//! and Real Network Environments*; Bindel et al., *Hybrid Key Encapsulation Mechanisms and
//! Authenticated Key Exchange*).
//!
//! `first` is the post-quantum part, except in SecP256r1MLKEM768 and SecP384r1MLKEM1024.

use crate::schedule::{Operations, next_stage};
use crate::{Bytes, concat, vector};

/// A KEM whose keys, ciphertexts and secrets have fixed lengths.
#[hax_lib::attributes]
pub trait Kem {
    /// The length of a public key.
    #[hax_lib::requires(true)]
    fn public_key_length(&self) -> usize;
    /// The length of a ciphertext.
    #[hax_lib::requires(true)]
    fn ciphertext_length(&self) -> usize;
    /// The ciphertext and the secret, or `None` for an invalid key.
    #[hax_lib::requires(true)]
    fn encapsulate(&self, public_key: &[u8], coins: &[u8]) -> Option<(Bytes, Bytes)>;
    /// The secret, or `None` for an invalid ciphertext.
    #[hax_lib::requires(true)]
    fn decapsulate(&self, private_key: &[u8], ciphertext: &[u8]) -> Option<Bytes>;
}

/// A signature algorithm.
#[hax_lib::attributes]
pub trait Signature {
    /// A signature on `message`.
    #[hax_lib::requires(true)]
    fn sign(&self, private_key: &[u8], message: &[u8], coins: &[u8]) -> Bytes;
    /// Whether `signature` is valid.
    #[hax_lib::requires(true)]
    fn verify(&self, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool;
}

/// A hybrid key, ciphertext or secret: its two parts side by side (draft-ietf-tls-hybrid-design §3).
pub fn join<O: Operations>(o: &O, first: &O::Value, second: &O::Value) -> O::Value {
    o.concat(first, second)
}

/// Bindel et al.'s `K = PRF(dPRF(k1, k2), c1 || c2)`, as the key schedule has it: `Extract` is the
/// dual PRF and `Derive-Secret` the PRF. In a handshake, the rest of the transcript surrounds the
/// ciphertexts.
#[hax_lib::requires(crate::hash::label_fits(0, label, &[]))]
pub fn combine<O: Operations>(
    o: &O,
    previous_stage: &O::Value,
    label: &[u8],
    secrets: (&O::Value, &O::Value),
    ciphertexts: (&O::Value, &O::Value),
) -> O::Value {
    let stage = next_stage(o, previous_stage, &join(o, secrets.0, secrets.1));
    o.expand(
        &stage,
        label,
        &o.hash(&join(o, ciphertexts.0, ciphertexts.1)),
    )
}

/// The joined ciphertext and the joined secret (draft-ietf-tls-hybrid-design §3.2, §3.3). The secret
/// is safe to use only through the key schedule, which adds the ciphertexts.
pub fn encapsulate<A: Kem, B: Kem>(
    first: &A,
    second: &B,
    public_key: &[u8],
    coins: (&[u8], &[u8]),
) -> Option<(Bytes, Bytes)> {
    let split = first.public_key_length();
    if public_key.len().checked_sub(split)? != second.public_key_length() {
        return None;
    }
    let (ct_1, ss_1) = first.encapsulate(&public_key[..split], coins.0)?;
    let (ct_2, ss_2) = second.encapsulate(&public_key[split..], coins.1)?;
    Some((concat(&ct_1, &ct_2), concat(&ss_1, &ss_2)))
}

/// The joined secret (draft-ietf-tls-hybrid-design §3.3).
pub fn decapsulate<A: Kem, B: Kem>(
    first: &A,
    second: &B,
    private_keys: (&[u8], &[u8]),
    ciphertext: &[u8],
) -> Option<Bytes> {
    let split = first.ciphertext_length();
    if ciphertext.len().checked_sub(split)? != second.ciphertext_length() {
        return None;
    }
    let ss_1 = first.decapsulate(private_keys.0, &ciphertext[..split])?;
    let ss_2 = second.decapsulate(private_keys.1, &ciphertext[split..])?;
    Some(concat(&ss_1, &ss_2))
}

/// Decapsulation with a certified key. A ciphertext of the right length never fails: it gives the
/// fresh `random` instead, so that the peer learns nothing before Finished (as ML-KEM does).
#[hax_lib::ensures(|secret| secret.is_some() == (ciphertext.len() == kem.ciphertext_length()))]
pub fn decapsulate_long_term<K: Kem>(
    kem: &K,
    private_key: &[u8],
    ciphertext: &[u8],
    random: &[u8],
) -> Option<Bytes> {
    if ciphertext.len() != kem.ciphertext_length() {
        return None;
    }
    Some(
        kem.decapsulate(private_key, ciphertext)
            .unwrap_or(random.to_vec()),
    )
}

/// What each half of a hybrid signature signs, so that neither is of use alone. `oid` is the DER of
/// the hybrid's object identifier. This format is kemlab's own.
pub fn signed_message(oid: &[u8], message: &[u8]) -> Bytes {
    concat(&concat(b"kemlab hybrid signature\0", oid), message)
}

/// `pq<1..2^24-1> || classical`, each over [`signed_message`].
#[hax_lib::requires(
    crate::fits(3, pq.sign(private_keys.0, &signed_message(oid, message), coins.0).len())
)]
pub fn sign<P: Signature, C: Signature>(
    pq: &P,
    classical: &C,
    oid: &[u8],
    private_keys: (&[u8], &[u8]),
    message: &[u8],
    coins: (&[u8], &[u8]),
) -> Bytes {
    let signed = signed_message(oid, message);
    let pq_half = vector(3, &pq.sign(private_keys.0, &signed, coins.0));
    concat(&pq_half, &classical.sign(private_keys.1, &signed, coins.1))
}

/// Whether both halves of what [`sign`] makes are valid.
pub fn verify<P: Signature, C: Signature>(
    pq: &P,
    classical: &C,
    oid: &[u8],
    public_keys: (&[u8], &[u8]),
    message: &[u8],
    signature: &[u8],
) -> bool {
    if signature.len() < 3 {
        return false;
    }
    let split = 3 + u32::from_be_bytes([0, signature[0], signature[1], signature[2]]) as usize;
    let signed = signed_message(oid, message);
    3 < split
        && split <= signature.len()
        && pq.verify(public_keys.0, &signed, &signature[3..split])
        && classical.verify(public_keys.1, &signed, &signature[split..])
}
