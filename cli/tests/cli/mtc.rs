//! The commands with Merkle Tree Certificates and a named intermediate.

use std::{collections::HashSet, time::SystemTime};

use kemlab_pki::{Check, Identity, TrustStore, mtc};
use serde_json::json as value;
use tempfile::TempDir;

use super::{json, kemlab, refusal, stderr, stdout};

fn issued(flags: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    stdout(kemlab(&format!("pki --out . {flags}")).current_dir(&folder));
    folder
}

#[test]
fn every_chain_that_pki_writes_is_for_one_key_and_verifies_under_its_own_files() {
    let folder = issued("--mtc --intermediate-id 32473.7 --ca mldsa44");
    let (path, name) = (
        |file| folder.path().join(file),
        "localhost".parse().unwrap(),
    );
    let load = |file| Identity::load(path(file), path("key.pem")).unwrap();
    let check = Check::server(&name, SystemTime::now());
    let trust = mtc::Trust::load(path("mtc-ca.pem")).unwrap().unwrap();
    let trust = trust.with_landmarks(path("landmarks.txt")).unwrap();
    for identity in ["mtc.pem", "mtc-landmark.pem"].map(load) {
        assert!(identity.is_named_by(trust.anchor_ids()[0].as_bytes()));
        trust.verify(identity.chain(), &check).unwrap();
    }
    let (leaf, store) = (
        load("leaf.pem"),
        TrustStore::load(path("intermediate.pem")).unwrap(),
    );
    assert_eq!(leaf.chain(), &load("chain.pem").chain()[..1]);
    assert!(leaf.is_only_on_request() && leaf.is_named_by(store.anchor_ids()[0].as_bytes()));
    store.verify(leaf.chain(), &check).unwrap();
}

#[test]
fn inspect_shows_the_proofs_the_ca_and_the_draft() {
    let folder = issued("--mtc --tree-size 10000 --cosigners 3 --ca ed25519");
    let mut inspect = kemlab("inspect mtc.pem mtc-landmark.pem mtc-ca.pem key.pem");
    let text = stdout(inspect.current_dir(&folder));
    for words in [
        &format!("standalone, by {}", mtc::DRAFT),
        "3 hashes, 96 bytes",
        "landmark-relative",
        "subtree    [32768, 42768)",
        "cosigns    with Ed25519",
        "the CA, and 2 of those",
        "sent only to a peer that names it",
    ] {
        assert!(text.contains(words), "no {words} in {text}");
    }
    let items = &json(&mut inspect)["items"];
    let [standalone, relative, ca] = [0, 1, 2].map(|at| &items[at]["mtc"]);
    assert_eq!([&standalone["hashes"], &relative["hashes"]], [3, 14]);
    assert_eq!(
        standalone["cosigners"][0],
        value!({ "id": ca["ca"], "signature_bytes": 64 })
    );
    assert_eq!(
        standalone["cosigners"][2]["id"],
        items[3]["cosigners"][1]["id"]
    );
    assert_eq!(
        (&relative["cosigners"], &relative["draft"]),
        (&value!([]), &value!(mtc::DRAFT))
    );
    assert_eq!([&items[0]["key"], &items[4]["key"]], ["mlkem768"; 2]);
}

#[test]
fn pki_refuses_a_wrong_shape_or_id_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, why) in [
        ("--tree-size 8", "--mtc"),
        ("--mtc --tree-size 0", "--tree-size: a tree has 1 to"),
        (
            "--mtc --cosigners 33",
            "--cosigners: a certificate has 1 to 32",
        ),
        ("--intermediate-id example.com", "not a trust anchor ID"),
    ] {
        let said = refusal(kemlab(&format!("pki {flags}")).current_dir(&folder), 2);
        assert!(said.contains(why), "{said}");
    }
    std::fs::write(folder.path().join("landmarks.txt"), "").unwrap();
    let said = refusal(kemlab("pki --mtc --out .").current_dir(&folder), 1);
    assert!(said.contains("landmarks.txt exists"), "{said}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_joined_file_loses_its_ca_and_is_refused_if_it_has_several_forms() {
    let folder = issued("--mtc --leaf ed25519 --ca ed25519");
    let path = |name| folder.path().join(name);
    let joined = |names: [&'static str; 2]| {
        let texts = names.map(|name| std::fs::read_to_string(path(name)).unwrap());
        std::fs::write(path("joined.pem"), texts.concat()).unwrap();
        Identity::load(path("joined.pem"), path("key.pem"))
    };
    for names in [["mtc.pem", "mtc-ca.pem"], ["mtc-ca.pem", "mtc.pem"]] {
        let identity = joined(names).unwrap();
        assert!(matches!(identity.chain(), [own] if own.is_mtc()));
    }
    for names in [["mtc.pem", "mtc-landmark.pem"], ["chain.pem", "mtc.pem"]] {
        let said = joined(names).unwrap_err().to_string();
        assert!(said.contains("a file of its own"), "{said}");
    }
    let said = refusal(kemlab("size --like mtc.pem").current_dir(&folder), 2);
    assert!(said.contains("only an X.509 chain"), "{said}");
}

#[test]
fn inspect_goes_on_past_files_that_it_cannot_read_and_names_each() {
    let folder = issued("--mtc --leaf ed25519 --ca ed25519");
    let mut inspect = kemlab("inspect landmarks.txt absent.pem mtc.pem");
    let output = inspect.current_dir(&folder).output().unwrap();
    let said = stderr(&output);
    assert_eq!(output.status.code(), Some(1));
    assert!(said.contains("landmarks.txt") && said.contains("absent.pem"));
    assert!(output.stdout.starts_with(b"mtc.pem: certificate 1"));
}

#[test]
fn advice_on_a_chain_that_is_a_draft_calls_no_option_standard() {
    let flags = "advise --chain mtc-landmark --rate 2mbit --samples 2";
    let counsel = json(&mut kemlab(flags));
    let options = counsel["advice"].as_array().unwrap();
    let names = HashSet::<_>::from_iter(options.iter().map(|it| &it["name"]));
    assert_eq!(names.len(), options.len());
    assert!(options.iter().all(|it| it["deploy"] != "standard"));
    let said = refusal(&mut kemlab(&format!("{flags} --standard")), 2);
    assert!(said.contains("rules out --chain mtc-landmark"), "{said}");
}
