//! A peer that is honest but for what it puts in its CRYPTO frames.

use std::{any::Any, sync::Arc};

use quinn_proto::{
    ConnectError, ConnectionId, Side, TransportError,
    crypto::{
        self, ExportKeyingMaterialError, HeaderKey, KeyPair, Keys, PacketKey, UnsupportedVersion,
    },
    transport_parameters::TransportParameters,
};

use crate::support::{Client, Server};

pub(crate) const INITIAL: usize = 0;
pub(crate) const HANDSHAKE: usize = 1;
pub(crate) const ONE_RTT: usize = 2;

/// A level, and what becomes of the bytes that are sent at it.
pub(crate) type Edit = (usize, fn(&mut Vec<u8>));

struct Meddling<T> {
    honest: T,
    edit: Edit,
    level: usize,
}

fn meddling<T>(honest: T, edit: Edit) -> Meddling<T> {
    Meddling {
        honest,
        edit,
        level: INITIAL,
    }
}

pub(crate) fn client(client: Client, edit: Edit) -> quinn::ClientConfig {
    let honest = Arc::new(kemlab_quic::Client::new(client.build().unwrap()).unwrap());
    quinn::ClientConfig::new(Arc::new(meddling(honest, edit)))
}

pub(crate) fn server(server: Server, edit: Edit) -> quinn::ServerConfig {
    let honest = Arc::new(kemlab_quic::Server::new(server.build().unwrap()).unwrap());
    quinn::ServerConfig::with_crypto(Arc::new(meddling(honest, edit)))
}

impl crypto::ClientConfig for Meddling<Arc<kemlab_quic::Client>> {
    fn start_session(
        self: Arc<Self>,
        version: u32,
        name: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn crypto::Session>, ConnectError> {
        let honest = self
            .honest
            .clone()
            .start_session(version, name, parameters)?;
        Ok(Box::new(meddling(honest, self.edit)))
    }
}

impl crypto::ServerConfig for Meddling<Arc<kemlab_quic::Server>> {
    fn initial_keys(&self, version: u32, id: &ConnectionId) -> Result<Keys, UnsupportedVersion> {
        self.honest.initial_keys(version, id)
    }

    fn retry_tag(&self, version: u32, id: &ConnectionId, packet: &[u8]) -> [u8; 16] {
        self.honest.retry_tag(version, id, packet)
    }

    fn start_session(
        self: Arc<Self>,
        version: u32,
        parameters: &TransportParameters,
    ) -> Box<dyn crypto::Session> {
        Box::new(meddling(
            self.honest.clone().start_session(version, parameters),
            self.edit,
        ))
    }
}

impl crypto::Session for Meddling<Box<dyn crypto::Session>> {
    fn write_handshake(&mut self, out: &mut Vec<u8>) -> Option<Keys> {
        let keys = self.honest.write_handshake(out);
        if self.level == self.edit.0 && !out.is_empty() {
            self.edit.1(out);
        }
        self.level += usize::from(keys.is_some());
        keys
    }

    fn initial_keys(&self, id: &ConnectionId, side: Side) -> Keys {
        self.honest.initial_keys(id, side)
    }

    fn handshake_data(&self) -> Option<Box<dyn Any>> {
        self.honest.handshake_data()
    }

    fn peer_identity(&self) -> Option<Box<dyn Any>> {
        self.honest.peer_identity()
    }

    fn early_crypto(&self) -> Option<(Box<dyn HeaderKey>, Box<dyn PacketKey>)> {
        self.honest.early_crypto()
    }

    fn early_data_accepted(&self) -> Option<bool> {
        self.honest.early_data_accepted()
    }

    fn is_handshaking(&self) -> bool {
        self.honest.is_handshaking()
    }

    fn read_handshake(&mut self, bytes: &[u8]) -> Result<bool, TransportError> {
        self.honest.read_handshake(bytes)
    }

    fn transport_parameters(&self) -> Result<Option<TransportParameters>, TransportError> {
        self.honest.transport_parameters()
    }

    fn next_1rtt_keys(&mut self) -> Option<KeyPair<Box<dyn PacketKey>>> {
        self.honest.next_1rtt_keys()
    }

    fn is_valid_retry(&self, id: &ConnectionId, header: &[u8], payload: &[u8]) -> bool {
        self.honest.is_valid_retry(id, header, payload)
    }

    fn export_keying_material(
        &self,
        out: &mut [u8],
        label: &[u8],
        context: &[u8],
    ) -> Result<(), ExportKeyingMaterialError> {
        self.honest.export_keying_material(out, label, context)
    }
}
