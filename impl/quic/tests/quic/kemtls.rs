//! What a KEMTLS client has between its own Finished and the server's.

use std::time::Duration;

use kemlab_quic::tls::{Authentication, Mode};

use crate::{
    meddling::{self, ONE_RTT},
    support::*,
};

fn with_finished(edit: fn(&mut Vec<u8>)) -> Pair {
    let pki = server_pki("mlkem768", "mldsa44");
    Pair::new(
        quic_client(client(&pki)),
        meddling::server(server(&pki), (ONE_RTT, edit)),
    )
}

#[tokio::test]
async fn the_client_can_wait_for_explicit_authentication() {
    let [ours, _theirs] = with_finished(|_| ()).attempt().await.map(Result::unwrap);
    let info = in_time(progress(&ours).complete()).await.unwrap();
    assert_eq!(
        (info.mode, info.peer_authentication),
        (Mode::Kemtls, Authentication::Explicit)
    );
    assert!(exported(&ours).is_some());
}

#[tokio::test]
async fn a_server_that_withholds_its_finished_stays_implicitly_authenticated() {
    let [ours, theirs] = with_finished(Vec::clear)
        .attempt()
        .await
        .map(Result::unwrap);
    in_time(async { tokio::join!(ask(&ours), echo(&theirs)) }).await;
    let progress = progress(&ours);
    assert_eq!(
        progress.info().peer_authentication,
        Authentication::Implicit
    );
    assert!(exported(&ours).is_none());
    let waited = tokio::time::timeout(Duration::from_millis(100), progress.complete());
    assert!(waited.await.is_err());
}

#[tokio::test]
async fn a_wrong_finished_ends_the_wait_and_the_connection() {
    const DECRYPT_ERROR: u64 = 0x133;
    let pair = with_finished(|finished| finished[4] ^= 1);
    assert_eq!(pair.fails().await, [DECRYPT_ERROR; 2]);
    let [ours, _theirs] = pair.attempt().await;
    assert!(in_time(progress(&ours.unwrap()).complete()).await.is_none());
}

#[tokio::test]
async fn what_quic_cannot_carry_is_refused_with_the_reason() {
    let (pki, user) = (
        server_pki("mlkem512", "mldsa44"),
        client_pki("mlkem512", "mldsa44"),
    );
    let mutual = || server(&pki).require_client_certificate(user.trust_root());
    let refused = kemlab_quic::server_config(mutual().build().unwrap()).unwrap_err();
    assert!(
        refused.to_string().contains("no encryption level"),
        "{refused}"
    );
    let waiting = client(&pki).wait_for_explicit_authentication(true);
    let refused = kemlab_quic::client_config(waiting.build().unwrap()).unwrap_err();
    assert!(
        refused.to_string().contains("have the application wait"),
        "{refused}"
    );

    // A client's KEM key goes unused, and a server that has both kinds of key signs.
    let stored = client(&pki)
        .server_chain(pki.leaf.chain())
        .identity(user.leaf.clone());
    let info_of = |ends: [quinn::Connection; 2]| info(&ends[1]);
    let info = info_of(Pair::of(stored, server(&pki)).works().await);
    assert_eq!((info.mode, info.mutual), (Mode::KemtlsPdk, false));
    let (signing, signer) = (
        server_pki("mldsa44", "mldsa44"),
        client_pki("mldsa44", "mldsa44"),
    );
    let theirs = server(&pki).identity(signing.leaf.clone());
    let ours = client(&signing)
        .identity(signer.leaf.clone())
        .identity(user.leaf.clone());
    let pair = Pair::of(ours, theirs.require_client_certificate(signer.trust_root()));
    let info = info_of(pair.works().await);
    assert_eq!((info.mode, info.mutual), (Mode::Tls13, true));
}
