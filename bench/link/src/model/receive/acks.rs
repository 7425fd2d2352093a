//! When Linux acknowledges: at once, after a delay, or several SACKs in one.

use std::time::Duration;

use crate::model::timers::{RoundTrip, Wheel};

/// Linux's `TCP_DELACK_MIN` and `TCP_DELACK_MAX`.
const LEAST_DELAY: Duration = Duration::from_millis(40);
const MOST_DELAY: Duration = Duration::from_millis(200);
/// After three duplicate acknowledgements, more wait this long, so that up to 44 go as one
/// (`tcp_comp_sack_delay_ns` and `tcp_comp_sack_nr`).
const SACK_DELAY: Duration = Duration::from_millis(1);
const PROMPT_SACKS: u32 = 3;
const MOST_JOINED_SACKS: u32 = 44;

/// What has arrived since the last acknowledgement.
#[derive(Debug, Default)]
struct Owed {
    urgent: bool,
    /// The peer seems to have finished a write, and then another.
    pushed: bool,
    pushed_twice: bool,
    joined_sacks: u32,
    delayed_until: Option<Duration>,
    sacks_until: Option<Duration>,
}

#[derive(Debug)]
pub(super) struct AckPolicy {
    wheel: Wheel,
    owed: Option<Owed>,
    /// None until there has been data.
    delay: Option<Duration>,
    last_data: Duration,
    /// How many more acknowledgements go without a delay, unless this end is `interactive`.
    quick: usize,
    /// Set once this end has answered data with data, which an acknowledgement could ride on.
    interactive: bool,
    prompt_sacks: u32,
}

impl AckPolicy {
    pub(super) fn new(wheel: Wheel, now: Duration) -> Self {
        Self {
            wheel,
            owed: None,
            delay: None,
            last_data: now,
            quick: 0,
            interactive: false,
            prompt_sacks: 0,
        }
    }

    pub(super) fn due(&self) -> Option<Duration> {
        let owed = self.owed.as_ref()?;
        owed.delayed_until.into_iter().chain(owed.sacks_until).min()
    }

    pub(super) fn on_data(&mut self, full: bool, push: bool) {
        let owed = self.owed.get_or_insert_default();
        owed.pushed_twice |= owed.pushed && !full;
        owed.pushed |= push || !full;
    }

    /// The next segment in order has come. The delay follows the spacing of such segments.
    pub(super) fn on_progress(&mut self, quick: usize, rtt: &RoundTrip, now: Duration) {
        let gap = now - self.last_data;
        if self.delay.is_none() || gap > rtt.timeout {
            self.quick = self.quick.max(quick);
        }
        self.delay = Some(match self.delay {
            None => LEAST_DELAY,
            Some(delay) if gap <= LEAST_DELAY / 2 => (delay + LEAST_DELAY) / 2,
            Some(delay) if gap < delay => MOST_DELAY.min(delay / 2 + gap),
            Some(delay) => delay,
        });
        (self.last_data, self.prompt_sacks) = (now, 0);
    }

    /// The peer has timed out, perhaps for want of an acknowledgement.
    pub(super) fn on_duplicate(&mut self, quick: usize) {
        self.quick = self.quick.max(quick);
        (self.interactive, self.delay) = (false, Some(LEAST_DELAY));
        self.insist();
    }

    pub(super) fn be_quick_once(&mut self) {
        self.quick |= 1;
    }

    pub(super) fn insist(&mut self) {
        self.owed.get_or_insert_default().urgent = true;
    }

    /// Whether to acknowledge now. If not, this sets a timer.
    pub(super) fn decide(
        &mut self,
        two_segments: bool,
        gap: bool,
        rtt: &RoundTrip,
        now: Duration,
    ) -> bool {
        let Some(owed) = &mut self.owed else {
            return false;
        };
        if two_segments || owed.urgent || (self.quick > 0 && !self.interactive) {
            return true;
        }
        if gap {
            self.prompt_sacks += 1;
            if self.prompt_sacks <= PROMPT_SACKS || owed.joined_sacks >= MOST_JOINED_SACKS {
                return true;
            }
            owed.joined_sacks += 1;
            owed.sacks_until
                .get_or_insert(now + SACK_DELAY.min(rtt.smoothed / 3));
            return false;
        }
        let delay = self.delay.unwrap_or(LEAST_DELAY);
        let delay = delay.min(rtt.smoothed.max(LEAST_DELAY));
        let due = self.wheel.fires(now, delay);
        *owed.delayed_until.get_or_insert(due) <= now + delay / 4
    }

    /// Whether an application that has read all there is brings the acknowledgement forward.
    pub(super) fn wanted_after_read(&self) -> bool {
        self.owed
            .as_ref()
            .is_some_and(|owed| owed.pushed_twice || (owed.pushed && !self.interactive))
    }

    pub(super) fn on_timer(&mut self, rtt: &RoundTrip) {
        if self.owed.as_ref().is_some_and(|owed| owed.joined_sacks > 0) {
            return;
        }
        self.delay = Some(match self.delay {
            Some(delay) if !self.interactive => (delay * 2).min(rtt.timeout).min(MOST_DELAY),
            _ => LEAST_DELAY,
        });
        self.interactive = false;
    }

    pub(super) fn on_sent(&mut self, with_data: bool, now: Duration) {
        if self.owed.take().is_some() && self.quick > 0 {
            self.quick -= 1;
            if self.quick == 0 {
                self.delay = Some(LEAST_DELAY);
            }
        }
        self.interactive |=
            with_data && self.delay.is_some_and(|delay| now - self.last_data < delay);
    }
}
