//! KEMTLS-PDK after EncryptedExtensions. The starred message makes it mutual.
//!
//! ```text
//! S: {s hs: KEMEncapsulation(ct_c)*, Finished}
//! C: {c hs: Finished}  {c ap: request}
//! ```

use kemlab_crypto::SharedSecret;

use super::{Handshake, HandshakeKeys, Stage};
use crate::{
    Error,
    Side::{Client, Server},
    key_schedule::ExporterSecret,
};

pub(crate) async fn run(
    handshake: &mut Handshake<'_>,
    keys: HandshakeKeys,
) -> Result<ExporterSecret, Error> {
    let mut ss_c = None;
    if handshake.info.mutual {
        ss_c = Some(handshake.kem_encapsulation(Client).await?);
    }
    let main = keys
        .secret
        .into_main(ss_c.as_ref().map(SharedSecret::expose));

    handshake
        .finished(Server, main.finished_key(Server))
        .await?;
    let (through_server_finished, exporter) = handshake.start_server_traffic(&main)?;

    handshake
        .finished(Client, main.finished_key(Client))
        .await?;
    handshake.protect(
        Client,
        Stage::Application,
        main.traffic(Client, &through_server_finished),
    )?;
    Ok(exporter)
}
