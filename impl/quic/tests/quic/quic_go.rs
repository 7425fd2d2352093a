//! quic-go over Go's `crypto/tls`, as our client and as our server. `ci/install` builds the program
//! in `go/`, and `KEMLAB_QUIC_GO` has its path.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use kemlab_quic::tls::{
    Mode,
    crypto::KemAlg,
    pki::{Hierarchy, Output},
};
use tempfile::TempDir;

use crate::{host, support::*};

const GROUPS: [KemAlg; 2] = [KemAlg::X25519, KemAlg::X25519MLKEM768];
const MODES: [Mode; 2] = [Mode::Tls13, Mode::Tls13Resumed];

struct Go {
    child: Child,
    _files: TempDir,
}

impl Go {
    fn start(words: &str, pki: &Hierarchy) -> Option<Self> {
        let Some(program) = host::named_builds("quic_go").pop() else {
            host::skip("KEMLAB_QUIC_GO names no build of impl/quic/tests/quic/go");
            return None;
        };
        let files = TempDir::new().unwrap();
        let output = Output::new(files.path(), false);
        output.text("chain.pem", &pki.leaf.chain_to_pem()).unwrap();
        output
            .text("root.pem", &pki.root.certificate().to_pem())
            .unwrap();
        output.key("key.pem", pki.leaf.key()).unwrap();
        let mut command = host::command(program);
        command
            .args(words.split(' '))
            .current_dir(&files)
            .stdout(Stdio::piped());
        Some(Self {
            child: command.spawn().unwrap(),
            _files: files,
        })
    }
}

impl Drop for Go {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[tokio::test]
async fn our_client_reaches_quic_go_and_resumes() {
    let pki = server_pki("ecdsa-p256", "ecdsa-p256");
    let Some(mut go) = Go::start("server", &pki) else {
        return;
    };
    let mut address = String::new();
    BufReader::new(go.child.stdout.take().unwrap())
        .read_line(&mut address)
        .unwrap();
    for group in GROUPS {
        let endpoint = dialling(quic_client(client(&pki).groups([group])));
        for mode in MODES {
            let connecting = endpoint.connect(address.trim().parse().unwrap(), NAME);
            let connection = in_time(connecting.unwrap()).await.unwrap();
            in_time(ask(&connection)).await;
            connection.force_key_update();
            in_time(ask(&connection)).await;
            let info = info(&connection);
            assert_eq!((info.mode, info.group), (mode, group));
        }
    }
}

#[tokio::test]
async fn quic_go_reaches_our_server_and_resumes() {
    let pki = server_pki("ecdsa-p256", "ecdsa-p256");
    for (group, retries) in GROUPS.into_iter().zip([false, true]) {
        let endpoint = listening(quic_server(server(&pki).groups([group])));
        let words = format!("client {}", endpoint.local_addr().unwrap());
        let Some(mut go) = Go::start(&words, &pki) else {
            return;
        };
        for mode in MODES {
            let connection = in_time(accept(&endpoint, retries)).await.unwrap();
            in_time(echo(&connection)).await;
            in_time(connection.closed()).await;
            let info = info(&connection);
            assert_eq!((info.mode, info.group), (mode, group));
        }
        assert!(go.child.wait().unwrap().success());
    }
}
