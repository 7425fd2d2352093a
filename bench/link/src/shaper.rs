//! The fate of each packet. The relay and the model share this code, so they differ only in TCP.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::{LossUnit, Network, Side};

/// The queue before a rate limit. It is deep enough that no handshake overflows it, and bounds
/// the relay's memory under bulk transfers.
const QUEUE_BYTES: usize = 16 << 20;

/// A sender that pauses for this long has ended its flight.
const FLIGHT_GAP: Duration = Duration::from_millis(1);

/// A seed that depends on `seed` and `index` alone (the SplitMix64 generator's output function).
pub fn derive_seed(seed: u64, index: u64) -> u64 {
    let mix = |mut z: u64| {
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    };
    mix(mix(seed).wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// A number in `[0, 1)`.
pub(crate) fn uniform(seed: u64, index: u64) -> f64 {
    (derive_seed(seed, index) >> 11) as f64 / (1u64 << 53) as f64
}

/// A rate limit in each direction. Connections that hold clones of one share it.
#[derive(Debug, Clone, Default)]
pub struct Bottleneck {
    free_at: Arc<Mutex<[Duration; 2]>>,
}

impl Bottleneck {
    /// When a packet has passed, or `None` if the queue is full.
    fn pass(&self, network: &Network, from: Side, now: Duration, len: usize) -> Option<Duration> {
        let mut both = self.free_at.lock().unwrap_or_else(PoisonError::into_inner);
        let free_at = &mut both[from as usize];
        if free_at.saturating_sub(now) > network.transmission_time_from(from, QUEUE_BYTES) {
            return None;
        }
        *free_at = now.max(*free_at) + network.transmission_time_from(from, len);
        Some(*free_at)
    }
}

/// The place of a TCP segment's data in its stream.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Data {
    pub(crate) seq: u32,
    pub(crate) ack: u32,
    pub(crate) len: u32,
}

impl Data {
    /// A datagram has no place, so only a pause ends its flight.
    pub(crate) const DATAGRAM: Self = Self {
        seq: 0,
        ack: 0,
        len: 0,
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Arrives(Duration),
    Lost,
    Overflowed,
}

impl Fate {
    pub(crate) fn arrival(self) -> Option<Duration> {
        match self {
            Self::Arrives(at) => Some(at),
            Self::Lost | Self::Overflowed => None,
        }
    }
}

/// One direction of one connection.
#[derive(Debug, Default)]
struct Lane {
    packets: u64,
    draws: u64,
    last_lost: bool,
    last_data: Option<(Data, Duration)>,
    last_due: Duration,
}

impl Lane {
    fn continues_flight(&self, data: Option<Data>, now: Duration) -> bool {
        matches!((self.last_data, data), (Some((last, at)), Some(data))
            if last.seq.wrapping_add(last.len) == data.seq
                && last.ack == data.ack
                && now.saturating_sub(at) < FLIGHT_GAP)
    }

    /// Gilbert's two-state chain, started in its steady state.
    fn chance_of_loss(&self, network: &Network) -> f64 {
        if network.loss_burst <= 1.0 || self.draws == 0 {
            return network.loss;
        }
        let recovery = 1.0 / network.loss_burst;
        if self.last_lost {
            1.0 - recovery
        } else {
            recovery * network.loss / (1.0 - network.loss)
        }
    }
}

/// Shapes one connection. Its losses depend on the seed, the direction and the packet's number,
/// and so not on what else is on the link.
#[derive(Debug)]
pub(crate) struct Shaper {
    network: Network,
    seed: u64,
    bottleneck: Bottleneck,
    lanes: [Lane; 2],
}

impl Shaper {
    pub(crate) fn new(network: &Network, seed: u64, bottleneck: Bottleneck) -> Self {
        Self {
            network: *network,
            seed,
            bottleneck,
            lanes: Default::default(),
        }
    }

    pub(crate) fn admit(
        &mut self,
        from: Side,
        now: Duration,
        len: usize,
        data: Option<Data>,
    ) -> Fate {
        let (network, lane) = (&self.network, &mut self.lanes[from as usize]);
        let loss_seed = derive_seed(self.seed, from as u64);
        let jitter_seed = derive_seed(self.seed, 2 + from as u64);
        lane.packets += 1;

        if !(network.loss_unit == LossUnit::Flight && lane.continues_flight(data, now)) {
            lane.last_lost = uniform(loss_seed, lane.draws) < lane.chance_of_loss(network);
            lane.draws += 1;
        }
        lane.last_data = data.map(|data| (data, now));
        if lane.last_lost {
            return Fate::Lost;
        }

        let Some(passed) = self.bottleneck.pass(network, from, now, len) else {
            return Fate::Overflowed;
        };
        let spread = network
            .jitter
            .mul_f64(2.0 * uniform(jitter_seed, lane.packets));
        let delay = (network.rtt / 2 + spread).saturating_sub(network.jitter);
        lane.last_due = lane.last_due.max(passed + delay);
        Fate::Arrives(lane.last_due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn losses(network: &Network, seed: u64, count: u32) -> Vec<bool> {
        let mut shaper = Shaper::new(network, seed, Bottleneck::default());
        (0..count)
            .map(|i| shaper.admit(Side::Client, MS * i, 100, None) == Fate::Lost)
            .collect()
    }

    #[test]
    fn bursts_keep_the_loss_rate_and_have_the_asked_length() {
        for (burst, expected_run) in [(1.0, 1.0 / 0.95), (4.0, 4.0)] {
            let network = Network {
                loss: 0.05,
                loss_burst: burst,
                ..Network::new(MS, 1000.0)
            };
            let lost = losses(&network, 1, 200_000);
            let total = lost.iter().filter(|&&lost| lost).count() as f64;
            let runs = lost.windows(2).filter(|pair| pair[1] && !pair[0]).count() as f64;
            assert!((total / 200_000.0 - 0.05).abs() < 0.004, "{total} lost");
            assert!(
                (total / runs / expected_run - 1.0).abs() < 0.06,
                "{runs} runs"
            );
        }
    }

    #[test]
    fn the_seed_fixes_the_loss_pattern() {
        let network = Network {
            loss: 0.3,
            ..Network::new(MS, 1000.0)
        };
        assert_eq!(losses(&network, 7, 100), losses(&network, 7, 100));
        assert_ne!(losses(&network, 7, 100), losses(&network, 8, 100));
    }

    #[test]
    fn a_flight_is_lost_whole_or_not_at_all() {
        let network = Network {
            loss: 0.5,
            loss_unit: LossUnit::Flight,
            ..Network::new(MS, 1000.0)
        };
        let mut counts: Vec<usize> = (0..50)
            .map(|seed| {
                let mut shaper = Shaper::new(&network, seed, Bottleneck::default());
                (0..8)
                    .map(|i| {
                        Some(Data {
                            seq: i * 1000,
                            ack: 1,
                            len: 1000,
                        })
                    })
                    .filter(|&data| shaper.admit(Side::Server, MS, 1052, data) == Fate::Lost)
                    .count()
            })
            .collect();
        counts.sort_unstable();
        counts.dedup();
        assert_eq!(counts, [0, 8]);
    }

    #[test]
    fn jitter_varies_the_delay_within_its_bounds_and_keeps_the_order() {
        let network = Network {
            jitter: MS * 5,
            ..Network::new(MS * 40, 1e6)
        };
        let mut shaper = Shaper::new(&network, 3, Bottleneck::default());
        let arrivals: Vec<_> = (0..500)
            .filter_map(|i| shaper.admit(Side::Client, MS * 4 * i, 60, None).arrival())
            .collect();
        let delays = || {
            arrivals
                .iter()
                .zip(0..)
                .map(|(&at, i)| (at - MS * 4 * i).as_millis())
        };
        assert!(arrivals.is_sorted());
        assert_eq!((delays().min(), delays().max()), (Some(15), Some(24)));
    }

    #[test]
    fn connections_that_share_a_bottleneck_queue_behind_each_other() {
        let (network, shared) = (Network::new(Duration::ZERO, 8.0), Bottleneck::default());
        let send =
            |bottleneck, from| Shaper::new(&network, 0, bottleneck).admit(from, MS, 1000, None);
        assert_eq!(send(shared.clone(), Side::Client), Fate::Arrives(MS * 2));
        assert_eq!(send(shared.clone(), Side::Client), Fate::Arrives(MS * 3));
        assert_eq!(send(shared, Side::Server), Fate::Arrives(MS * 2));
        assert_eq!(
            send(Bottleneck::default(), Side::Client),
            Fate::Arrives(MS * 2)
        );
    }
}
