//! What QUIC cannot carry, and the settings that only one transport heeds.

use kemlab_crypto::KeyKind;
use kemlab_link::DATAGRAM_HEADERS;

use super::{Cell, Handshake, RunSettings};

/// The size of every datagram of a handshake, and the least that QUIC needs (RFC 9000, section 14).
pub(crate) const DATAGRAM: usize = 1200;

impl Cell {
    /// This cell without what makes no difference on its transport, or why that cannot carry it.
    pub(super) fn carried(mut self) -> Result<Self, String> {
        let (handshake, least_mtu) = (&self.handshake, DATAGRAM + DATAGRAM_HEADERS);
        if !handshake.is_quic() {
            return Ok(self);
        }
        if handshake.protocol.leaf_kind() == KeyKind::Kem && handshake.client_leaf.is_some() {
            return Err(format!(
                "QUIC cannot carry mutual {}, as it has no encryption level for the client's certificate",
                handshake.protocol
            ));
        }
        if !handshake.is_own() {
            return Err(format!(
                "over QUIC only kemlab's own server runs, and not {}",
                handshake.stack
            ));
        }
        if usize::from(self.conditions.mtu) < least_mtu {
            return Err(format!("QUIC needs an MTU of at least {least_mtu}"));
        }
        self.conditions.receive_window = None;
        Ok(self)
    }
}

/// Words for the settings of TCP that were given, if some of `handshakes` go without them.
pub(super) fn unheeded(
    handshakes: &[&Handshake],
    has_receive_window: bool,
    run: &RunSettings,
) -> Vec<String> {
    let has_timeouts = run.syn_linear_timeouts != RunSettings::default().syn_linear_timeouts;
    let given = [
        (has_receive_window, "receive-window"),
        (has_timeouts, "syn-linear-timeouts"),
    ];
    let has_quic = handshakes.iter().any(|it| it.is_quic());
    let unheeded = given.into_iter().filter(|it| it.0 && has_quic);
    Vec::from_iter(
        unheeded.map(|(_, flag)| format!("--{flag} is TCP's, and has no effect over QUIC")),
    )
}
