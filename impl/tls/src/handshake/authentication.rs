//! The steps that authenticate a side: Certificate, CertificateVerify and KEMEncapsulation.

use kemlab_crypto::{Digest, KeyKind, PrivateKey, PublicKey, SharedSecret};
use kemlab_pki::{Certificate, ServerName};

use super::Handshake;
use crate::{
    Alert, Error, KemSecret, MessageType, Side,
    codec::CodePoints,
    config::OwnIdentity,
    messages::{CertificateMessage, CertificateVerify, KemEncapsulation},
};

/// An identity of ours, with the scheme under which the peer accepts it.
#[derive(Clone, Copy)]
pub(crate) struct Credential<'a> {
    pub(crate) own: &'a OwnIdentity,
    scheme: u16,
}

impl<'a> Credential<'a> {
    /// `own`, if the peer's `signature_algorithms` offers its algorithm.
    pub(crate) fn if_offered(own: &'a OwnIdentity, offered: CodePoints<'_>) -> Option<Self> {
        let scheme = own
            .identity
            .algorithm()
            .schemes()
            .find(|&scheme| offered.contains(scheme))?;
        Some(Self { own, scheme })
    }

    /// `own`, in KEMTLS-PDK, where a key is used before any offer or without regard to it.
    pub(crate) fn unasked(own: &'a OwnIdentity) -> Self {
        Self {
            own,
            scheme: own
                .identity
                .algorithm()
                .schemes()
                .next()
                .unwrap_or_default(),
        }
    }

    fn key(self) -> &'a PrivateKey {
        self.own.identity.key()
    }

    /// Recovers the secret in a peer's ciphertext. A bad one of the right length is no error: it
    /// gives another secret, and the handshake fails later, just as with a wrong key.
    pub(crate) fn decapsulate(self, ciphertext: &[u8]) -> Result<SharedSecret, Error> {
        self.key()
            .decapsulate(ciphertext)
            .map_err(|error| Error::from_peer_input("encapsulation", error))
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
    pub(crate) fn accept_chain(
        &mut self,
        chain: Vec<Certificate>,
        name: Option<&ServerName>,
    ) -> Result<KeyKind, Error> {
        let accepted = self
            .accepted
            .ok_or_else(|| Alert::UNEXPECTED_MESSAGE.because("no certificate was asked for"))?;
        let key = accepted.verify(&chain, name, (self.endpoint.settings.clock)())?;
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
        let is_same_kind = self.accept_chain(chain, None)? == kind;
        Alert::UNSUPPORTED_CERTIFICATE.unless(
            is_same_kind,
            "the client's key is not of the same kind as the server's",
        )
    }

    /// CertificateVerify, from `signer`. A client with no credential has none to send.
    pub(super) async fn certificate_verify(&mut self, signer: Side) -> Result<(), Error> {
        let content = signed_content(signer, &self.transcript.hash());
        if self.is(signer) {
            if let Some(credential @ Credential { scheme, .. }) = self.credential {
                let signature = credential.key().sign(scheme, &content)?;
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
            self.credential
                .ok_or_else(no_key)?
                .decapsulate(KemEncapsulation::parse(&message)?.0)?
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
