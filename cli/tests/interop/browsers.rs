//! curl and Chromium, which are clients only.

use serde_json::Value;

use crate::host::{builds, chromium, skip};
use crate::support::{Folder, KEMLAB, Process, identity, version_in};

/// A server that would rather speak KEMTLS, which these clients do not offer.
fn serve(folder: &Folder, flags: &str) -> (Process, String) {
    folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");
    folder.ok(KEMLAB, "pki --out kem");
    folder.serve(&format!("{} {} {flags}", identity("kem"), identity("pki")))
}

#[test]
fn curl_fetches_a_page() {
    /// curl's exit status for a feature that it was built without.
    const NOT_BUILT_IN: i32 = 4;
    let folder = Folder::new();
    let (_server, address) = serve(&folder, "");
    for (curl, version) in builds("curl", "--version", |version| version.contains(" SSL")) {
        let flags = "--disable --silent --show-error --fail --tlsv1.3 --cacert pki/root.pem";
        let page = folder.run(&curl, &format!("{flags} https://{address}/"));
        if page.status == Some(NOT_BUILT_IN) {
            skip(format!("{curl} lacks TLS 1.3"));
            continue;
        }
        assert_eq!(page.status, Some(0), "{curl}: {page:#?}");
        page.says(&["Hello from kemlab.\nTLS 1.3, "]);
        // Which group another library puts first is its own affair.
        let openssl = version.split_once(" OpenSSL/");
        if openssl.is_some_and(|(_, library)| version_in(library) >= (3, 5)) {
            page.says(&["TLS 1.3, X25519MLKEM768,"]);
        }
    }
}

#[test]
fn chromium_loads_a_page_over_x25519mlkem768() {
    let folder = Folder::new();
    let Some(mut chromium) = chromium::find(131, &folder.path("")) else {
        return;
    };
    let (_server, address) = serve(&folder, "");
    chromium.args([
        "--ignore-certificate-errors",
        &format!("https://{address}/"),
    ]);
    folder
        .start(&mut chromium)
        .finish("")
        .says(&["Hello from kemlab.", "X25519MLKEM768"]);
}

#[test]
#[ignore = "another start of Chromium; ci/test runs it"]
fn chromium_takes_a_chain_compressed_with_brotli() {
    const CERTIFICATE: u64 = 11;
    const COMPRESSED_CERTIFICATE: u64 = 25;
    let folder = Folder::new();
    let Some(mut chromium) = chromium::find(131, &folder.path("")) else {
        return;
    };
    let (_server, address) = serve(&folder, "--compress brotli");
    chromium.args([
        "--ignore-certificate-errors",
        "--log-net-log=net.json",
        &format!("https://{address}/"),
    ]);
    let shown = folder.start(&mut chromium).finish("");
    shown.says(&["Hello from kemlab."]);

    let log: Value = serde_json::from_str(&folder.read("net.json")).unwrap();
    let receipt = &log["constants"]["logEventTypes"]["SSL_HANDSHAKE_MESSAGE_RECEIVED"];
    let events = log["events"].as_array().unwrap().iter();
    let receipts = events.filter(|event| event["type"] == *receipt);
    let received = Vec::from_iter(receipts.filter_map(|event| event["params"]["type"].as_u64()));
    assert!(
        received.contains(&COMPRESSED_CERTIFICATE) && !received.contains(&CERTIFICATE),
        "{received:?}"
    );
}
