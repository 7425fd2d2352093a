//! Issuers that are the same in every process, so that a corpus stays good from run to run.

use std::{
    sync::LazyLock,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use kemlab_tls::{
    crypto::{KeyAlg, PrivateKey},
    pki::{Identity, ServerName, Template, TrustStore, mtc},
};

const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// The root and the intermediate.
static ISSUERS: LazyLock<[Identity; 2]> = LazyLock::new(|| {
    let key = |seed| {
        let octet_string = [&[4, 32][..], &[seed; 32]].concat();
        PrivateKey::from_parts("ed25519".parse().unwrap(), &octet_string).unwrap()
    };
    let ca = |name| lasting(Template::ca(name, None));
    let root = ca("root").self_signed(key(1)).unwrap();
    let intermediate = ca("intermediate").issue(key(2), &root).unwrap();
    [root, intermediate]
});

fn lasting(template: Template) -> Template {
    template.valid(UNIX_EPOCH + YEAR, UNIX_EPOCH + 200 * YEAR)
}

pub(crate) fn now() -> SystemTime {
    UNIX_EPOCH + 50 * YEAR
}

pub(crate) fn name() -> ServerName {
    "fuzz.test".parse().unwrap()
}

pub(crate) fn trust() -> TrustStore {
    ISSUERS[0].as_trust_store()
}

fn leaf(template: Template, algorithm: &str) -> Identity {
    let key = PrivateKey::generate(algorithm.parse::<KeyAlg>().unwrap()).unwrap();
    lasting(template).issue(key, &ISSUERS[1]).unwrap()
}

pub(crate) fn server(algorithm: &str) -> Identity {
    leaf(Template::server([name()]), algorithm)
}

/// `leaf` with no intermediate and as both Merkle Tree Certificates, and what accepts those two. Their
/// CA is new in each process, so a recorded one is good only until the next.
pub(crate) fn forms(leaf: &Identity) -> ([Identity; 3], mtc::Trust) {
    let issued = mtc::issue(leaf, "ed25519".parse().unwrap(), &mtc::Shape::default()).unwrap();
    let suppressed = (leaf.without_issuers()).under_anchor("32473.9".parse().unwrap());
    (
        [suppressed, issued.standalone, issued.landmark_relative],
        issued.trust,
    )
}

pub(crate) fn client(algorithm: &str) -> Identity {
    leaf(Template::client([name()]), algorithm)
}
