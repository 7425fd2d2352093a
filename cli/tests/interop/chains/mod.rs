//! Chains, keys and trust stores as other CAs and tools make them.
//!
//! Each chain has the verdict that RFC 5280 gives it, which kemlab must reach. `openssl verify` is
//! the second verifier: it must reach the same, unless the case says why it need not.

mod algorithms;
mod draft;
mod encodings;
mod names;
mod paths;
mod policies;
mod stores;

use std::{fs, time::SystemTime};

use kemlab_pki::{Certificate, Check, TrustStore};

use crate::host::builds;
use crate::support::{Ended, Folder, KEMLAB, version_in};

const HOST: &str = "www.lab.test";

/// `Ok` for a valid chain, and else a part of the error.
type Verdict = Result<(), &'static str>;

/// Each build of OpenSSL from the version `least` on.
fn openssls(least: (u32, u32)) -> Vec<String> {
    let is_fit = |text: &str| text.starts_with("OpenSSL") && version_in(text) >= least;
    let found = builds("openssl", "version", is_fit).into_iter();
    found.map(|(program, _)| program).collect()
}

fn write(folder: &Folder, name: &str, certificates: &[Certificate]) {
    let pem: String = certificates.iter().map(Certificate::to_pem).collect();
    fs::write(folder.path(name), pem).unwrap();
}

/// Whether kemlab takes it for a root, which it leaves out of a chain that it loads.
fn is_root(certificate: &Certificate) -> bool {
    assert!(certificate.describe().is_ok());
    let drafts = [draft::Draft::ca("CN=Other"), draft::Draft::leaf("CN=other")];
    let (leaf, folder) = (draft::path(&drafts).remove(1), Folder::new());
    write(&folder, "both.pem", &[leaf.clone(), certificate.clone()]);
    Certificate::load_chain(folder.path("both.pem")).unwrap() == [leaf]
}

/// Runs `client` with `flags` against `server` with `server_flags`.
fn connect(folder: &Folder, server_flags: &str, flags: &str) -> Ended {
    let (_server, address) = folder.serve(server_flags);
    folder.run(KEMLAB, &format!("client {address} --name {HOST} {flags}"))
}

#[track_caller]
fn assert_ends(ended: &Ended, expected: Verdict) {
    assert_eq!(ended.status, Some(expected.is_err().into()), "{ended:#?}");
    ended.says(expected.err().as_slice());
}

/// kemlab and, if it is there, OpenSSL.
struct Verifiers {
    folder: Folder,
    openssls: Vec<String>,
}

impl Verifiers {
    fn new() -> Self {
        Self {
            folder: Folder::new(),
            openssls: openssls((3, 0)),
        }
    }

    /// kemlab's verdicts on `path` as a server's and as a client's. It begins with the root.
    fn ours(path: &[Certificate]) -> [Result<(), String>; 2] {
        let trust = TrustStore::new([path[0].clone()]).unwrap();
        let chain: Vec<_> = path[1..].iter().rev().cloned().collect();
        let (name, now) = (HOST.parse().unwrap(), SystemTime::now());
        [Check::server(&name, now), Check::client(now)].map(|check| {
            let verdict = trust.verify(&chain, &check);
            verdict.map(drop).map_err(|error| error.to_string())
        })
    }

    /// The verdict of each OpenSSL that has one.
    fn openssl(&self, path: &[Certificate]) -> Vec<Ended> {
        write(&self.folder, "root.pem", &path[..1]);
        write(&self.folder, "chain.pem", &path[1..]);
        write(&self.folder, "leaf.pem", &path[path.len() - 1..]);
        let verify = "verify -trusted root.pem -untrusted chain.pem -policy 2.5.29.32.0 leaf.pem";
        let ended = (self.openssls.iter()).map(|openssl| self.folder.run(openssl, verify));
        // OpenSSL 4.0 takes a rollover certificate for a self-signed one, and looks no further.
        let has_rollover = path[1..].iter().any(|certificate| {
            (certificate.info()).is_ok_and(|info| info.is_ca && info.subject == info.issuer)
        });
        ended
            .filter(|ended| !(has_rollover && ended.stderr.contains("error 19 at")))
            .collect()
    }

    /// For a case that RFC 5280 leaves open, or in which OpenSSL departs from it.
    #[track_caller]
    fn assert_ours(case: &str, path: &[Certificate], expected: Verdict) {
        for verdict in Self::ours(path) {
            match (&verdict, expected) {
                (Ok(()), Ok(())) => {}
                (Err(error), Err(part)) if error.contains(part) => {}
                _ => panic!("{case}: expected {expected:?}, found {verdict:?}"),
            }
        }
    }

    #[track_caller]
    fn assert_both(&self, case: &str, path: &[Certificate], expected: Verdict) {
        Self::assert_ours(case, path, expected);
        for ended in self.openssl(path) {
            let is_valid = ended.status == Some(0);
            assert_eq!(is_valid, expected.is_ok(), "{case}: OpenSSL: {ended:#?}");
        }
    }
}
