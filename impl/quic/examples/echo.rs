//! A quinn client and server on loopback, with kemlab's handshake. A KEM as the argument speaks
//! KEMTLS, and a signature TLS 1.3:
//!
//! ```text
//! cargo run -p kemlab-quic --example echo -- mldsa44
//! ```

use std::error::Error;

use kemlab_quic::Progress;
use kemlab_quic::tls::crypto::{KeyAlg, SigAlg};
use kemlab_quic::tls::pki::{Hierarchy, Template};
use kemlab_quic::tls::{ClientConfig, ServerConfig};
use quinn::Endpoint;

async fn serve(endpoint: Endpoint) -> Result<(), Box<dyn Error>> {
    let connection = endpoint.accept().await.ok_or("no client came")?.await?;
    let (mut reply, mut request) = connection.accept_bi().await?;
    reply.write_all(&request.read_to_end(1024).await?).await?;
    reply.finish()?;
    connection.closed().await;
    Ok(())
}

async fn ask(connecting: quinn::Connecting) -> Result<(), Box<dyn Error>> {
    let connection = connecting.await?;
    let data = connection.handshake_data().ok_or("no handshake data")?;
    let progress = data
        .downcast::<Progress>()
        .or(Err("another stack's data"))?;
    println!("connected: {:?}", progress.info().peer_authentication);

    // Leave this out to send a round trip sooner to a KEMTLS server.
    let info = tokio::select! {
        Some(info) = progress.complete() => info,
        error = connection.closed() => return Err(error.into()),
    };
    println!("complete: {:?}, {info}", info.peer_authentication);

    let (mut request, mut reply) = connection.open_bi().await?;
    request.write_all(b"Hello over QUIC.").await?;
    request.finish()?;
    println!("{}", String::from_utf8(reply.read_to_end(1024).await?)?);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let key: KeyAlg = (std::env::args().nth(1).as_deref())
        .unwrap_or("mlkem768")
        .parse()?;
    let leaf = Template::server(["localhost".parse()?]);
    let pki = Hierarchy::generate(&leaf, key, SigAlg::MLDSA44, SigAlg::MLDSA44)?;
    let client = ClientConfig::builder(pki.trust_root())
        .alpn(["echo"])
        .build()?;
    let server = ServerConfig::builder(pki.leaf).alpn(["echo"]).build()?;

    let any_port = "127.0.0.1:0".parse()?;
    let server = Endpoint::server(kemlab_quic::server_config(server)?, any_port)?;
    let mut endpoint = Endpoint::client(any_port)?;
    endpoint.set_default_client_config(kemlab_quic::client_config(client)?);
    let connecting = endpoint.connect(server.local_addr()?, "localhost")?;
    tokio::try_join!(serve(server), ask(connecting))?;
    Ok(())
}
