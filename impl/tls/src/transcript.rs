//! The transcript hash (RFC 8446, section 4.4.1). Each byte is hashed once.

use kemlab_crypto::{Digest, HashAlg, Hasher};

const MESSAGE_HASH: u8 = 254;

#[derive(Clone)]
pub(crate) struct Transcript(Hasher);

impl Transcript {
    pub(crate) fn new(hash: HashAlg) -> Self {
        Self(Hasher::new(hash))
    }

    /// The transcript before a second ClientHello, in which the first stands as its hash.
    pub(crate) fn after_retry(hash: HashAlg, first_hello: &[u8], retry_request: &[u8]) -> Self {
        let mut transcript = Self::new(hash);
        transcript.add(&[MESSAGE_HASH, 0, 0, hash.output_len() as u8]);
        transcript.add(&hash.digest(first_hello));
        transcript.add(retry_request);
        transcript
    }

    pub(crate) fn add(&mut self, message: &[u8]) {
        self.0.update(message);
    }

    /// `Transcript-Hash` of the messages so far.
    pub(crate) fn hash(&self) -> Digest {
        self.0.current()
    }

    /// `Transcript-Hash` as it would be after `partial`, such as the start of a ClientHello that binders cover.
    pub(crate) fn hash_with(&self, partial: &[u8]) -> Digest {
        let mut copy = self.clone();
        copy.add(partial);
        copy.hash()
    }
}
