//! Which IDs name which chains.

use std::{fs, time::SystemTime};

use kemlab_pki::{Check, Identity, Output, Template, TrustAnchorId, TrustStore, mtc::Trust};

use crate::support::*;

fn is_named(identity: &Identity, dotted: &str) -> bool {
    identity.is_named_by(dotted.parse::<TrustAnchorId>().unwrap().as_bytes())
}

#[test]
fn only_a_peer_that_is_up_to_date_names_the_landmark_relative_form() {
    let issued = issued(small());
    let named = |trust: &Trust| {
        let ids = trust.anchor_ids();
        both(&issued).map(|it| ids.iter().any(|id| it.is_named_by(id.as_bytes())))
    };
    let stale = issued.trust.with_stale_landmarks();
    assert_eq!(named(&issued.trust), [true, true]);
    assert_eq!(named(&stale), [true, false]);
    assert_eq!(named(&issued.trust.without_landmarks()), [true, false]);
    assert_eq!(named(&crate::issued(small()).trust), [false, false]);

    let ca = &issued.trust.ca_ids()[0];
    assert_eq!(stale.anchor_ids()[0].to_string(), format!("{ca}.2.1.1"));
    assert_eq!(
        stale.with_stale_landmarks().anchor_ids(),
        std::slice::from_ref(ca)
    );
    for (tail, expected) in [
        (".2.1.300", [true, true]),
        (".2.2.300", [true, false]),
        (".1.1.2", [false, true]),
        (".1.1.3", [false, false]),
        (".2.1", [false, false]),
    ] {
        let found = both(&issued).map(|it| is_named(it, &format!("{ca}{tail}")));
        assert_eq!(found, expected, "{tail}");
    }
    assert!(both(&issued).iter().all(|it| it.is_only_on_request()));
}

#[test]
fn a_store_that_names_an_intermediate_accepts_the_leaf_alone() {
    let (pki, name) = (hierarchy(&Template::server([name()]), ed25519()), name());
    let (id, check) = (
        "32473.9".parse::<TrustAnchorId>().unwrap(),
        Check::server(&name, SystemTime::now()),
    );
    let short = pki.leaf.without_issuers().under_anchor(id.clone());
    assert!(short.is_only_on_request() && is_named(&short, "32473.9"));
    assert!(!pki.leaf.is_only_on_request() && !is_named(&pki.leaf, "32473.9"));
    assert!(!short.as_fallback().is_only_on_request() && is_named(&short.as_fallback(), "32473.9"));
    assert_eq!(
        pki.leaf
            .under_anchor(id.clone())
            .without_issuers()
            .trust_anchor(),
        None
    );
    assert_fails(
        pki.trust_root().verify(short.chain(), &check),
        "neither trusted nor",
    );

    let folder = tempfile::tempdir().unwrap();
    let (path, intermediate) = (
        folder.path().join("roots.pem"),
        pki.intermediate.certificate(),
    );
    fs::write(
        &path,
        pki.root.chain_to_pem() + &intermediate.to_pem_named(&id),
    )
    .unwrap();
    let built = pki.trust_root().naming(intermediate.clone(), id.clone());
    for store in [built.unwrap(), TrustStore::load(&path).unwrap()] {
        assert_eq!(store.anchor_ids(), std::slice::from_ref(&id));
        store.verify(short.chain(), &check).unwrap();
        store.verify(pki.leaf.chain(), &check).unwrap();
    }
    fs::write(&path, short.chain_to_pem()).unwrap();
    assert_eq!(TrustStore::load(&path).unwrap().anchor_ids(), []);
}

#[test]
fn an_identity_keeps_its_properties_in_a_file() {
    let (issued, folder) = (issued(small()), tempfile::tempdir().unwrap());
    let output = Output::new(folder.path(), true);
    let key = output.key("key.pem", issued.standalone.key()).unwrap();
    let load = |text: &str| Identity::load(output.text("chain.pem", text).unwrap(), &key);
    let group = format!("{}.2.1.7", issued.trust.ca_ids()[0]);
    let texts = both(&issued).map(|it| it.chain_to_pem());
    let bare = both(&issued).map(|it| it.certificate().to_pem());
    for (text, identity) in texts
        .iter()
        .chain(&bare[..1])
        .zip(both(&issued).iter().cycle())
    {
        let read = load(text).unwrap();
        assert_eq!(read.chain_to_pem(), identity.chain_to_pem());
        assert!(read.is_only_on_request() && is_named(&read, &group));
    }
    assert_fails(
        load(&bare[1]),
        "name its landmark, but no CERTIFICATE PROPERTIES",
    );

    let with = |list: &[u8]| load(&(pem("CERTIFICATE PROPERTIES", list) + &bare[1]));
    let unknown_property = with(&[0, 9, 0, 0, 0, 1, 7, 0, 9, 0, 0]).unwrap();
    assert!(is_named(&unknown_property, "7") && unknown_property.is_only_on_request());
    assert_fails(with(&[0, 9, 0, 2, 0, 0, 0, 0, 0, 1, 7]), "out of order");
    assert_fails(with(&[0, 5, 0, 0, 0, 1, 0x87]), "ID is malformed");
    assert_fails(
        with(&[0, 8, 0, 1, 0, 4, 0, 2, 1, 7]),
        "groups are malformed",
    );
    assert_fails(with(&[0, 5, 0, 2, 0, 1, 0]), "not empty");
    let after = bare[1].clone() + &texts[1].replace(&bare[1], "");
    assert_fails(load(&after), "no certificate follows it");
}
