//! curl and Chromium, which are clients only.

use crate::support::{Folder, KEMLAB, Process, identity, require, version_in};

/// A server that would rather speak KEMTLS, which these clients do not offer.
fn serve(folder: &Folder) -> (Process, String) {
    folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");
    folder.ok(KEMLAB, "pki --out kem");
    folder.serve(&format!("{} {}", identity("kem"), identity("pki")))
}

#[test]
fn curl_fetches_a_page() {
    let Some(version) = require("curl", "--version", |version| version.contains("SSL")) else {
        return;
    };
    let is_post_quantum = version
        .split_once("OpenSSL/")
        .is_some_and(|(_, library)| version_in(library) >= (3, 5));
    let folder = Folder::new();
    let (_server, address) = serve(&folder);
    let page = folder.ok("curl", &format!("--disable --silent --show-error --fail --noproxy * --cacert pki/root.pem https://{address}/"));
    page.says(&[if is_post_quantum {
        "\nTLS 1.3, X25519MLKEM768,"
    } else {
        "\nTLS 1.3, X25519"
    }]);
}

#[test]
fn chromium_loads_a_page_over_x25519mlkem768() {
    if require("chromium", "--version", |version| {
        version_in(version).0 >= 131
    })
    .is_none()
    {
        return;
    }
    let folder = Folder::new();
    let (_server, address) = serve(&folder);
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --no-proxy-server --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile --ignore-certificate-errors --dump-dom";
    let mut command = folder.command("chromium", &format!("{flags} https://{address}/"));
    command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    // Chromium's sandbox refuses to start as root.
    if folder.run("id", "-u").stdout.trim() == "0" {
        command.arg("--no-sandbox");
    }
    folder
        .start(&mut command)
        .finish("")
        .says(&["Hello from kemlab.", "X25519MLKEM768"]);
}
