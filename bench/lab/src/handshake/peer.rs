//! One end of a connection with its application, free of I/O: a request, and a response to it.

use kemlab_tls::{Connection, HandshakeInfo, Mode};

use crate::{Error, Result};

/// What the client sends in a benchmark. Only its length matters.
const REQUEST: &[u8] = b"GET / HTTP/1.0\r\n\r\n";
const MOST_HTTP_HEAD: usize = 16 << 10;

/// How far a peer has come.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Stage {
    /// It has had something to send.
    pub(crate) answered: bool,
    /// Its request or response is among its output.
    pub(crate) data_written: bool,
    pub(crate) handshake_done: bool,
    /// It has written and read all that it is to.
    pub(crate) complete: bool,
}

/// The bytes of handshake records.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) bytes: usize,
    /// Those of them that are not handshake messages.
    pub(crate) framing: usize,
}

impl Tally {
    /// Counts whole records (RFC 8446, section 5).
    pub(crate) fn add(&mut self, mut records: &[u8]) {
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
pub(crate) enum Request {
    /// This many bytes, from a benchmark's own server.
    Plain(usize),
    /// This many bytes, from the `kemlab server` of this name.
    Http(String, usize),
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
    HttpHead(Vec<u8>),
}

impl Expecting {
    fn take(&mut self, data: &[u8]) -> Result<()> {
        match self {
            Self::Bytes(left) => *left = left.saturating_sub(data.len()),
            Self::HttpHead(head) => {
                head.extend(data);
                if let Some(total) = response_length(head)? {
                    *self = Self::Bytes(total.saturating_sub(head.len()));
                }
            }
        }
        Ok(())
    }
}

/// The length of an HTTP response with its head, once `start` holds that head.
fn response_length(start: &[u8]) -> Result<Option<usize>> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut response = httparse::Response::new(&mut headers);
    let head_len = match response.parse(start) {
        Ok(httparse::Status::Complete(len)) => len,
        Ok(httparse::Status::Partial) if start.len() < MOST_HTTP_HEAD => return Ok(None),
        _ => return Err(Error::failed("the response is not HTTP")),
    };
    if let Some(status) = response.code.filter(|&status| status != 200) {
        return Err(Error::Failed(format!("HTTP status {status}")));
    }
    let header = response
        .headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let body_len = header.and_then(|header| {
        str::from_utf8(header.value)
            .ok()?
            .trim()
            .parse::<usize>()
            .ok()
    });
    body_len
        .map(|len| Some(len.saturating_add(head_len)))
        .ok_or_else(|| Error::failed("the response has no Content-Length"))
}

pub(crate) struct Peer {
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
        let (to_write, expecting) = match request {
            Request::Plain(bytes) => (REQUEST.to_vec(), Expecting::Bytes(*bytes)),
            Request::Http(host, bytes) => {
                let text = format!(
                    "GET /bytes/{bytes} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
                );
                (text.into_bytes(), Expecting::HttpHead(Vec::new()))
            }
        };
        Self::start(connection, true, Message::Request(to_write), expecting)
    }

    pub(super) fn server(connection: Connection, response_bytes: usize) -> Result<Self> {
        Self::start(
            connection,
            false,
            Message::Zeros(response_bytes),
            Expecting::Bytes(REQUEST.len()),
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
    pub(crate) fn receive(&mut self, bytes: &[u8]) -> Result<()> {
        if let Err(error) = self.connection.receive(bytes) {
            self.output.extend(self.connection.take_outgoing());
            return Err(Error::failed(error));
        }
        self.expecting.take(self.connection.received())?;
        self.connection
            .consume_received(self.connection.received().len());
        self.queue_flight();
        Ok(())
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
    pub(crate) fn queue_data(&mut self) -> Result<()> {
        let has_read_all = matches!(self.expecting, Expecting::Bytes(0));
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

    pub(crate) fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub(crate) fn stage(&self) -> Stage {
        self.stage
    }

    /// The handshake records that it has sent.
    pub(crate) fn sent(&self) -> Tally {
        self.sent
    }

    pub(crate) fn info(&self) -> Option<&HandshakeInfo> {
        self.connection.info()
    }
}
