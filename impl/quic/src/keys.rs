//! Packet and header protection (RFC 9001, section 5).

use aws_lc_rs::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey, quic};
use bytes::BytesMut;
use kemlab_tls::{
    CipherSuite, Side,
    crypto::{Aead, HashAlg},
    quic::LevelSecret,
};
use quinn_proto::crypto::{self, CryptoError, KeyPair, Keys};
use zeroize::Zeroizing;

const INITIAL_SALT: &[u8] =
    b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a";
const SAMPLE_LEN: usize = 16;
const LONGEST_PACKET_NUMBER: usize = 4;
const FITS: &str = "the key is as long as its algorithm asks";

/// Both directions' secrets at one level.
pub(crate) struct Secrets {
    pub(crate) local: LevelSecret,
    pub(crate) remote: LevelSecret,
}

/// The keys of Initial packets, which follow from the connection `id` that the client first chose.
pub(crate) fn initial(id: &[u8], side: Side) -> Keys {
    let secret = HashAlg::Sha256.extract(INITIAL_SALT, id);
    let secret = LevelSecret::new(CipherSuite::Aes128GcmSha256, secret).expect(FITS);
    let [local, remote] = [side, side.peer()].map(|sender| match sender {
        Side::Client => secret.derive(b"client in"),
        Side::Server => secret.derive(b"server in"),
    });
    Secrets { local, remote }.keys()
}

impl Secrets {
    pub(crate) fn keys(&self) -> Keys {
        let header = KeyPair {
            local: Box::new(HeaderKey::new(&self.local)) as _,
            remote: Box::new(HeaderKey::new(&self.remote)) as _,
        };
        let packet = self.packet_keys();
        Keys { header, packet }
    }

    pub(crate) fn packet_keys(&self) -> KeyPair<Box<dyn crypto::PacketKey>> {
        KeyPair {
            local: Box::new(PacketKey::new(&self.local)),
            remote: Box::new(PacketKey::new(&self.remote)),
        }
    }

    /// Moves on to the next key phase (section 6.1).
    pub(crate) fn update(&mut self) {
        for secret in [&mut self.local, &mut self.remote] {
            *secret = secret.derive(b"quic ku");
        }
    }
}

fn algorithms(suite: CipherSuite) -> (&'static aead::Algorithm, &'static quic::Algorithm) {
    match suite.aead() {
        Aead::Aes128Gcm => (&aead::AES_128_GCM, &quic::AES_128),
        Aead::Aes256Gcm => (&aead::AES_256_GCM, &quic::AES_256),
        Aead::ChaCha20Poly1305 => (&aead::CHACHA20_POLY1305, &quic::CHACHA20),
        other => unreachable!("{other:?} has no header protection"),
    }
}

struct PacketKey {
    key: LessSafeKey,
    iv: Zeroizing<[u8; Aead::NONCE_LEN]>,
    is_gcm: bool,
}

impl PacketKey {
    fn new(secret: &LevelSecret) -> Self {
        let (algorithm, _) = algorithms(secret.suite());
        let key = secret.expand(b"quic key", algorithm.key_len());
        let mut iv = Zeroizing::new([0; Aead::NONCE_LEN]);
        iv.copy_from_slice(secret.expand(b"quic iv", Aead::NONCE_LEN).expose());
        Self {
            key: LessSafeKey::new(UnboundKey::new(algorithm, key.expose()).expect(FITS)),
            iv,
            is_gcm: secret.suite().aead() != Aead::ChaCha20Poly1305,
        }
    }

    fn nonce(&self, packet: u64) -> Nonce {
        let mut nonce = *self.iv;
        xor(&mut nonce[4..], &packet.to_be_bytes());
        Nonce::assume_unique_for_key(nonce)
    }
}

fn xor(bytes: &mut [u8], mask: &[u8]) {
    (bytes.iter_mut().zip(mask)).for_each(|(byte, mask)| *byte ^= mask);
}

/// The limits are those of section 6.6.
impl crypto::PacketKey for PacketKey {
    fn encrypt(&self, packet: u64, buffer: &mut [u8], header_len: usize) {
        let (header, rest) = buffer.split_at_mut(header_len);
        let (payload, room) = rest.split_at_mut(rest.len() - Aead::TAG_LEN);
        let tag =
            (self.key).seal_in_place_separate_tag(self.nonce(packet), Aad::from(header), payload);
        room.copy_from_slice(
            tag.expect("a packet is far below the AEAD's limit")
                .as_ref(),
        );
    }

    fn decrypt(
        &self,
        packet: u64,
        header: &[u8],
        payload: &mut BytesMut,
    ) -> Result<(), CryptoError> {
        let opened = (self.key).open_in_place(self.nonce(packet), Aad::from(header), payload);
        let len = opened?.len();
        payload.truncate(len);
        Ok(())
    }

    fn tag_len(&self) -> usize {
        Aead::TAG_LEN
    }

    fn confidentiality_limit(&self) -> u64 {
        if self.is_gcm { 1 << 23 } else { u64::MAX }
    }

    fn integrity_limit(&self) -> u64 {
        if self.is_gcm { 1 << 52 } else { 1 << 36 }
    }
}

struct HeaderKey(quic::HeaderProtectionKey);

impl HeaderKey {
    fn new(secret: &LevelSecret) -> Self {
        let (_, algorithm) = algorithms(secret.suite());
        let key = secret.expand(b"quic hp", algorithm.key_len());
        Self(quic::HeaderProtectionKey::new(algorithm, key.expose()).expect(FITS))
    }

    /// Puts the mask on, or takes it off (section 5.4.1). The first byte tells the length of the
    /// packet number, but only while it is not masked.
    fn apply(&self, number_at: usize, packet: &mut [u8], is_masked: bool) {
        let (header, rest) = packet.split_at_mut(number_at + LONGEST_PACKET_NUMBER);
        let mask = self.0.new_mask(&rest[..SAMPLE_LEN]);
        let [first_mask, number_mask @ ..] = mask.expect("the sample has its length");
        let (before, is_long) = (header[0], header[0] & 0x80 != 0);
        header[0] ^= first_mask & if is_long { 0x0f } else { 0x1f };
        let last = if is_masked { header[0] } else { before } & 3;
        // Every length takes the same time (section 9.5).
        for ((byte, mask), place) in header[number_at..].iter_mut().zip(number_mask).zip(0..) {
            *byte ^= mask & u8::from(place <= last).wrapping_neg();
        }
    }
}

impl crypto::HeaderKey for HeaderKey {
    fn decrypt(&self, number_at: usize, packet: &mut [u8]) {
        self.apply(number_at, packet, true);
    }

    fn encrypt(&self, number_at: usize, packet: &mut [u8]) {
        self.apply(number_at, packet, false);
    }

    fn sample_size(&self) -> usize {
        SAMPLE_LEN
    }
}

#[cfg(test)]
mod tests;
