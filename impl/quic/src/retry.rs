//! The integrity tag of a Retry packet (RFC 9001, section 5.8).

use kemlab_tls::crypto::{Aead, AeadKey};

const KEY: [u8; 16] = 0xbe0c690b9f66575a1d766b54e368c84e_u128.to_be_bytes();
const NONCE: [u8; 12] = *b"\x46\x15\x99\xd3\x5d\x63\x2b\xf2\x23\x98\x25\xbb";

/// For the `packet` before the tag, which answers an Initial packet to `first_id`.
pub(crate) fn tag(first_id: &[u8], packet: &[u8]) -> [u8; Aead::TAG_LEN] {
    let (pseudo_packet, mut tag) = (
        [&[first_id.len() as u8], first_id, packet].concat(),
        Vec::new(),
    );
    AeadKey::new(Aead::Aes128Gcm, &KEY)
        .and_then(|key| key.seal(NONCE, &pseudo_packet, &mut tag, 0))
        .expect("the key is one of AES-128");
    tag.try_into().expect("nothing is sealed but the tag")
}
