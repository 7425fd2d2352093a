//! What the hooks show of one side's latest connection. The fuzz targets use this file too.

use std::sync::{Arc, Mutex, MutexGuard};

use kemlab_tls::{ConfigBuilder, KemSecret, KeyLog, Side};

#[derive(Default)]
pub(crate) struct Log(Mutex<Entries>);

/// Each list is in the order of events.
#[derive(Default)]
pub(crate) struct Entries {
    /// Each with its label.
    pub(crate) secrets: Vec<(String, Vec<u8>)>,
    pub(crate) kem_secrets: Vec<(KemSecret, Vec<u8>)>,
    /// Each with its sender.
    pub(crate) messages: Vec<(Side, Vec<u8>)>,
}

impl Log {
    pub(crate) fn attach<O>(self: &Arc<Self>, builder: ConfigBuilder<O>) -> ConfigBuilder<O> {
        let log = self.clone();
        builder.key_log(self.clone()).observer(move |message| {
            let entry = (message.sender, message.bytes.into());
            log.entries().messages.push(entry);
        })
    }

    pub(crate) fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap()
    }

    pub(crate) fn clear(&self) {
        *self.entries() = Entries::default();
    }
}

impl Entries {
    /// The traffic secrets of `sender`, each with its label.
    pub(crate) fn secrets_of(&self, sender: Side) -> impl Iterator<Item = &(String, Vec<u8>)> {
        let start = match sender {
            Side::Client => "CLIENT",
            Side::Server => "SERVER",
        };
        self.secrets
            .iter()
            .filter(move |entry| entry.0.starts_with(start))
    }

    pub(crate) fn kem_secret(&self, which: KemSecret) -> Option<Vec<u8>> {
        let found = self.kem_secrets.iter().rfind(|entry| entry.0 == which);
        found.map(|entry| entry.1.clone())
    }
}

impl KeyLog for Log {
    fn secret(&self, label: &str, _: &[u8; 32], secret: &[u8]) {
        self.entries().secrets.push((label.into(), secret.into()));
    }

    fn kem_secret(&self, which: KemSecret, _: &[u8; 32], secret: &[u8]) {
        self.entries().kem_secrets.push((which, secret.into()));
    }
}
