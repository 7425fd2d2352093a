//! The handshakes that are timed. Every stack gets the same chain, group and cipher suite.

use anyhow::Result;
use kemlab_tls::{
    CipherSuite, Mode,
    crypto::{KemAlg, KeyAlg, SigAlg},
    pki::{Hierarchy, Template},
};

pub(crate) const HOST: &str = "server.test";

/// The mode, the key exchange, the leaf and the issuers.
pub(crate) type Choice = (Mode, &'static str, &'static str, &'static str);

pub(crate) const CLASSICAL: Choice = (Mode::Tls13, "x25519", "ecdsa-p256", "ecdsa-p256");
pub(crate) const POST_QUANTUM: Choice = (Mode::Tls13, "mlkem768", "mldsa44", "mldsa44");

pub(crate) const ALL: &[Choice] = &[
    CLASSICAL,
    (Mode::Tls13, "x25519mlkem768", "ecdsa-p256", "ecdsa-p256"),
    POST_QUANTUM,
    (Mode::Tls13, "mlkem768", "mldsa65", "mldsa65"),
    (Mode::Tls13, "mlkem1024", "mldsa87", "mldsa87"),
    (Mode::Tls13, "p256", "ed25519", "ed25519"),
    (Mode::Tls13Resumed, "x25519", "ecdsa-p256", "ecdsa-p256"),
    (
        Mode::Tls13Resumed,
        "x25519mlkem768",
        "ecdsa-p256",
        "ecdsa-p256",
    ),
    (Mode::Kemtls, "mlkem512", "mlkem512", "mldsa44"),
    (Mode::Kemtls, "mlkem768", "mlkem768", "mldsa65"),
    (
        Mode::Kemtls,
        "x25519mlkem768",
        "x25519_mlkem768",
        "p256_mldsa44",
    ),
];

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) mode: Mode,
    pub(crate) group: KemAlg,
    pub(crate) suite: CipherSuite,
    pub(crate) pki: Hierarchy,
}

impl Case {
    pub(crate) fn new((mode, group, leaf, ca): Choice) -> Result<Self> {
        let (leaf, ca): (KeyAlg, SigAlg) = (leaf.parse()?, ca.parse()?);
        let pki = Hierarchy::generate(&Template::server([HOST.parse()?]), leaf, ca, ca)?;
        Ok(Self {
            mode,
            group: group.parse()?,
            suite: CipherSuite::Aes128GcmSha256,
            pki,
        })
    }

    pub(crate) fn resumes(&self) -> bool {
        self.mode == Mode::Tls13Resumed
    }
}

pub(crate) fn protocol(mode: Mode) -> &'static str {
    match mode {
        Mode::Tls13Resumed => "tls13-resumed",
        Mode::Kemtls => "kemtls",
        _ => "tls13",
    }
}
