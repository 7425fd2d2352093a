//! `openssl s_server`, set up as kemlab's own server is: no tickets unless the client resumes, and a
//! response of the length that was asked for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;

use crate::experiment::{Compress, Handshake, Protocol};

/// What no version of `s_server` can do, as it is set up here.
pub(super) fn lacks(handshake: &Handshake) -> Option<String> {
    match handshake.protocol {
        Protocol::Tls13 if handshake.ocsp || handshake.scts > 0 => Some("it has no staples".into()),
        Protocol::Tls13 if handshake.chain.is_negotiated() => {
            Some("it has no trust anchor IDs".into())
        }
        Protocol::Tls13 => None,
        protocol => Some(format!("it has no {protocol}")),
    }
}

/// What the `openssl` on PATH calls itself, as in `OpenSSL 3.5.0`.
fn version() -> io::Result<String> {
    let output = Command::new("openssl").arg("version").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(Vec::from_iter(text.split_whitespace().take(2)).join(" "))
}

/// Writes the pages that `-HTTP` sends as they are. A page with its length spares the client a wait
/// for the connection's end.
pub(super) fn write_pages(dir: &Path, handshake: &Handshake) -> io::Result<()> {
    let version = version()?;
    fs::create_dir(dir.join("bytes"))?;
    for bytes in [Handshake::DEFAULT_RESPONSE, handshake.response_bytes] {
        let head =
            format!("HTTP/1.1 200 OK\r\nServer: {version}\r\nContent-Length: {bytes}\r\n\r\n");
        let mut page = head.as_bytes().chain(io::repeat(b'.').take(bytes.into()));
        let path = dir.join(Handshake::path_for(bytes).trim_start_matches('/'));
        io::copy(&mut page, &mut File::create(path)?)?;
    }
    Ok(())
}

/// The shell command. It has nothing of the user's in it.
pub(super) fn command(handshake: &Handshake, has_issuers: bool) -> String {
    let options = [
        (has_issuers, "-cert_chain issuers.pem"),
        (handshake.response_bytes > 0, "-HTTP"),
        (handshake.response_bytes == 0, "-www"),
        (handshake.compress != Compress::None, "-cert_comp"),
        (handshake.resume, "-num_tickets 1"),
        (!handshake.resume, "-num_tickets 0"),
        (
            handshake.client_leaf.is_some(),
            r#"-Verify 9 -verify_return_error -verify_quiet -partial_chain -verifyCAfile "$KEMLAB_TRUST""#,
        ),
    ];
    let chosen = options.iter().filter(|it| it.0).map(|it| it.1);
    format!(
        r#"cd "${{KEMLAB_CERT%/*}}" && exec openssl s_server -quiet -tls1_3 -accept "$KEMLAB_SERVER:$KEMLAB_PORT" -cert "$KEMLAB_CERT" -key "$KEMLAB_KEY" {} {}"#,
        groups(handshake),
        Vec::from_iter(chosen).join(" ")
    )
}

/// OpenSSL has groups that it takes only when they are named.
fn groups(handshake: &Handshake) -> String {
    match handshake.kex.parse::<kemlab_crypto::KemAlg>() {
        Ok(kex) if kex.post_quantum_part().is_some() => {
            let name = kex
                .title()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "");
            format!("-groups {name}")
        }
        _ => String::new(),
    }
}
