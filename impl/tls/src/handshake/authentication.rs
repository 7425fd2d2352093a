//! The steps that authenticate a side: Certificate, CertificateVerify and KEMEncapsulation.

use kemlab_crypto::{Digest, KeyKind, PublicKey, SharedSecret};
use kemlab_pki::{Certificate, ServerName};

use super::{Handshake, KeyWork, Port, key_work::Output};
use crate::{
    Alert, Error, KemSecret, MessageType, Mode, Side,
    config::{OwnIdentity, Settings},
    messages::{CertificateMessage, CertificateVerify, KemEncapsulation},
    schemes::Offered,
};

/// An identity of ours, with the scheme under which the peer accepts it.
#[derive(Clone, Copy)]
pub(crate) struct Credential<'a> {
    pub(crate) own: &'a OwnIdentity,
    scheme: u16,
}

impl<'a> Credential<'a> {
    /// The best of `candidates` among those whose key the peer has `offered`. A candidate that
    /// `precedence` ranks lower wins whatever the peer's order.
    pub(crate) fn choose<T: AsRef<OwnIdentity>, P: Ord>(
        settings: &Settings,
        candidates: impl Iterator<Item = &'a T>,
        offered: Offered<'_>,
        precedence: impl Fn(&T) -> P,
    ) -> Option<(&'a T, Self)> {
        let (chosen, fit) = candidates
            .filter_map(|candidate| Some((candidate, candidate.as_ref().needs.fit(offered)?)))
            .min_by_key(|(candidate, fit)| {
                (
                    precedence(candidate),
                    !fit.is_verifiable,
                    candidate.as_ref().kind() != KeyKind::Kem,
                    (!settings.strict_identity_order)
                        .then_some((fit.has_private_signature, fit.place)),
                )
            })?;
        let (own, scheme) = (chosen.as_ref(), fit.scheme);
        Some((chosen, Self { own, scheme }))
    }

    /// `own`, for KEMTLS-PDK's early Certificate, which precedes any offer.
    pub(crate) fn unasked(own: &'a OwnIdentity) -> Self {
        let scheme = own.needs.first_scheme();
        Self { own, scheme }
    }

    async fn sign(self, port: &mut Port, content: &[u8]) -> Result<Vec<u8>, Error> {
        let work = KeyWork::sign(&self.own.identity, self.scheme, content);
        match port.use_key(work).await.output? {
            Output::Signature(signature) => Ok(signature),
            Output::Secret(_) => Err(Alert::INTERNAL_ERROR.because("our key did not sign")),
        }
    }

    /// Recovers the secret in a peer's ciphertext. A bad one of the right length is no error: it
    /// gives another secret, and the handshake fails later, just as with a wrong key.
    ///
    /// Unless the `peer_waits` for our answer, it may have sent all that it ever will.
    pub(crate) async fn decapsulate(
        self,
        port: &mut Port,
        ciphertext: &[u8],
        peer_waits: bool,
    ) -> Result<SharedSecret, Error> {
        let work = KeyWork::decapsulate(&self.own.identity, ciphertext, peer_waits);
        match port.use_key(work).await.output {
            Ok(Output::Secret(secret)) => Ok(secret),
            Ok(Output::Signature(_)) => {
                Err(Alert::INTERNAL_ERROR.because("our key did not decapsulate"))
            }
            Err(error) => Err(Error::from_peer_input("encapsulation", error)),
        }
    }
}

impl Error {
    /// Blames the peer for a failure over its `what`, unless the fault is our library's.
    pub(crate) fn from_peer_input(what: &str, error: kemlab_crypto::Error) -> Self {
        match error {
            kemlab_crypto::Error::Backend(_) => error.into(),
            _ => Alert::ILLEGAL_PARAMETER.because(format!("the peer's {what} is refused: {error}")),
        }
    }
}

/// What CertificateVerify signs (RFC 8446, section 4.4.3).
fn signed_content(signer: Side, transcript: &Digest) -> Vec<u8> {
    let context: &[u8] = match signer {
        Side::Client => b"TLS 1.3, client CertificateVerify\0",
        Side::Server => b"TLS 1.3, server CertificateVerify\0",
    };
    [&[b' '; 64], context, transcript].concat()
}

impl Handshake<'_> {
    /// Validates the chain of the server `name`, or of a client, and gives the kind of its key.
    /// That must be `kind`, if only one was offered.
    pub(crate) fn accept_chain(
        &mut self,
        chain: Vec<Certificate>,
        name: Option<&ServerName>,
        kind: Option<KeyKind>,
    ) -> Result<KeyKind, Error> {
        let accepted = self
            .accepted
            .ok_or_else(|| Alert::UNEXPECTED_MESSAGE.because("no certificate was asked for"))?;
        let key = accepted.verify(&chain, name, kind, (self.endpoint.settings.clock)())?;
        let algorithm = key.algorithm();
        (self.info.peer_chain, self.info.peer_key, self.peer_key) =
            (chain, Some(algorithm), Some(key));
        Ok(algorithm.kind())
    }

    fn peer_key(&self) -> Result<&PublicKey, Error> {
        self.peer_key
            .as_ref()
            .ok_or_else(|| Alert::INTERNAL_ERROR.because("the peer's key is not known yet"))
    }

    /// The client's Certificate, whose key must be of the server's `kind`. A client with no
    /// credential sends an empty one, and is no longer part of a mutual handshake.
    pub(crate) async fn client_certificate(&mut self, kind: KeyKind) -> Result<(), Error> {
        if self.is(Side::Client) {
            self.info.mutual = self.credential.is_some();
            self.send(match self.credential {
                Some(credential) => credential.own.certificate.clone(),
                None => CertificateMessage::encode(&[], None, &[])?,
            });
            return Ok(());
        }
        let message = self.receive(&[MessageType::CERTIFICATE]).await;
        let chain = CertificateMessage::parse(&message, false)?.chain;
        Alert::CERTIFICATE_REQUIRED.unless(
            !chain.is_empty(),
            "the client has no certificate that we could accept",
        )?;
        self.accept_chain(chain, None, Some(kind)).map(drop)
    }

    /// CertificateVerify, from `signer`. A client with no credential has none to send.
    pub(super) async fn certificate_verify(&mut self, signer: Side) -> Result<(), Error> {
        let content = signed_content(signer, &self.transcript.hash());
        if self.is(signer) {
            if let Some(credential @ Credential { scheme, .. }) = self.credential {
                let signature = credential.sign(&mut self.endpoint.port, &content).await?;
                self.send(
                    CertificateVerify {
                        scheme,
                        signature: &signature,
                    }
                    .encode()?,
                );
            }
            return Ok(());
        }
        let message = self.receive(&[MessageType::CERTIFICATE_VERIFY]).await;
        let CertificateVerify { scheme, signature } = CertificateVerify::parse(&message)?;
        self.peer_key()?
            .verify(scheme, &content, signature)
            .map_err(|error| match error {
                kemlab_crypto::Error::BadSignature => {
                    Alert::DECRYPT_ERROR.because("the peer's CertificateVerify is wrong")
                }
                _ => Error::from_peer_input("CertificateVerify", error),
            })
    }

    /// KEMEncapsulation, to the certified key of `holder`. Gives `ss_s` or `ss_c`.
    pub(super) async fn kem_encapsulation(&mut self, holder: Side) -> Result<SharedSecret, Error> {
        let secret = if self.is(holder) {
            let message = self.receive(&[MessageType::KEM_ENCAPSULATION]).await;
            let no_key = || {
                Alert::UNEXPECTED_MESSAGE.because("the server encapsulated to an empty Certificate")
            };
            let credential = self.credential.ok_or_else(no_key)?;
            let KemEncapsulation(ciphertext) = KemEncapsulation::parse(&message)?;
            // In the other cases the peer's Finished comes in the same flight.
            let peer_waits = self.info.mutual && self.info.mode == Mode::Kemtls;
            credential
                .decapsulate(&mut self.endpoint.port, ciphertext, peer_waits)
                .await?
        } else {
            let encapsulated = self.peer_key()?.encapsulate();
            let (ciphertext, secret) =
                encapsulated.map_err(|error| Error::from_peer_input("certified key", error))?;
            self.send(KemEncapsulation(&ciphertext).encode()?);
            self.report_implicit_authentication();
            secret
        };
        self.endpoint.log_kem(KemSecret::Certified(holder), &secret);
        Ok(secret)
    }
}
