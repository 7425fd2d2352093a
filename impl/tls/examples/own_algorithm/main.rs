//! KEMTLS with a KEM and a signature that kemlab does not have.
//!
//! `cargo run -p kemlab-tls --example own_algorithm`

mod toy;

use std::error::Error;

use kemlab_tls::{
    ClientConfig, Connection, ServerConfig,
    crypto::{Entry, Registry},
    pki::{Hierarchy, ServerName, Template},
};
use toy::Toy;

fn main() -> Result<(), Box<dyn Error>> {
    let mut registry = Registry::default();
    let kem = registry.add_kem(Entry::new("toy-kem", 0, 0xFEE0, "2.999.1")?, Toy)?;
    let ca = registry.add_signature(Entry::new("toy-sign", 0, 0xFFE0, "2.999.2")?, Toy)?;
    let group = registry.kem("x25519_toy-kem")?;

    let name: ServerName = "server.example".parse()?;
    let pki = Hierarchy::generate(&Template::server([name.clone()]), kem, ca, ca)?;
    let client = ClientConfig::builder(pki.trust_root()).algorithms(registry.clone());
    let server = ServerConfig::builder(pki.leaf).algorithms(registry.clone());
    let mut client = Connection::client(&client.groups([group]).build()?, name)?;
    let mut server = Connection::server(&server.build()?);

    while client.is_handshaking() {
        server.receive(&client.take_outgoing())?;
        client.receive(&server.take_outgoing())?;
    }
    let info = client.info().ok_or("the handshake is not complete")?;
    println!("{info}\n{}", info.peer_chain[0].info_with(&registry)?);
    Ok(())
}
