//! The signature schemes that we offer, and the chain that a peer's offer gets it.

use super::{CLASSICAL, OpenSsl, POST_QUANTUM, each, own_flags};
use crate::peer::issue_pair;
use crate::support::{KEMLAB, identity};

const SIGNATURE_ALGORITHMS: u16 = 13;
const SIGNATURE_ALGORITHMS_CERT: u16 = 50;
/// ECDSA on P-256 and P-384, RSA-PSS with SHA-256, Ed25519, and the three sets of ML-DSA.
const COMMON: [u16; 7] = [0x0403, 0x0503, 0x0804, 0x0807, 0x0904, 0x0905, 0x0906];

/// The body of the first handshake message called `name` in what `-msg` printed.
fn message(printed: &str, name: &str) -> Vec<u8> {
    let (_, rest) = printed.split_once(&format!("], {name}\n")).expect(printed);
    let dump = rest.lines().take_while(|line| line.starts_with("    "));
    let bytes = dump.flat_map(str::split_whitespace).skip(4);
    bytes
        .map(|byte| u8::from_str_radix(byte, 16).unwrap())
        .collect()
}

/// Takes a vector whose length has `width` bytes off the front.
fn vector<'a>(bytes: &mut &'a [u8], width: usize) -> &'a [u8] {
    let len = bytes.split_off(..width).unwrap().iter();
    let len = len.fold(0, |len, &byte| len << 8 | usize::from(byte));
    bytes.split_off(..len).unwrap()
}

fn code(bytes: &[u8]) -> u16 {
    u16::from_be_bytes(bytes.try_into().unwrap())
}

/// OpenSSL 4.0 reads 128 entries of a list, and wolfSSL 5.5 reads 19.
fn assert_lists_are_readable(mut extensions: &[u8]) {
    let mut seen = Vec::new();
    while let Some(kind) = extensions.split_off(..2).map(code) {
        let mut body = vector(&mut extensions, 2);
        if [SIGNATURE_ALGORITHMS, SIGNATURE_ALGORITHMS_CERT].contains(&kind) {
            let list: Vec<_> = vector(&mut body, 2).chunks(2).map(code).collect();
            let is_early = |scheme| list.iter().take(16).any(|early| early == scheme);
            assert!(
                list.len() <= 128 && COMMON.iter().all(is_early),
                "extension {kind} has {} entries: {list:04x?}",
                list.len()
            );
            seen.push(kind);
        }
    }
    assert!(seen.contains(&SIGNATURE_ALGORITHMS));
}

#[test]
fn our_client_hello_lists_at_most_128_schemes_with_the_common_ones_first() {
    for openssl in each(CLASSICAL) {
        let folder = &openssl.folder;
        folder.ok(KEMLAB, "pki --leaf ed25519 --ca ed25519");
        let (theirs, address) = openssl.s_server(&format!("{} -naccept 1 -msg", own_flags("pki")));
        folder.run(KEMLAB, &format!("client {address} --trust pki/root.pem"));
        let hello = message(&theirs.finish("").stdout, "ClientHello");
        // After the version and the random come the session, the suites, the compression methods
        // and the extensions.
        let mut rest = &hello[34..];
        let [.., extensions] = [1, 2, 1, 2].map(|width| vector(&mut rest, width));
        assert_lists_are_readable(extensions);
    }
}

#[test]
fn our_certificate_request_lists_at_most_128_schemes_with_the_common_ones_first() {
    for openssl in each(CLASSICAL) {
        issue_pair(&openssl.folder, "ed25519", "ed25519");
        let flags = format!("{} --trust client/root.pem", identity("server"));
        let (_ours, address) = openssl.folder.serve(&flags);
        let printed = openssl.s_client(&address, "-CAfile server/root.pem -msg");
        let request = message(&printed.stdout, "CertificateRequest");
        let mut rest = &request[..];
        let [_context, extensions] = [1, 2].map(|width| vector(&mut rest, width));
        assert_lists_are_readable(extensions);
    }
}

/// Serves both `leaves`, in either order. Each offer must get the leaf that is named beside it.
fn assert_chooses(openssl: &OpenSsl, leaves: [&str; 2], offers: &[(&str, &str)]) {
    let folder = &openssl.folder;
    for leaf in leaves {
        folder.ok(
            KEMLAB,
            &format!("pki --force --leaf {leaf} --ca ecdsa-p256 --out {leaf}"),
        );
    }
    let [first, second] = leaves.map(identity);
    for flags in [format!("{first} {second}"), format!("{second} {first}")] {
        let (_ours, address) = folder.serve(&flags);
        for (offer, leaf) in offers {
            println!("`{offer}` to `{flags}`");
            // Each leaf has a root of its own, so the other one would not verify.
            openssl
                .s_client(&address, &format!("-CAfile {leaf}/root.pem {offer}"))
                .says(&["Hello from kemlab."]);
        }
    }
}

#[test]
fn of_an_rsa_and_an_ecdsa_leaf_a_client_gets_the_one_that_it_lists_first() {
    for openssl in each(CLASSICAL) {
        let offers = [
            (
                "-sigalgs rsa_pss_rsae_sha256:ecdsa_secp256r1_sha256",
                "rsa2048",
            ),
            (
                "-sigalgs ecdsa_secp256r1_sha256:rsa_pss_rsae_sha256",
                "ecdsa-p256",
            ),
        ];
        assert_chooses(&openssl, ["rsa2048", "ecdsa-p256"], &offers);
    }
}

#[test]
fn of_an_ml_dsa_and_an_ecdsa_leaf_only_a_client_that_prefers_ml_dsa_gets_it() {
    let leaves = ["mldsa65", "ecdsa-p256"];
    for openssl in each(CLASSICAL).filter(|openssl| openssl.version < POST_QUANTUM) {
        assert_chooses(&openssl, leaves, &[("", "ecdsa-p256")]);
    }
    for openssl in each(POST_QUANTUM) {
        let offers = [
            ("", "mldsa65"),
            ("-sigalgs mldsa65:ecdsa_secp256r1_sha256", "mldsa65"),
            ("-sigalgs ecdsa_secp256r1_sha256:mldsa65", "ecdsa-p256"),
            ("-sigalgs ecdsa_secp256r1_sha256", "ecdsa-p256"),
        ];
        assert_chooses(&openssl, leaves, &offers);
    }
}
