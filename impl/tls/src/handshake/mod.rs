//! The handshake after its hellos, written once for both sides.
//!
//! Each step names its sender: the sender's side writes the message, and the other side waits for it
//! and checks it. `tls13`, `kemtls` and `pdk` put the steps in their protocol's order, and `quic` has
//! what differs there.

mod authentication;
mod driver;
pub(crate) mod kemtls;
mod key_work;
pub(crate) mod pdk;
pub(crate) mod quic;
pub(crate) mod tls13;

use kemlab_crypto::{Digest, PublicKey, SharedSecret};

pub(crate) use driver::{Action, Driver, Input, OfRecords, Outcome, Port, Transport};
pub use key_work::{KeyWork, KeyWorkDone};

use crate::{
    Alert, Authentication, Error, HandshakeInfo, KemSecret, MessageType, Side,
    certificates::Credential,
    config::{Accepted, Settings},
    key_schedule::{
        EarlySecret, ExporterSecret, FinishedKey, HandshakeSecret, MainSecret, TrafficSecret,
    },
    messages::{Asked, Message},
    transcript::Transcript,
};

/// The stage of the key schedule that a traffic secret comes from.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Early,
    Handshake,
    Authenticated,
    Application,
}

impl Stage {
    fn key_log_label(self, sender: Side) -> &'static str {
        match (self, sender) {
            (Self::Early, _) => "CLIENT_EARLY_HANDSHAKE_TRAFFIC_SECRET",
            (Self::Handshake, Side::Client) => "CLIENT_HANDSHAKE_TRAFFIC_SECRET",
            (Self::Handshake, Side::Server) => "SERVER_HANDSHAKE_TRAFFIC_SECRET",
            (Self::Authenticated, Side::Client) => "CLIENT_AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET",
            (Self::Authenticated, Side::Server) => "SERVER_AUTHENTICATED_HANDSHAKE_TRAFFIC_SECRET",
            (Self::Application, Side::Client) => "CLIENT_TRAFFIC_SECRET_0",
            (Self::Application, Side::Server) => "SERVER_TRAFFIC_SECRET_0",
        }
    }
}

/// One side of one connection, with its way to the peer and to the key log.
pub(crate) struct Endpoint<'a> {
    pub(crate) side: Side,
    pub(crate) port: Port,
    pub(crate) settings: &'a Settings,
    pub(crate) client_random: [u8; 32],
}

impl Endpoint<'_> {
    fn log(&self, label: &str, secret: &[u8]) {
        if let Some(log) = &self.settings.key_log {
            log.secret(label, &self.client_random, secret);
        }
    }

    pub(crate) fn log_kem(&self, which: KemSecret, secret: &SharedSecret) {
        if let Some(log) = &self.settings.key_log {
            log.kem_secret(which, &self.client_random, secret.expose());
        }
    }

    /// Protects what `sender` sends from here on with `secret`.
    pub(crate) fn protect(
        &mut self,
        sender: Side,
        stage: Stage,
        suite: crate::CipherSuite,
        secret: TrafficSecret,
    ) -> Result<(), Error> {
        self.log(stage.key_log_label(sender), secret.expose());
        if sender == self.side {
            self.port.enter(stage);
        } else {
            self.port.require_record_end()?;
        }
        self.port.ask(Action::Protect(sender, stage, suite, secret));
        Ok(())
    }
}

/// A handshake whose cipher suite and group are settled.
pub(crate) struct Handshake<'a> {
    pub(crate) endpoint: Endpoint<'a>,
    pub(crate) transcript: Transcript,
    pub(crate) info: HandshakeInfo,
    /// What the peer may authenticate with; `None` for a server that takes any client.
    accepted: Option<&'a Accepted>,
    /// The extensions of our ClientHello or CertificateRequest, once that is sent.
    pub(crate) asked: Asked,
    /// Ours, once it is chosen; `None` for a client with no certificate.
    pub(crate) credential: Option<Credential>,
    /// The peer's, once its chain is validated.
    peer_key: Option<PublicKey>,
}

/// The handshake stage of the key schedule, with the two traffic secrets that came from it.
pub(crate) struct HandshakeKeys {
    secret: HandshakeSecret,
    client: TrafficSecret,
    server: TrafficSecret,
}

impl<'a> Handshake<'a> {
    pub(crate) fn new(
        endpoint: Endpoint<'a>,
        transcript: Transcript,
        info: HandshakeInfo,
        accepted: Option<&'a Accepted>,
    ) -> Self {
        Self {
            endpoint,
            transcript,
            info,
            accepted,
            asked: Asked::default(),
            credential: None,
            peer_key: None,
        }
    }

    fn is(&self, side: Side) -> bool {
        self.endpoint.side == side
    }

    pub(crate) fn send(&mut self, message: Message) {
        self.transcript.add(message.bytes());
        self.endpoint.port.send(message);
    }

    pub(crate) async fn receive(&mut self, expected: &'static [MessageType]) -> Message {
        let message = self.endpoint.port.receive(expected).await;
        self.transcript.add(message.bytes());
        message
    }

    pub(crate) fn protect(
        &mut self,
        sender: Side,
        stage: Stage,
        secret: TrafficSecret,
    ) -> Result<(), Error> {
        self.endpoint
            .protect(sender, stage, self.info.cipher_suite, secret)
    }

    /// Changes both directions: ours first, so that an alert about the other is protected.
    fn protect_both(
        &mut self,
        stage: Stage,
        secret: impl Fn(Side) -> TrafficSecret,
    ) -> Result<(), Error> {
        let own = self.endpoint.side;
        [own, own.peer()]
            .into_iter()
            .try_for_each(|sender| self.protect(sender, stage, secret(sender)))
    }

    /// The step after ServerHello in every protocol: takes in `ss_e` and starts to encrypt.
    pub(crate) fn start_encrypting(
        &mut self,
        early: Option<EarlySecret>,
        ss_e: &SharedSecret,
    ) -> Result<HandshakeKeys, Error> {
        self.endpoint.log_kem(KemSecret::Ephemeral, ss_e);
        let secret = HandshakeSecret::new(self.info.cipher_suite.hash(), early, ss_e.expose());
        let hellos = self.transcript.hash();
        let [client, server] =
            [Side::Client, Side::Server].map(|sender| secret.traffic(sender, &hellos));
        self.protect_both(Stage::Handshake, |sender| {
            if sender == Side::Client {
                &client
            } else {
                &server
            }
            .clone()
        })?;
        Ok(HandshakeKeys {
            secret,
            client,
            server,
        })
    }

    /// Finished, from `sender`. A peer with a certified key is explicitly authenticated by it.
    async fn finished(&mut self, sender: Side, key: FinishedKey) -> Result<(), Error> {
        let transcript = self.transcript.hash();
        if self.is(sender) {
            self.send(finished_message(&key, &transcript)?);
            return Ok(());
        }
        let message = self.receive(&[MessageType::FINISHED]).await;
        Alert::DECRYPT_ERROR.unless(
            key.verifies(&transcript, message.body().rest()),
            "the peer's Finished is wrong",
        )?;
        if self.info.peer_key.is_some() {
            self.info.peer_authentication = Authentication::Explicit;
        }
        Ok(())
    }

    /// The step after the server's Finished. Gives the transcript up to there.
    fn start_server_traffic(
        &mut self,
        main: &MainSecret,
    ) -> Result<(Digest, ExporterSecret), Error> {
        let transcript = self.transcript.hash();
        Ok((transcript, self.protect_server_traffic(main, &transcript)?))
    }

    fn protect_server_traffic(
        &mut self,
        main: &MainSecret,
        through_finished: &Digest,
    ) -> Result<ExporterSecret, Error> {
        let secret = main.traffic(Side::Server, through_finished);
        self.protect(Side::Server, Stage::Application, secret)?;
        let exporter = main.exporter(through_finished);
        self.endpoint.log("EXPORTER_SECRET", exporter.expose());
        Ok(exporter)
    }

    /// Tells the caller that only the holder of the peer's certified key can follow from here on.
    pub(crate) fn report_implicit_authentication(&mut self) {
        self.info.peer_authentication = Authentication::Implicit;
        self.endpoint.port.report(&self.info);
    }
}

fn finished_message(key: &FinishedKey, transcript: &Digest) -> Result<Message, Error> {
    let verify_data = key.verify_data(transcript);
    MessageType::FINISHED.encode(transcript.len(), |w| w.raw(verify_data.expose()))
}
