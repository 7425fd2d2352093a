//! The key, IV and sequence number of one direction (RFC 8446, sections 5.3 and 7.3).

use kemlab_crypto::{Aead, AeadKey};
use zeroize::Zeroizing;

use crate::{CipherSuite, Error, key_schedule::TrafficSecret};

pub(crate) struct RecordKey {
    pub(super) aead: AeadKey,
    iv: Zeroizing<[u8; Aead::NONCE_LEN]>,
    pub(super) sequence: u64,
    pub(super) suite: CipherSuite,
    secret: TrafficSecret,
}

impl RecordKey {
    pub(crate) fn new(suite: CipherSuite, secret: TrafficSecret) -> Result<Self, Error> {
        let (key, derived_iv) = secret.key_and_iv(suite.aead());
        let mut iv = Zeroizing::new([0; Aead::NONCE_LEN]);
        iv.copy_from_slice(derived_iv.expose());
        Ok(Self {
            aead: AeadKey::new(suite.aead(), key.expose())?,
            iv,
            sequence: 0,
            suite,
            secret,
        })
    }

    /// Moves on to the key after a KeyUpdate.
    pub(super) fn update(&mut self) -> Result<(), Error> {
        *self = Self::new(self.suite, self.secret.updated())?;
        Ok(())
    }

    /// The nonce of the next record: the IV, XORed with the sequence number.
    pub(super) fn nonce(&self) -> [u8; Aead::NONCE_LEN] {
        let mut nonce = *self.iv;
        nonce[4..]
            .iter_mut()
            .zip(self.sequence.to_be_bytes())
            .for_each(|(byte, count)| *byte ^= count);
        nonce
    }
}
