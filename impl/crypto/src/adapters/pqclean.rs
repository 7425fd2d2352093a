//! The `research` algorithms: PQClean's C code, through the `pqcrypto` crates.
//!
//! A `privateKey` is a pair: the library's secret key, and the public key. The library's own copies
//! of secrets are not wiped.

use pqcrypto_traits::{kem as k, sign as s};

use super::{
    Decapsulator, Encapsulator, Kem, MALFORMED_KEY, MALFORMED_PUBLIC_KEY, PrivateBytes,
    SignatureAdapter, SignerAdapter, VerifierAdapter,
    cpu::{self, Isa},
    key_encoding::{unwrap_pair, wrap_pair},
    verdict,
};
use crate::{Error, SharedSecret, error::check_length, variant::Variant};

/// The adapter for a `pqcrypto` KEM module, with a check for inputs on which it would panic.
macro_rules! kem {
    ($library:ident::$set:ident) => {
        pqclean::kem!($library::$set, |_| true)
    };
    ($library:ident::$set:ident, $is_well_formed:expr) => {
        &pqclean::PqKem {
            public_key_len: $library::$set::public_key_bytes(),
            ciphertext_len: $library::$set::ciphertext_bytes(),
            secret_len: $library::$set::shared_secret_bytes(),
            keypair: $library::$set::keypair,
            encapsulate: $library::$set::encapsulate,
            decapsulate: $library::$set::decapsulate,
            is_well_formed: $is_well_formed,
        }
    };
}

/// The adapter for a `pqcrypto` signature module.
macro_rules! signature {
    ($library:ident::$set:ident) => {
        &pqclean::PqSignature {
            public_key_len: $library::$set::public_key_bytes(),
            signature_len: $library::$set::signature_bytes(),
            keypair: $library::$set::keypair,
            sign: $library::$set::detached_sign,
            verify: $library::$set::verify_detached_signature,
        }
    };
}

pub(crate) use {kem, signature};

/// The rows of this set's public key, and its ciphertext, end in padding bits that must be zero.
pub(crate) fn check_mceliece_6960119(value: &[u8]) -> bool {
    match value.len() {
        194 => value[193] >> 3 == 0,
        _ => value.chunks(677).all(|row| row[row.len() - 1] >> 5 == 0),
    }
}

/// Classic McEliece keeps megabytes on the stack, so a thread with less gets another for the call.
fn with_stack<T>(public_key_len: usize, call: impl FnOnce() -> T) -> T {
    /// Inlined, the call's keys would be part of the caller's frame, on the stack that is too small.
    #[inline(never)]
    fn in_own_frame<T>(call: impl FnOnce() -> T) -> T {
        call()
    }
    let needed = 10 * public_key_len + (128 << 10);
    stacker::maybe_grow(needed, 2 * needed, || in_own_frame(call))
}

pub(crate) struct PqKem<P, S, C, X> {
    pub(crate) public_key_len: usize,
    pub(crate) ciphertext_len: usize,
    pub(crate) secret_len: usize,
    pub(crate) keypair: fn() -> (P, S),
    pub(crate) encapsulate: fn(&P) -> (X, C),
    pub(crate) decapsulate: fn(&C, &S) -> X,
    pub(crate) is_well_formed: fn(&[u8]) -> bool,
}

/// A public key with the operation that it is for.
struct Public<P, F> {
    key: Box<P>,
    operation: F,
}

/// A secret key with its public key, and the operation that it is for.
struct Private<S, F> {
    key: Box<S>,
    public: Vec<u8>,
    operation: F,
}

impl<S, F> Private<S, F> {
    fn new(key: S, public: &[u8], operation: F) -> Self {
        Self {
            key: Box::new(key),
            public: public.into(),
            operation,
        }
    }
}

struct Decapsulation<S, C, X> {
    is_well_formed: fn(&[u8]) -> bool,
    run: fn(&C, &S) -> X,
}

trait Shared: Copy + Send + Sync + 'static {}

impl<T: Copy + Send + Sync + 'static> Shared for T {}

impl<P, S, C, X> PqKem<P, S, C, X> {
    fn private(&self, key: S, public: &[u8]) -> Private<S, Decapsulation<S, C, X>> {
        let operation = Decapsulation {
            is_well_formed: self.is_well_formed,
            run: self.decapsulate,
        };
        Private::new(key, public, operation)
    }
}

impl<P, S, C, X> Kem for PqKem<P, S, C, X>
where
    P: k::PublicKey + Shared,
    S: k::SecretKey + Shared,
    C: k::Ciphertext + Shared,
    X: k::SharedSecret + Shared,
{
    fn public_key_len(&self) -> usize {
        self.public_key_len
    }

    fn ciphertext_len(&self) -> usize {
        self.ciphertext_len
    }

    fn secret_len(&self) -> usize {
        self.secret_len
    }

    fn backend(&self) -> String {
        cpu::backend("PQClean", &[Isa::Avx2])
    }

    fn generate(&self) -> Result<Box<dyn Decapsulator>, Error> {
        with_stack(self.public_key_len, || {
            let (public, key) = (self.keypair)();
            Ok(Box::new(self.private(key, public.as_bytes())) as _)
        })
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn Decapsulator>, Error> {
        let (key, public) = unwrap_pair(der)?;
        check_length("public key", public, self.public_key_len)?;
        Ok(Box::new(self.private(
            S::from_bytes(key).map_err(|_| MALFORMED_KEY)?,
            public,
        )))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn Encapsulator>, Error> {
        with_stack(self.public_key_len, || {
            let key = P::from_bytes(key)
                .ok()
                .filter(|_| (self.is_well_formed)(key));
            Ok(Box::new(Public {
                key: Box::new(key.ok_or(MALFORMED_PUBLIC_KEY)?),
                operation: self.encapsulate,
            }) as _)
        })
    }
}

impl<P: Shared, C: k::Ciphertext, X: k::SharedSecret> Encapsulator for Public<P, fn(&P) -> (X, C)> {
    fn encapsulate(&self, out: &mut Vec<u8>) -> Result<SharedSecret, Error> {
        let (secret, ciphertext) = (self.operation)(&self.key);
        out.extend_from_slice(ciphertext.as_bytes());
        Ok(SharedSecret::new(secret.as_bytes()))
    }
}

impl<S: k::SecretKey + Shared, C: k::Ciphertext + Shared, X: k::SharedSecret> Decapsulator
    for Private<S, Decapsulation<S, C, X>>
{
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        wrap_pair(self.key.as_bytes(), &self.public)
    }

    fn decapsulate(&self, bytes: &[u8]) -> Result<SharedSecret, Error> {
        let ciphertext = C::from_bytes(bytes)
            .ok()
            .filter(|_| (self.operation.is_well_formed)(bytes));
        Ok(SharedSecret::new(
            (self.operation.run)(&ciphertext.ok_or(Error::BadCiphertext)?, &self.key).as_bytes(),
        ))
    }
}

type Verify<P, D> = fn(&D, &[u8], &P) -> Result<(), s::VerificationError>;

pub(crate) struct PqSignature<P, S, D> {
    pub(crate) public_key_len: usize,
    pub(crate) signature_len: usize,
    pub(crate) keypair: fn() -> (P, S),
    pub(crate) sign: fn(&[u8], &S) -> D,
    pub(crate) verify: Verify<P, D>,
}

impl<P: s::PublicKey + Shared, S: s::SecretKey + Shared, D: s::DetachedSignature + Shared>
    SignatureAdapter for PqSignature<P, S, D>
{
    fn public_key_len(&self) -> usize {
        self.public_key_len
    }

    fn signature_len(&self) -> usize {
        self.signature_len
    }

    fn backend(&self) -> String {
        cpu::backend("PQClean", &[Isa::AesNi])
    }

    fn generate(&self) -> Result<Box<dyn SignerAdapter>, Error> {
        let (public, key) = (self.keypair)();
        Ok(Box::new(Private::new(key, public.as_bytes(), self.sign)))
    }

    fn load_private(&self, der: &[u8]) -> Result<Box<dyn SignerAdapter>, Error> {
        let (key, public) = unwrap_pair(der)?;
        check_length("public key", public, self.public_key_len)?;
        Ok(Box::new(Private::new(
            S::from_bytes(key).map_err(|_| MALFORMED_KEY)?,
            public,
            self.sign,
        )))
    }

    fn load_public(&self, key: &[u8]) -> Result<Box<dyn VerifierAdapter>, Error> {
        Ok(Box::new(Public {
            key: Box::new(P::from_bytes(key).map_err(|_| MALFORMED_PUBLIC_KEY)?),
            operation: self.verify,
        }))
    }
}

impl<S: s::SecretKey + Shared, D: s::DetachedSignature> SignerAdapter
    for Private<S, fn(&[u8], &S) -> D>
{
    fn public_key(&self) -> &[u8] {
        &self.public
    }

    fn export(&self) -> Result<PrivateBytes, Error> {
        wrap_pair(self.key.as_bytes(), &self.public)
    }

    fn sign(&self, _: Variant, message: &[u8]) -> Result<Vec<u8>, Error> {
        Ok((self.operation)(message, &self.key).as_bytes().into())
    }
}

impl<P: Shared, D: s::DetachedSignature> VerifierAdapter for Public<P, Verify<P, D>> {
    fn verify(&self, _: Variant, message: &[u8], signature: &[u8]) -> Result<(), Error> {
        verdict(
            D::from_bytes(signature)
                .is_ok_and(|signature| (self.operation)(&signature, message, &self.key).is_ok()),
        )
    }
}
