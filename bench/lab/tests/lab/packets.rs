//! The messages that the report's packet diagram names.

use crate::plots::{assert_legible, of_kind, report, texts};

/// The words beside the client's line and the server's, with a bar after each burst of packets.
fn remarks(flags: &str) -> [String; 2] {
    let report = report(&format!("rtt=1000 samples=1 {flags}"));
    let plot = of_kind(&report, "timeline")[0];
    assert_legible(plot);
    let words = Vec::from_iter(texts(plot).iter().map(|it| it.words));
    let at = |name| words.iter().position(|&it| it == name).unwrap();
    let sides = [
        at("client") + 1..at("server"),
        at("server") + 1..at("packets with data"),
    ];
    sides.map(|side| {
        let lines = words[side]
            .iter()
            .map(|it| if it.starts_with('(') { "|" } else { it });
        Vec::from_iter(lines).join(" ")
    })
}

#[test]
fn a_flight_over_the_window_is_cut_where_the_window_ends() {
    assert_eq!(
        remarks("pad=20kB"),
        [
            "SYN ClientHello | Finished request |",
            "SYN-ACK ServerHello EncryptedExtensions start of Certificate | \
             end of Certificate CertificateVerify Finished | reply |"
        ]
    );
}

#[test]
fn a_retry_and_the_turns_of_mutual_kemtls_are_named() {
    assert_eq!(
        remarks("leaf=mlkem512 ca=ed25519 client-leaf=mlkem512 retry=yes"),
        [
            "SYN ClientHello | ClientHello | KEMEncapsulation Certificate | Finished request |",
            "SYN-ACK HelloRetryRequest | ServerHello EncryptedExtensions CertificateRequest \
             Certificate | KEMEncapsulation | Finished reply |"
        ]
    );
}

#[test]
fn a_packet_that_is_sent_again_is_never_taken_for_the_next_flight() {
    let mut resent = [false; 2];
    for seed in 1..=12 {
        let sides = remarks(&format!("loss=25 timeout=1000 seed={seed}"));
        let flights = [
            ["ClientHello", "Finished request"],
            [
                "ServerHello EncryptedExtensions Certificate CertificateVerify Finished",
                "reply",
            ],
        ];
        for (side, (said, flights)) in sides.iter().zip(flights).enumerate() {
            let bursts = said
                .split('|')
                .map(|it| it.replace("SYN-ACK", "").replace("SYN", ""));
            let bursts = Vec::from_iter(bursts.map(|it| it.trim().to_owned()));
            let first = bursts
                .iter()
                .filter(|it| !it.is_empty() && !it.ends_with("resent"));
            assert_eq!(Vec::from_iter(first), flights, "seed {seed}: {said}");
            resent[side] |= said.contains("resent");
        }
    }
    assert_eq!(resent, [true; 2]);
}
