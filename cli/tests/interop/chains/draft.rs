//! Certificates written field by field, with none of kemlab's X.509 code.

use kemlab_crypto::{HashAlg, PrivateKey, SigAlg};
use kemlab_pki::Certificate;

use super::HOST;

pub(super) const UTF8: u8 = 0x0c;
pub(super) const PRINTABLE: u8 = 0x13;
pub(super) const NULL: &[u8] = &[5, 0];

pub(super) fn tlv(tag: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    let len = content.len().to_be_bytes();
    let len: Vec<_> = len.into_iter().skip_while(|&byte| byte == 0).collect();
    match content.len() {
        short @ ..128 => [&[tag, short as u8], content].concat(),
        _ => [&[tag, 0x80 | len.len() as u8], &len[..], content].concat(),
    }
}

pub(super) fn sequence(parts: &[&[u8]]) -> Vec<u8> {
    tlv(0x30, parts.concat())
}

pub(super) fn oid(dotted: &str) -> Vec<u8> {
    let mut arcs: Vec<u64> = dotted.split('.').map(|arc| arc.parse().unwrap()).collect();
    arcs[1] += 40 * arcs[0];
    let base128 = |&arc: &u64| {
        let digits = (0..=arc.max(1).ilog2() / 7).rev();
        digits.map(move |at| (arc >> (7 * at)) as u8 & 0x7f | u8::from(at > 0) << 7)
    };
    tlv(6, arcs[1..].iter().flat_map(base128).collect::<Vec<_>>())
}

pub(super) fn spki(identifier: &[u8], key: &[u8]) -> Vec<u8> {
    sequence(&[identifier, &tlv(3, [&[0], key].concat())])
}

/// A name such as `O=Lab/CN=a+OU=b`, whose values `encode` writes.
pub(super) fn name_with(text: &str, encode: impl Fn(&str) -> Vec<u8>) -> Vec<u8> {
    let attribute = |text: &str| {
        let (kind, value) = text.split_once('=').unwrap();
        match kind {
            "CN" => sequence(&[&oid("2.5.4.3"), &encode(value)]),
            "O" => sequence(&[&oid("2.5.4.10"), &encode(value)]),
            "OU" => sequence(&[&oid("2.5.4.11"), &encode(value)]),
            "mail" => sequence(&[&oid("1.2.840.113549.1.9.1"), &tlv(0x16, value)]),
            _ => panic!("no attribute {kind}"),
        }
    };
    let rdn = |text: &str| {
        let mut attributes: Vec<_> = text.split('+').map(attribute).collect();
        attributes.sort();
        tlv(0x31, attributes.concat())
    };
    let rdns = text.split_terminator('/').flat_map(rdn);
    tlv(0x30, rdns.collect::<Vec<_>>())
}

pub(super) fn name(text: &str) -> Vec<u8> {
    name_with(text, |value| tlv(UTF8, value))
}

/// A certificate before it is signed.
pub(super) struct Draft {
    pub(super) subject: Vec<u8>,
    /// The issuer's name, if it is not the issuer's subject byte for byte.
    pub(super) issuer: Option<Vec<u8>>,
    pub(super) key: PrivateKey,
    pub(super) spki: Vec<u8>,
    /// The signature's identifier and the TLS scheme that makes it, if not the issuer's usual ones.
    pub(super) signature: Option<(Vec<u8>, Option<u16>)>,
    pub(super) not_before: &'static str,
    extensions: Vec<(&'static str, bool, Vec<u8>)>,
}

impl Draft {
    fn new(subject: &str) -> Self {
        let key = PrivateKey::generate(SigAlg::ECDSA_P256).unwrap();
        Self {
            subject: name(subject),
            issuer: None,
            spki: key.spki(),
            key,
            signature: None,
            not_before: "200101000000Z",
            extensions: Vec::new(),
        }
    }

    pub(super) fn ca(subject: &str) -> Self {
        Self::new(subject)
            .with("2.5.29.19", true, sequence(&[&[1, 1, 0xff]]))
            .with("2.5.29.15", true, vec![3, 2, 1, 6])
    }

    pub(super) fn leaf(subject: &str) -> Self {
        Self::new(subject).with("2.5.29.17", false, sequence(&[&tlv(0x82, HOST)]))
    }

    pub(super) fn with(mut self, oid: &'static str, critical: bool, value: Vec<u8>) -> Self {
        self.extensions.retain(|extension| extension.0 != oid);
        self.extensions.push((oid, critical, value));
        self
    }

    pub(super) fn with_key(self, key: PrivateKey) -> Self {
        let spki = key.spki();
        Self { key, spki, ..self }
    }

    pub(super) fn signed_by(&self, issuer: &Self) -> Certificate {
        let key_id = |draft: &Self| HashAlg::Sha256.digest(draft.key.public_key())[..20].to_vec();
        let key_ids = [
            ("2.5.29.14", false, tlv(4, key_id(self))),
            ("2.5.29.35", false, sequence(&[&tlv(0x80, key_id(issuer))])),
        ];
        let extensions =
            (self.extensions.iter().chain(&key_ids)).flat_map(|(id, critical, value)| {
                let critical: &[u8] = if *critical { &[1, 1, 0xff] } else { &[] };
                sequence(&[&oid(id), critical, &tlv(4, value)])
            });
        let usual = (issuer.key.certificate_signature_id().unwrap(), None);
        let (id, scheme) = self.signature.clone().unwrap_or(usual);
        let tbs = sequence(&[
            &tlv(0xa0, [2, 1, 2]),
            &tlv(2, [&[1], &key_id(self)[..8]].concat()),
            &id,
            self.issuer.as_ref().unwrap_or(&issuer.subject),
            &sequence(&[&tlv(0x17, self.not_before), &tlv(0x18, "99991231235959Z")]),
            &self.subject,
            &self.spki,
            &tlv(0xa3, tlv(0x30, extensions.collect::<Vec<_>>())),
        ]);
        let signature = match scheme {
            Some(scheme) => issuer.key.sign(scheme, &tbs),
            None => issuer.key.sign_certificate(&tbs),
        };
        let signature = tlv(3, [vec![0], signature.unwrap()].concat());
        Certificate::from_der(sequence(&[&tbs, &id, &signature]))
    }
}

/// A path from its root down, in which each signs the next.
pub(super) fn path(drafts: &[Draft]) -> Vec<Certificate> {
    let sign = |at: usize| drafts[at].signed_by(&drafts[at.saturating_sub(1)]);
    (0..drafts.len()).map(sign).collect()
}
