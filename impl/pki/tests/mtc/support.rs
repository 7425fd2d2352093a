//! Certificates to test with, and ways to change them.

use std::time::SystemTime;

use base64ct::{Base64, Encoding};
use der::{AnyRef, Decode, Encode, Tag, asn1::BitStringRef};
use kemlab_crypto::{KeyAlg, PublicKey, SigAlg};
use kemlab_pki::{
    Certificate, Check, Contents, Error, Hierarchy, Identity, Invalid, ServerName, Template,
    mtc::{self, Info, Issued, ProofInfo, Shape, Trust},
};

pub(crate) fn name() -> ServerName {
    "mtc.test".parse().unwrap()
}

pub(crate) fn ed25519() -> SigAlg {
    "ed25519".parse().unwrap()
}

/// Two hashes in a standalone certificate, and thirteen in the other.
pub(crate) fn small() -> Shape {
    Shape::default().with_tree_size(5000).unwrap()
}

pub(crate) fn hierarchy(template: &Template, leaf: impl Into<KeyAlg>) -> Hierarchy {
    Hierarchy::generate(template, leaf, ed25519(), ed25519()).unwrap()
}

pub(crate) fn issued(shape: Shape) -> Issued {
    let leaf = hierarchy(&Template::server([name()]), ed25519()).leaf;
    mtc::issue(&leaf, ed25519(), &shape).unwrap()
}

pub(crate) fn both(issued: &Issued) -> [&Identity; 2] {
    [&issued.standalone, &issued.landmark_relative]
}

pub(crate) fn verify(trust: &Trust, leaf: &Certificate) -> Result<PublicKey, Invalid> {
    let chain = std::slice::from_ref(leaf);
    trust.verify(chain, &Check::server(&name(), SystemTime::now()))
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: Result<T, impl ToString>, why: &str) {
    let said = outcome.err().expect(why).to_string();
    assert!(said.contains(why), "{said}");
}

pub(crate) fn proof_of(certificate: &Certificate) -> ProofInfo {
    match certificate.mtc_info() {
        Ok(Some(Info::Proof(proof))) => proof,
        other => panic!("{other:?}"),
    }
}

pub(crate) fn block(text: &str, label: &str) -> Vec<u8> {
    let body = text.split(&format!(" {label}-----")).nth(1).unwrap();
    Base64::decode_vec(&body.replace("-----END", "").replace('\n', "")).unwrap()
}

pub(crate) fn pem(label: &str, bytes: &[u8]) -> String {
    let body = Base64::encode_string(bytes);
    format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
}

pub(crate) fn contents(text: &str) -> Contents {
    Contents::parse("file.pem", text.as_bytes()).unwrap()
}

pub(crate) fn trust_in(text: &str) -> Result<Option<Trust>, Error> {
    Trust::from_contents(&contents(text))
}

pub(crate) fn ca_certificate(trust: &Trust) -> Certificate {
    contents(&trust.to_pem()).certificates()[0].clone()
}

pub(crate) fn elements(der: &[u8]) -> Vec<Vec<u8>> {
    let elements = Vec::<AnyRef<'_>>::from_der(der).unwrap();
    elements.iter().map(|it| it.to_der().unwrap()).collect()
}

pub(crate) fn sequence(elements: &[Vec<u8>]) -> Vec<u8> {
    let contents = elements.concat();
    AnyRef::new(Tag::Sequence, &contents)
        .unwrap()
        .to_der()
        .unwrap()
}

/// With a change to the fields that are signed, or to the bytes of the signature.
pub(crate) fn changed(
    certificate: &Certificate,
    change: impl FnOnce(&mut Vec<Vec<u8>>, &mut Vec<u8>),
) -> Certificate {
    let outer = elements(certificate.der());
    let mut fields = elements(&outer[0]);
    let mut signature = BitStringRef::from_der(&outer[2])
        .unwrap()
        .raw_bytes()
        .to_vec();
    change(&mut fields, &mut signature);
    let signature = BitStringRef::from_bytes(&signature)
        .unwrap()
        .to_der()
        .unwrap();
    Certificate::from_der(sequence(&[sequence(&fields), fields[2].clone(), signature]))
}

/// With a change to the list of cosignatures, each of which has its ID and its lengths.
pub(crate) fn with_cosignatures(
    certificate: &Certificate,
    change: impl FnOnce(&mut Vec<Vec<u8>>),
) -> Certificate {
    const ED25519_COSIGNATURE: usize = 1 + 6 + 2 + 64;
    let list_at = 2 + 12 + 2 + 32 * proof_of(certificate).hashes;
    changed(certificate, |_, proof| {
        let old = proof.split_off(list_at);
        let mut list = Vec::from_iter(old[3..].chunks(ED25519_COSIGNATURE).map(Vec::from));
        change(&mut list);
        let list = list.concat();
        proof.extend(&(list.len() as u32).to_be_bytes()[1..]);
        proof.extend(list);
    })
}
