//! A client for the `server` example: it sends a line and prints the answer.
//!
//! `cargo run -p kemlab-tls --example client -- 127.0.0.1:4433 localhost pki/root.pem`

use std::{
    env,
    error::Error,
    io::{self, Write},
    net::TcpStream,
};

use kemlab_tls::{ClientConfig, Stream, pki::TrustStore};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, name, root] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: client ADDRESS NAME ROOT".into());
    };
    let config = ClientConfig::builder(TrustStore::load(root)?).build()?;
    let mut stream = Stream::client(&config, name.parse()?, TcpStream::connect(address)?)?;

    stream.write_all(b"hello\n")?;
    println!(
        "sent with the server's authentication {:?}",
        stream.connection().peer_authentication()
    );
    stream.close()?;
    io::copy(&mut stream, &mut io::stdout())?;
    if let Some(info) = stream.connection().info() {
        println!("{info}");
    }
    Ok(())
}
