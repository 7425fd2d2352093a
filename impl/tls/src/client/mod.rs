//! The client's handshake, from the hellos to the point where both sides take the same steps.

mod hello;
mod offer;

use kemlab_crypto::KeyKind;
use kemlab_pki::ServerName;

pub(crate) use hello::exchange as exchange_hellos;

use crate::{
    Alert, ClientConfig, Error, MessageType, Mode,
    config::{Client, StoredServer},
    handshake::{Credential, Handshake, Outcome, Port, kemtls, pdk, tls13},
    messages::{self, CertificateMessage, CertificateRequest, EncryptedExtensions},
    tickets::TicketIntake,
    traffic::{Tickets, Traffic},
};

pub(crate) async fn run(shared: ClientConfig, name: ServerName, port: Port) -> Outcome {
    let config = &*shared.0;
    let (mut handshake, keys) = exchange_hellos(config, &name, port).await?;
    receive_encrypted_extensions(&mut handshake, config, &name).await?;
    if matches!(handshake.info.mode, Mode::Tls13 | Mode::Tls13Cached) {
        receive_server_certificate(&mut handshake, config, &name).await?;
    }
    let (exporter, tickets) = match handshake.info.mode {
        Mode::Kemtls => (
            kemtls::run(&mut handshake, keys, !config.switches.wait_for_explicit).await?,
            Tickets::Refused,
        ),
        Mode::KemtlsPdk => (pdk::run(&mut handshake, keys).await?, Tickets::Refused),
        Mode::Tls13 | Mode::Tls13Cached | Mode::Tls13Resumed => {
            let (exporter, main) = tls13::run(&mut handshake, keys).await?;
            let intake = config.tickets.clone().map(|keeper| {
                let secret = main.into_resumption(&handshake.transcript.hash());
                Box::new(TicketIntake::new(keeper, secret))
            });
            (exporter, intake.map_or(Tickets::Dropped, Tickets::Kept))
        }
    };
    Ok((handshake.info, Traffic::new(exporter, tickets)))
}

async fn receive_encrypted_extensions(
    handshake: &mut Handshake<'_>,
    config: &Client,
    name: &ServerName,
) -> Result<(), Error> {
    let message = handshake
        .receive(&[MessageType::ENCRYPTED_EXTENSIONS])
        .await;
    let extensions = EncryptedExtensions::parse(&message)?;
    let unasked = Alert::UNSUPPORTED_EXTENSION;
    if extensions.server_name {
        unasked.unless(
            offer::sni(config, name).is_some(),
            "the server acknowledges a name that was not sent",
        )?;
    }
    if let Some(protocol) = extensions.alpn {
        let offered = &config.settings.alpn;
        unasked.unless(
            !offered.is_empty(),
            "the server answers ALPN, which was not offered",
        )?;
        let is_offered = offered.iter().any(|name| name == protocol);
        Alert::ILLEGAL_PARAMETER.unless(
            is_offered,
            "the server chose an ALPN protocol that was not offered",
        )?;
        handshake.info.alpn = Some(protocol.into());
    }
    if extensions.cached_certificate {
        let is_offered = matches!(config.stored_server, Some(StoredServer::Cached { .. }));
        unasked.unless(
            is_offered,
            "the server answers cached_info, which was not offered",
        )?;
        handshake.info.mode = Mode::Tls13Cached;
    }
    Ok(())
}

/// CertificateRequest, if there is one, and Certificate. The leaf's key decides the protocol.
async fn receive_server_certificate<'a>(
    handshake: &mut Handshake<'a>,
    config: &'a Client,
    name: &ServerName,
) -> Result<(), Error> {
    let first = handshake
        .receive(&[MessageType::CERTIFICATE_REQUEST, MessageType::CERTIFICATE])
        .await;
    let (request, second);
    let certificate = if first.kind() == MessageType::CERTIFICATE_REQUEST {
        request = Some(CertificateRequest::parse(&first)?);
        second = handshake.receive(&[MessageType::CERTIFICATE]).await;
        &second
    } else {
        request = None;
        &first
    };

    let chain = match &config.stored_server {
        Some(StoredServer::Cached { chain, hash }) if handshake.info.mode == Mode::Tls13Cached => {
            let is_ours = messages::parse_cached_certificate(certificate)? == &hash[..];
            Alert::BAD_CERTIFICATE.unless(
                is_ours,
                "the server sent the hash of a chain that was not offered",
            )?;
            chain.clone()
        }
        _ => {
            let CertificateMessage { chain, staples } =
                CertificateMessage::parse(certificate, config.switches.request_staples)?;
            Alert::DECODE_ERROR.unless(!chain.is_empty(), "the server sent no certificate")?;
            handshake.info.staples = staples;
            chain
        }
    };
    let kind = handshake.accept_chain(chain, Some(name), None)?;
    if kind == KeyKind::Kem {
        handshake.info.mode = Mode::Kemtls;
    }
    if let Some(request) = request {
        let of_kind = config.identities.iter().filter(|own| own.kind() == kind);
        let chosen = Credential::choose(&config.settings, of_kind, request.schemes, |_| ());
        handshake.credential = chosen.map(|(_, credential)| credential);
        Alert::HANDSHAKE_FAILURE.unless(
            handshake.credential.is_some() || !config.switches.requires_identity,
            "the server does not accept our key",
        )?;
        handshake.info.mutual = true;
    }
    Ok(())
}
