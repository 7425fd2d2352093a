//! The client's handshake, from the hellos to the point where both sides take the same steps.

mod hello;
mod offer;

use kemlab_crypto::KeyKind;
use kemlab_pki::{ServerName, TrustAnchorId};

pub(crate) use hello::exchange as exchange_hellos;

use crate::{
    Alert, ClientConfig, Error, MessageType, Mode, Request,
    certificates::Ranking,
    config::{Client, StoredServer},
    handshake::{Handshake, Outcome, Port, kemtls, pdk, quic, tls13},
    messages::{self, CertificateRequest, EncryptedExtensions},
    tickets::TicketIntake,
    traffic::{Tickets, Traffic},
};

pub(crate) async fn run(shared: ClientConfig, name: ServerName, port: Port) -> Outcome {
    let config = &*shared.0;
    let (mut handshake, keys) = exchange_hellos(config, &name, port).await?;
    receive_encrypted_extensions(&mut handshake, config).await?;
    if matches!(handshake.info.mode, Mode::Tls13 | Mode::Tls13Cached) {
        receive_server_certificate(&mut handshake, config, &name).await?;
    }
    let (exporter, tickets) = match handshake.info.mode {
        Mode::Kemtls if handshake.endpoint.port.is_quic() => {
            (quic::kemtls(&mut handshake, keys).await?, Tickets::Refused)
        }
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
) -> Result<(), Error> {
    let message = handshake
        .receive(&[MessageType::ENCRYPTED_EXTENSIONS])
        .await;
    let EncryptedExtensions(extensions) = EncryptedExtensions::parse(&message, &handshake.asked)?;
    if let Some(protocol) = extensions.protocol.map(|chosen| chosen.0.0) {
        let is_offered = config.settings.alpn.iter().any(|name| name == protocol);
        Alert::ILLEGAL_PARAMETER.unless(
            is_offered,
            "the server chose an ALPN protocol that was not offered",
        )?;
        handshake.info.alpn = Some(protocol.into());
    }
    if extensions.cached_types.is_some() {
        handshake.info.mode = Mode::Tls13Cached;
    }
    // An ID that is no OID can name nothing that we trust.
    let available = extensions.available_anchors.as_deref().unwrap_or_default();
    handshake.info.available_anchors = (available.iter())
        .filter_map(|id| TrustAnchorId::from_bytes(id.0).ok())
        .collect();
    quic::settle(handshake, &extensions)
}

/// CertificateRequest, if there is one, and Certificate. The leaf's key decides the protocol.
async fn receive_server_certificate<'a>(
    handshake: &mut Handshake<'a>,
    config: &'a Client,
    name: &ServerName,
) -> Result<(), Error> {
    let first = handshake.receive(handshake.certificate_types(true)).await;
    let (request, second);
    let certificate = if first.kind() == MessageType::CERTIFICATE_REQUEST {
        request = Some(CertificateRequest::parse(&first)?);
        second = handshake.receive(handshake.certificate_types(false)).await;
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
            let chain = handshake.read_chain(certificate)?;
            Alert::DECODE_ERROR.unless(!chain.is_empty(), "the server sent no certificate")?;
            chain
        }
    };
    let kind = handshake.accept_chain(chain, Some(name), None)?;
    if kind == KeyKind::Kem {
        handshake.info.mode = Mode::Kemtls;
    }
    if let Some(CertificateRequest(extensions)) = &request {
        let request = Request {
            server_name: Some(name),
            extensions,
        };
        let candidates = config.settings.stock.candidates(&request).into_iter();
        let of_kind = candidates.filter(|own| own.kind() == kind);
        let ranking = Ranking::new(&config.settings.stock, of_kind, &request, |_| (true, false));
        handshake.credential = ranking.best();
        Alert::HANDSHAKE_FAILURE.unless(
            handshake.credential.is_some() || !config.switches.requires_identity,
            "the server does not accept our key",
        )?;
        handshake.info.mutual = true;
    }
    Ok(())
}
