//! What the hooks show of one side's latest connection.

use std::sync::{Arc, Mutex, MutexGuard};

use kemlab_tls::{ConfigBuilder, KemSecret, KeyLog, Side};

pub(super) struct Log {
    pub(super) side: Side,
    entries: Mutex<Entries>,
}

#[derive(Default)]
pub(super) struct Entries {
    /// The traffic secrets of the other side, each with its label.
    pub(super) read_secrets: Vec<(String, Vec<u8>)>,
    pub(super) kem_secrets: Vec<(KemSecret, Vec<u8>)>,
    pub(super) messages: Vec<(Side, Vec<u8>)>,
}

impl Log {
    pub(super) fn new(side: Side) -> Arc<Self> {
        let entries = Mutex::default();
        Arc::new(Self { side, entries })
    }

    pub(super) fn attach<O>(self: &Arc<Self>, builder: ConfigBuilder<O>) -> ConfigBuilder<O> {
        let log = self.clone();
        builder.key_log(self.clone()).observer(move |message| {
            let entry = (message.sender, message.bytes.into());
            log.entries().messages.push(entry);
        })
    }

    pub(super) fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap()
    }

    pub(super) fn clear(&self) {
        *self.entries() = Entries::default();
    }
}

impl KeyLog for Log {
    fn secret(&self, label: &str, _: &[u8; 32], secret: &[u8]) {
        let other = match self.side {
            Side::Client => "SERVER",
            Side::Server => "CLIENT",
        };
        if label.starts_with(other) {
            let entry = (label.into(), secret.into());
            self.entries().read_secrets.push(entry);
        }
    }

    fn kem_secret(&self, which: KemSecret, _: &[u8; 32], secret: &[u8]) {
        self.entries().kem_secrets.push((which, secret.into()));
    }
}
