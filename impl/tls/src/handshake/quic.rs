//! What differs over QUIC (RFC 9001, section 8), and KEMTLS there after the server's Certificate.
//!
//! ```text
//! C: {c hs: KEMEncapsulation(ct_s), Finished}  {c ap: request}
//! S: {s ap: Finished, response}
//! ```

use super::{Action, Handshake, HandshakeKeys, Port, Stage, finished_message};
use crate::{
    Alert, Error,
    Side::{Client, Server},
    key_schedule::ExporterSecret,
    messages::{ClientHello, Extensions},
};

/// Why there is no mutual KEMTLS over QUIC.
pub(crate) const NO_LEVEL: &str = "QUIC has no encryption level for a KEMTLS client's certificate";

/// Transport parameters come exactly when QUIC carries the handshake.
fn check_parameters(port: &Port, extensions: &Extensions<'_>) -> Result<(), Error> {
    match (port.is_quic(), extensions.quic_parameters) {
        (true, None) => {
            Err(Alert::MISSING_EXTENSION.because("the peer sent no QUIC transport parameters"))
        }
        (false, Some(_)) => Err(Alert::UNSUPPORTED_EXTENSION
            .because("the peer sent QUIC transport parameters, but this is not QUIC")),
        _ => Ok(()),
    }
}

/// Refuses a ClientHello that does not fit the transport.
pub(crate) fn check_hello(port: &Port, hello: &ClientHello<'_>) -> Result<(), Error> {
    check_parameters(port, &hello.extensions)?;
    if port.is_quic() && !hello.session_id.is_empty() {
        return Err(Error::Quic(
            "the client asks for middlebox compatibility, which QUIC forbids",
        ));
    }
    Alert::ILLEGAL_PARAMETER.unless(
        !port.is_quic() || hello.extensions.early_auth.is_none(),
        NO_LEVEL,
    )
}

/// Tells QUIC what has been negotiated, given the `peer`'s ClientHello or EncryptedExtensions.
pub(crate) fn settle(handshake: &mut Handshake<'_>, peer: &Extensions<'_>) -> Result<(), Error> {
    check_parameters(&handshake.endpoint.port, peer)?;
    let Some(parameters) = peer.quic_parameters else {
        return Ok(());
    };
    let uses_alpn = !handshake.endpoint.settings.alpn.is_empty() || peer.protocols.is_some();
    Alert::NO_APPLICATION_PROTOCOL.unless(
        handshake.info.alpn.is_some() || !uses_alpn,
        "only one side uses ALPN, and QUIC needs an application protocol",
    )?;
    let take = Action::TakeParameters(parameters.0.into());
    handshake.endpoint.port.ask(take);
    handshake.endpoint.port.report(&handshake.info);
    Ok(())
}

/// QUIC takes both application secrets at once. The server's covers its Finished, which the client
/// can compute too.
pub(crate) async fn kemtls(
    handshake: &mut Handshake<'_>,
    keys: HandshakeKeys,
) -> Result<ExporterSecret, Error> {
    Alert::HANDSHAKE_FAILURE.unless(!handshake.info.mutual, NO_LEVEL)?;
    let ss_s = handshake.kem_encapsulation(Server).await?;
    let authenticated = keys.secret.into_authenticated(ss_s.expose());
    let main = authenticated.into_main(None);

    handshake
        .finished(Client, main.finished_key(Client))
        .await?;
    let so_far = handshake.transcript.hash();
    handshake.protect(Client, Stage::Application, main.traffic(Client, &so_far))?;
    let foreseen = finished_message(&main.finished_key(Server), &so_far)?;
    let through_finished = handshake.transcript.hash_with(foreseen.bytes());
    let exporter = handshake.protect_server_traffic(&main, &through_finished)?;

    handshake
        .finished(Server, main.finished_key(Server))
        .await?;
    Ok(exporter)
}
