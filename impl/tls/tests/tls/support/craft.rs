//! Messages written by hand, with no help from the stack.

use kemlab_spec::{concat, transcript::message, vector};
use kemlab_tls::{crypto::KemAlg, pki::Certificate};

pub(crate) const SERVER_NAME: u16 = 0;
pub(crate) const SUPPORTED_GROUPS: u16 = 10;
pub(crate) const SIGNATURE_ALGORITHMS: u16 = 13;
pub(crate) const CACHED_INFO: u16 = 25;
pub(crate) const PRE_SHARED_KEY: u16 = 41;
pub(crate) const EARLY_DATA: u16 = 42;
pub(crate) const SUPPORTED_VERSIONS: u16 = 43;
pub(crate) const COOKIE: u16 = 44;
pub(crate) const PSK_KEY_EXCHANGE_MODES: u16 = 45;
pub(crate) const SIGNATURE_ALGORITHMS_CERT: u16 = 50;
pub(crate) const KEY_SHARE: u16 = 51;
pub(crate) const STORED_AUTH_KEY: u16 = 0xff10;
pub(crate) const EARLY_AUTH: u16 = 0xff11;

pub(crate) type Extensions = Vec<(u16, Vec<u8>)>;

pub(crate) fn extension_block(extensions: &[(u16, Vec<u8>)]) -> Vec<u8> {
    let each = extensions
        .iter()
        .flat_map(|(code, body)| concat(&code.to_be_bytes(), &vector(2, body)));
    vector(2, &each.collect::<Vec<_>>())
}

pub(crate) fn code_points(list: impl IntoIterator<Item = u16>) -> Vec<u8> {
    vector(
        2,
        &list
            .into_iter()
            .flat_map(u16::to_be_bytes)
            .collect::<Vec<_>>(),
    )
}

pub(crate) fn key_share(group: KemAlg, key_exchange: &[u8]) -> Vec<u8> {
    concat(&group.code_point().to_be_bytes(), &vector(2, key_exchange))
}

pub(crate) fn certificate(chain: &[Certificate]) -> Vec<u8> {
    let entries = chain
        .iter()
        .flat_map(|certificate| concat(&vector(3, certificate.der()), &[0, 0]));
    message(11, &concat(&[0], &vector(3, &entries.collect::<Vec<_>>())))
}

/// Takes a vector with a length field of `width` bytes off the front of `bytes`.
pub(crate) fn take_vector<'a>(bytes: &mut &'a [u8], width: usize) -> &'a [u8] {
    let len = bytes
        .split_off(..width)
        .unwrap()
        .iter()
        .fold(0, |len, &byte| len << 8 | usize::from(byte));
    bytes.split_off(..len).unwrap()
}

/// Takes an extension block off the front of `bytes`.
pub(crate) fn take_extensions(bytes: &mut &[u8]) -> Extensions {
    let (mut block, mut extensions) = (take_vector(bytes, 2), Vec::new());
    while let Some(&[high, low]) = block.split_off(..2) {
        extensions.push((
            u16::from_be_bytes([high, low]),
            take_vector(&mut block, 2).to_vec(),
        ));
    }
    extensions
}

/// A ClientHello or a ServerHello, taken apart.
#[derive(Clone)]
pub(crate) struct Hello {
    kind: u8,
    pub(crate) random: Vec<u8>,
    pub(crate) session_id: Vec<u8>,
    /// The cipher suites and compression methods, as encoded.
    pub(crate) algorithms: Vec<u8>,
    pub(crate) extensions: Extensions,
}

impl Hello {
    pub(crate) fn parse(message: &[u8]) -> Self {
        let mut rest = &message[38..];
        let session_id = take_vector(&mut rest, 1).to_vec();
        let algorithms = match message[0] {
            1 => concat(
                &vector(2, take_vector(&mut rest, 2)),
                &vector(1, take_vector(&mut rest, 1)),
            ),
            _ => rest.split_off(..3).unwrap().to_vec(),
        };
        let extensions = take_extensions(&mut rest);
        Self {
            kind: message[0],
            random: message[6..38].to_vec(),
            session_id,
            algorithms,
            extensions,
        }
    }

    /// A ServerHello that answers this ClientHello with its first cipher suite.
    pub(crate) fn answer(&self, random: Vec<u8>, mut extensions: Extensions) -> Self {
        extensions.push((SUPPORTED_VERSIONS, vec![3, 4]));
        let algorithms = concat(&self.algorithms[2..4], &[0]);
        Self {
            kind: 2,
            random,
            session_id: self.session_id.clone(),
            algorithms,
            extensions,
        }
    }

    pub(crate) fn get(&self, code: u16) -> Option<&[u8]> {
        self.extensions
            .iter()
            .find(|extension| extension.0 == code)
            .map(|extension| &extension.1[..])
    }

    /// Replaces an extension, or adds it at the front.
    pub(crate) fn set(&mut self, code: u16, body: Vec<u8>) {
        match self
            .extensions
            .iter_mut()
            .find(|extension| extension.0 == code)
        {
            Some(extension) => extension.1 = body,
            None => self.extensions.insert(0, (code, body)),
        }
    }

    pub(crate) fn remove(&mut self, code: u16) {
        self.extensions.retain(|extension| extension.0 != code);
    }

    /// The first key share of a ClientHello.
    pub(crate) fn first_share(&self) -> (KemAlg, &[u8]) {
        let (code, mut rest) = self.get(KEY_SHARE).unwrap()[2..].split_at(2);
        let group = KemAlg::all()
            .find(|group| group.code_point().to_be_bytes() == code)
            .unwrap();
        (group, take_vector(&mut rest, 2))
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let fields = [
            &[3, 3][..],
            &self.random,
            &vector(1, &self.session_id),
            &self.algorithms,
            &extension_block(&self.extensions),
        ];
        message(self.kind, &fields.concat())
    }
}
