//! kemlab, with its default offers.

use anyhow::Result;
use kemlab_tls::{ClientConfig, Connection, Mode, ServerConfig, Side, pki::ServerName};

use super::{Stack, primed};
use crate::case::{Case, HOST};

pub(crate) struct Kemlab {
    client: ClientConfig,
    server: ServerConfig,
    name: ServerName,
    mode: Mode,
}

impl Kemlab {
    pub(crate) fn new(case: &Case) -> Result<Self> {
        let mut client = ClientConfig::builder(case.pki.trust_root())
            .groups([case.group])
            .cipher_suites([case.suite]);
        if !case.resumes() {
            client = client.ticket_store(None);
        }
        let server = ServerConfig::builder(case.pki.leaf.clone())
            .groups([case.group])
            .tickets(case.resumes().into());
        primed(Self {
            client: client.build()?,
            server: server.build()?,
            name: HOST.parse()?,
            mode: case.mode,
        })
    }
}

impl Stack for Kemlab {
    type End = Connection;

    fn start(&self, side: Side) -> Result<Connection> {
        Ok(match side {
            Side::Client => Connection::client(&self.client, self.name.clone())?,
            Side::Server => Connection::server(&self.server),
        })
    }

    fn emit(end: &mut Connection, wire: &mut Vec<u8>) -> Result<()> {
        wire.extend_from_slice(end.outgoing());
        end.consume_outgoing(wire.len());
        Ok(())
    }

    fn absorb(end: &mut Connection, wire: &[u8], sink: &mut [u8]) -> Result<usize> {
        end.receive(wire)?;
        Ok(end.read(sink))
    }

    fn send(end: &mut Connection, data: &[u8]) -> Result<()> {
        Ok(end.send(data)?)
    }

    fn is_as_planned(&self, end: &Connection) -> bool {
        !end.is_handshaking()
            && end
                .info()
                .is_some_and(|info| info.mode == self.mode && !info.retried)
    }
}
