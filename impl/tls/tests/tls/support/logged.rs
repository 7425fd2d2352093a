//! What the tests read from a log, in the terms of the spec.

use kemlab_spec::{handshake::Handshake, hash::Hash, machine::Epoch};
use kemlab_tls::{CipherSuite, KemSecret, Side};

use super::log::Log;

pub(crate) fn spec_hash(suite: CipherSuite) -> Hash {
    if suite == CipherSuite::Aes256GcmSha384 {
        Hash::Sha384
    } else {
        Hash::Sha256
    }
}

impl Log {
    pub(crate) fn messages(&self) -> Vec<(Side, Vec<u8>)> {
        self.entries().messages.clone()
    }

    pub(crate) fn all_secrets(&self) -> Vec<Vec<u8>> {
        let entries = self.entries();
        let traffic = entries.secrets.iter().map(|entry| entry.1.clone());
        traffic
            .chain(entries.kem_secrets.iter().map(|entry| entry.1.clone()))
            .collect()
    }

    pub(crate) fn traffic_secret(&self, sender: Side, epoch: Epoch) -> Option<Vec<u8>> {
        let stage = match epoch {
            Epoch::Plaintext => return None,
            Epoch::EarlyHandshake => "EARLY_HANDSHAKE_TRAFFIC_SECRET",
            Epoch::Handshake => "HANDSHAKE_TRAFFIC_SECRET",
            Epoch::AuthenticatedHandshake => "AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET",
            Epoch::Application => "TRAFFIC_SECRET_0",
        };
        let entries = self.entries();
        let labelled = entries
            .secrets_of(sender)
            .filter(|entry| entry.0.split_once('_').unwrap().1 == stage);
        labelled.last().map(|entry| entry.1.clone())
    }

    /// The spec's handshake with this side's KEM secrets, and no messages yet.
    pub(crate) fn spec_inputs(&self, suite: CipherSuite, mode: kemlab_spec::Mode) -> Handshake {
        let secret = |which| self.entries().kem_secret(which);
        Handshake {
            ss_e: secret(KemSecret::Ephemeral),
            ss_s: secret(KemSecret::Certified(Side::Server)),
            ss_c: secret(KemSecret::Certified(Side::Client)),
            ..Handshake::new(spec_hash(suite), mode)
        }
    }
}
