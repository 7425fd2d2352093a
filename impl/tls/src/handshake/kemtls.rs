//! KEMTLS after the server's Certificate. The starred messages make it mutual.
//!
//! ```text
//! C: {c hs: KEMEncapsulation(ct_s)}  {c ahs: Certificate(pk_c)}*
//! S: {s ahs: KEMEncapsulation(ct_c)}*
//! C: {c ahs: Finished}  {c ap: request}
//! S: {s ahs: Finished}  {s ap: response}
//! ```

use kemlab_crypto::{KeyKind, SharedSecret};

use super::{Action, Handshake, HandshakeKeys, Stage};
use crate::{
    Error,
    Side::{Client, Server},
    key_schedule::ExporterSecret,
};

/// With `early_request`, a client may send while the server is only implicitly authenticated.
pub(crate) async fn run(
    handshake: &mut Handshake<'_>,
    keys: HandshakeKeys,
    early_request: bool,
) -> Result<ExporterSecret, Error> {
    let ss_s = handshake.kem_encapsulation(Server).await?;
    let authenticated = keys.secret.into_authenticated(ss_s.expose());
    let transcript = handshake.transcript.hash();
    handshake.protect_both(Stage::Authenticated, |sender| {
        authenticated.traffic(sender, &transcript)
    })?;

    let mut ss_c = None;
    if handshake.info.mutual {
        handshake.client_certificate(KeyKind::Kem).await?;
        ss_c = Some(handshake.kem_encapsulation(Client).await?);
    }
    let main = authenticated.into_main(ss_c.as_ref().map(SharedSecret::expose));

    handshake
        .finished(Client, main.finished_key(Client))
        .await?;
    handshake.protect(
        Client,
        Stage::Application,
        main.traffic(Client, &handshake.transcript.hash()),
    )?;
    if early_request {
        handshake.endpoint.port.ask(Action::AllowSending);
    }

    handshake
        .finished(Server, main.finished_key(Server))
        .await?;
    Ok(handshake.start_server_traffic(&main)?.1)
}
