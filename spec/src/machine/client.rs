//! The client (§A.1; the KEMTLS and PDK papers).

use super::{
    Alert, Authentication, CERTIFICATE_VERIFY, Certificate, ClientHello, Epoch, FINISHED, KeyKind,
    Message, Offer, ServerHello, Step, check_epoch, connected, require, unoffered_leaf,
};
use crate::Mode;
use alloc::vec;
use alloc::vec::Vec;

/// What the client holds from before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stored {
    /// Nothing.
    #[default]
    Nothing,
    /// A ticket: it offers to resume.
    Ticket,
    /// The server's TLS 1.3 Certificate message: it offers the hash.
    CachedCertificate,
    /// Both of those.
    TicketAndCachedCertificate,
    /// The server's KEM key: it offers PDK, and so no PSK.
    ServerKey,
}

/// The client's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// It takes a server that signs.
    pub accepts_signature: bool,
    /// It takes a server that decapsulates.
    pub accepts_kem: bool,
    /// The kind of its own certified key.
    pub key: Option<KeyKind>,
    /// What it holds from before.
    pub stored: Stored,
    /// It holds back its data until the server is explicitly authenticated.
    pub waits: bool,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            accepts_signature: true,
            accepts_kem: true,
            key: None,
            stored: Stored::Nothing,
            waits: false,
        }
    }
}

/// The message that the client waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// ServerHello, or a first HelloRetryRequest.
    ServerHello,
    /// EncryptedExtensions.
    EncryptedExtensions,
    /// Certificate, or a first CertificateRequest.
    Certificate,
    /// CertificateVerify.
    CertificateVerify,
    /// The encapsulation to the client's key.
    KemEncapsulation,
    /// The server's Finished.
    Finished,
    /// Nothing: the handshake is over.
    Connected,
}

/// The client's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// Its settings.
    pub config: Config,
    /// What comes next.
    pub wait: Wait,
    /// The mode: TLS 1.3 until a ServerHello or a Certificate shows another.
    pub mode: Mode,
    /// There was a HelloRetryRequest.
    pub retried: bool,
    /// The server took the PSK.
    pub resumed: bool,
    /// The server took `cached_info`.
    pub cached: bool,
    /// The server asked for a certificate, or took the early one.
    pub mutual: bool,
}

impl State {
    /// The epoch of the server's next message.
    pub fn read_epoch(&self) -> Epoch {
        match (self.wait, self.mode) {
            (Wait::ServerHello, _) => Epoch::Plaintext,
            (Wait::Connected, _) => Epoch::Application,
            (_, Mode::Kemtls) => Epoch::AuthenticatedHandshake,
            _ => Epoch::Handshake,
        }
    }

    /// What the client knows of the server: implicit once `ss_s` is in the keys (the KEMTLS paper).
    pub fn authentication(&self) -> Authentication {
        match (self.wait, self.mode) {
            (Wait::Connected, _) => Authentication::Explicit,
            (_, Mode::Kemtls | Mode::Pdk) => Authentication::Implicit,
            (_, Mode::Tls13) => Authentication::None,
        }
    }

    /// Whether it may send application data, which is so once its Finished is out (§4.4.4).
    pub fn may_send(&self) -> bool {
        let early = self.mode == Mode::Kemtls && self.wait == Wait::Finished && !self.config.waits;
        early || self.is_connected()
    }

    /// Whether the server's Finished is verified. Exporters and KeyUpdate wait for that.
    pub fn is_connected(&self) -> bool {
        self.wait == Wait::Connected
    }
}

fn offer(made: bool) -> Offer {
    if made { Offer::Usable } else { Offer::Absent }
}

/// The latest ClientHello (§4.1.2), as a server finds it that can take every offer. The second one
/// drops PDK's extensions.
pub fn hello(state: State) -> ClientHello {
    let config = state.config;
    let both = config.stored == Stored::TicketAndCachedCertificate;
    let pdk = config.stored == Stored::ServerKey && !state.retried;
    ClientHello {
        key_share: true,
        accepts_signature: config.accepts_signature,
        accepts_kem: config.accepts_kem,
        psk: offer(both || config.stored == Stored::Ticket),
        binder_valid: true,
        cached_info: offer(both || config.stored == Stored::CachedCertificate),
        stored_auth_key: offer(pdk),
        early_auth: pdk && config.key == Some(KeyKind::Kem),
    }
}

fn go(state: State, wait: Wait, send: Vec<(Epoch, Message)>) -> Step<State> {
    Step {
        state: State { wait, ..state },
        send,
        deliver: false,
    }
}

/// The first flight (§2; the PDK paper).
pub fn start(config: Config) -> Step<State> {
    let wait = Wait::ServerHello;
    let state = State {
        config,
        wait,
        mode: Mode::Tls13,
        retried: false,
        resumed: false,
        cached: false,
        mutual: false,
    };
    let mut send = vec![(Epoch::Plaintext, Message::ClientHello(hello(state)))];
    if hello(state).early_auth {
        send.push((Epoch::EarlyHandshake, certificate(config, KeyKind::Kem)));
    }
    go(state, wait, send)
}

/// Takes one message from the server (§A.1).
#[hax_lib::ensures(|result| match result {
    Ok(next) => next.state.authentication() >= state.authentication()
        && (!next.deliver || state.authentication() == Authentication::Explicit),
    Err(_) => true,
})]
pub fn step(state: State, epoch: Epoch, message: Message) -> Result<Step<State>, Alert> {
    check_epoch(state.read_epoch(), epoch)?;
    match (state.wait, message) {
        (Wait::ServerHello, Message::HelloRetryRequest) => {
            require(!state.retried, Alert::UnexpectedMessage)?;
            let state = State {
                retried: true,
                ..state
            };
            let send = vec![(Epoch::Plaintext, Message::ClientHello(hello(state)))];
            Ok(go(state, Wait::ServerHello, send))
        }
        (Wait::ServerHello, Message::ServerHello(taken)) => server_hello(state, taken),
        (Wait::EncryptedExtensions, Message::EncryptedExtensions { cached_info }) => {
            encrypted_extensions(state, cached_info)
        }
        (Wait::Certificate, Message::CertificateRequest) => {
            require(!state.mutual, Alert::UnexpectedMessage)?;
            Ok(go(
                State {
                    mutual: true,
                    ..state
                },
                Wait::Certificate,
                vec![],
            ))
        }
        (Wait::Certificate, Message::Certificate(found)) => server_certificate(state, found),
        (Wait::CertificateVerify, Message::CertificateVerify { valid }) => {
            require(valid, Alert::DecryptError)?;
            Ok(go(state, Wait::Finished, vec![]))
        }
        (Wait::KemEncapsulation, Message::KemEncapsulation) => {
            // A client that sent an empty Certificate has no key to decapsulate with.
            require(
                state.config.key == Some(KeyKind::Kem),
                Alert::UnexpectedMessage,
            )?;
            let send = match state.mode {
                Mode::Kemtls => vec![(Epoch::AuthenticatedHandshake, FINISHED)],
                _ => vec![],
            };
            Ok(go(state, Wait::Finished, send))
        }
        (Wait::Finished, Message::Finished { valid }) => {
            require(valid, Alert::DecryptError)?;
            Ok(go(state, Wait::Connected, last_flight(state)))
        }
        (Wait::Connected, Message::NewSessionTicket) => {
            require(state.mode == Mode::Tls13, Alert::UnexpectedMessage)?;
            Ok(go(state, Wait::Connected, vec![]))
        }
        (Wait::Connected, _) => connected(state, message),
        _ => Err(Alert::UnexpectedMessage),
    }
}

/// A server may echo only what was offered (§4.2), and takes PDK's offer whole or not at all.
fn server_hello(state: State, taken: ServerHello) -> Result<Step<State>, Alert> {
    let offered = hello(state);
    let unasked = (taken.psk && offered.psk == Offer::Absent)
        || (taken.stored_auth_key && offered.stored_auth_key == Offer::Absent)
        || (taken.early_auth && !offered.early_auth);
    require(!unasked, Alert::UnsupportedExtension)?;
    let half_taken = offered.early_auth && taken.stored_auth_key != taken.early_auth;
    require(!half_taken, Alert::IllegalParameter)?;
    let mode = if taken.stored_auth_key {
        Mode::Pdk
    } else {
        Mode::Tls13
    };
    let state = State {
        mode,
        resumed: taken.psk,
        mutual: taken.early_auth,
        ..state
    };
    Ok(go(state, Wait::EncryptedExtensions, vec![]))
}

/// Neither a resumed handshake (§2.2) nor PDK has a server Certificate.
fn encrypted_extensions(state: State, cached: bool) -> Result<Step<State>, Alert> {
    let offered = hello(state).cached_info != Offer::Absent;
    require(offered || !cached, Alert::UnsupportedExtension)?;
    let wait = match state.mode {
        Mode::Pdk if state.mutual => Wait::KemEncapsulation,
        Mode::Pdk => Wait::Finished,
        _ if state.resumed => Wait::Finished,
        _ => Wait::Certificate,
    };
    Ok(go(State { cached, ..state }, wait, vec![]))
}

/// The leaf's key selects TLS 1.3 or KEMTLS (§4.4.2; the KEMTLS paper).
fn server_certificate(state: State, found: Certificate) -> Result<Step<State>, Alert> {
    let kind = match found {
        Certificate::Cached if state.cached => KeyKind::Signature,
        Certificate::Chain(kind) if !state.cached => kind,
        Certificate::Invalid => return Err(Alert::BadCertificate),
        // An empty list (§4.4.2.4), or a form that EncryptedExtensions did not announce.
        _ => return Err(Alert::DecodeError),
    };
    if kind == KeyKind::Signature {
        require(state.config.accepts_signature, unoffered_leaf(kind))?;
        return Ok(go(state, Wait::CertificateVerify, vec![]));
    }
    require(state.config.accepts_kem, unoffered_leaf(kind))?;
    let (wait, second) = if state.mutual {
        (
            Wait::KemEncapsulation,
            certificate(state.config, KeyKind::Kem),
        )
    } else {
        (Wait::Finished, FINISHED)
    };
    let send = vec![
        (Epoch::Handshake, Message::KemEncapsulation),
        (Epoch::AuthenticatedHandshake, second),
    ];
    Ok(go(
        State {
            mode: Mode::Kemtls,
            ..state
        },
        wait,
        send,
    ))
}

/// Both ends authenticate with the same kind of key; without one the list is empty (§4.4.2).
fn certificate(config: Config, kind: KeyKind) -> Message {
    if config.key == Some(kind) {
        Message::Certificate(Certificate::Chain(kind))
    } else {
        Message::Certificate(Certificate::Empty)
    }
}

/// The answer to the server's Finished (§4.4). The KEMTLS client has finished already.
fn last_flight(state: State) -> Vec<(Epoch, Message)> {
    let mut send = vec![];
    if state.mode == Mode::Tls13 && state.mutual {
        send.push((
            Epoch::Handshake,
            certificate(state.config, KeyKind::Signature),
        ));
        if state.config.key == Some(KeyKind::Signature) {
            send.push((Epoch::Handshake, CERTIFICATE_VERIFY));
        }
    }
    if state.mode != Mode::Kemtls {
        send.push((Epoch::Handshake, FINISHED));
    }
    send
}
