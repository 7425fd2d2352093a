//! The choice of the key exchange's group, and when that takes a HelloRetryRequest (§4.1.1, §4.2.8).
//!
//! A client has `offered` some groups in `supported_groups`, and `shared` some of those in `key_share`.
//! RFC 8446 leaves the choice to the server. This is kemlab's default, for groups whose code points
//! are assigned.

use crate::machine::Alert;

/// A group, or a KEM in the place of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// Its `NamedGroup`.
    pub code_point: u16,
    /// It is a post-quantum KEM, or a hybrid with one.
    pub post_quantum: bool,
}

/// Lower is better. A key share counts for less than the kind of group, since a client may share
/// whichever is cheapest, and an attacker can ask it for another share.
fn rank(group: Group, shared: &[Group]) -> u8 {
    match (group.post_quantum, shared.contains(&group)) {
        (true, true) => 0,
        (true, false) => 1,
        (false, true) => 2,
        (false, false) => 3,
    }
}

/// The server's group: a post-quantum one if there is one in common; of those, one with a key share;
/// of those, the first that it has `supported`. Without a share for it, the server asks for a retry.
pub fn choose(supported: &[Group], offered: &[Group], shared: &[Group]) -> Result<Group, Alert> {
    let mut best: Option<Group> = None;
    #[allow(
        clippy::needless_range_loop,
        reason = "hax translates loops over ranges"
    )]
    for i in 0..supported.len() {
        let is_better = match best {
            Some(best) => rank(supported[i], shared) < rank(best, shared),
            None => true,
        };
        if is_better && offered.contains(&supported[i]) {
            best = Some(supported[i]);
        }
    }
    best.ok_or(Alert::HandshakeFailure)
}

/// The client's check of the group that a HelloRetryRequest has `wanted` (§4.2.8).
pub fn check_retry(offered: &[Group], shared: &[Group], wanted: Group) -> Result<(), Alert> {
    if offered.contains(&wanted) && !shared.contains(&wanted) {
        Ok(())
    } else {
        Err(Alert::IllegalParameter)
    }
}

/// The client's check of the group that a ServerHello has `chosen` (§4.2.8).
pub fn check_choice(shared: &[Group], chosen: Group) -> Result<(), Alert> {
    if shared.contains(&chosen) {
        Ok(())
    } else {
        Err(Alert::IllegalParameter)
    }
}
