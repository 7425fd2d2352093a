//! The `-expect-` flags, checked against a connection that has ended well.

use anyhow::{Context, Result, ensure};
use kemlab_tls::{Authentication, Connection, MessageType, Mode, Side, pki::Certificate};

use crate::{
    config::Endpoint,
    flags::{Flags, TLS_1_3, anchor_ids, base64, items},
};

fn contains(message: Option<&Vec<u8>>, part: &[u8]) -> bool {
    message.is_some_and(|message| message.windows(part.len()).any(|window| window == part))
}

pub(crate) fn check(
    flags: &Flags,
    endpoint: &Endpoint,
    connection: &Connection,
    is_resumption: bool,
) -> Result<()> {
    let info = connection.info().context("there was no handshake")?;
    let (seen, side) = (endpoint.seen(), endpoint.side());
    let message = |sender, kind| seen.messages.get(&(sender, kind));
    let is_resumed = info.mode == Mode::Tls13Resumed;
    ensure!(
        is_resumed == (is_resumption && !flags.has("-expect-session-miss")),
        "the mode is {}",
        info.mode
    );
    if side == Side::Client && !flags.has("-shim-shuts-down") {
        let is_expected = !flags.has("-expect-no-session");
        ensure!(
            seen.has_ticket == is_expected,
            "a ticket is missing, or one too many"
        );
    }
    for (flag, value) in flags.iter() {
        let holds = match flag {
            "-expect-alpn" => info.alpn.as_deref().unwrap_or_default() == value.as_bytes(),
            "-expect-advertised-alpn" => contains(
                message(Side::Client, MessageType::CLIENT_HELLO),
                value.as_bytes(),
            ),
            "-expect-server-name" => info.server_name == Some(value.parse()?),
            "-expect-curve-id" => info.group.code_point() == value.parse::<u16>()?,
            "-expect-cipher-aes" => info.cipher_suite.code_point() == value.parse::<u16>()?,
            "-expect-hrr" => info.retried,
            "-expect-no-hrr" => !info.retried,
            "-expect-no-peer-cert" => info.peer_chain.is_empty(),
            "-expect-peer-cert-file" => info.peer_chain == Certificate::load(value)?,
            "-expect-verify-result" => {
                info.peer_chain.is_empty() || info.peer_authentication == Authentication::Explicit
            }
            "-expect-ocsp-response" => info.staples.ocsp == Some(base64(value)?),
            "-expect-signed-cert-timestamps" => {
                info.staples.scts == items(&items(&base64(value)?, 2).concat(), 2)
            }
            "-expect-peer-signature-algorithm" if !is_resumed => {
                let scheme = value.parse::<u16>()?.to_be_bytes();
                let verify = message(side.peer(), MessageType::CERTIFICATE_VERIFY);
                verify.is_some_and(|verify| verify[4..6] == scheme)
            }
            "-expect-peer-verify-pref" => {
                let schemes = flags.numbers::<u16>(flag)?;
                let list: Vec<_> = schemes.into_iter().flat_map(u16::to_be_bytes).collect();
                let request = match side {
                    Side::Client => MessageType::CERTIFICATE_REQUEST,
                    Side::Server => MessageType::CLIENT_HELLO,
                };
                contains(message(side.peer(), request), &list)
            }
            "-expect-peer-match-trust-anchor" => info.peer_matched_anchor,
            "-expect-no-peer-match-trust-anchor" => !info.peer_matched_anchor,
            "-expect-peer-available-trust-anchors" => info.available_anchors == anchor_ids(value)?,
            "-expect-version" => value.parse::<u16>()? == TLS_1_3,
            // X.509.
            "-expect-peer-certificate-type" => value == "0",
            "-expect-selected-credential" if !is_resumed => {
                // The default credential, which is the last, has the number -1.
                let chosen = value
                    .parse()
                    .ok()
                    .or(endpoint.identities.len().checked_sub(1));
                let sent = message(side, MessageType::CERTIFICATE);
                chosen.is_none_or(|at| contains(sent, endpoint.identities[at].certificate().der()))
            }
            _ => true,
        };
        ensure!(holds, "{flag} {value} does not hold for {info}");
    }
    Ok(())
}
