//! The PKCS#8 forms of ML-KEM and ML-DSA keys: the three of RFC 9935 and RFC 9881, and older ones.

use der::{AnyRef, Decode, Encode, Tag, TagNumber, Tagged};
use zeroize::Zeroizing;

use super::{EXPORT, MALFORMED_KEY, PrivateBytes, key_encoding};
use crate::{Error, constant_time_eq};

const SEED: Tag = Tag::ContextSpecific {
    constructed: false,
    number: TagNumber(0),
};

/// Loads any form. `from_seed` and `from_expanded` refuse a wrong length, `expand` gives the
/// expanded form of a key, and `public` its public key of `public_len` bytes.
///
/// The older forms are those that OpenSSL calls `bare-seed`, `bare-priv` and `oqskeypair`.
pub(super) fn load<K>(
    der: &[u8],
    from_seed: impl Fn(&[u8]) -> Option<K>,
    from_expanded: impl Fn(&[u8]) -> Option<K>,
    expand: impl Fn(&K) -> Result<PrivateBytes, Error>,
    (public_len, public): (usize, impl Fn(&K) -> Vec<u8>),
) -> Result<K, Error> {
    // A bare key may look like DER by chance, but no DER form has the length of one.
    if let Some(key) = from_seed(der).or_else(|| from_expanded(der)) {
        return Ok(key);
    }
    let from_key_pair = |pair: &[u8]| {
        let expanded_len = pair.len().checked_sub(public_len).ok_or(MALFORMED_KEY)?;
        let key = from_expanded(&pair[..expanded_len]).ok_or(MALFORMED_KEY)?;
        match public(&key) == pair[expanded_len..] {
            true => Ok(key),
            false => Err(Error::InvalidPrivateKey(
                "its private and its public key disagree",
            )),
        }
    };
    let choice = AnyRef::from_der(der).map_err(|_| MALFORMED_KEY)?;
    match choice.tag() {
        SEED => from_seed(choice.value()).ok_or(MALFORMED_KEY),
        Tag::OctetString => {
            from_expanded(choice.value()).map_or_else(|| from_key_pair(choice.value()), Ok)
        }
        _ => {
            let (seed, expanded) = key_encoding::unwrap_pair(der)?;
            let key = from_seed(seed).ok_or(MALFORMED_KEY)?;
            if !constant_time_eq(&expand(&key)?, expanded) {
                return Err(Error::InvalidPrivateKey(
                    "its seed and its expanded key disagree",
                ));
            }
            Ok(key)
        }
    }
}

/// Writes the seed form, as both RFCs recommend; without a seed, the expanded form.
pub(super) fn export(
    seed: Option<&[u8]>,
    expand: impl FnOnce() -> Result<PrivateBytes, Error>,
) -> Result<PrivateBytes, Error> {
    match seed {
        Some(seed) => {
            let der = AnyRef::new(SEED, seed).and_then(|seed| seed.to_der());
            der.map(Zeroizing::new).map_err(|_| EXPORT)
        }
        None => key_encoding::wrap_octets(&expand()?),
    }
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::{encoding::AsRawBytes, kem, signature as lc, signature::KeyPair};

    use super::key_encoding::wrap_octets;
    use crate::{KemAlg, KeyAlg, PrivateKey, SigAlg};

    fn assert_older_forms_load(alg: KeyAlg, expanded: &[u8], public: &[u8]) {
        let mut pair = wrap_octets(&[expanded, public].concat()).unwrap();
        for form in [expanded, &pair] {
            let key = PrivateKey::from_parts(alg, form).unwrap();
            assert_eq!(key.public_key(), public);
        }
        *pair.last_mut().unwrap() ^= 1;
        let error = PrivateKey::from_parts(alg, &pair).unwrap_err();
        assert!(error.to_string().contains("disagree"), "{error}");
    }

    #[test]
    fn an_expanded_key_is_read_bare_or_followed_by_its_own_public_key() {
        let key = lc::PqdsaKeyPair::generate(&lc::ML_DSA_44_SIGNING).unwrap();
        let expanded = key.private_key().as_raw_bytes().unwrap();
        let public = key.public_key().as_ref();
        assert_older_forms_load(SigAlg::MLDSA44.into(), expanded.as_ref(), public);

        let key = kem::DecapsulationKey::generate(&kem::ML_KEM_768).unwrap();
        let expanded = key.key_bytes().unwrap();
        let public = key.encapsulation_key().unwrap().key_bytes().unwrap();
        assert_older_forms_load(KemAlg::MLKEM768.into(), expanded.as_ref(), public.as_ref());
    }
}
