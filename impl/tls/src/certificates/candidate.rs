//! A certificate of ours, checked and encoded ahead of any handshake.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use kemlab_crypto::{Digest, HashAlg, KeyAlg, KeyKind, Registry};
use kemlab_pki::{Identity, mtc::Form};

use super::compressed::deflate;
use crate::{
    Compressor, Error, Staples,
    checks::{require, require_fit},
    messages::{
        CertificateMessage, Extensions, Message,
        extensions::OCSP,
        wire::{List, Opaque},
    },
    schemes::Needs,
};

/// An identity that is ready to be sent, as a [`Resolver`](crate::Resolver) supplies it. It is cheap
/// to clone, and clones share the compressed forms of its chain.
#[derive(Clone)]
pub struct Candidate(Arc<Prepared>);

struct Prepared {
    identity: Identity,
    staples: Staples,
    needs: Needs,
    /// The Certificate message with no extension.
    plain: Message,
    fingerprint: Digest,
    is_landmark_relative: bool,
    /// The other forms of that message which have been made.
    packed: Mutex<Vec<(Packing, Message)>>,
}

/// What a peer's request makes of a Certificate message.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Packing {
    pub(super) ocsp: bool,
    pub(super) scts: bool,
    pub(super) matches_anchor: bool,
    pub(super) compression: Option<u16>,
}

impl Candidate {
    /// Checks that TLS can carry `identity`.
    pub fn new(identity: Identity) -> Result<Self, Error> {
        Self::with(identity, Staples::default(), &Registry::default())
    }

    /// As [`Self::new`], with `staples` for a server, and with issuers of the algorithms in `registry`.
    pub fn with(identity: Identity, staples: Staples, registry: &Registry) -> Result<Self, Error> {
        let as_leaf = identity.algorithm().check_leaf();
        as_leaf.map_err(|why| Error::Config(why.to_string()))?;
        match identity.algorithm() {
            KeyAlg::Kem(kem) => require_fit("ciphertext", kem.title(), kem.ciphertext_len())?,
            KeyAlg::Signature(alg) => {
                require(
                    !identity.key().schemes().is_empty(),
                    "the RSA-PSS key demands a longer salt than TLS allows",
                )?;
                require_fit("signature", alg.title(), alg.signature_len())?;
            }
        }
        let is_filled = (staples.ocsp.iter().chain(&staples.scts)).all(|it| !it.is_empty());
        require(is_filled, "a staple is empty")?;
        let plain = CertificateMessage::encode(identity.chain(), &Extensions::default())?;
        let fingerprint = HashAlg::Sha256.digest(match identity.algorithm().kind() {
            KeyKind::Kem => identity.certificate().der(),
            KeyKind::Signature => plain.bytes(),
        });
        let candidate = Self(Arc::new(Prepared {
            is_landmark_relative: identity.certificate().mtc_form() == Some(Form::LandmarkRelative),
            needs: Needs::of(&identity, registry),
            identity,
            staples,
            plain,
            fingerprint,
            packed: Mutex::default(),
        }));
        candidate.pack_ahead(&[])?;
        Ok(candidate)
    }

    /// The chain and its key.
    pub fn identity(&self) -> &Identity {
        &self.0.identity
    }

    pub(crate) fn kind(&self) -> KeyKind {
        self.identity().algorithm().kind()
    }

    pub(crate) fn needs(&self) -> &Needs {
        &self.0.needs
    }

    pub(super) fn staples(&self) -> &Staples {
        &self.0.staples
    }

    /// Its place among chains for named anchors: the shortest first, but a landmark-relative one
    /// before all (section 8.2 of the draft on Merkle Tree Certificates).
    pub(super) fn preference(&self) -> (bool, usize) {
        (!self.0.is_landmark_relative, self.0.plain.bytes().len())
    }

    /// What a client that holds the chain knows it by: the SHA-256 of a KEM leaf, or that of the
    /// Certificate message with a signature leaf.
    pub(crate) fn fingerprint(&self) -> &[u8] {
        &self.0.fingerprint
    }

    /// Makes every message that a peer can ask for, so that no handshake waits for `compressors`.
    pub(super) fn pack_ahead(&self, compressors: &[Arc<dyn Compressor>]) -> Result<(), Error> {
        let cases =
            |is_possible: bool| [false, true].into_iter().take(1 + usize::from(is_possible));
        let numbers = compressors.iter().map(|it| Some(it.code_point()));
        for compression in numbers.chain([None]) {
            for ocsp in cases(self.staples().ocsp.is_some()) {
                for scts in cases(!self.staples().scts.is_empty()) {
                    for matches_anchor in cases(self.identity().trust_anchor().is_some()) {
                        let packing = Packing {
                            ocsp,
                            scts,
                            matches_anchor,
                            compression,
                        };
                        self.message(packing, compressors)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The Certificate or CompressedCertificate message. Each form is made only once.
    pub(super) fn message(
        &self,
        packing: Packing,
        compressors: &[Arc<dyn Compressor>],
    ) -> Result<Message, Error> {
        if packing == Packing::default() {
            return Ok(self.0.plain.clone());
        }
        let mut packed = self.0.packed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, message)) = packed.iter().find(|it| it.0 == packing) {
            return Ok(message.clone());
        }
        let Staples { ocsp, scts } = self.staples();
        let of_leaf = Extensions {
            status: (ocsp.as_deref().filter(|_| packing.ocsp)).map(|it| (OCSP, Opaque(it))),
            scts: List::of(scts.iter().map(|sct| Opaque(sct))).filter(|_| packing.scts),
            matches_anchor: packing.matches_anchor.then_some(()),
            ..Extensions::default()
        };
        let mut message = CertificateMessage::encode(self.identity().chain(), &of_leaf)?;
        let is_chosen = |it: &&Arc<dyn Compressor>| Some(it.code_point()) == packing.compression;
        if let Some(compressor) = compressors.iter().find(is_chosen) {
            message = deflate(&message, &**compressor)?;
        }
        packed.push((packing, message.clone()));
        Ok(message)
    }
}

impl fmt::Debug for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Candidate").field(self.identity()).finish()
    }
}
