//! TCP's own handshake: when a SYN or a SYN-ACK is sent again, and what that costs afterwards.

use std::time::Duration;

use super::Model;
use super::send::Opened;
use super::timers::Wheel;
use crate::Side;
use crate::buffers::{MOST_UNSCALED_WINDOW, Offer};

const FIRST_TIMEOUT: Duration = Duration::from_secs(1);
/// Linux's `tcp_syn_retries` and `tcp_synack_retries`.
const RETRIES: [u32; 2] = [6, 5];
/// Linux answers packets that should not have come at most this often (`tcp_invalid_ratelimit`).
const ANSWER_GAP: Duration = Duration::from_millis(500);

/// Limits the answers to repeated SYNs and SYN-ACKs.
#[derive(Debug, Default)]
pub(super) struct Patience(Option<Duration>);

impl Patience {
    pub(super) fn answers(&mut self, now: Duration) -> bool {
        let answers = self.0.is_none_or(|last| now - last >= ANSWER_GAP);
        if answers {
            self.0 = Some(now);
        }
        answers
    }
}

/// An end that has sent a SYN or a SYN-ACK.
#[derive(Debug)]
pub(super) struct Opening {
    side: Side,
    /// When the first SYN to arrive was sent. Every SYN-ACK echoes that one.
    pub(super) peer_syn: Duration,
    first_sent: Duration,
    sent: u32,
    timeouts: u32,
    linear_timeouts: u32,
    pub(super) due: Duration,
    pub(super) patience: Patience,
}

impl Opening {
    pub(super) fn new(model: &Model, side: Side, peer_syn: Duration, now: Duration) -> Self {
        Self {
            side,
            peer_syn,
            first_sent: now,
            sent: 0,
            timeouts: 0,
            linear_timeouts: match side {
                Side::Client => model.syn_linear_timeouts.into(),
                Side::Server => 0,
            },
            due: now,
            patience: Patience::default(),
        }
    }

    pub(super) fn on_sent(&mut self, wheel: Wheel, now: Duration) {
        let doublings = self.timeouts.saturating_sub(self.linear_timeouts);
        self.due = wheel.fires(now, FIRST_TIMEOUT * (1 << doublings));
        self.sent += 1;
    }

    /// Says whether this end tries again.
    pub(super) fn on_timer(&mut self) -> bool {
        self.timeouts += u32::from(self.sent > 0);
        self.timeouts <= RETRIES[self.side as usize] + self.linear_timeouts
    }

    /// The answer has come, to the packet that this end sent at `echo`.
    pub(super) fn finish(&self, model: &Model, echo: Duration, now: Duration) -> Opened {
        let tcp = &model.network.tcp;
        // RFC 6928, section 2: after more than one retransmission, start with one segment. Linux
        // does not if the timestamp shows that the first was only slow.
        let troubled = self.sent > 2 && self.timeouts > 0 && echo != self.first_sent;
        Opened {
            rtt: now - echo,
            window: if troubled {
                1
            } else {
                tcp.initial_window as usize
            },
            peer_window: Offer::of(tcp, self.side.peer())
                .window
                .min(MOST_UNSCALED_WINDOW),
        }
    }
}
