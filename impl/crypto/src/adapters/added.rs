//! A user's algorithm, held to the sizes that it states, since the combiners cut by those.

use super::{SignatureAdapter, SignerAdapter, VerifierAdapter};
use crate::{
    Decapsulator, Encapsulator, Error, Kem, PrivateBytes, SharedSecret, Signature, Signer,
    Verifier, error::check_length, variant::Variant,
};

/// An algorithm or a key of one, with the sizes that the algorithm stated when it was added.
pub(crate) struct Checked<T: ?Sized> {
    inner: Box<T>,
    sizes: Sizes,
}

#[derive(Clone, Copy)]
struct Sizes {
    public_key: usize,
    /// Of a ciphertext or a signature.
    output: usize,
    secret: usize,
}

impl<T: ?Sized> Checked<T> {
    fn key<K: ?Sized>(&self, inner: Box<K>) -> Box<Checked<K>> {
        Box::new(Checked {
            inner,
            sizes: self.sizes,
        })
    }

    fn check_public(&self, key: &[u8]) -> Result<(), Error> {
        check_length("public key", key, self.sizes.public_key)
    }

    fn secret(&self, secret: SharedSecret) -> Result<SharedSecret, Error> {
        check_length("shared secret", secret.expose(), self.sizes.secret)?;
        Ok(secret)
    }
}

impl Checked<dyn Kem> {
    pub(crate) fn kem(inner: Box<dyn Kem>) -> Self {
        let sizes = Sizes {
            public_key: inner.public_key_len(),
            output: inner.ciphertext_len(),
            secret: inner.secret_len(),
        };
        Self { inner, sizes }
    }

    fn private(&self, key: Box<dyn Decapsulator>) -> Result<Box<dyn Decapsulator>, Error> {
        self.check_public(key.public_key())?;
        Ok(self.key(key))
    }
}

impl Kem for Checked<dyn Kem> {
    fn public_key_len(&self) -> usize {
        self.sizes.public_key
    }

    fn ciphertext_len(&self) -> usize {
        self.sizes.output
    }

    fn secret_len(&self) -> usize {
        self.sizes.secret
    }

    fn backend(&self) -> String {
        self.inner.backend()
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        self.private(self.inner.generate()?)
    }

    fn load_private(&self, private_key: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        self.private(self.inner.load_private(private_key)?)
    }

    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        Ok(self.key(self.inner.load_public(public_key)?))
    }
}

impl Encapsulator for Checked<dyn Encapsulator> {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let start = out.len();
        let secret = self.inner.encapsulate(out)?;
        let ciphertext = out.get(start..).unwrap_or_default();
        check_length("ciphertext", ciphertext, self.sizes.output)?;
        self.secret(secret)
    }
}

impl Decapsulator for Checked<dyn Decapsulator> {
    fn public_key(&self) -> &[u8] {
        self.inner.public_key()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        self.inner.export()
    }

    fn decapsulate(&self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        self.secret(self.inner.decapsulate(ciphertext)?)
    }
}

impl Checked<dyn Signature> {
    pub(crate) fn signature(inner: Box<dyn Signature>) -> Self {
        let sizes = Sizes {
            public_key: inner.public_key_len(),
            output: inner.signature_len(),
            secret: 0,
        };
        Self { inner, sizes }
    }

    fn private(&self, key: Box<dyn Signer>) -> Result<Box<dyn SignerAdapter>, Error> {
        self.check_public(key.public_key())?;
        Ok(self.key(key))
    }
}

impl SignatureAdapter for Checked<dyn Signature> {
    fn public_key_len(&self) -> usize {
        self.sizes.public_key
    }

    fn signature_len(&self) -> usize {
        self.sizes.output
    }

    fn backend(&self) -> String {
        self.inner.backend()
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        self.private(self.inner.generate()?)
    }

    fn load_private(&self, private_key: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        self.private(self.inner.load_private(private_key)?)
    }

    fn load_public(&self, public_key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        self.check_public(public_key)?;
        Ok(self.key(self.inner.load_public(public_key)?))
    }
}

impl SignerAdapter for Checked<dyn Signer> {
    fn public_key(&self) -> &[u8] {
        self.inner.public_key()
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        self.inner.export()
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature = self.inner.sign(message)?;
        check_length(
            "signature",
            &signature,
            signature.len().min(self.sizes.output),
        )?;
        Ok(signature)
    }
}

impl VerifierAdapter for Checked<dyn Verifier> {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        super::verdict(signature.len() <= self.sizes.output)?;
        self.inner.verify(message, signature)
    }
}
