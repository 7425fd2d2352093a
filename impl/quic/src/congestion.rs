//! A congestion controller that lets a lost ServerHello be sent again.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::RttEstimator;
use quinn_proto::congestion::{Controller, ControllerFactory, ControllerMetrics};

/// More than a ServerHello of ML-KEM or HQC takes.
const FIRST_BYTES: u64 = 16 << 10;

/// `controllers`, with room to send again what is lost before 16 KiB have been acknowledged.
///
/// A client that has lost part of the ServerHello has no keys for the server's Handshake packets,
/// and so acknowledges none. If those fill the window that the loss has left, quinn never sends
/// that part again. RFC 9002 lets a sender reduce its window gradually (section 7.3.2).
pub fn for_large_handshakes(
    controllers: Arc<dyn ControllerFactory + Send + Sync>,
) -> Arc<dyn ControllerFactory + Send + Sync> {
    Arc::new(Factory(controllers))
}

struct Factory(Arc<dyn ControllerFactory + Send + Sync>);

impl ControllerFactory for Factory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let inner = self.0.clone().build(now, mtu);
        Box::new(Held {
            mtu,
            in_flight: 0,
            floor: 0,
            unacknowledged: FIRST_BYTES,
            inner,
        })
    }
}

struct Held {
    inner: Box<dyn Controller>,
    mtu: u16,
    in_flight: u64,
    /// What was in flight before the latest loss, with room for one datagram more: an ACK frame can
    /// push the end of what is sent again into a packet of its own.
    floor: u64,
    /// The bytes for which that still holds.
    unacknowledged: u64,
}

impl Controller for Held {
    fn window(&self) -> u64 {
        match self.unacknowledged {
            0 => self.inner.window(),
            _ => self.inner.window().max(self.floor),
        }
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, persistent: bool, lost: u64) {
        self.floor = self.in_flight + 2 * u64::from(self.mtu);
        self.in_flight = self.in_flight.saturating_sub(lost);
        self.inner.on_congestion_event(now, sent, persistent, lost);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, idle: bool, rtt: &RttEstimator) {
        self.unacknowledged = self.unacknowledged.saturating_sub(bytes);
        self.inner.on_ack(now, sent, bytes, idle, rtt);
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, last: u64) {
        self.in_flight += bytes;
        self.inner.on_sent(now, bytes, last);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, idle: bool, largest: Option<u64>) {
        self.in_flight = in_flight;
        self.inner.on_end_acks(now, in_flight, idle, largest);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.mtu = mtu;
        self.inner.on_mtu_update(mtu);
    }

    fn metrics(&self) -> ControllerMetrics {
        self.inner.metrics()
    }

    fn initial_window(&self) -> u64 {
        self.inner.initial_window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self {
            inner: self.inner.clone_box(),
            ..*self
        })
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self.inner.into_any()
    }
}
