//! The secrets and messages of one side's latest connection.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use kemlab_spec::{handshake::Handshake, hash::Hash, machine::Epoch};
use kemlab_tls::{CipherSuite, ConfigBuilder, KemSecret, KeyLog, Side};

#[derive(Default)]
pub(crate) struct Log {
    secrets: Mutex<HashMap<String, Vec<u8>>>,
    kem_secrets: Mutex<HashMap<KemSecret, Vec<u8>>>,
    messages: Mutex<Vec<(Side, Vec<u8>)>>,
}

impl KeyLog for Log {
    fn secret(&self, label: &str, _: &[u8; 32], secret: &[u8]) {
        self.secrets
            .lock()
            .unwrap()
            .insert(label.into(), secret.into());
    }

    fn kem_secret(&self, which: KemSecret, _: &[u8; 32], secret: &[u8]) {
        self.kem_secrets
            .lock()
            .unwrap()
            .insert(which, secret.into());
    }
}

pub(crate) fn spec_hash(suite: CipherSuite) -> Hash {
    if suite == CipherSuite::Aes256GcmSha384 {
        Hash::Sha384
    } else {
        Hash::Sha256
    }
}

impl Log {
    pub(crate) fn attach<O>(self: &Arc<Self>, builder: ConfigBuilder<O>) -> ConfigBuilder<O> {
        let log = self.clone();
        builder.key_log(self.clone()).observer(move |message| {
            log.messages
                .lock()
                .unwrap()
                .push((message.sender, message.bytes.into()));
        })
    }

    pub(crate) fn clear(&self) {
        self.secrets.lock().unwrap().clear();
        self.kem_secrets.lock().unwrap().clear();
        self.messages.lock().unwrap().clear();
    }

    pub(crate) fn messages(&self) -> Vec<(Side, Vec<u8>)> {
        self.messages.lock().unwrap().clone()
    }

    pub(crate) fn all_secrets(&self) -> Vec<Vec<u8>> {
        let (traffic, kem) = (
            self.secrets.lock().unwrap(),
            self.kem_secrets.lock().unwrap(),
        );
        traffic.values().chain(kem.values()).cloned().collect()
    }

    pub(crate) fn traffic_secret(&self, sender: Side, epoch: Epoch) -> Option<Vec<u8>> {
        let stage = match epoch {
            Epoch::Plaintext => return None,
            Epoch::EarlyHandshake => "EARLY_HANDSHAKE_TRAFFIC_SECRET",
            Epoch::Handshake => "HANDSHAKE_TRAFFIC_SECRET",
            Epoch::AuthenticatedHandshake => "AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET",
            Epoch::Application => "TRAFFIC_SECRET_0",
        };
        self.secrets
            .lock()
            .unwrap()
            .get(&format!("{}_{stage}", sender.to_string().to_uppercase()))
            .cloned()
    }

    /// The spec's handshake with this side's KEM secrets, and no messages yet.
    pub(crate) fn spec_inputs(&self, suite: CipherSuite, mode: kemlab_spec::Mode) -> Handshake {
        let secret = |which| self.kem_secrets.lock().unwrap().get(&which).cloned();
        Handshake {
            ss_e: secret(KemSecret::Ephemeral),
            ss_s: secret(KemSecret::Certified(Side::Server)),
            ss_c: secret(KemSecret::Certified(Side::Client)),
            ..Handshake::new(spec_hash(suite), mode)
        }
    }
}
