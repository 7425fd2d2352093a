//! Second implementations of kemlab's primitives, behind one interface. The tests check that they
//! agree with the chosen libraries, and the `candidates` example times both.

mod kems;
#[cfg(feature = "research")]
mod research;
mod signatures;

/// A public key, and the operation of its private half: decapsulating or signing.
pub type KeyPair = (Vec<u8>, Box<dyn Fn(&[u8]) -> Vec<u8>>);

/// Another library's KEM.
pub struct OtherKem {
    /// kemlab's name for it.
    pub name: &'static str,
    /// The crate.
    pub library: &'static str,
    /// Makes a key that this library decapsulates with.
    pub generate: fn() -> KeyPair,
}

/// Another library's signature.
pub struct OtherSignature {
    /// kemlab's name for it.
    pub name: &'static str,
    /// The crate.
    pub library: &'static str,
    /// Makes a key that this library signs with.
    pub generate: fn() -> KeyPair,
    /// Takes the key, the message and the signature.
    pub verify: fn(&[u8], &[u8], &[u8]) -> bool,
}

/// Every second implementation of a KEM in this build.
pub fn kems() -> impl Iterator<Item = &'static OtherKem> {
    let all = kems::ALL.iter();
    #[cfg(feature = "research")]
    let all = all.chain(research::KEMS);
    all
}

/// Every second implementation of a signature.
pub fn signatures() -> impl Iterator<Item = &'static OtherSignature> {
    signatures::ALL.iter()
}

fn seed() -> [u8; 32] {
    let mut seed = [0; 32];
    kemlab_crypto::fill_random(&mut seed).unwrap();
    seed
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.try_into().unwrap()
}
