use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

use kemlab_https::{Error, Request, Response, Target};
use kemlab_lab::experiment::parse_duration;
use kemlab_pki::{Certificate, Identity, ServerName, mtc};
use kemlab_tls::ClientConfig;

use crate::connection_flags::ConnectionFlags;
use crate::failure::{Failure, Outcome};
use crate::terminal;
use crate::trust::Anchors;

/// Sends a GET and prints the body; the handshake's summary goes to stderr
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The server, which a path may follow
    #[arg(value_name = "HOST:PORT")]
    target: Target,
    /// The roots, named intermediates and Merkle Tree CAs to trust; it may be repeated [default: the system's roots]
    #[arg(long, value_name = "FILE")]
    trust: Vec<PathBuf>,
    /// The landmarks of those Merkle Tree CAs, for landmark-relative certificates
    #[arg(long, value_name = "FILE", requires = "trust")]
    landmarks: Option<PathBuf>,
    /// The name that the certificate must have [default: HOST]
    #[arg(long, value_name = "HOST")]
    name: Option<ServerName>,
    /// A chain for servers that ask for one
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Its private key [default: in the same file]
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// The server's chain, held in advance: KEMTLS-PDK with a KEM leaf, else a cached certificate
    #[arg(long, value_name = "FILE")]
    server_cert: Option<PathBuf>,
    #[command(flatten)]
    connection: ConnectionFlags,
    /// In KEMTLS, hold the request back until the server is explicitly authenticated
    #[arg(long)]
    wait_explicit: bool,
    /// The longest wait for the server, in seconds or as in 500ms
    #[arg(long, value_name = "TIME", default_value = "30", value_parser = parse_duration)]
    timeout: Duration,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let mut builder = Anchors::load(&self.trust, self.landmarks.as_deref())?
            .builder(ClientConfig::builder)
            .ticket_store(None)
            .wait_for_explicit_authentication(self.wait_explicit);
        if let Some(chain) = &self.cert {
            builder = builder.identity(Identity::load(chain, self.key.as_ref().unwrap_or(chain))?);
        }
        if let Some(chain) = &self.server_cert {
            builder = builder.server_chain(Certificate::load_chain(chain)?);
        }
        let config = self
            .connection
            .apply(builder)?
            .build()
            .map_err(Failure::usage)?;
        let mut request = Request::new(config, self.target).timeout(self.timeout);
        if let Some(name) = self.name {
            request = request.name(name);
        }
        let response = match io::stdout() {
            out if out.is_terminal() => request.get(&mut Harmless(out)),
            mut out => request.get(&mut out),
        };
        match response {
            Ok(response) => summarize(&response),
            Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            Err(error) => Err(Failure::failed(error)),
        }
    }
}

fn summarize(
    Response {
        status, handshake, ..
    }: &Response,
) -> Outcome {
    let mut summary = format!("{handshake}\n");
    for certificate in &handshake.peer_chain {
        let Ok(info) = certificate.info() else {
            continue;
        };
        let proof = match certificate.mtc_form() {
            Some(form) => format!("a {form} Merkle Tree Certificate ({})", mtc::DRAFT),
            None => format!("signed with {}", info.signature_algorithm),
        };
        summary += &format!("  {}: {}, {proof}\n", info.subject, info.algorithm.title());
    }
    _ = io::stderr().write_all(summary.as_bytes());
    match status {
        ..400 => Ok(()),
        _ => Err(Failure::failed(format!(
            "the server answered with HTTP status {status}"
        ))),
    }
}

/// Shows a server's text on a terminal without letting it give the terminal orders.
struct Harmless<W>(W);

impl<W: Write> Write for Harmless<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes)
            .replace("\r\n", "\n")
            .replace('\t', "    ");
        let lines: Vec<_> = text.split('\n').map(terminal::inert).collect();
        self.0
            .write_all(lines.join("\n").as_bytes())
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
