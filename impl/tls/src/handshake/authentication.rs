//! The steps that authenticate a side: Certificate, CertificateVerify and KEMEncapsulation.

use kemlab_crypto::{Digest, KeyKind, PublicKey, SharedSecret};
use kemlab_pki::{Certificate, ServerName};

use super::{Handshake, KeyWork, Port, key_work::Output};
use crate::{
    Alert, Error, KemSecret, MessageType, Mode, Side,
    certificates::{Credential, inflate},
    messages::{CertificateMessage, CertificateVerify, Extensions, KemEncapsulation, Message},
};

impl Credential {
    async fn sign(&self, port: &mut Port, content: &[u8]) -> Result<Vec<u8>, Error> {
        let work = KeyWork::sign(self.candidate.identity(), self.scheme, content);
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
        &self,
        port: &mut Port,
        ciphertext: &[u8],
        peer_waits: bool,
    ) -> Result<SharedSecret, Error> {
        let work = KeyWork::decapsulate(self.candidate.identity(), ciphertext, peer_waits);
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
    /// The messages that may carry the peer's chain, after the CertificateRequest that a server may
    /// send first.
    pub(crate) fn certificate_types(&self, or_request: bool) -> &'static [MessageType] {
        const ALL: &[MessageType] = &[
            MessageType::CERTIFICATE_REQUEST,
            MessageType::CERTIFICATE,
            MessageType::COMPRESSED_CERTIFICATE,
        ];
        let is_hash = self.is(Side::Client) && self.info.mode == Mode::Tls13Cached;
        let may_be_compressed = self.asked.has_compression() && !is_hash;
        &ALL[usize::from(!or_request)..2 + usize::from(may_be_compressed)]
    }

    /// The chain in the peer's Certificate or CompressedCertificate. The transcript has the `message`
    /// as it was sent (RFC 8879, section 4).
    pub(crate) fn read_chain(&mut self, message: &Message) -> Result<Vec<Certificate>, Error> {
        let certificate = if message.kind() == MessageType::COMPRESSED_CERTIFICATE {
            let (plain, algorithm) = inflate(message, &self.endpoint.settings.stock.compressors)?;
            self.info.peer_compression = Some(algorithm);
            CertificateMessage::parse(&plain, &self.asked)?
        } else {
            CertificateMessage::parse(message, &self.asked)?
        };
        self.info.staples = certificate.staples;
        self.info.peer_matched_anchor = certificate.matches_anchor;
        Ok(certificate.chain)
    }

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
            self.send(match &self.credential {
                Some(credential) => credential.message(&self.endpoint.settings.stock)?,
                None => CertificateMessage::encode(&[], &Extensions::default())?,
            });
            return Ok(());
        }
        let message = self.receive(self.certificate_types(false)).await;
        let chain = self.read_chain(&message)?;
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
            if let Some(credential @ &Credential { scheme, .. }) = self.credential.as_ref() {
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
            let credential = self.credential.as_ref().ok_or_else(no_key)?;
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
