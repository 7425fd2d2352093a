//! Bouncy Castle, the second implementation of the composites.

use std::{env, fs, path::PathBuf};

use kemlab_crypto::{KeyAlg, PublicKey};
use kemlab_pki::Identity;

use crate::host::skip;
use crate::support::{Folder, KEMLAB, identity, require, version_in};

const MESSAGE: &[u8] = b"Signed with both halves.";

/// The jars in the folder that `KEMLAB_BOUNCY_CASTLE` names.
fn class_path() -> Option<PathBuf> {
    require("javac", "--version", |version| version_in(version).0 >= 11)?;
    let jars = env::var_os("KEMLAB_BOUNCY_CASTLE").map(PathBuf::from);
    let jars = jars.filter(|jars| jars.is_dir());
    if jars.is_none() {
        skip("KEMLAB_BOUNCY_CASTLE names no folder with Bouncy Castle's jars");
    }
    Some(jars?.join("*"))
}

fn load(folder: &Folder, files: &str) -> (Identity, PublicKey) {
    let path = |name| folder.path(files).join(name);
    let leaf = Identity::load(path("chain.pem"), path("key.pem")).unwrap();
    let public = leaf.certificate().public_key().unwrap();
    (leaf, public)
}

/// A chain and its key, with a signature or an encapsulation.
fn make_ours(folder: &Folder, alg: KeyAlg) {
    let files = format!("ours/{alg}");
    let issuer = match alg {
        KeyAlg::Signature(_) => format!("--intermediate {alg}"),
        KeyAlg::Kem(_) => String::new(),
    };
    let words = format!("pki --leaf {alg} --ca MLDSA44-Ed25519-SHA512 {issuer} --out {files}");
    folder.ok(KEMLAB, &words);
    let (leaf, public) = load(folder, &files);
    let write = |name, bytes: &[u8]| fs::write(folder.path(&files).join(name), bytes).unwrap();
    match alg {
        KeyAlg::Signature(alg) => {
            let signature = leaf.key().sign(alg.code_point(), MESSAGE).unwrap();
            write("signature", &signature);
        }
        KeyAlg::Kem(_) => {
            let (ciphertext, secret) = public.encapsulate().unwrap();
            write("ciphertext", &ciphertext);
            write("secret", secret.expose());
        }
    }
}

fn check_theirs(folder: &Folder, alg: KeyAlg) {
    let files = format!("theirs/{alg}");
    let (leaf, public) = load(folder, &files);
    assert_eq!(leaf.algorithm(), alg);
    let read = |name| fs::read(folder.path(&files).join(name)).unwrap();
    match alg {
        KeyAlg::Signature(alg) => {
            let verdict = public.verify(alg.code_point(), MESSAGE, &read("signature"));
            assert_eq!(verdict, Ok(()), "{alg}");
        }
        KeyAlg::Kem(_) => {
            let secret = leaf.key().decapsulate(&read("ciphertext")).unwrap();
            assert_eq!(secret.expose(), read("secret"), "{alg}");
        }
    }
    let (_server, address) = folder.serve(&identity(&files));
    let words = format!("client {address} --trust {files}/root.pem");
    folder.ok(KEMLAB, &words).says(&[&alg.title()]);
}

#[test]
#[ignore = "makes many RSA keys: ci/test runs it"]
fn bouncy_castle_agrees_on_every_composite_in_both_directions() {
    let Some(class_path) = class_path() else {
        return;
    };
    let folder = Folder::new();
    fs::write(folder.path("Peer.java"), include_str!("Peer.java")).unwrap();
    fs::write(folder.path("message"), MESSAGE).unwrap();
    let composites = Vec::from_iter(KeyAlg::all().filter(|alg| alg.is_composite()));
    assert!(!composites.is_empty());
    composites.iter().for_each(|&alg| make_ours(&folder, alg));

    let mut java = folder.command("java", "--class-path");
    java.arg(class_path)
        .arg("Peer.java")
        .args(composites.iter().map(ToString::to_string));
    let ended = folder.start(&mut java).finish("");
    assert_eq!(ended.status, Some(0), "{ended:#?}");
    for alg in composites {
        ended.says(&[&format!("done with {alg}")]);
        check_theirs(&folder, alg);
    }
}
