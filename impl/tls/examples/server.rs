//! A server that echoes what each client sends, a thread for each.
//!
//! ```text
//! cargo run -- pki --out pki
//! cargo run -p kemlab-tls --example server -- 127.0.0.1:4433 pki/chain.pem pki/key.pem
//! ```

use std::{
    env,
    error::Error,
    io::{self, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::Duration,
};

use kemlab_tls::{ServerConfig, Stream, pki::Identity};

fn echo(config: &ServerConfig, socket: TcpStream) -> io::Result<()> {
    socket.set_read_timeout(Some(Duration::from_secs(10)))?;
    let (mut stream, mut buffer) = (Stream::server(config, socket), [0; 4096]);
    while let len @ 1.. = stream.read(&mut buffer)? {
        stream.write_all(&buffer[..len])?;
    }
    stream.close()
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, chain, key] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: server ADDRESS CHAIN KEY".into());
    };
    let config = ServerConfig::builder(Identity::load(chain, key)?).build()?;
    let listener = TcpListener::bind(address)?;
    println!("listening on {}", listener.local_addr()?);
    for socket in listener.incoming() {
        let (config, socket) = (config.clone(), socket?);
        thread::spawn(move || echo(&config, socket).inspect_err(|error| eprintln!("{error}")));
    }
    Ok(())
}
