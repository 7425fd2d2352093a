//! The client's side of the hellos, through the start of encryption.

use kemlab_crypto::KeyShare;
use kemlab_pki::ServerName;

use super::offer::{Offer, Shortcut, StoredKey};
use crate::{
    Alert, CipherSuite, Error, HandshakeInfo, KemSecret, MessageType, Mode, Side,
    config::{Client, StoredServer},
    handshake::{Endpoint, Handshake, HandshakeKeys, OfRecords, Port, Stage},
    key_schedule::EarlySecret,
    messages::{Asked, Message, ServerHello},
    transcript::Transcript,
};

const ILLEGAL: Alert = Alert::ILLEGAL_PARAMETER;

pub(crate) async fn exchange<'a>(
    config: &'a Client,
    name: &'a ServerName,
    port: Port,
) -> Result<(Handshake<'a>, HandshakeKeys), Error> {
    let mut offer = Offer::new(config, name, port.quic_parameters())?;
    let mut endpoint = Endpoint {
        side: Side::Client,
        port,
        settings: &config.settings,
        client_random: offer.random,
    };
    let (hello, mut asked) = offer.encode(None, None)?;
    endpoint.port.send(hello.clone());
    if !offer.session_id.is_empty() {
        endpoint.port.ask_records(OfRecords::DeferChangeCipherSpec);
    }
    if let Shortcut::StoredKey(stored_key) = &offer.shortcut {
        send_early_certificate(&mut endpoint, stored_key, &hello)?;
    }

    let first = endpoint.port.receive(&[MessageType::SERVER_HELLO]).await;
    let second;
    let (answer, server_hello, retried) = match ServerHello::parse(&first)? {
        server_hello if !server_hello.is_retry() => (&first, server_hello, None),
        retry => {
            let suite = check_echo(&offer, config, &retry)?;
            let mut transcript =
                Transcript::after_retry(suite.hash(), hello.bytes(), first.bytes());
            endpoint.port.require_record_end()?;
            let hello;
            (hello, asked) = second_hello(&mut offer, config, &retry, suite, &transcript)?;
            transcript.add(hello.bytes());
            endpoint.port.send(hello);

            second = endpoint.port.receive(&[MessageType::SERVER_HELLO]).await;
            let server_hello = ServerHello::parse(&second)?;
            Alert::UNEXPECTED_MESSAGE.unless(
                !server_hello.is_retry(),
                "the server sent a second HelloRetryRequest",
            )?;
            ILLEGAL.unless(
                server_hello.cipher_suite == retry.cipher_suite,
                "the server changed its cipher suite",
            )?;
            (&second, server_hello, Some(transcript))
        }
    };

    let suite = check_echo(&offer, config, &server_hello)?;
    let is_chosen = |share: &KeyShare| Some(share.algorithm().code_point()) == server_hello.group();
    let share = offer.key_shares.into_iter().find(is_chosen);
    let share = share.ok_or_else(|| {
        ILLEGAL.because("the server chose a group for which we sent no key share")
    })?;
    let mut info = HandshakeInfo::new(suite, share.algorithm(), retried.is_some());
    info.server_name = Some(name.clone());
    let ss_e = share.decapsulate(server_hello.ciphertext());
    let ss_e = ss_e.map_err(|error| Error::from_peer_input("key share", error))?;

    let transcript = retried.unwrap_or_else(|| {
        let mut transcript = Transcript::new(suite.hash());
        transcript.add(hello.bytes());
        transcript
    });
    let mut handshake = Handshake::new(endpoint, transcript, info, Some(&config.accepted));
    handshake.asked = asked;
    let early = settle_shortcut(&mut handshake, config, offer.shortcut, &server_hello)?;
    handshake.transcript.add(answer.bytes());
    let keys = handshake.start_encrypting(early, &ss_e)?;
    if handshake.info.mode == Mode::KemtlsPdk {
        handshake.report_implicit_authentication();
    }
    Ok((handshake, keys))
}

/// Mutual KEMTLS-PDK's Certificate, under the client's first cipher suite.
fn send_early_certificate(
    endpoint: &mut Endpoint<'_>,
    stored_key: &StoredKey<'_>,
    hello: &Message,
) -> Result<(), Error> {
    let Some(own) = &stored_key.early_auth else {
        return Ok(());
    };
    let suite = endpoint.settings.cipher_suites[0];
    let early = EarlySecret::new(suite.hash(), stored_key.ss_s.expose());
    let secret = early.client_early_handshake_traffic(&suite.hash().digest(hello.bytes()));
    endpoint.protect(Side::Client, Stage::Early, suite, secret)?;
    endpoint.port.send(own.message(&endpoint.settings.stock)?);
    // A second ClientHello, or an alert about the ServerHello, is not protected.
    endpoint.port.write_in_the_clear();
    Ok(())
}

/// Checks the fields that ServerHello and HelloRetryRequest share, and gives the cipher suite.
fn check_echo(
    offer: &Offer<'_>,
    config: &Client,
    hello: &ServerHello<'_>,
) -> Result<CipherSuite, Error> {
    ILLEGAL.unless(
        hello.session_id == offer.session_id,
        "the server did not echo our session ID",
    )?;
    config
        .settings
        .cipher_suite(hello.cipher_suite)
        .ok_or_else(|| ILLEGAL.because("the server chose a cipher suite that was not offered"))
}

fn second_hello(
    offer: &mut Offer<'_>,
    config: &Client,
    retry: &ServerHello<'_>,
    suite: CipherSuite,
    transcript: &Transcript,
) -> Result<(Message, Asked), Error> {
    let cookie = retry.extensions.cookie;
    ILLEGAL.unless(
        retry.group().is_some() || cookie.is_some(),
        "the HelloRetryRequest asks for no change",
    )?;
    if let Some(wanted) = retry.group() {
        let group = config
            .settings
            .groups
            .iter()
            .find(|group| group.code_point() == wanted);
        let &group = group
            .ok_or_else(|| ILLEGAL.because("the server asks for a group that was not offered"))?;
        ILLEGAL.unless(
            !config.key_shares.contains(&group),
            "the server asks for a key share that it has",
        )?;
        offer.key_shares = vec![KeyShare::generate(group)?];
    }
    offer.narrow_for_retry(suite.hash());
    offer.encode(Some(transcript), cookie)
}

/// Takes the server's answer to a ticket or a stored key, and gives the early secret if it accepted.
fn settle_shortcut<'a>(
    handshake: &mut Handshake<'a>,
    config: &'a Client,
    shortcut: Shortcut<'a>,
    server_hello: &ServerHello<'_>,
) -> Result<Option<EarlySecret>, Error> {
    let suite = handshake.info.cipher_suite;
    let answer = &server_hello.extensions;
    let (takes_stored_key, takes_early_auth) = (
        answer.takes_stored_key.is_some(),
        answer.early_auth.is_some(),
    );
    let takes_key = takes_stored_key || takes_early_auth;
    match (shortcut, answer.selected_psk, &config.stored_server) {
        (_, None, _) if !takes_key => Ok(None),
        (Shortcut::Ticket(ticket, early), Some(index), _) if !takes_key => {
            ILLEGAL.unless(index == 0, "the server chose a ticket that was not offered")?;
            ILLEGAL.unless(
                ticket.hash() == suite.hash(),
                "the server's cipher suite does not fit the ticket",
            )?;
            ticket.restore(&mut handshake.info);
            Ok(Some(early))
        }
        (
            Shortcut::StoredKey(key),
            None,
            Some(StoredServer::PreDistributed {
                chain, algorithm, ..
            }),
        ) if key.early_auth.is_some() || !takes_early_auth => {
            let echoes_all = takes_stored_key && takes_early_auth == key.early_auth.is_some();
            ILLEGAL.unless(
                echoes_all,
                "the server took only one of stored_auth_key and early_auth",
            )?;
            ILLEGAL.unless(
                suite == config.settings.cipher_suites[0],
                "the server took the stored key with another cipher suite than our first",
            )?;
            if let Some(own) = &key.early_auth {
                (handshake.transcript).add(own.message(&config.settings.stock)?.bytes());
            }
            let info = &mut handshake.info;
            (info.mode, info.mutual) = (Mode::KemtlsPdk, key.early_auth.is_some());
            (info.peer_chain, info.peer_key) = (chain.clone(), Some(*algorithm));
            handshake.credential = key.early_auth;
            handshake
                .endpoint
                .log_kem(KemSecret::Certified(Side::Server), &key.ss_s);
            Ok(Some(EarlySecret::new(suite.hash(), key.ss_s.expose())))
        }
        _ => Err(Alert::UNSUPPORTED_EXTENSION
            .because("the server took a ticket or a stored key that was not offered")),
    }
}
