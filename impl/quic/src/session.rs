//! One handshake, as quinn drives it.

use std::any::Any;

use kemlab_tls::{
    Authentication, Error, Side,
    quic::{Event, Handshake, Level, LevelSecret},
};
use quinn_proto::{
    ConnectionId, TransportError, TransportErrorCode,
    crypto::{self, ExportKeyingMaterialError, HeaderKey, KeyPair, Keys, PacketKey},
    transport_parameters::TransportParameters,
};
use tokio::sync::watch;

use crate::{
    Progress,
    keys::{self, Secrets},
    progress::State,
    retry,
};

pub(crate) struct Session {
    side: Side,
    handshake: Handshake,
    /// The last that quinn has keys for. It does not say at which level bytes came, but takes new
    /// ones only at this.
    level: Level,
    /// One secret of the next level, since quinn takes both at once.
    half: Option<LevelSecret>,
    /// Those of the latest 1-RTT keys that quinn has.
    application: Option<Secrets>,
    progress: Option<Progress>,
    /// It is dropped when the handshake ends, well or not.
    reporter: Option<watch::Sender<State>>,
}

/// RFC 9001, section 4.8.
fn closing(error: Error) -> TransportError {
    let of_alert = |alert: kemlab_tls::Alert| TransportErrorCode::crypto(alert.code());
    TransportError {
        code: (error.alert()).map_or(TransportErrorCode::PROTOCOL_VIOLATION, of_alert),
        frame: None,
        reason: match error {
            Error::Protocol { reason, .. } => reason,
            other => other.to_string(),
        },
    }
}

impl Session {
    pub(crate) fn new(side: Side, handshake: Handshake) -> Self {
        Self {
            side,
            handshake,
            level: Level::Initial,
            half: None,
            application: None,
            progress: None,
            reporter: None,
        }
    }

    /// Passes on what is negotiated, and says whether that is the first time.
    fn report(&mut self) -> bool {
        let (is_first, is_complete) = (self.progress.is_none(), !self.handshake.is_handshaking());
        let info = self.handshake.info();
        let Some(info) = info
            .filter(|_| is_first || self.reporter.is_some())
            .cloned()
        else {
            return false;
        };
        let state = State { info, is_complete };
        match &self.reporter {
            Some(reporter) => drop(reporter.send_replace(state)),
            None => {
                let (reporter, states) = watch::channel(state);
                (self.reporter, self.progress) = (Some(reporter), Some(Progress(states)));
            }
        }
        self.reporter.take_if(|_| is_complete);
        is_first
    }
}

impl crypto::Session for Session {
    fn initial_keys(&self, id: &ConnectionId, _: quinn_proto::Side) -> Keys {
        keys::initial(id, self.side)
    }

    fn handshake_data(&self) -> Option<Box<dyn Any>> {
        Some(Box::new(self.progress.clone()?))
    }

    fn peer_identity(&self) -> Option<Box<dyn Any>> {
        let info = self.handshake.info()?;
        let is_known = info.peer_authentication != Authentication::None;
        is_known.then(|| Box::new(info.peer_chain.clone()) as _)
    }

    fn early_crypto(&self) -> Option<(Box<dyn HeaderKey>, Box<dyn PacketKey>)> {
        None
    }

    fn early_data_accepted(&self) -> Option<bool> {
        (self.side == Side::Client).then_some(false)
    }

    /// quinn drops 1-RTT packets while this is true, and a KEMTLS server's Finished is in one.
    fn is_handshaking(&self) -> bool {
        self.application.is_none()
    }

    fn read_handshake(&mut self, bytes: &[u8]) -> Result<bool, TransportError> {
        if let Err(error) = self.handshake.receive(self.level, bytes) {
            self.reporter = None;
            return Err(closing(error));
        }
        Ok(self.report())
    }

    fn transport_parameters(&self) -> Result<Option<TransportParameters>, TransportError> {
        let side = match self.side {
            Side::Client => quinn_proto::Side::Client,
            Side::Server => quinn_proto::Side::Server,
        };
        let read = |mut bytes: &[u8]| TransportParameters::read(side, &mut bytes);
        Ok(self.handshake.peer_parameters().map(read).transpose()?)
    }

    /// A side's last message at one level comes before its own secret for the next, and its first
    /// message there comes after both secrets. So the events are in the order that quinn needs.
    fn write_handshake(&mut self, out: &mut Vec<u8>) -> Option<Keys> {
        loop {
            match self.handshake.next_event()? {
                Event::Send { level, bytes } => {
                    debug_assert_eq!(level, self.level);
                    out.extend(bytes);
                }
                Event::Secret {
                    level,
                    sender,
                    secret,
                } => {
                    let Some(other) = self.half.take() else {
                        self.half = Some(secret);
                        continue;
                    };
                    let (local, remote) = match sender == self.side {
                        true => (secret, other),
                        false => (other, secret),
                    };
                    let secrets = Secrets { local, remote };
                    let keys = secrets.keys();
                    self.level = level;
                    self.application = (level == Level::Application).then_some(secrets);
                    return Some(keys);
                }
                _ => {}
            }
        }
    }

    fn next_1rtt_keys(&mut self) -> Option<KeyPair<Box<dyn PacketKey>>> {
        let secrets = self.application.as_mut()?;
        secrets.update();
        Some(secrets.packet_keys())
    }

    fn is_valid_retry(&self, first_id: &ConnectionId, header: &[u8], payload: &[u8]) -> bool {
        (payload.split_last_chunk())
            .is_some_and(|(token, tag)| retry::tag(first_id, &[header, token].concat()) == *tag)
    }

    fn export_keying_material(
        &self,
        out: &mut [u8],
        label: &[u8],
        context: &[u8],
    ) -> Result<(), ExportKeyingMaterialError> {
        (self.handshake.export_keying_material(label, context, out))
            .or(Err(ExportKeyingMaterialError))
    }
}
