//! The server's side of the hellos, through the start of encryption.

use kemlab_crypto::{KeyKind, KeyShare, fill_random};

use super::negotiate::{Choice, Route};
use crate::{
    Alert, Error, HandshakeInfo, KemSecret, Mode, Side,
    config::{Server, ServerIdentity},
    handshake::{Action, Credential, Endpoint, Handshake, HandshakeKeys, Stage},
    key_schedule::EarlySecret,
    limits,
    messages::{ClientHello, HelloRetryRequest, KeyShareEntry, Message, ServerHello},
    tickets::Session,
    transcript::Transcript,
};

/// Sends a HelloRetryRequest, and gives the transcript through it.
pub(super) fn request_retry(
    config: &Server,
    endpoint: &mut Endpoint<'_>,
    message: &Message,
    hello: &ClientHello<'_>,
    choice: &Choice<'_>,
) -> Result<Transcript, Error> {
    let (cipher_suite, group) = (choice.suite.code_point(), Some(choice.group.code_point()));
    let retry = HelloRetryRequest {
        session_id: hello.session_id,
        cipher_suite,
        group,
        cookie: None,
    }
    .encode()?;
    let transcript = Transcript::after_retry(choice.suite.hash(), message.bytes(), retry.bytes());
    endpoint.port.send(retry);
    change_cipher_spec(endpoint, hello);
    decline_early_records(config, endpoint, hello);
    Ok(transcript)
}

/// Middlebox compatibility's record, which a client with a session ID must get.
fn change_cipher_spec(endpoint: &mut Endpoint<'_>, hello: &ClientHello<'_>) {
    if endpoint.settings.middlebox_compatibility || !hello.session_id.is_empty() {
        endpoint.port.ask(Action::SendChangeCipherSpec);
    }
}

/// Passes over 0-RTT data, and over the early Certificate of a KEMTLS-PDK offer that we cannot take.
fn decline_early_records(config: &Server, endpoint: &mut Endpoint<'_>, hello: &ClientHello<'_>) {
    if hello.early_auth {
        // A sixteenth more is room for its header, padding and short records.
        endpoint.port.ask(Action::SkipEarlyRecords(
            limits::MAX_CERTIFICATE_MESSAGE_LEN / 16 * 17,
        ));
    } else if hello.early_data {
        endpoint
            .port
            .ask(Action::SkipEarlyRecords(config.max_skipped_early_data));
    }
}

/// Sends ServerHello for `hello`, the parsed `message`, and starts to encrypt.
pub(super) async fn answer<'a>(
    config: &'a Server,
    endpoint: Endpoint<'a>,
    retried: Option<Transcript>,
    message: &Message,
    hello: &ClientHello<'_>,
    choice: &Choice<'a>,
) -> Result<(Handshake<'a>, HandshakeKeys), Error> {
    let mut info = HandshakeInfo::new(choice.suite, choice.group, retried.is_some());
    info.server_name.clone_from(&choice.server_name);
    info.alpn = choice.alpn.map(Into::into);
    info.mutual = config.clients.is_some();
    let transcript = retried.unwrap_or_else(|| Transcript::new(choice.suite.hash()));
    let mut handshake = Handshake::new(endpoint, transcript, info, config.clients.as_ref());

    let (early, selected_psk) = match choice.route {
        Route::Ticket { index, ref session } => (
            Some(resume(&mut handshake, message, hello, index, session)?),
            Some(index as u16),
        ),
        Route::StoredKey(identity) => (
            Some(take_stored_key(&mut handshake, message, hello, identity).await?),
            None,
        ),
        Route::Certificate {
            identity,
            credential,
        } => {
            handshake.transcript.add(message.bytes());
            handshake.credential = Some(credential);
            handshake.info.mode = match identity.kind() {
                KeyKind::Kem => Mode::Kemtls,
                KeyKind::Signature if identity.is_held_by(hello) => Mode::Tls13Cached,
                KeyKind::Signature => Mode::Tls13,
            };
            (None, None)
        }
    };

    let encapsulated = KeyShare::encapsulate(
        choice.group,
        hello.key_share(choice.group).unwrap_or_default(),
    );
    let (ciphertext, ss_e) =
        encapsulated.map_err(|error| Error::from_peer_input("key share", error))?;
    let stored_auth_key = handshake.info.mode == Mode::KemtlsPdk;
    let mut server_hello = ServerHello {
        random: [0; 32],
        session_id: hello.session_id,
        cipher_suite: choice.suite.code_point(),
        key_share: KeyShareEntry {
            group: choice.group.code_point(),
            key_exchange: &ciphertext,
        },
        selected_psk,
        stored_auth_key,
        early_auth: stored_auth_key && hello.early_auth,
    };
    fill_random(&mut server_hello.random)?;
    handshake.send(server_hello.encode()?);
    if !handshake.info.retried {
        change_cipher_spec(&mut handshake.endpoint, hello);
    }
    // No 0-RTT data follows a second ClientHello (RFC 8446, section 4.2.10).
    if !server_hello.early_auth && (hello.early_auth || !handshake.info.retried) {
        decline_early_records(config, &mut handshake.endpoint, hello);
    }
    let keys = handshake.start_encrypting(early, &ss_e)?;
    Ok((handshake, keys))
}

/// Checks the binder of ticket number `index`, and takes the ClientHello into the transcript.
fn resume(
    handshake: &mut Handshake<'_>,
    message: &Message,
    hello: &ClientHello<'_>,
    index: usize,
    session: &Session,
) -> Result<EarlySecret, Error> {
    let early = EarlySecret::new(handshake.info.cipher_suite.hash(), session.psk.expose());
    let (binder, binders_len) = hello
        .psk
        .as_ref()
        .map_or((&[][..], 0), |psk| (psk.binders[index], psk.binders_len));
    let (covered, binders) = message
        .bytes()
        .split_at(message.bytes().len() - binders_len);
    handshake.transcript.add(covered);
    let is_bound = early
        .binder_key()
        .verifies(&handshake.transcript.hash(), binder);
    Alert::DECRYPT_ERROR.unless(is_bound, "the binder of the client's ticket is wrong")?;
    handshake.transcript.add(binders);
    session.restore(&mut handshake.info, &handshake.endpoint.settings.algorithms);
    Ok(early)
}

/// Decapsulates KEMTLS-PDK's `ss_s`, and takes the ClientHello and any early Certificate into the transcript.
async fn take_stored_key<'a>(
    handshake: &mut Handshake<'a>,
    message: &Message,
    hello: &ClientHello<'_>,
    identity: &'a ServerIdentity,
) -> Result<EarlySecret, Error> {
    let credential = Credential::unasked(&identity.own);
    let ciphertext = hello.stored_auth_key.map_or(&[][..], |key| key.ciphertext);
    let port = &mut handshake.endpoint.port;
    let ss_s = credential.decapsulate(port, ciphertext, true).await?;
    handshake
        .endpoint
        .log_kem(KemSecret::Certified(Side::Server), &ss_s);
    let early = EarlySecret::new(handshake.info.cipher_suite.hash(), ss_s.expose());
    handshake.transcript.add(message.bytes());
    (handshake.credential, handshake.info.mode) = (Some(credential), Mode::KemtlsPdk);
    if hello.early_auth {
        handshake.protect(
            Side::Client,
            Stage::Early,
            early.client_early_handshake_traffic(&handshake.transcript.hash()),
        )?;
        handshake.client_certificate(KeyKind::Kem).await?;
    }
    Ok(early)
}
