//! Signing and decapsulating with our certified key, which can take seconds and so can be done apart
//! from the connection.

use std::{fmt, sync::Arc};

use kemlab_crypto::{KeyAlg, SharedSecret};
use kemlab_pki::Identity;

/// An operation with our certified key, for which a handshake waits.
///
/// See [`Connection::defer_key_work`](crate::Connection::defer_key_work). It is cheap to clone.
#[derive(Clone)]
pub struct KeyWork {
    identity: Identity,
    /// The scheme to sign `input` under; without one, `input` is a ciphertext.
    scheme: Option<u16>,
    input: Arc<[u8]>,
    /// Whether the peer cannot finish without our answer to this.
    pub(crate) peer_waits: bool,
}

/// What a [`KeyWork`] has given, for [`Connection::finish_key_work`](crate::Connection::finish_key_work).
pub struct KeyWorkDone {
    /// That of the work, by which the connection knows its own.
    input: Arc<[u8]>,
    pub(super) output: Result<Output, kemlab_crypto::Error>,
}

pub(super) enum Output {
    Signature(Vec<u8>),
    Secret(SharedSecret),
}

impl KeyWork {
    pub(super) fn sign(identity: &Identity, scheme: u16, content: &[u8]) -> Self {
        Self {
            scheme: Some(scheme),
            ..Self::decapsulate(identity, content, true)
        }
    }

    pub(super) fn decapsulate(identity: &Identity, ciphertext: &[u8], peer_waits: bool) -> Self {
        Self {
            identity: identity.clone(),
            scheme: None,
            input: ciphertext.into(),
            peer_waits,
        }
    }

    /// The algorithm of the key.
    pub fn algorithm(&self) -> KeyAlg {
        self.identity.algorithm()
    }

    /// Does the work, on any thread.
    pub fn run(self) -> KeyWorkDone {
        let key = self.identity.key();
        let output = match self.scheme {
            Some(scheme) => key.sign(scheme, &self.input).map(Output::Signature),
            None => {
                let secret = key.decapsulate(&self.input);
                // A library leaves copies of the secret there, which would reach the heap in the
                // unused bytes of the values that carry the result.
                zeroize::zeroize_stack::<{ 16 << 10 }>();
                secret.map(Output::Secret)
            }
        };
        let input = self.input;
        KeyWorkDone { input, output }
    }

    pub(crate) fn signs(&self) -> bool {
        self.scheme.is_some()
    }

    pub(crate) fn is_answered_by(&self, done: &KeyWorkDone) -> bool {
        Arc::ptr_eq(&self.input, &done.input)
    }
}

impl fmt::Debug for KeyWork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyWork({})", self.algorithm())
    }
}

impl fmt::Debug for KeyWorkDone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("KeyWorkDone(redacted)")
    }
}
