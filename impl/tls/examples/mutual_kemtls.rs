//! Mutual KEMTLS with hybrid keys, flight by flight and with no I/O.
//!
//! `cargo run -p kemlab-tls --example mutual_kemtls`

use std::error::Error;

use kemlab_tls::{
    ClientConfig, Connection, ServerConfig,
    crypto::{KemAlg, SigAlg},
    pki::{Hierarchy, ServerName, Template},
};

fn main() -> Result<(), Box<dyn Error>> {
    let (kem, ca): (KemAlg, SigAlg) = ("p256_mlkem768".parse()?, "p256_mldsa44".parse()?);
    let name: ServerName = "server.example".parse()?;
    let servers = Hierarchy::generate(&Template::server([name.clone()]), kem, ca, ca)?;
    let clients = Hierarchy::generate(&Template::client(["device.example".parse()?]), kem, ca, ca)?;

    let client = ClientConfig::builder(servers.trust_root()).identity(clients.leaf.clone());
    let server =
        ServerConfig::builder(servers.leaf).require_client_certificate(clients.trust_root());
    let mut client = Connection::client(&client.build()?, name)?;
    let mut server = Connection::server(&server.build()?);

    while client.is_handshaking() {
        if client.can_send() {
            client.send(b"a request")?;
        }
        let flight = client.take_outgoing();
        server.receive(&flight)?;
        println!(
            "-> {:5} bytes; the client's authentication is {:?}",
            flight.len(),
            server.peer_authentication()
        );
        let flight = server.take_outgoing();
        client.receive(&flight)?;
        println!(
            "<- {:5} bytes; the server's authentication is {:?}",
            flight.len(),
            client.peer_authentication()
        );
    }
    let info = server.info().ok_or("the handshake is not complete")?;
    println!("{info}");
    println!(
        "{:?} from {}",
        str::from_utf8(server.received())?,
        info.peer_chain[0].info()?.subject
    );
    Ok(())
}
