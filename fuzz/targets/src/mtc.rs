//! Merkle Tree Certificates, with the files of their CAs and landmarks.

use base64ct::{Base64, Encoding};
use kemlab_tls::pki::{
    Certificate, Check, Contents, TrustAnchorId,
    mtc::{self, Shape, Trust},
};

use crate::{SEPARATOR, Target, assert_printable, parts, tls::pki};

pub(crate) const TARGET: Target = Target {
    name: "mtc",
    run,
    seeds,
};

/// The labels of an input's first four parts, which are DER so that a change reaches the parsers.
const LABELS: [&str; 4] = [
    "CERTIFICATE PROPERTIES",
    "CERTIFICATE",
    "CERTIFICATE",
    "MTC POLICY",
];

/// Each is the properties, the leaf, its CA, the CA's policy and the landmarks.
fn seeds() -> Vec<Vec<u8>> {
    let both_forms = |(leaf, ca, tree_size, cosigners): (&str, &str, u64, usize)| {
        let shape = Shape::default().with_tree_size(tree_size);
        let shape = shape.and_then(|it| it.with_cosigners(cosigners)).unwrap();
        let issued = mtc::issue(&pki::server(leaf), ca.parse().unwrap(), &shape).unwrap();
        let trust = issued
            .trust
            .revoking(&issued.trust.ca_ids()[0], 7..=9)
            .unwrap();
        [issued.standalone, issued.landmark_relative].map(|identity| {
            let text = identity.chain_to_pem() + &trust.to_pem();
            let bodies = text.split("-----").skip(2).step_by(4);
            let der = bodies.map(|body| Base64::decode_vec(&body.replace('\n', "")).unwrap());
            let landmarks = trust.landmarks_text().into_bytes();
            Vec::from_iter(der.chain([landmarks])).join(SEPARATOR)
        })
    };
    let shapes = [
        ("x25519", "ed25519", 5_400_000, 2),
        ("ed25519", "ecdsa-p256", 3601, 3),
        ("ecdsa-p256", "ed25519", 2, 1),
    ];
    shapes.into_iter().flat_map(both_forms).collect()
}

fn run(input: &[u8]) -> bool {
    let [properties, leaf, ca, policy, landmarks] = Vec::from_iter(parts(input))[..] else {
        return false;
    };
    // A peer's certificate and IDs do not come through a file's checks.
    let leaf = Certificate::from_der(leaf);
    describe(&leaf);
    if let Ok(id) = TrustAnchorId::from_bytes(&landmarks[..landmarks.len().min(9)]) {
        assert_eq!(TrustAnchorId::from_bytes(id.as_bytes()).unwrap(), id);
        assert_printable(id);
    }
    let block = |(label, der): (&str, &[u8])| {
        let body = Base64::encode_string(der);
        format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n")
    };
    let blocks = LABELS.into_iter().zip([properties, leaf.der(), ca, policy]);
    let text = String::from_iter(blocks.map(block));
    let Some(trust) = trust_in(&text, &String::from_utf8_lossy(landmarks)) else {
        return false;
    };
    let again = trust_in(&trust.to_pem(), &trust.landmarks_text()).expect("it survives writing");
    assert_eq!(again.anchor_ids(), trust.anchor_ids());
    let (chain, name) = ([leaf], pki::name());
    let accepts = |trust: &Trust| {
        let verdict = trust.verify(&chain, &Check::server(&name, pki::now()));
        verdict.map_err(assert_printable).is_ok()
    };
    if chain[0].mtc_form() != Some(mtc::Form::Standalone) {
        assert!(
            !accepts(&trust.without_landmarks()),
            "nothing vouches for it"
        );
    }
    let is_accepted = accepts(&trust);
    assert_eq!(accepts(&again), is_accepted);
    is_accepted
}

fn describe(certificate: &Certificate) {
    match certificate.describe() {
        Ok(text) => text.lines().for_each(assert_printable),
        Err(error) => assert_printable(error),
    }
    _ = certificate.mtc_info().map_err(assert_printable);
}

fn trust_in(pem: &str, landmarks: &str) -> Option<Trust> {
    let contents = Contents::parse("input", pem.as_bytes());
    let contents = contents.map_err(assert_printable).ok()?;
    contents.certificates().iter().skip(1).for_each(describe);
    contents
        .properties(0)
        .into_iter()
        .for_each(assert_printable);
    for policy in contents.mtc_policies().map_err(assert_printable).ok()? {
        policy.to_string().lines().for_each(assert_printable);
    }
    let trust = Trust::from_contents(&contents)
        .map_err(assert_printable)
        .ok()??;
    trust
        .with_landmarks_text(landmarks)
        .map_err(assert_printable)
        .ok()
}
