//! TLS 1.3 after the server's Certificate, or after EncryptedExtensions when resumed.
//!
//! ```text
//! S: {s hs: CertificateVerify*, Finished}
//! C: {c hs: Certificate*, CertificateVerify*, Finished}
//! ```

use kemlab_crypto::KeyKind;

use super::{Handshake, HandshakeKeys, Stage};
use crate::{
    Error, Mode,
    Side::{Client, Server},
    key_schedule::{ExporterSecret, MainSecret},
};

/// Gives the main secret too, from which tickets can follow.
pub(crate) async fn run(
    handshake: &mut Handshake<'_>,
    keys: HandshakeKeys,
) -> Result<(ExporterSecret, MainSecret), Error> {
    let is_full = handshake.info.mode != Mode::Tls13Resumed;
    if is_full {
        handshake.certificate_verify(Server).await?;
    }
    handshake
        .finished(Server, keys.server.finished_key())
        .await?;
    let main = keys.secret.into_main(None);
    let (through_server_finished, exporter) = handshake.start_server_traffic(&main)?;

    if is_full && handshake.info.mutual {
        handshake.client_certificate(KeyKind::Signature).await?;
        handshake.certificate_verify(Client).await?;
    }
    handshake
        .finished(Client, keys.client.finished_key())
        .await?;
    handshake.protect(
        Client,
        Stage::Application,
        main.traffic(Client, &through_server_finished),
    )?;
    Ok((exporter, main))
}
