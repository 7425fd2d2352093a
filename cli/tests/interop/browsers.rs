//! curl and Chromium, which are clients only.

use crate::host::{builds, chromium, skip};
use crate::support::{Folder, KEMLAB, Process, identity, version_in};

/// A server that would rather speak KEMTLS, which these clients do not offer.
fn serve(folder: &Folder) -> (Process, String) {
    folder.ok(KEMLAB, "pki --leaf ecdsa-p256 --ca ecdsa-p256");
    folder.ok(KEMLAB, "pki --out kem");
    folder.serve(&format!("{} {}", identity("kem"), identity("pki")))
}

#[test]
fn curl_fetches_a_page() {
    /// curl's exit status for a feature that it was built without.
    const NOT_BUILT_IN: i32 = 4;
    let folder = Folder::new();
    let (_server, address) = serve(&folder);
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
    let (_server, address) = serve(&folder);
    chromium.args([
        "--ignore-certificate-errors",
        &format!("https://{address}/"),
    ]);
    folder
        .start(&mut chromium)
        .finish("")
        .says(&["Hello from kemlab.", "X25519MLKEM768"]);
}
