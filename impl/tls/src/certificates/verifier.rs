//! What judges a peer's certificates.

use std::time::SystemTime;

use kemlab_crypto::{PublicKey, SigAlg};
use kemlab_pki::{Certificate, Check, Invalid, TrustAnchorId, TrustStore, Verified, mtc};

/// Decides whether a chain authenticates a peer, and with which key. A [`TrustStore`] does that for
/// X.509, and an [`mtc::Trust`] for Merkle Tree Certificates. See
/// [`ConfigBuilder::verifier`](crate::ConfigBuilder::verifier).
///
/// The handshake goes on to check that the key's algorithm was offered, and that the peer holds it.
///
/// ```
/// use kemlab_tls::Verifier;
/// use kemlab_tls::crypto::PublicKey;
/// use kemlab_tls::pki::{Certificate, Check, Invalid, TrustStore};
///
/// /// X.509, but for one leaf whose key has leaked.
/// struct Revoking(TrustStore, Certificate);
///
/// impl Verifier for Revoking {
///     fn verify(&self, chain: &[Certificate], check: &Check<'_>) -> Result<PublicKey, Invalid> {
///         match chain.first() == Some(&self.1) {
///             true => Err(Invalid::Refused("it is revoked".into())),
///             false => self.0.verify(chain, check),
///         }
///     }
/// }
/// ```
pub trait Verifier: Send + Sync {
    /// Validates `chain`, which starts with the leaf, and gives the leaf's key.
    fn verify(&self, chain: &[Certificate], check: &Check<'_>) -> Result<PublicKey, Invalid>;

    /// Whether `chain` is of this verifier's kind. The first verifier that says so has the last word.
    fn reads(&self, _chain: &[Certificate]) -> bool {
        true
    }

    /// What to name in the `trust_anchors` extension. It is asked anew for each handshake.
    fn trust_anchors(&self) -> Vec<TrustAnchorId> {
        Vec::new()
    }

    /// Validates the chain that a client of KEMTLS-PDK holds, once for all its connections. With
    /// `None`, each of them calls [`Self::verify`].
    fn verify_ahead(
        &self,
        _chain: &[Certificate],
        _now: SystemTime,
        _issuers: &[SigAlg],
    ) -> Result<Option<Verified>, Invalid> {
        Ok(None)
    }
}

impl Verifier for TrustStore {
    fn verify(&self, chain: &[Certificate], check: &Check<'_>) -> Result<PublicKey, Invalid> {
        self.verify(chain, check)
    }

    fn trust_anchors(&self) -> Vec<TrustAnchorId> {
        self.anchor_ids()
    }

    fn verify_ahead(
        &self,
        chain: &[Certificate],
        now: SystemTime,
        issuers: &[SigAlg],
    ) -> Result<Option<Verified>, Invalid> {
        self.verify_ahead(chain, now, issuers).map(Some)
    }
}

impl Verifier for mtc::Trust {
    fn verify(&self, chain: &[Certificate], check: &Check<'_>) -> Result<PublicKey, Invalid> {
        self.verify(chain, check)
    }

    fn reads(&self, chain: &[Certificate]) -> bool {
        chain.first().is_some_and(Certificate::is_mtc)
    }

    fn trust_anchors(&self) -> Vec<TrustAnchorId> {
        self.anchor_ids()
    }

    fn verify_ahead(
        &self,
        chain: &[Certificate],
        now: SystemTime,
        issuers: &[SigAlg],
    ) -> Result<Option<Verified>, Invalid> {
        self.verify_ahead(chain, now, issuers).map(Some)
    }
}
