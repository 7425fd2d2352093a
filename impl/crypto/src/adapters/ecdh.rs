//! Curves as KEMs: raw ECDH in a key share, as in TLS 1.3, and RFC 9180's DHKEM in a certificate.

use aws_lc_rs::{
    agreement::{self, ParsedPublicKey, UnparsedPublicKey},
    encoding::{AsBigEndian, AsDer, Curve25519SeedBin, EcPrivateKeyRfc5915Der},
};
use hkdf::Hkdf;
use sha2::{Sha256, Sha384, Sha512};
use zeroize::Zeroizing;

use super::{
    Decapsulator, EXPORT, Encapsulator, KEY_GENERATION, Kem, MALFORMED_KEY, PrivateBytes, aws_lc,
    key_encoding,
};
use crate::{Error, SharedSecret};

#[derive(Clone, Copy)]
pub(crate) struct Ecdh {
    algorithm: &'static agreement::Algorithm,
    point_len: usize,
    secret_len: usize,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    Raw,
    Dhkem { kem_id: u16 },
}

impl Ecdh {
    const fn dhkem(
        algorithm: &'static agreement::Algorithm,
        point_len: usize,
        kem_id: u16,
        secret_len: usize,
    ) -> Self {
        Self {
            algorithm,
            point_len,
            secret_len,
            form: Form::Dhkem { kem_id },
        }
    }

    const fn raw(curve: &Self, secret_len: usize) -> Self {
        Self {
            secret_len,
            form: Form::Raw,
            ..*curve
        }
    }
}

pub(crate) static X25519: Ecdh = Ecdh::raw(&DHKEM_X25519, 32);
pub(crate) static P256: Ecdh = Ecdh::raw(&DHKEM_P256, 32);
pub(crate) static P384: Ecdh = Ecdh::raw(&DHKEM_P384, 48);
pub(crate) static P521: Ecdh = Ecdh::raw(&DHKEM_P521, 66);

pub(crate) static DHKEM_X25519: Ecdh = Ecdh::dhkem(&agreement::X25519, 32, 0x20, 32);
pub(crate) static DHKEM_P256: Ecdh = Ecdh::dhkem(&agreement::ECDH_P256, 65, 0x10, 32);
pub(crate) static DHKEM_P384: Ecdh = Ecdh::dhkem(&agreement::ECDH_P384, 97, 0x11, 48);
pub(crate) static DHKEM_P521: Ecdh = Ecdh::dhkem(&agreement::ECDH_P521, 133, 0x12, 64);

impl Ecdh {
    fn is_x25519(&self) -> bool {
        self.algorithm == &agreement::X25519
    }

    fn parse_point(&self, point: &[u8]) -> Result<ParsedPublicKey, Error> {
        if !self.is_x25519() {
            aws_lc::check_uncompressed(point, self.point_len)?;
        }
        ParsedPublicKey::try_from(UnparsedPublicKey::new(self.algorithm, point))
            .map_err(|_| Error::InvalidPublicKey("the point is not on the curve"))
    }

    fn key_pair(&self, private: agreement::PrivateKey) -> Result<KeyPair, Error> {
        let public = private.compute_public_key().map_err(|_| KEY_GENERATION)?;
        Ok(KeyPair {
            curve: *self,
            private,
            public,
        })
    }

    fn fresh_key_pair(&self) -> Result<KeyPair, Error> {
        self.key_pair(agreement::PrivateKey::generate(self.algorithm).map_err(|_| KEY_GENERATION)?)
    }

    /// `context` is the sender's point, then the recipient's.
    fn agree(
        &self,
        private: &agreement::PrivateKey,
        peer: ParsedPublicKey,
        context: [&[u8]; 2],
    ) -> Result<SharedSecret, Error> {
        // The library refuses an all-zero X25519 result.
        let refused = Error::InvalidPublicKey("the point has small order");
        agreement::agree(private, peer, refused, |dh| match self.form {
            Form::Raw => Ok(SharedSecret::new(dh)),
            Form::Dhkem { kem_id } => extract_and_expand(kem_id, self.secret_len, dh, context),
        })
    }
}

/// `ExtractAndExpand` of RFC 9180, section 4.1. Each DHKEM's secret is as long as its hash.
fn extract_and_expand(
    kem_id: u16,
    len: usize,
    dh: &[u8],
    [enc, recipient]: [&[u8]; 2],
) -> Result<SharedSecret, Error> {
    let suite = [&b"HPKE-v1KEM"[..], &kem_id.to_be_bytes()].concat();
    let ikm = Zeroizing::new([&suite, &b"eae_prk"[..], dh].concat());
    let info: [&[u8]; 5] = [&[0, len as u8], &suite, b"shared_secret", enc, recipient];
    let mut secret = Zeroizing::new(vec![0; len]);
    match len {
        32 => Hkdf::<Sha256>::new(None, &ikm).expand_multi_info(&info, &mut secret),
        48 => Hkdf::<Sha384>::new(None, &ikm).expand_multi_info(&info, &mut secret),
        _ => Hkdf::<Sha512>::new(None, &ikm).expand_multi_info(&info, &mut secret),
    }
    .map_err(|_| Error::Backend("DHKEM's key derivation"))?;
    Ok(SharedSecret::new(&secret))
}

impl Kem for Ecdh {
    fn public_key_len(&self) -> usize {
        self.point_len
    }

    fn ciphertext_len(&self) -> usize {
        self.point_len
    }

    fn secret_len(&self) -> usize {
        self.secret_len
    }

    fn backend(&self) -> String {
        aws_lc::big_number_backend()
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        Ok(Box::new(self.fresh_key_pair()?))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        let private = if self.is_x25519() {
            agreement::PrivateKey::from_private_key(
                self.algorithm,
                key_encoding::unwrap_octets(der)?,
            )
        } else {
            agreement::PrivateKey::from_private_key_der(self.algorithm, der)
        };
        Ok(Box::new(
            self.key_pair(private.map_err(|_| MALFORMED_KEY)?)?,
        ))
    }

    fn load_public(&self, point: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        let parsed = self.parse_point(point)?;
        Ok(Box::new(Recipient {
            curve: *self,
            parsed,
            point: point.to_vec(),
        }))
    }
}

struct Recipient {
    curve: Ecdh,
    parsed: ParsedPublicKey,
    point: Vec<u8>,
}

impl Encapsulator for Recipient {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let sender = self.curve.fresh_key_pair()?;
        out.extend_from_slice(sender.public_key());
        self.curve.agree(
            &sender.private,
            self.parsed.clone(),
            [sender.public_key(), &self.point],
        )
    }
}

struct KeyPair {
    curve: Ecdh,
    private: agreement::PrivateKey,
    public: agreement::PublicKey,
}

impl Decapsulator for KeyPair {
    fn public_key(&self) -> &[u8] {
        self.public.as_ref()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        if self.curve.is_x25519() {
            let key: Curve25519SeedBin<'_> = self.private.as_be_bytes().map_err(|_| EXPORT)?;
            return key_encoding::wrap_octets(key.as_ref());
        }
        let key: EcPrivateKeyRfc5915Der<'_> = self.private.as_der().map_err(|_| EXPORT)?;
        Ok(Zeroizing::new(key.as_ref().to_vec()))
    }

    fn decapsulate(&self, point: &[u8]) -> Result<SharedSecret, Error> {
        self.curve.agree(
            &self.private,
            self.curve.parse_point(point)?,
            [point, self.public_key()],
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// RFC 9180, appendix A.1.1.
    #[test]
    fn dhkem_x25519_gives_the_secret_that_rfc_9180_prints() {
        let private =
            hex::decode("4612c550263fc8ad58375df3f557aac531d26850903e55a9f23f21d8534e8ac8");
        let enc = hex::decode("37fda3567bdbd628e88668c3c8d7e97d1d1253b6d4ea6d44c150f741f1bf4431");
        let private = key_encoding::wrap_octets(&private.unwrap()).unwrap();
        let key = DHKEM_X25519.load_private(&private).unwrap();
        assert_eq!(
            hex::encode(key.decapsulate(&enc.unwrap()).unwrap().expose()),
            "fe0e18c9f024ce43799ae393c7e8fe8fce9d218875e8227b0187c04e7d2ea1fc"
        );
    }
}
