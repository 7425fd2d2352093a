//! One end of a connection with its application, free of I/O: a request, and a response to it.

use kemlab_pki::ServerName;
use kemlab_tls::{Connection, HandshakeInfo, Mode};

use super::http::{self, Response};
use crate::experiment::Handshake;
use crate::results::Reply;
use crate::{Error, Result};

/// What the client sends to a server in this process, unless it has a path. Only its length matters.
const REQUEST: &[u8] = b"GET / HTTP/1.0\r\n\r\n";

/// How far a peer has come.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Stage {
    /// It has had something to send.
    pub(super) answered: bool,
    /// Its request or response is among its output.
    pub(super) data_written: bool,
    pub(super) handshake_done: bool,
    /// It has written and read all that it is to.
    pub(super) complete: bool,
}

/// The bytes of handshake records or packets.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) bytes: usize,
    /// Those of them that are not handshake messages.
    pub(super) framing: usize,
}

impl Tally {
    /// Counts whole records (RFC 8446, section 5).
    pub(super) fn add(&mut self, mut records: &[u8]) {
        const HEADER: usize = 5;
        const CONTENT_TYPE_AND_TAG: usize = 1 + kemlab_crypto::Aead::TAG_LEN;
        self.bytes += records.len();
        while let &[kind, _, _, high, low, ..] = records {
            let len = usize::from(u16::from_be_bytes([high, low]));
            self.framing += HEADER
                + match kind {
                    22 => 0,
                    23 => CONTENT_TYPE_AND_TAG,
                    _ => len,
                };
            records = records.get(HEADER + len..).unwrap_or_default();
        }
    }
}

/// What a client asks for.
#[derive(Debug, Clone)]
pub(super) struct Request {
    host: String,
    path: Option<String>,
    /// The length of the response, or 0 if the server decides it.
    bytes: u32,
    /// Whether the response is HTTP. From a server in this process it is only so many bytes.
    is_http: bool,
    /// The HTTP status that the response must have.
    pub(super) status: Option<u16>,
}

impl Request {
    pub(super) fn plain(host: &ServerName, handshake: &Handshake) -> Self {
        Self {
            host: host.to_string(),
            path: handshake.path.clone(),
            bytes: handshake.response_bytes,
            is_http: false,
            status: None,
        }
    }

    pub(super) fn http(host: &ServerName, handshake: &Handshake) -> Self {
        Self {
            is_http: true,
            status: Some(200),
            ..Self::plain(host, handshake)
        }
    }

    pub(super) fn path(&self) -> String {
        (self.path.clone()).unwrap_or_else(|| Handshake::path_for(self.bytes))
    }

    /// For a short response, if the path can ask for one.
    pub(super) fn brief(mut self) -> Self {
        if Handshake::bytes_at(&self.path()).is_some() {
            (self.path, self.bytes) = (None, Handshake::DEFAULT_RESPONSE);
        }
        self
    }

    /// Its own length and that of its response.
    pub(super) fn lengths(&self) -> [usize; 2] {
        [self.text().len(), self.bytes as usize]
    }

    fn text(&self) -> Vec<u8> {
        match self.is_http || self.path.is_some() {
            true => http::request(&self.host, &self.path()),
            false => REQUEST.into(),
        }
    }
}

/// What a peer is to write.
enum Message {
    Request(Vec<u8>),
    Zeros(usize),
}

impl Message {
    fn send(&self, connection: &mut Connection) -> Result<()> {
        static FULL_RECORD: [u8; 1 << 14] = [0; 1 << 14];
        match self {
            Self::Request(text) => connection.send(text),
            &Self::Zeros(count) => (0..count).step_by(FULL_RECORD.len()).try_for_each(|at| {
                connection.send(&FULL_RECORD[..FULL_RECORD.len().min(count - at)])
            }),
        }
        .map_err(Error::failed)
    }
}

/// What a peer has yet to read.
enum Expecting {
    Bytes(usize),
    Http(Response),
}

impl Expecting {
    fn take(&mut self, data: &[u8]) -> Result<()> {
        match self {
            Self::Bytes(left) => *left = left.saturating_sub(data.len()),
            Self::Http(response) => response.take(data)?,
        }
        Ok(())
    }

    fn is_nothing(&self) -> bool {
        match self {
            Self::Bytes(left) => *left == 0,
            Self::Http(response) => response.is_complete(),
        }
    }
}

pub(super) struct Peer {
    connection: Connection,
    is_client: bool,
    to_write: Message,
    expecting: Expecting,
    output: Vec<u8>,
    stage: Stage,
    sent: Tally,
}

impl Peer {
    pub(super) fn client(connection: Connection, request: &Request) -> Result<Self> {
        let expecting = match request.is_http {
            true => Expecting::Http(Response::default()),
            false => Expecting::Bytes(request.bytes as usize),
        };
        Self::start(
            connection,
            true,
            Message::Request(request.text()),
            expecting,
        )
    }

    pub(super) fn server(connection: Connection, request: &Request) -> Result<Self> {
        let response = Message::Zeros(request.bytes as usize);
        Self::start(
            connection,
            false,
            response,
            Expecting::Bytes(request.text().len()),
        )
    }

    fn start(
        connection: Connection,
        is_client: bool,
        to_write: Message,
        expecting: Expecting,
    ) -> Result<Self> {
        let (output, stage, sent) = Default::default();
        let mut peer = Self {
            connection,
            is_client,
            to_write,
            expecting,
            output,
            stage,
            sent,
        };
        peer.queue_flight();
        peer.queue_data().map(|()| peer)
    }

    /// Takes bytes from the other end. [`Self::queue_data`] is due after it, and is apart so that
    /// a large response is not timed as part of the handshake.
    pub(super) fn receive(&mut self, bytes: &[u8]) -> Result<()> {
        if let Err(error) = self.connection.receive(bytes) {
            self.output.extend(self.connection.take_outgoing());
            return Err(Error::failed(error));
        }
        self.expecting.take(self.connection.received())?;
        self.connection
            .consume_received(self.connection.received().len());
        self.queue_flight();
        if self.connection.peer_has_closed() {
            self.receive_end()?;
        }
        Ok(())
    }

    /// The other end has closed the connection, which fails unless there was nothing more to read.
    pub(super) fn receive_end(&mut self) -> Result<()> {
        if let Expecting::Http(response) = &mut self.expecting {
            response.end();
        }
        match self.expecting.is_nothing() && self.stage.handshake_done {
            true => self.queue_data(),
            false => Err(Error::failed("the peer closed the connection early")),
        }
    }

    fn queue_flight(&mut self) {
        let flight = self.connection.take_outgoing();
        // Only in KEMTLS has a server the last word; otherwise what it sends at the end is a ticket.
        let is_ticket = !self.is_client
            && !self.connection.is_handshaking()
            && self.info().is_some_and(|info| info.mode != Mode::Kemtls);
        if !self.stage.handshake_done && !is_ticket {
            self.sent.add(&flight);
        }
        self.stage.answered |= !flight.is_empty();
        self.stage.handshake_done = !self.connection.is_handshaking();
        self.output.extend(flight);
    }

    /// Queues the data if its time has come, in the same write as the handshake's flight.
    pub(super) fn queue_data(&mut self) -> Result<()> {
        let has_read_all = self.expecting.is_nothing();
        if !self.stage.data_written
            && self.connection.can_send()
            && (self.is_client || has_read_all)
        {
            self.to_write.send(&mut self.connection)?;
            self.output.extend(self.connection.take_outgoing());
            self.stage.data_written = true;
        }
        self.stage.complete = self.stage.data_written && self.stage.handshake_done && has_read_all;
        Ok(())
    }

    pub(super) fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub(super) fn stage(&self) -> Stage {
        self.stage
    }

    /// The handshake records that it has sent.
    pub(super) fn sent(&self) -> Tally {
        self.sent
    }

    /// The HTTP response so far.
    pub(super) fn reply(&self) -> Option<&Reply> {
        match &self.expecting {
            Expecting::Http(response) => Some(&response.reply),
            Expecting::Bytes(_) => None,
        }
    }

    pub(super) fn info(&self) -> Option<&HandshakeInfo> {
        self.connection.info()
    }
}
