//! The server's side of the hellos, through the start of encryption.

use kemlab_crypto::{KeyKind, KeyShare, fill_random};

use super::negotiate::{Choice, Route};
use crate::{
    Alert, Candidate, Error, HandshakeInfo, KemSecret, Mode, Side,
    certificates::Credential,
    config::Server,
    handshake::{Endpoint, Handshake, HandshakeKeys, OfRecords, Stage},
    key_schedule::EarlySecret,
    limits,
    messages::{
        ClientHello, Extensions, Message, RETRY_RANDOM, ServerHello, extensions::KEY_ACCEPTED,
        wire::Opaque,
    },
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
    let retry = ServerHello {
        random: RETRY_RANDOM,
        session_id: hello.session_id,
        cipher_suite: choice.suite.code_point(),
        extensions: Extensions {
            wanted_group: Some(choice.group.code_point()),
            ..Extensions::default()
        },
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
        endpoint.port.ask_records(OfRecords::SendChangeCipherSpec);
    }
}

/// Passes over 0-RTT data, and over the early Certificate of a KEMTLS-PDK offer that we cannot take.
fn decline_early_records(config: &Server, endpoint: &mut Endpoint<'_>, hello: &ClientHello<'_>) {
    if hello.extensions.early_auth.is_some() {
        // A sixteenth more is room for its header, padding and short records.
        endpoint.port.ask_records(OfRecords::SkipEarlyRecords(
            limits::MAX_CERTIFICATE_MESSAGE_LEN / 16 * 17,
        ));
    } else if hello.extensions.early_data.is_some() {
        endpoint
            .port
            .ask_records(OfRecords::SkipEarlyRecords(config.max_skipped_early_data));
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
    let accepted = config.clients.as_ref().map(|clients| &clients.accepted);
    let mut handshake = Handshake::new(endpoint, transcript, info, accepted);

    let (early, selected_psk) = match choice.route {
        Route::Ticket { index, ref session } => (
            Some(resume(&mut handshake, message, hello, index, session)?),
            Some(index as u16),
        ),
        Route::StoredKey(ref own) => (
            Some(take_stored_key(&mut handshake, message, hello, own).await?),
            None,
        ),
        Route::Certificate { ref credential, .. } => {
            handshake.transcript.add(message.bytes());
            handshake.credential = Some(credential.clone());
            let own = &credential.candidate;
            handshake.info.mode = match own.kind() {
                KeyKind::Kem => Mode::Kemtls,
                KeyKind::Signature if own.is_held_by(hello) => Mode::Tls13Cached,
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
    let takes_key = handshake.info.mode == Mode::KemtlsPdk;
    let has_early_auth = hello.extensions.early_auth.is_some();
    let mut server_hello = ServerHello {
        random: [0; 32],
        session_id: hello.session_id,
        cipher_suite: choice.suite.code_point(),
        extensions: Extensions {
            key_share: Some((choice.group.code_point(), Opaque(&ciphertext))),
            selected_psk,
            takes_stored_key: takes_key.then_some(KEY_ACCEPTED),
            early_auth: (takes_key && has_early_auth).then_some(()),
            ..Extensions::default()
        },
    };
    fill_random(&mut server_hello.random)?;
    handshake.send(server_hello.encode()?);
    if !handshake.info.retried {
        change_cipher_spec(&mut handshake.endpoint, hello);
    }
    // No 0-RTT data follows a second ClientHello (RFC 8446, section 4.2.10).
    if !(takes_key && has_early_auth) && (has_early_auth || !handshake.info.retried) {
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
    let (binder, binders_len) = hello.binder(index).unwrap_or_default();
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
async fn take_stored_key(
    handshake: &mut Handshake<'_>,
    message: &Message,
    hello: &ClientHello<'_>,
    own: &Candidate,
) -> Result<EarlySecret, Error> {
    let credential = Credential::unasked(own.clone());
    let ciphertext = (hello.extensions.stored_key).map_or(&[][..], |key| key.1.0);
    let port = &mut handshake.endpoint.port;
    let ss_s = credential.decapsulate(port, ciphertext, true).await?;
    handshake
        .endpoint
        .log_kem(KemSecret::Certified(Side::Server), &ss_s);
    let early = EarlySecret::new(handshake.info.cipher_suite.hash(), ss_s.expose());
    handshake.transcript.add(message.bytes());
    (handshake.credential, handshake.info.mode) = (Some(credential), Mode::KemtlsPdk);
    if hello.extensions.early_auth.is_some() {
        handshake.protect(
            Side::Client,
            Stage::Early,
            early.client_early_handshake_traffic(&handshake.transcript.hash()),
        )?;
        handshake.client_certificate(KeyKind::Kem).await?;
    }
    Ok(early)
}
