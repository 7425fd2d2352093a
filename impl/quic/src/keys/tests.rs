//! The values that RFC 9001 prints in appendix A (M. Thomson and S. Turner, IETF, 2021).

use kemlab_tls::crypto::Secret;

use super::*;
use crate::retry;

const ID: &str = "8394c8f03e515708";

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(String::from_iter(text.split_whitespace())).unwrap()
}

/// The packet that `sender` makes, once `receiver` has opened it again.
fn protected(sender: &Keys, receiver: &Keys, number: u64, header: &str, payload: &[u8]) -> Vec<u8> {
    let header = bytes(header);
    let number_at = header.len() - 1 - usize::from(header[0] & 3);
    let mut packet = [&header, payload, &[0; Aead::TAG_LEN]].concat();
    sender
        .packet
        .local
        .encrypt(number, &mut packet, header.len());
    sender.header.local.encrypt(number_at, &mut packet);

    let mut copy = BytesMut::from(&packet[..]);
    receiver.header.remote.decrypt(number_at, &mut copy);
    assert_eq!(copy.split_to(header.len()), header);
    let open = |number, payload: &mut _| receiver.packet.remote.decrypt(number, &header, payload);
    assert!(open(number + 1, &mut copy.clone()).is_err());
    open(number, &mut copy).unwrap();
    assert_eq!(copy, payload);
    packet
}

fn initial_keys() -> [Keys; 2] {
    [Side::Client, Side::Server].map(|side| initial(&bytes(ID), side))
}

#[test]
fn the_initial_keys_are_the_printed_ones() {
    let secret = HashAlg::Sha256.extract(INITIAL_SALT, &bytes(ID));
    let printed = "7db5df06e7a69e432496adedb0085192 3595221596ae2ae9fb8115c1e9ed0a44";
    assert_eq!(secret.expose(), bytes(printed));
    let secret = LevelSecret::new(CipherSuite::Aes128GcmSha256, secret).unwrap();
    for (label, printed) in [
        (
            b"client in",
            "1f369613dd76d5467730efcbe3b1a22d fa044b2f42a3fd3b46fb255c 9f50449e04a0e810283a1e9933adedd2",
        ),
        (
            b"server in",
            "cf3a5331653c364c88f0f379b6067e37 0ac1493ca1905853b0bba03e c206b8d9b9f0f37644430b490eeaa314",
        ),
    ] {
        let parts = [("quic key", 16), ("quic iv", 12), ("quic hp", 16)];
        let expand = |(part, len): (&str, _)| secret.derive(label).expand(part.as_bytes(), len);
        let ours = parts.map(|part| expand(part).expose().to_vec());
        assert_eq!(ours.concat(), bytes(printed));
    }
}

/// Its tag covers the bytes between the two ends that are compared.
#[test]
fn the_clients_initial_packet_is_the_printed_one() {
    let mut payload = bytes(
        "060040f1010000ed0303ebf8fa56f129 39b9584a3896472ec40bb863cfd3e868
         04fe3a47f06a2b69484c000004130113 02010000c000000010000e00000b6578
         616d706c652e636f6dff01000100000a 00080006001d00170018001000070005
         04616c706e0005000501000000000033 00260024001d00209370b2c9caa47fba
         baf4559fedba753de171fa71f50f1ce1 5d43e994ec74d748002b000302030400
         0d0010000e0403050306030203080408 050806002d00020101001c0002400100
         3900320408ffffffffffffffff050480 00ffff07048000ffff08011001048000
         75300901100f088394c8f03e51570806 048000ffff",
    );
    payload.resize(1162, 0);
    let [client, server] = initial_keys();
    let header = "c300000001088394c8f03e5157080000449e00000002";
    let packet = protected(&client, &server, 2, header, &payload);
    let start = "c000000001088394c8f03e5157080000 449e7b9aec34d1b1c98dd7689fb8ec11 d242b123dc9bd8bab936b47d92ec356c";
    let end = "8b4c8d169a44e55c88d4a9a7f9474241 e221af44860018ab0856972e194cd934";
    assert_eq!(
        (&packet[..48], &packet[1168..]),
        (&bytes(start)[..], &bytes(end)[..])
    );
}

#[test]
fn the_servers_initial_packet_is_the_printed_one() {
    let payload = bytes(
        "02000000000600405a020000560303ee fce7f7b37ba1d1632e96677825ddf739
         88cfc79825df566dc5430b9a045a1200 130100002e00330024001d00209d3c94
         0d89690b84d08a60993c144eca684d10 81287c834d5311bcf32bb9da1a002b00
         020304",
    );
    let printed = bytes(
        "cf000000010008f067a5502a4262b500 4075c0d95a482cd0991cd25b0aac406a
         5816b6394100f37a1c69797554780bb3 8cc5a99f5ede4cf73c3ec2493a1839b3
         dbcba3f6ea46c5b7684df3548e7ddeb9 c3bf9c73cc3f3bded74b562bfb19fb84
         022f8ef4cdd93795d77d06edbb7aaf2f 58891850abbdca3d20398c276456cbc4
         2158407dd074ee",
    );
    let [client, server] = initial_keys();
    let header = "c1000000010008f067a5502a4262b50040750001";
    assert_eq!(protected(&server, &client, 1, header, &payload), printed);
}

#[test]
fn the_retry_packet_has_the_printed_tag() {
    let packet = bytes("ff000000010008f067a5502a4262b574 6f6b656e");
    let printed = bytes("04a265ba2eff4d829058fb3f0f2496ba");
    assert_eq!(retry::tag(&bytes(ID), &packet)[..], printed);
}

#[test]
fn the_short_packet_and_the_next_secret_are_the_printed_ones() {
    let secrets = |text| {
        let secret = Secret::new(&bytes(text)).unwrap();
        let local = LevelSecret::new(CipherSuite::ChaCha20Poly1305Sha256, secret).unwrap();
        let remote = local.clone();
        Secrets { local, remote }
    };
    let packet = |of: &Secrets| protected(&of.keys(), &of.keys(), 654_360_564, "4200bff4", &[1]);
    let mut ours = secrets("9ac312a7f877468ebe69422748ad00a1 5443f18203a07d6060f688f30f21632b");
    assert_eq!(
        packet(&ours),
        bytes("4cfe4189655e5cd55c41f69080575d7999c25a5bfb")
    );
    ours.update();
    let next = secrets("1223504755036d556342ee9361d25342 1a826c9ecdf3c7148684b36b714881f9");
    assert_eq!(packet(&ours), packet(&next));
}
