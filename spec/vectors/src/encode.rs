//! The bytes of each message (RFC 8446 §4).

use kemlab_spec::hash::{self, Hash, digest};
use kemlab_spec::machine::{ClientHello, Offer, ServerHello};
use kemlab_spec::transcript::{kind, message, retry_random};
use kemlab_spec::{Bytes, concat, vector};

const MLKEM768: [u8; 2] = [0x02, 0x01];
const MLDSA44: [u8; 2] = [0x09, 0x04];
// These three have no assigned number, and take the private-use ones of kemlab's stack.
const MLKEM768_AUTHENTICATION: [u8; 2] = [0xfe, 0x0f];
const STORED_AUTH_KEY: u16 = 0xff10;
const EARLY_AUTH: u16 = 0xff11;

const SUPPORTED_GROUPS: u16 = 10;
const SIGNATURE_ALGORITHMS: u16 = 13;
const CACHED_INFO: u16 = 25;
const PRE_SHARED_KEY: u16 = 41;
const SUPPORTED_VERSIONS: u16 = 43;
const PSK_KEY_EXCHANGE_MODES: u16 = 45;
const KEY_SHARE: u16 = 51;
/// `CachedInformationType.cert` (RFC 7924 §3).
const CERT: [u8; 1] = [1];

pub(crate) struct Suite {
    pub(crate) name: &'static str,
    pub(crate) key_length: usize,
    code: [u8; 2],
}

pub(crate) fn suite(hash: Hash) -> Suite {
    let (name, key_length, code) = match hash {
        Hash::Sha256 => ("TLS_AES_128_GCM_SHA256", 16, [0x13, 1]),
        Hash::Sha384 => ("TLS_AES_256_GCM_SHA384", 32, [0x13, 2]),
    };
    Suite {
        name,
        key_length,
        code,
    }
}

/// Extensions with their list's length; one whose flag is false is left out.
fn extensions(all: &[(bool, u16, Bytes)]) -> Bytes {
    let present = all.iter().filter(|(present, ..)| *present);
    let encoded = present.flat_map(|(_, code, body)| concat(&code.to_be_bytes(), &vector(2, body)));
    vector(2, &encoded.collect::<Bytes>())
}

fn signature_algorithms() -> (bool, u16, Bytes) {
    (
        true,
        SIGNATURE_ALGORITHMS,
        vector(2, &concat(&MLDSA44, &MLKEM768_AUTHENTICATION)),
    )
}

/// The length of a list of one binder, with its prefixes.
pub(crate) fn binders_length(hash: Hash) -> usize {
    3 + hash::length(hash)
}

/// A ClientHello, with zeros for its binder. `leaf` is the server's certificate.
pub(crate) fn client_hello(
    hash: Hash,
    hello: ClientHello,
    random: &[u8],
    pk_e: &[u8],
    leaf: &[u8],
    ct_s: &[u8],
) -> Bytes {
    let share = if hello.key_share {
        concat(&MLKEM768, &vector(2, pk_e))
    } else {
        vec![]
    };
    let stored = concat(&vector(1, &digest(Hash::Sha256, leaf)), &vector(2, ct_s));
    let identities = vector(2, &concat(&vector(2, b"ticket"), &[0; 4]));
    let binders = vector(2, &vector(1, &vec![0; hash::length(hash)]));
    let resumes = hello.psk != Offer::Absent;
    let extensions = extensions(&[
        (true, SUPPORTED_VERSIONS, vector(1, &[3, 4])),
        (true, SUPPORTED_GROUPS, vector(2, &MLKEM768)),
        signature_algorithms(),
        (true, KEY_SHARE, vector(2, &share)),
        (
            hello.cached_info != Offer::Absent,
            CACHED_INFO,
            vector(2, &concat(&CERT, &fingerprint(leaf))),
        ),
        (
            hello.stored_auth_key != Offer::Absent,
            STORED_AUTH_KEY,
            stored,
        ),
        (hello.early_auth, EARLY_AUTH, vec![]),
        (resumes, PSK_KEY_EXCHANGE_MODES, vector(1, &[1])),
        (resumes, PRE_SHARED_KEY, concat(&identities, &binders)),
    ]);
    let body = [
        &[3, 3],
        random,
        &[0],
        &vector(2, &suite(hash).code),
        &[1, 0],
        &extensions,
    ];
    message(kind::CLIENT_HELLO, &body.concat())
}

fn reply(hash: Hash, taken: ServerHello, random: &[u8], key_share: Bytes) -> Bytes {
    let extensions = extensions(&[
        (true, SUPPORTED_VERSIONS, vec![3, 4]),
        (true, KEY_SHARE, key_share),
        (taken.stored_auth_key, STORED_AUTH_KEY, vec![1]),
        (taken.early_auth, EARLY_AUTH, vec![]),
        (taken.psk, PRE_SHARED_KEY, vec![0, 0]),
    ]);
    let body = [&[3, 3], random, &[0], &suite(hash).code, &[0], &extensions];
    message(kind::SERVER_HELLO, &body.concat())
}

pub(crate) fn server_hello(hash: Hash, taken: ServerHello, random: &[u8], ct_e: &[u8]) -> Bytes {
    reply(hash, taken, random, concat(&MLKEM768, &vector(2, ct_e)))
}

pub(crate) fn hello_retry_request(hash: Hash) -> Bytes {
    reply(
        hash,
        ServerHello::default(),
        &retry_random(),
        MLKEM768.to_vec(),
    )
}

pub(crate) fn encrypted_extensions(cached_info: bool) -> Bytes {
    message(
        kind::ENCRYPTED_EXTENSIONS,
        &extensions(&[(cached_info, CACHED_INFO, vector(2, &CERT))]),
    )
}

pub(crate) fn certificate_request() -> Bytes {
    message(
        kind::CERTIFICATE_REQUEST,
        &concat(&[0], &extensions(&[signature_algorithms()])),
    )
}

pub(crate) fn certificate(leaf: &[u8]) -> Bytes {
    let entry = concat(&vector(3, leaf), &extensions(&[]));
    message(kind::CERTIFICATE, &concat(&[0], &vector(3, &entry)))
}

/// `hash_value<1..255>` of the Certificate message (RFC 7924 §5).
fn fingerprint(leaf: &[u8]) -> Bytes {
    vector(1, &digest(Hash::Sha256, &certificate(leaf)))
}

pub(crate) fn cached_certificate(leaf: &[u8]) -> Bytes {
    message(kind::CERTIFICATE, &fingerprint(leaf))
}

pub(crate) fn certificate_verify(signature: &[u8]) -> Bytes {
    message(
        kind::CERTIFICATE_VERIFY,
        &concat(&MLDSA44, &vector(2, signature)),
    )
}

pub(crate) fn kem_encapsulation(ciphertext: &[u8]) -> Bytes {
    message(
        kind::KEM_ENCAPSULATION,
        &concat(&[0], &vector(2, ciphertext)),
    )
}
