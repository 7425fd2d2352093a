//! What an application sees of a handshake.

use kemlab_tls::HandshakeInfo;
use tokio::sync::watch;

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) info: HandshakeInfo,
    pub(crate) is_complete: bool,
}

/// A connection's `handshake_data()`. It follows the handshake, and so never goes out of date.
#[derive(Clone, Debug)]
pub struct Progress(pub(crate) watch::Receiver<State>);

impl Progress {
    /// What is negotiated so far. Its `peer_authentication` says how sure we are of the peer.
    pub fn info(&self) -> HandshakeInfo {
        self.0.borrow().info.clone()
    }

    /// Waits until the peer's Finished is verified, and so for explicit authentication. It needs no
    /// particular runtime, and gives `None` if the handshake fails or the connection is dropped.
    ///
    /// quinn tells a handshake of no timeout and of no closing, so wait for the connection's
    /// `closed()` beside this.
    pub async fn complete(&self) -> Option<HandshakeInfo> {
        let mut states = self.0.clone();
        let state = states.wait_for(|state| state.is_complete).await.ok()?;
        Some(state.info.clone())
    }
}
