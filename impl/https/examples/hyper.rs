//! hyper over kemlab: a KEMTLS server and a client for it, in one process.
//!
//! `cargo run -p kemlab-https --example hyper`

use std::{convert::Infallible, error::Error};

use http_body_util::{BodyExt, Empty, Full};
use hyper::{Request, Response, body::Bytes, service::service_fn};
use hyper_util::rt::TokioIo;
use kemlab_tls::{
    AsyncStream, ClientConfig, ServerConfig,
    crypto::{KemAlg, SigAlg},
    pki::{Hierarchy, ServerName, Template},
};
use tokio::net::{TcpListener, TcpStream};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let name: ServerName = "localhost".parse()?;
    let leaf = Template::server([name.clone()]);
    let pki = Hierarchy::generate(&leaf, KemAlg::MLKEM768, SigAlg::MLDSA44, SigAlg::MLDSA44)?;
    let client = ClientConfig::builder(pki.trust_root())
        .alpn(["http/1.1"])
        .build()?;
    let server = ServerConfig::builder(pki.leaf).alpn(["http/1.1"]).build()?;

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let stream = TokioIo::new(AsyncStream::server(&server, socket));
            let hello = service_fn(|_| async {
                Ok::<_, Infallible>(Response::new(Full::<Bytes>::from("hello over KEMTLS")))
            });
            tokio::spawn(
                hyper::server::conn::http1::Builder::new().serve_connection(stream, hello),
            );
        }
    });

    let stream = AsyncStream::client(&client, name, TcpStream::connect(address).await?)?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let request = Request::get("/")
        .header("host", "localhost")
        .body(Empty::<Bytes>::new())?;
    let body = sender
        .send_request(request)
        .await?
        .collect()
        .await?
        .to_bytes();
    println!("{}", str::from_utf8(&body)?);
    Ok(())
}
