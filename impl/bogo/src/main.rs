//! The program that BoGo starts for each case. Its flags say how to set the stack up and what to
//! expect of it; `ssl/test/PORTING.md` in BoringSSL describes the contract.

mod compression;
mod config;
mod exchange;
mod expect;
mod flags;
mod properties;

use std::{
    env, fmt,
    io::{self, Write},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, TcpStream},
    process::ExitCode,
};

use anyhow::Result;

use config::Endpoint;
use flags::Flags;

/// The case needs what `config.json` lists under this feature.
#[derive(Debug)]
struct LeftOut(String);

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "left out: {}", self.0)
    }
}

impl std::error::Error for LeftOut {}

const FAILED: u8 = 1;
const UNIMPLEMENTED: u8 = 89;
/// Fails even a case that is meant to end in an error.
const BROKEN: u8 = 90;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if arguments == ["-is-handshaker-supported"] {
        println!("No");
        return ExitCode::SUCCESS;
    }
    let Ok(outcome) = std::panic::catch_unwind(|| run(&arguments)) else {
        return BROKEN.into();
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    let is_the_stacks = error.is::<io::Error>()
        || error.is::<kemlab_tls::Error>()
        || error.is::<kemlab_tls::pki::Error>();
    ExitCode::from(match error.is::<LeftOut>() {
        true => UNIMPLEMENTED,
        false if is_the_stacks => FAILED,
        false => BROKEN,
    })
}

fn run(arguments: &[String]) -> Result<()> {
    let initial = Flags::parse(arguments, "-on-initial")?;
    let resumed = Flags::parse(arguments, "-on-resume")?;
    let mut endpoint = Endpoint::new(&initial)?;
    connect(&initial, &endpoint, false)?;
    // Tickets are good only under the configuration that they came from.
    if !initial.configure_alike(&resumed) {
        endpoint = Endpoint::new(&resumed)?;
    }
    for _ in 0..initial.number("-resume-count")?.unwrap_or(0) {
        endpoint.advance_clock(resumed.number("-resumption-delay")?.unwrap_or(0));
        connect(&resumed, &endpoint, true)?;
    }
    Ok(())
}

fn connect(flags: &Flags, endpoint: &Endpoint, is_resumption: bool) -> Result<()> {
    let loopback: IpAddr = match flags.has("-ipv6") {
        true => Ipv6Addr::LOCALHOST.into(),
        false => Ipv4Addr::LOCALHOST.into(),
    };
    let mut socket = TcpStream::connect((loopback, flags.number("-port")?.unwrap_or(0)))?;
    socket.set_nodelay(true)?;
    socket.write_all(&flags.number("-shim-id")?.unwrap_or(0_u64).to_le_bytes())?;
    let outcome = exchange::run(flags, endpoint, &socket, is_resumption);
    // Closing with input unread would reset the connection, and the reset can overtake an alert.
    _ = socket.shutdown(Shutdown::Write);
    _ = io::copy(&mut socket, &mut io::sink());
    outcome
}
