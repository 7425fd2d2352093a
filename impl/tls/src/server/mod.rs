//! The server's handshake, from the hellos to the point where both sides take the same steps.

mod hello;
mod negotiate;

use kemlab_crypto::KeyKind;

use crate::{
    Candidate, Error, MessageType, Mode, ServerConfig, Side,
    certificates::Credential,
    config::Server,
    handshake::{Endpoint, Handshake, Outcome, Port, kemtls, pdk, quic, tls13},
    messages::{
        self, CertificateRequest, ClientHello, EncryptedExtensions, Extensions,
        extensions::CACHED_CERTIFICATE,
        wire::{List, One, Opaque, Rest},
    },
    traffic::{Tickets, Traffic},
};
use negotiate::{Choice, Route};

pub(crate) async fn run(config: ServerConfig, mut port: Port) -> Outcome {
    let config = &*config.0;
    let first = port.receive(&[MessageType::CLIENT_HELLO]).await;
    let first_hello = ClientHello::parse(&first)?;
    port.require_record_end()?;
    quic::check_hello(&port, &first_hello)?;
    let is_quic = port.is_quic();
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
        quic::check_hello(&endpoint.port, &hello)?;
        let choice = choice.after_retry(config, &first_hello, &hello)?;
        (&second, hello, choice, Some(transcript))
    };

    let (mut handshake, keys) =
        hello::answer(config, endpoint, retried, message, &hello, &choice).await?;
    quic::settle(&mut handshake, &hello.extensions)?;
    send_encrypted_extensions(&mut handshake, &choice)?;
    if let Route::Certificate { credential, .. } = &choice.route {
        send_certificate(&mut handshake, config, credential)?;
    }

    let exporter = match handshake.info.mode {
        Mode::Kemtls if is_quic => quic::kemtls(&mut handshake, keys).await?,
        Mode::Kemtls => kemtls::run(&mut handshake, keys, false).await?,
        Mode::KemtlsPdk => pdk::run(&mut handshake, keys).await?,
        Mode::Tls13 | Mode::Tls13Cached | Mode::Tls13Resumed => {
            let (exporter, main) = tls13::run(&mut handshake, keys).await?;
            if let Some(ticketer) = config.ticketer.as_ref().filter(|_| hello.can_resume()) {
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

fn send_encrypted_extensions(
    handshake: &mut Handshake<'_>,
    choice: &Choice<'_>,
) -> Result<(), Error> {
    let mode = handshake.info.mode;
    let available = match &choice.route {
        Route::Certificate { available, .. } => &available[..],
        _ => &[],
    };
    let extensions = Extensions {
        uses_name: (choice.server_name.is_some() && mode != Mode::Tls13Resumed).then_some(()),
        protocol: choice.alpn.map(|name| One(Opaque(name))),
        cached_types: (mode == Mode::Tls13Cached).then_some(Opaque(&[CACHED_CERTIFICATE])),
        available_anchors: List::of(available.iter().map(|id| Opaque(id.as_bytes()))),
        quic_parameters: handshake.endpoint.port.quic_parameters().map(Rest),
        ..Extensions::default()
    };
    let message = EncryptedExtensions(extensions).encode()?;
    handshake.send(message);
    Ok(())
}

/// CertificateRequest, if clients must authenticate, and Certificate.
fn send_certificate(
    handshake: &mut Handshake<'_>,
    config: &Server,
    credential: &Credential,
) -> Result<(), Error> {
    let own = &credential.candidate;
    if let Some(clients) = &config.clients {
        let anchors = clients.accepted.anchors();
        let request = (clients.accepted).request(clients.schemes(own.kind())?, anchors.as_deref());
        handshake.asked = request.asked();
        handshake.send(CertificateRequest(request).encode()?);
    }
    handshake.send(match handshake.info.mode {
        Mode::Tls13Cached => messages::cached_certificate(own.fingerprint())?,
        _ => credential.message(&config.settings.stock)?,
    });
    Ok(())
}

impl Candidate {
    /// Whether the client says that it holds this chain.
    fn is_held_by(&self, hello: &ClientHello<'_>) -> bool {
        let (fingerprint, offer) = (Opaque(self.fingerprint()), &hello.extensions);
        match self.kind() {
            KeyKind::Kem => offer.stored_key.is_some_and(|key| key.0 == fingerprint),
            KeyKind::Signature => (offer.cached.as_deref())
                .is_some_and(|cached| cached.contains(&(CACHED_CERTIFICATE, fingerprint))),
        }
    }
}
