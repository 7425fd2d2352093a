//! What `inspect` prints for programs.

use std::{
    ops::RangeInclusive,
    time::{SystemTime, UNIX_EPOCH},
};

use kemlab_pki::{
    Certificate, Properties,
    mtc::{DRAFT, Info, PolicyInfo},
};
use serde_json::{Value, json};

pub(super) fn certificate(certificate: &Certificate, properties: Option<&Properties>) -> Value {
    let seconds = |time: SystemTime| time.duration_since(UNIX_EPOCH).ok().map(|it| it.as_secs());
    let mut item = match certificate.info() {
        Ok(info) => json!({
            "subject": info.subject,
            "names": info.names,
            "key": info.algorithm.to_string(),
            "key_bytes": info.public_key_len,
            "is_ca": info.is_ca,
            "issuer": info.issuer,
            "signature": info.signature_algorithm,
            "signature_bytes": info.signature_len,
            "not_before": seconds(info.not_before),
            "not_after": seconds(info.not_after),
        }),
        Err(unusable) => json!({ "problem": unusable.to_string() }),
    };
    item["kind"] = "certificate".into();
    item["bytes"] = certificate.der().len().into();
    match certificate.mtc_info() {
        Ok(info) => item["mtc"] = info.map(mtc).into(),
        Err(malformed) => item["problem"] = malformed.to_string().into(),
    }
    let anchor = |properties: &Properties| {
        json!({
            "id": properties.trust_anchor().map(ToString::to_string),
            "groups": properties.groups(),
            "only_on_request": properties.is_only_on_request(),
        })
    };
    item["anchor"] = properties.map(anchor).into();
    item
}

fn mtc(info: Info) -> Value {
    let signed = |(id, len): &(String, usize)| json!({ "id": id, "signature_bytes": len });
    match info {
        Info::Proof(proof) => json!({
            "draft": DRAFT,
            "form": proof.form.to_string(),
            "ca": proof.ca.to_string(),
            "log": proof.log,
            "index": proof.index,
            "start": proof.subtree.start,
            "end": proof.subtree.end,
            "hashes": proof.hashes,
            "cosigners": Vec::from_iter(proof.cosignatures.iter().map(signed)),
        }),
        Info::Ca(ca) => json!({
            "draft": DRAFT,
            "form": "ca",
            "ca": ca.id.to_string(),
            "signature": ca.signature_algorithm,
            "serials": serials(&ca.serials),
        }),
        _ => json!({ "draft": "earlier" }),
    }
}

pub(super) fn policy(policy: &PolicyInfo) -> Value {
    let cosigners = policy.cosigners.iter();
    let cosigners = cosigners.map(|(id, with)| json!({ "id": id.to_string(), "signature": with }));
    json!({
        "kind": "policy",
        "ca": policy.ca.to_string(),
        "cosigners": Vec::from_iter(cosigners),
        "quorum": policy.quorum,
        "revoked": Vec::from_iter(policy.revoked.iter().map(serials)),
    })
}

/// As text, since many readers of JSON round a number of more than 53 bits.
fn serials(range: &RangeInclusive<u64>) -> Value {
    json!({ "first": range.start().to_string(), "last": range.end().to_string() })
}
