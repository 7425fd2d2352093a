//! A connection that does no I/O.

mod incoming;
mod key_work;

use std::{fmt, sync::Arc, task::Poll};

use kemlab_pki::ServerName;

use crate::{
    Alert, Authentication, ClientConfig, Error, HandshakeInfo, ObservedMessage, ServerConfig, Side,
    client,
    config::Settings,
    handshake::{Action, Driver, Input},
    messages::{KeyUpdate, Message},
    record::{Assembler, Queue, RecordReader, RecordWriter},
    server,
    traffic::Traffic,
};

/// One end of a TLS 1.3 or KEMTLS connection.
///
/// Give it what the peer sent with [`receive`](Self::receive), and send the peer what
/// [`outgoing`](Self::outgoing) holds. It buffers only what those calls and [`send`](Self::send)
/// put in and what has not been taken out, so the caller decides how much that can be.
///
/// After a failure, `outgoing` holds the alert for the peer, and every call gives the same error.
pub struct Connection {
    side: Side,
    settings: Arc<Settings>,
    state: State,
    info: Option<Box<HandshakeInfo>>,
    reader: RecordReader,
    assembler: Assembler,
    writer: RecordWriter,
    plaintext: Queue,
    idle_records: incoming::IdleRecords,
    /// Whether the handshake has completed, which a later failure does not undo.
    completed: bool,
    /// Whether we have sent `close_notify`.
    closed: bool,
    peer_closed: bool,
    defers_key_work: bool,
}

enum State {
    Handshake {
        driver: Driver,
        may_send: bool,
        seen_hello: bool,
        paused: Option<Box<key_work::Paused>>,
    },
    Traffic(Traffic),
    Failed(Box<Error>),
}

impl Connection {
    /// Starts a handshake with the server `name`. The ClientHello is in [`Self::outgoing`].
    pub fn client(config: &ClientConfig, name: ServerName) -> Result<Self, Error> {
        let driver = Driver::new(|port| client::run(config.clone(), name, port));
        Self::opening(&config.0.settings, driver)
    }

    /// A client's end, with `driver` run up to its wait for the server.
    pub(crate) fn opening(settings: &Arc<Settings>, driver: Driver) -> Result<Self, Error> {
        let mut connection = Self::new(Side::Client, settings, driver);
        connection.guarded(|this| this.resume_handshake(None))?;
        Ok(connection)
    }

    /// Waits for a client's handshake.
    pub fn server(config: &ServerConfig) -> Self {
        let driver = Driver::new(|port| server::run(config.clone(), port));
        let mut connection = Self::new(Side::Server, &config.0.settings, driver);
        // This only runs up to the wait for a ClientHello, and a failure would be kept in the state.
        _ = connection.guarded(|this| this.resume_handshake(None));
        connection
    }

    fn new(side: Side, settings: &Arc<Settings>, driver: Driver) -> Self {
        Self {
            side,
            settings: settings.clone(),
            state: State::Handshake {
                driver,
                may_send: false,
                seen_hello: side == Side::Client,
                paused: None,
            },
            info: None,
            reader: RecordReader::default(),
            assembler: Assembler::default(),
            writer: RecordWriter::new(settings.framing, side),
            plaintext: Queue::default(),
            idle_records: incoming::IdleRecords::default(),
            completed: false,
            closed: false,
            peer_closed: false,
            defers_key_work: false,
        }
    }

    /// Takes bytes from the peer, cut anywhere. What follows its `close_notify` is ignored.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.guarded(|this| this.read_records(bytes))
    }

    /// Says that the peer will send no more. That is an error unless it has sent `close_notify`.
    ///
    /// After [`Error::Truncated`] the connection can still send.
    pub fn receive_eof(&mut self) -> Result<(), Error> {
        if self.paused_mut().is_some_and(key_work::Paused::holds_end) {
            return Ok(());
        }
        match self.state {
            State::Traffic(_) if self.peer_closed => Ok(()),
            State::Traffic(_) => Err(Error::Truncated),
            _ => self.guarded(|_| Err(Error::ClosedInHandshake)),
        }
    }

    /// The bytes that wait to go to the peer.
    pub fn outgoing(&self) -> &[u8] {
        self.writer.outgoing.pending()
    }

    /// Drops the first `len` bytes of [`Self::outgoing`], once they are sent.
    pub fn consume_outgoing(&mut self, len: usize) {
        self.writer.outgoing.consume(len);
    }

    /// Takes all of [`Self::outgoing`].
    pub fn take_outgoing(&mut self) -> Vec<u8> {
        self.writer.outgoing.take()
    }

    /// The peer's application data that has not been consumed.
    pub fn received(&self) -> &[u8] {
        self.plaintext.pending()
    }

    /// Drops the first `len` bytes of [`Self::received`].
    pub fn consume_received(&mut self, len: usize) {
        self.plaintext.consume(len);
    }

    /// Moves application data into `buffer`, and gives its length; 0 if there is none yet.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        let len = buffer.len().min(self.received().len());
        buffer[..len].copy_from_slice(&self.received()[..len]);
        self.consume_received(len);
        len
    }

    /// Whether [`Self::send`] takes data: after the handshake, or for a KEMTLS client after its own
    /// Finished, unless it is to wait for explicit authentication.
    pub fn can_send(&self) -> bool {
        !self.closed
            && matches!(
                self.state,
                State::Traffic(_) | State::Handshake { may_send: true, .. }
            )
    }

    /// Encrypts `data` into [`Self::outgoing`], with any KeyUpdate that is due.
    pub fn send(&mut self, mut data: &[u8]) -> Result<(), Error> {
        self.require(self.can_send(), "data cannot be sent yet, or any more")?;
        if self.is_handshaking() {
            let fits = data.len() <= self.writer.room_under_key();
            self.require(
                fits,
                "more data needs a KeyUpdate, which waits for the server's Finished",
            )?;
        }
        self.guarded(|this| {
            while !data.is_empty() {
                let is_asked =
                    matches!(&this.state, State::Traffic(traffic) if traffic.key_update_due);
                if is_asked || this.writer.room_under_key() == 0 {
                    this.send_key_update(false)?;
                }
                let (now, later) = data.split_at(data.len().min(this.writer.room_under_key()));
                this.writer.application_data(now)?;
                data = later;
            }
            Ok(())
        })
    }

    /// Updates our key, and asks the peer to update its own. This waits for the handshake's end.
    pub fn update_keys(&mut self) -> Result<(), Error> {
        self.require(
            self.can_send() && !self.is_handshaking(),
            "keys cannot be updated yet, or any more",
        )?;
        self.guarded(|this| this.send_key_update(true))
    }

    /// Sends `close_notify`, after which nothing more can be sent. The peer's data is still received.
    pub fn close(&mut self) {
        if !self.closed {
            // A failure is kept in the state.
            _ = self.guarded(|this| this.writer.alert(Alert::CLOSE_NOTIFY));
            self.closed = true;
        }
    }

    /// Whether the peer has sent `close_notify`, so that [`Self::received`] holds the last of its data.
    pub fn peer_has_closed(&self) -> bool {
        self.peer_closed
    }

    /// Whether the handshake has yet to complete. One that has failed never does.
    pub fn is_handshaking(&self) -> bool {
        !self.completed
    }

    /// The error that ended the connection, if one has.
    pub fn error(&self) -> Option<&Error> {
        match &self.state {
            State::Failed(error) => Some(error),
            _ => None,
        }
    }

    /// What was negotiated: there once the peer is implicitly authenticated or the handshake complete.
    pub fn info(&self) -> Option<&HandshakeInfo> {
        self.info.as_deref()
    }

    /// How sure we are of the peer so far.
    pub fn peer_authentication(&self) -> Authentication {
        self.info()
            .map_or(Authentication::None, |info| info.peer_authentication)
    }

    /// Fills `out` with keying material that only the two ends can derive (RFC 8446, section 7.5).
    /// This waits for the handshake's end.
    pub fn export_keying_material(
        &self,
        label: &[u8],
        context: &[u8],
        out: &mut [u8],
    ) -> Result<(), Error> {
        match &self.state {
            State::Traffic(traffic) => traffic.exporter.export(label, context, out),
            _ => self.require(
                false,
                "nothing can be exported before the handshake is complete",
            ),
        }
    }

    /// Refuses a call that does not fit the state, with the connection's own error if it has one.
    fn require(&self, condition: bool, reason: &'static str) -> Result<(), Error> {
        self.check_alive()?;
        if condition {
            Ok(())
        } else {
            Err(Error::Usage(reason))
        }
    }

    pub(crate) fn check_alive(&self) -> Result<(), Error> {
        self.error().cloned().map_or(Ok(()), Err)
    }

    /// Runs `step`. If it fails, the connection has failed, and the peer gets the alert.
    fn guarded(&mut self, step: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.check_alive()?;
        step(self)
            // A flight that waits for a signature still goes into as few records as it can.
            .and_then(|()| match self.paused() {
                Some(_) => Ok(()),
                None => self.writer.flush(),
            })
            .inspect_err(|error| {
                if let Some(alert) = error.alert().filter(|_| !self.closed) {
                    // The first error is the one that the caller needs.
                    _ = self.writer.alert(alert);
                }
                self.state = State::Failed(Box::new(error.clone()));
            })
    }

    fn observe(&self, sender: Side, message: &Message) {
        if let Some(observer) = &self.settings.observer {
            observer(ObservedMessage {
                sender,
                kind: message.kind(),
                bytes: message.bytes(),
            });
        }
    }

    fn send_message(&mut self, message: &Message) {
        if !self.closed {
            self.observe(self.side, message);
            self.writer.handshake(message.bytes());
        }
    }

    fn send_key_update(&mut self, update_requested: bool) -> Result<(), Error> {
        // Only a KeyUpdate that asks for nothing answers the peer's request.
        if let (State::Traffic(traffic), false) = (&mut self.state, update_requested) {
            traffic.key_update_due = false;
        }
        self.send_message(&KeyUpdate { update_requested }.encode()?);
        self.writer.update_key()
    }

    /// Runs the handshake with what it has waited for, and does what it asks.
    fn resume_handshake(&mut self, delivered: Option<Input>) -> Result<(), Error> {
        let State::Handshake {
            driver, seen_hello, ..
        } = &mut self.state
        else {
            return Ok(());
        };
        *seen_hello |= delivered.is_some();
        let (actions, outcome) = driver.resume(delivered);
        actions
            .into_iter()
            .try_for_each(|action| self.perform(action))?;
        if let Poll::Ready(outcome) = outcome {
            let (info, traffic) = outcome?;
            self.idle_records = incoming::IdleRecords::default();
            (self.info, self.state, self.completed) =
                (Some(Box::new(info)), State::Traffic(traffic), true);
        }
        Ok(())
    }

    fn perform(&mut self, action: Action) -> Result<(), Error> {
        match action {
            Action::Send(message) => self.send_message(&message),
            Action::SendChangeCipherSpec if self.closed => {}
            Action::SendChangeCipherSpec => self.writer.change_cipher_spec()?,
            Action::DeferChangeCipherSpec => self.writer.defer_change_cipher_spec()?,
            Action::WriteWith(key) => self.writer.set_key(key)?,
            Action::ReadWith(key) => self.reader.set_key(key),
            Action::SkipEarlyRecords(len) => self.reader.skip_early_records(len),
            Action::Report(info) => self.info = Some(info),
            Action::AllowSending => {
                if let State::Handshake { may_send, .. } = &mut self.state {
                    *may_send = true;
                }
            }
            Action::UseKey(work) => match &mut self.state {
                State::Handshake { paused, .. } if self.defers_key_work => {
                    *paused = Some(Box::new(key_work::Paused::new(work, self.side)));
                }
                _ => self.resume_handshake(Some(Input::KeyWork(work.run())))?,
            },
        }
        Ok(())
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("side", &self.side)
            .field("info", &self.info)
            .field("error", &self.error())
            .finish_non_exhaustive()
    }
}
