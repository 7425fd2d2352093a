//! The server's handshake, from the hellos to the point where both sides take the same steps.

mod hello;
mod negotiate;

use kemlab_crypto::KeyKind;

use crate::{
    Error, MessageType, Mode, ServerConfig, Side,
    config::ServerIdentity,
    handshake::{Endpoint, Handshake, Outcome, Port, kemtls, pdk, tls13},
    messages::{self, CertificateMessage, ClientHello, EncryptedExtensions},
    traffic::{Tickets, Traffic},
};
use negotiate::{Choice, Route};

pub(crate) async fn run(config: ServerConfig, mut port: Port) -> Outcome {
    let config = &*config.0;
    let first = port.receive(&[MessageType::CLIENT_HELLO]).await;
    let first_hello = ClientHello::parse(&first)?;
    port.require_record_end()?;
    let mut endpoint = Endpoint {
        side: Side::Server,
        port,
        settings: &config.settings,
        client_random: first_hello.random,
    };

    let choice = Choice::new(config, &first_hello, true)?;
    let second;
    let (message, hello, choice, retried) = if first_hello.key_share(choice.group).is_some() {
        (&first, first_hello, choice, None)
    } else {
        let transcript =
            hello::request_retry(config, &mut endpoint, &first, &first_hello, &choice)?;
        second = endpoint.port.receive(&[MessageType::CLIENT_HELLO]).await;
        let hello = ClientHello::parse(&second)?;
        let choice = choice.after_retry(config, &first_hello, &hello)?;
        (&second, hello, choice, Some(transcript))
    };

    let (mut handshake, keys) =
        hello::answer(config, endpoint, retried, message, &hello, &choice).await?;
    let extensions = EncryptedExtensions {
        server_name: choice.server_name.is_some() && handshake.info.mode != Mode::Tls13Resumed,
        alpn: choice.alpn,
        cached_certificate: handshake.info.mode == Mode::Tls13Cached,
    };
    handshake.send(extensions.encode()?);
    if let Route::Certificate { identity, .. } = choice.route {
        send_certificate(&mut handshake, identity, &hello)?;
    }

    let exporter = match handshake.info.mode {
        Mode::Kemtls => kemtls::run(&mut handshake, keys, false).await?,
        Mode::KemtlsPdk => pdk::run(&mut handshake, keys).await?,
        Mode::Tls13 | Mode::Tls13Cached | Mode::Tls13Resumed => {
            let (exporter, main) = tls13::run(&mut handshake, keys).await?;
            if let Some(ticketer) = config.ticketer.as_ref().filter(|_| hello.psk_dhe_ke) {
                let secret = main.into_resumption(&handshake.transcript.hash());
                let (settings, port) = (&config.settings, &mut handshake.endpoint.port);
                ticketer.issue(
                    &handshake.info,
                    &secret,
                    choice.route.resumed(),
                    &settings.algorithms,
                    (settings.clock)(),
                    |ticket| port.send(ticket),
                )?;
            }
            exporter
        }
    };
    Ok((handshake.info, Traffic::new(exporter, Tickets::Refused)))
}

/// CertificateRequest, if clients must authenticate, and Certificate.
fn send_certificate(
    handshake: &mut Handshake<'_>,
    identity: &ServerIdentity,
    hello: &ClientHello<'_>,
) -> Result<(), Error> {
    if let Some(request) = &identity.certificate_request {
        handshake.send(request.clone());
    }
    let ocsp = identity
        .staples
        .ocsp
        .as_deref()
        .filter(|_| hello.wants_ocsp);
    let scts = if hello.wants_scts {
        &identity.staples.scts[..]
    } else {
        &[]
    };
    handshake.send(if handshake.info.mode == Mode::Tls13Cached {
        messages::cached_certificate(&identity.fingerprint)?
    } else if ocsp.is_none() && scts.is_empty() {
        identity.own.certificate.clone()
    } else {
        CertificateMessage::encode(identity.own.identity.chain(), ocsp, scts)?
    });
    Ok(())
}

impl ServerIdentity {
    /// Whether the client says that it holds this identity's chain.
    fn is_held_by(&self, hello: &ClientHello<'_>) -> bool {
        let fingerprint = &self.fingerprint[..];
        match self.kind() {
            KeyKind::Kem => hello
                .stored_auth_key
                .is_some_and(|key| key.key_fingerprint == fingerprint),
            KeyKind::Signature => hello.cached_certificates.contains(&fingerprint),
        }
    }
}
