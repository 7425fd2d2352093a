//! The server (§A.2; the KEMTLS and PDK papers).

use super::{
    Alert, Authentication, CERTIFICATE_VERIFY, Certificate, ClientHello, Epoch, FINISHED, KeyKind,
    Message, Offer, ServerHello, Step, check_epoch, connected, require, unoffered_leaf,
};
use crate::Mode;
use alloc::vec;
use alloc::vec::Vec;

/// The server's settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// The kind of its certified key, which selects TLS 1.3 or KEMTLS.
    pub key: KeyKind,
    /// It demands a client certificate. It then finds usable only tickets of authenticated clients.
    pub wants_certificate: bool,
}

/// The message that the server waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// ClientHello.
    ClientHello,
    /// The encapsulation to the server's key.
    KemEncapsulation,
    /// The client's Certificate.
    Certificate,
    /// CertificateVerify.
    CertificateVerify,
    /// The client's Finished.
    Finished,
    /// Nothing: the handshake is over.
    Connected,
}

/// The server's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// Its settings.
    pub config: Config,
    /// What comes next.
    pub wait: Wait,
    /// The mode.
    pub mode: Mode,
    /// It sent a HelloRetryRequest.
    pub retried: bool,
    /// It declined an early Certificate, and has read nothing since.
    pub skipping: bool,
}

impl State {
    /// The epoch of the client's next message.
    pub fn read_epoch(&self) -> Epoch {
        match (self.wait, self.mode) {
            (Wait::ClientHello, _) => Epoch::Plaintext,
            (Wait::Connected, _) => Epoch::Application,
            (Wait::Certificate, Mode::Pdk) => Epoch::EarlyHandshake,
            (Wait::Certificate | Wait::Finished, Mode::Kemtls) => Epoch::AuthenticatedHandshake,
            _ => Epoch::Handshake,
        }
    }

    /// What the server knows of the client: implicit once `ss_c` is in the keys (the KEMTLS paper).
    pub fn authentication(&self) -> Authentication {
        match (self.config.wants_certificate, self.wait, self.mode) {
            (true, Wait::Connected, _) => Authentication::Explicit,
            (true, Wait::Finished, Mode::Kemtls | Mode::Pdk) => Authentication::Implicit,
            _ => Authentication::None,
        }
    }

    /// Whether it may send application data, which is so once its Finished is out (§4.4.4). In
    /// TLS 1.3 and PDK that is before it has the client's; a server is free to wait.
    pub fn may_send(&self) -> bool {
        match (self.wait, self.mode) {
            (Wait::Connected, _) => true,
            (Wait::ClientHello, _) | (_, Mode::Kemtls) | (Wait::Certificate, Mode::Pdk) => false,
            _ => true,
        }
    }

    /// Whether the client's Finished is verified.
    pub fn is_connected(&self) -> bool {
        self.wait == Wait::Connected
    }

    /// Whether it may send a NewSessionTicket (§4.6.1). KEMTLS and PDK issue none.
    pub fn may_send_ticket(&self) -> bool {
        self.mode == Mode::Tls13 && self.is_connected()
    }
}

/// The server before the ClientHello (§A.2).
pub fn start(config: Config) -> State {
    let mode = match config.key {
        KeyKind::Signature => Mode::Tls13,
        KeyKind::Kem => Mode::Kemtls,
    };
    State {
        config,
        wait: Wait::ClientHello,
        mode,
        retried: false,
        skipping: false,
    }
}

fn go(state: State, wait: Wait, send: Vec<(Epoch, Message)>) -> Step<State> {
    Step {
        state: State { wait, ..state },
        send,
        deliver: false,
    }
}

/// Takes one message from the client (§A.2).
#[hax_lib::ensures(|result| match result {
    Ok(next) => next.state.authentication() >= state.authentication()
        && (!next.deliver || state.is_connected()),
    Err(_) => true,
})]
pub fn step(state: State, epoch: Epoch, message: Message) -> Result<Step<State>, Alert> {
    // Records that it cannot open are skipped as declined 0-RTT data is (§4.2.10). The limit on
    // their size, that of one Certificate, is below this level of abstraction.
    if state.skipping && epoch != Epoch::Plaintext && epoch != state.read_epoch() {
        return Ok(go(state, state.wait, vec![]));
    }
    check_epoch(state.read_epoch(), epoch)?;
    let state = State {
        skipping: false,
        ..state
    };
    match (state.wait, message) {
        (Wait::ClientHello, Message::ClientHello(hello)) => client_hello(state, hello),
        (Wait::KemEncapsulation, Message::KemEncapsulation) => {
            Ok(go(state, certificate_or_finished(state), vec![]))
        }
        (Wait::Certificate, Message::Certificate(found)) => client_certificate(state, found),
        (Wait::CertificateVerify, Message::CertificateVerify { valid }) => {
            require(valid, Alert::DecryptError)?;
            Ok(go(state, Wait::Finished, vec![]))
        }
        (Wait::Finished, Message::Finished { valid }) => {
            require(valid, Alert::DecryptError)?;
            let send = match state.mode {
                Mode::Kemtls => vec![(Epoch::AuthenticatedHandshake, FINISHED)],
                _ => vec![],
            };
            Ok(go(state, Wait::Connected, send))
        }
        (Wait::Connected, _) => connected(state, message),
        _ => Err(Alert::UnexpectedMessage),
    }
}

fn certificate_or_finished(state: State) -> Wait {
    if state.config.wants_certificate {
        Wait::Certificate
    } else {
        Wait::Finished
    }
}

/// Chooses among a retry, PDK, resumption and a full handshake (§4.1.1; the PDK paper).
fn client_hello(state: State, hello: ClientHello) -> Result<Step<State>, Alert> {
    // PDK's early secret leaves no room for a PSK, and the early Certificate needs that secret.
    let is_consistent = match hello.stored_auth_key {
        Offer::Absent => !hello.early_auth,
        _ => hello.psk == Offer::Absent,
    };
    require(is_consistent, Alert::IllegalParameter)?;
    let config = state.config;
    let resumes = config.key == KeyKind::Signature && hello.psk == Offer::Usable;
    let key_accepted = match config.key {
        KeyKind::Signature => hello.accepts_signature,
        KeyKind::Kem => hello.accepts_kem,
    };
    require(key_accepted || resumes, Alert::HandshakeFailure)?;

    let declined = State {
        skipping: hello.early_auth,
        ..state
    };
    if !hello.key_share {
        require(!state.retried, Alert::IllegalParameter)?;
        let send = vec![(Epoch::Plaintext, Message::HelloRetryRequest)];
        return Ok(go(
            State {
                retried: true,
                ..declined
            },
            Wait::ClientHello,
            send,
        ));
    }
    let takes_pdk = config.key == KeyKind::Kem
        && hello.stored_auth_key == Offer::Usable
        && !state.retried
        && hello.early_auth == config.wants_certificate;
    if takes_pdk {
        let state = State {
            mode: Mode::Pdk,
            ..state
        };
        // The early Certificate precedes the ServerHello in the transcript, so the answer waits.
        let send = if hello.early_auth {
            vec![]
        } else {
            pdk_flight(false)
        };
        Ok(go(state, certificate_or_finished(state), send))
    } else if resumes {
        require(hello.binder_valid, Alert::DecryptError)?;
        let mut send = opening(
            ServerHello {
                psk: true,
                ..ServerHello::default()
            },
            false,
        );
        send.push((Epoch::Handshake, FINISHED));
        Ok(go(declined, Wait::Finished, send))
    } else {
        Ok(full_handshake(declined, hello))
    }
}

/// How every answer but a retry begins (§4.1.3, §4.3.1).
fn opening(taken: ServerHello, cached_info: bool) -> Vec<(Epoch, Message)> {
    vec![
        (Epoch::Plaintext, Message::ServerHello(taken)),
        (
            Epoch::Handshake,
            Message::EncryptedExtensions { cached_info },
        ),
    ]
}

/// The flight with the server's Certificate (§2; the KEMTLS paper).
fn full_handshake(state: State, hello: ClientHello) -> Step<State> {
    let key = state.config.key;
    let cached = key == KeyKind::Signature && hello.cached_info == Offer::Usable;
    let mut send = opening(ServerHello::default(), cached);
    if state.config.wants_certificate {
        send.push((Epoch::Handshake, Message::CertificateRequest));
    }
    let certificate = if cached {
        Certificate::Cached
    } else {
        Certificate::Chain(key)
    };
    send.push((Epoch::Handshake, Message::Certificate(certificate)));
    if key == KeyKind::Kem {
        return go(state, Wait::KemEncapsulation, send);
    }
    send.push((Epoch::Handshake, CERTIFICATE_VERIFY));
    send.push((Epoch::Handshake, FINISHED));
    go(state, certificate_or_finished(state), send)
}

/// The server's only flight in PDK (the PDK paper).
fn pdk_flight(mutual: bool) -> Vec<(Epoch, Message)> {
    let mut send = opening(
        ServerHello {
            psk: false,
            stored_auth_key: true,
            early_auth: mutual,
        },
        false,
    );
    if mutual {
        send.push((Epoch::Handshake, Message::KemEncapsulation));
    }
    send.push((Epoch::Handshake, FINISHED));
    send
}

/// The client must authenticate, with the same kind of key as the server (§4.4.2.4).
fn client_certificate(state: State, found: Certificate) -> Result<Step<State>, Alert> {
    match found {
        Certificate::Empty => Err(Alert::CertificateRequired),
        Certificate::Invalid => Err(Alert::BadCertificate),
        Certificate::Cached => Err(Alert::DecodeError),
        Certificate::Chain(kind) if kind != state.config.key => Err(unoffered_leaf(kind)),
        Certificate::Chain(_) => Ok(match state.mode {
            Mode::Tls13 => go(state, Wait::CertificateVerify, vec![]),
            Mode::Kemtls => {
                let send = vec![(Epoch::AuthenticatedHandshake, Message::KemEncapsulation)];
                go(state, Wait::Finished, send)
            }
            Mode::Pdk => go(state, Wait::Finished, pdk_flight(true)),
        }),
    }
}
