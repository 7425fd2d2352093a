//! What a peer may authenticate with.

use std::time::SystemTime;

use kemlab_crypto::{KeyAlg, KeyKind, PublicKey, SigAlg, Status};
use kemlab_pki::{Certificate, Check, ServerName, TrustStore};

use super::{distinct, require};
use crate::{Alert, Error};

pub(crate) struct Accepted {
    pub(super) trust: TrustStore,
    pub(super) keys: Vec<KeyAlg>,
    pub(super) issuers: Vec<SigAlg>,
    /// For `signature_algorithms_cert`, which never lists a KEM.
    pub(crate) certificate_schemes: Vec<u16>,
}

/// Every algorithm that is not superseded, those with a post-quantum part first.
fn current() -> Vec<KeyAlg> {
    let mut all: Vec<_> = KeyAlg::all()
        .filter(|alg| alg.status() != Status::Superseded)
        .collect();
    all.sort_by_key(|alg| match alg {
        KeyAlg::Signature(alg) => alg.post_quantum_part().is_none(),
        KeyAlg::Kem(alg) => alg.post_quantum_part().is_none(),
    });
    all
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
        let mut keys = keys.unwrap_or_else(current);
        keys.retain(|&alg| !signature(alg).is_some_and(SigAlg::is_stateful));
        let issuers =
            issuers.unwrap_or_else(|| current().into_iter().filter_map(signature).collect());
        require(
            !keys.is_empty(),
            "no algorithm is accepted for the peer's key",
        )?;
        require(
            !issuers.is_empty(),
            "no algorithm is accepted for the peer's issuers",
        )?;
        let certificate_schemes =
            distinct(issuers.iter().flat_map(|alg| alg.certificate_schemes()));
        Ok(Self {
            trust,
            keys,
            issuers,
            certificate_schemes,
        })
    }

    /// For `signature_algorithms`: the accepted keys of one `kind`, or of both.
    pub(super) fn schemes(&self, kind: Option<KeyKind>) -> Vec<u16> {
        let keys = self
            .keys
            .iter()
            .filter(|alg| kind.is_none_or(|kind| kind == alg.kind()));
        distinct(keys.flat_map(|alg| alg.schemes()))
    }

    /// Validates the chain of the server `name`, or of a client, and gives its key.
    pub(crate) fn verify(
        &self,
        chain: &[Certificate],
        name: Option<&ServerName>,
        now: SystemTime,
    ) -> Result<PublicKey, Error> {
        let check = name.map_or(Check::client(now), |name| Check::server(name, now));
        let key = self.trust.verify(chain, &check.issuers(&self.issuers))?;
        if !self.keys.contains(&key.algorithm()) {
            let reason = format!(
                "the peer's key is {}, which was not offered",
                key.algorithm().title()
            );
            let alert = match key.algorithm().kind() {
                // Its CertificateVerify would have a scheme that was not offered.
                KeyKind::Signature => Alert::ILLEGAL_PARAMETER,
                KeyKind::Kem => Alert::UNSUPPORTED_CERTIFICATE,
            };
            return Err(alert.because(reason));
        }
        Ok(key)
    }
}
