//! The step for a CompressedCertificate (RFC 8879 §4), which is that of the Certificate in it.
//!
//! `offered` says that the receiver has `compress_certificate`: a client in its ClientHello, and a
//! server in any CertificateRequest that it sends.

use super::{Alert, Certificate, Epoch, Message, Step, check_epoch, client, require, server};
use crate::Mode;

/// A CompressedCertificate, as [`crate::certificate::open`] finds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compressed {
    /// Its algorithm is not among those offered.
    OtherAlgorithm,
    /// It does not inflate to the length that it claims.
    Corrupt,
    /// It inflates to this.
    Holding(Certificate),
}

/// Whether `certificate`, which a step sends in `epoch`, may go compressed to a peer that has
/// `offered` that. A cached hash is no chain, and PDK's early Certificate precedes any offer.
pub fn may_send(offered: bool, epoch: Epoch, certificate: Certificate) -> bool {
    offered && epoch != Epoch::EarlyHandshake && certificate != Certificate::Cached
}

fn open(is_allowed: bool, found: Compressed) -> Result<Message, Alert> {
    require(is_allowed, Alert::UnexpectedMessage)?;
    match found {
        Compressed::OtherAlgorithm => Err(Alert::IllegalParameter),
        Compressed::Corrupt => Err(Alert::BadCertificate),
        Compressed::Holding(certificate) => Ok(Message::Certificate(certificate)),
    }
}

/// The client takes one from the server.
pub fn client_step(
    state: client::State,
    offered: bool,
    epoch: Epoch,
    found: Compressed,
) -> Result<Step<client::State>, Alert> {
    check_epoch(state.read_epoch(), epoch)?;
    let is_due = state.wait == client::Wait::Certificate && !state.cached;
    client::step(state, epoch, open(offered && is_due, found)?)
}

/// The server takes one from the client.
pub fn server_step(
    state: server::State,
    offered: bool,
    epoch: Epoch,
    found: Compressed,
) -> Result<Step<server::State>, Alert> {
    if epoch != state.read_epoch() {
        // A record that does not open is skipped or refused, whatever it holds.
        return server::step(state, epoch, Message::Certificate(Certificate::Invalid));
    }
    let is_due = state.wait == server::Wait::Certificate && state.mode != Mode::Pdk;
    server::step(state, epoch, open(offered && is_due, found)?)
}
