//! What a peer may authenticate with.

use std::time::SystemTime;

use kemlab_crypto::{KeyAlg, KeyKind, PublicKey, SigAlg};
use kemlab_pki::{Certificate, Check, ServerName, TrustStore};

use super::require;
use crate::{Alert, Error, schemes};

pub(crate) struct Accepted {
    pub(super) trust: TrustStore,
    pub(super) keys: Vec<KeyAlg>,
    /// Whether the user has chosen `keys`.
    pub(super) keys_are_named: bool,
    pub(super) issuers: Vec<SigAlg>,
    /// For `signature_algorithms_cert`, which never lists a KEM.
    pub(crate) certificate_schemes: Vec<u16>,
}

fn signature(alg: KeyAlg) -> Option<SigAlg> {
    match alg {
        KeyAlg::Signature(alg) => Some(alg),
        KeyAlg::Kem(_) => None,
    }
}

impl Accepted {
    pub(super) fn new(
        trust: TrustStore,
        keys: Option<Vec<KeyAlg>>,
        issuers: Option<Vec<SigAlg>>,
    ) -> Result<Self, Error> {
        let (keys_are_named, issuers_are_named) = (keys.is_some(), issuers.is_some());
        let defaults = || schemes::defaults_of(trust.algorithms());
        let mut keys = keys.unwrap_or_else(defaults);
        keys.retain(|alg| alg.check_leaf().is_ok());
        let issuers =
            issuers.unwrap_or_else(|| defaults().into_iter().filter_map(signature).collect());
        require(
            !keys.is_empty(),
            "no algorithm is accepted for the peer's key",
        )?;
        require(
            !issuers.is_empty(),
            "no algorithm is accepted for the peer's issuers",
        )?;
        let certificate_schemes = schemes::list(
            issuers.iter().copied(),
            SigAlg::certificate_schemes,
            issuers_are_named,
        );
        Ok(Self {
            trust,
            keys,
            keys_are_named,
            issuers,
            certificate_schemes,
        })
    }

    /// The accepted keys of one `kind`, or of both.
    fn keys_of(&self, kind: Option<KeyKind>) -> impl Iterator<Item = KeyAlg> + Clone {
        let keys = self.keys.iter().copied();
        keys.filter(move |alg| kind.is_none_or(|kind| kind == alg.kind()))
    }

    /// For `signature_algorithms`: the accepted keys of one `kind`, or of both.
    pub(super) fn schemes(&self, kind: Option<KeyKind>) -> Vec<u16> {
        schemes::list(
            self.keys_of(kind),
            KeyAlg::peer_schemes,
            self.keys_are_named,
        )
    }

    /// Validates the chain of the server `name`, or of a client, and gives its key. That must be
    /// among the [`Self::schemes`] of `kind`.
    pub(crate) fn verify(
        &self,
        chain: &[Certificate],
        name: Option<&ServerName>,
        kind: Option<KeyKind>,
        now: SystemTime,
    ) -> Result<PublicKey, Error> {
        let check = name.map_or(Check::client(now), |name| Check::server(name, now));
        let key = self.trust.verify(chain, &check.issuers(&self.issuers))?;
        let algorithm = key.algorithm();
        if !self.keys_of(kind).any(|offered| offered == algorithm) {
            let alert = match algorithm.kind() {
                // Its CertificateVerify would have a scheme that was not offered.
                KeyKind::Signature => Alert::ILLEGAL_PARAMETER,
                KeyKind::Kem => Alert::UNSUPPORTED_CERTIFICATE,
            };
            let hint = match kind {
                Some(kind) if kind != algorithm.kind() => "; both ends need the same kind of key",
                _ => "",
            };
            return Err(alert.because(format!(
                "the peer's key is {}, which was not offered{hint}",
                algorithm.title()
            )));
        }
        Ok(key)
    }
}
