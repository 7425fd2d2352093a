//! The thread that carries packets between the two TUN devices.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::sys;
use crate::shaper::{Data, Fate, Shaper};
use crate::{CpuWait, Packet, Side, Traffic};

/// Packets moved in one direction before the others get their turn.
const BATCH: usize = 16;

/// Whose packets these are: the client's address, and its port unless every port is meant.
pub(super) type FlowKey = (Ipv4Addr, Option<u16>);

#[derive(Debug)]
struct Flow {
    shaper: Shaper,
    capture: bool,
    first_packet: Option<Duration>,
    traffic: Traffic,
}

#[derive(Debug, Default)]
struct Shared {
    flows: Mutex<HashMap<FlowKey, Flow>>,
    refused: AtomicU64,
}

impl Shared {
    fn flows(&self) -> MutexGuard<'_, HashMap<FlowKey, Flow>> {
        self.flows.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug)]
pub(super) struct Relay {
    shared: Arc<Shared>,
    epoch: Instant,
    stop: PipeWriter,
    thread: Option<JoinHandle<()>>,
}

impl Relay {
    pub(super) fn start(tuns: [File; 2]) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (stopped, stop) = io::pipe()?;
        let epoch = Instant::now();
        let pump = Pump {
            tuns,
            shared: shared.clone(),
            epoch,
            held: BTreeMap::new(),
            count: 0,
        };
        let thread = thread::Builder::new()
            .name("relay".into())
            .spawn(move || pump.run(&stopped))?;
        Ok(Self {
            shared,
            epoch,
            stop,
            thread: Some(thread),
        })
    }

    pub(super) fn add(&self, key: FlowKey, shaper: Shaper, capture: bool) {
        let flow = Flow {
            shaper,
            capture,
            first_packet: None,
            traffic: Traffic::default(),
        };
        self.shared.flows().insert(key, flow);
    }

    /// Takes the flow's captured packets, but for those still on their way to the client.
    pub(super) fn take_capture(&self, key: FlowKey) -> Vec<Packet> {
        let take = |flow: &mut Flow| {
            let now = self.epoch.elapsed() - flow.first_packet?;
            let is_past = |packet: &mut Packet| packet.seen().is_none_or(|seen| seen <= now);
            Some(flow.traffic.capture.extract_if(.., is_past).collect())
        };
        let taken = self.shared.flows().get_mut(&key).and_then(take);
        taken.unwrap_or_default()
    }

    /// From now on the flow's packets are discarded.
    pub(super) fn remove(&self, key: FlowKey) -> Traffic {
        self.shared
            .flows()
            .remove(&key)
            .map(|flow| flow.traffic)
            .unwrap_or_default()
    }

    /// Packets that a device would not take.
    pub(super) fn refused(&self) -> u64 {
        self.shared.refused.load(Ordering::Relaxed)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.stop.write_all(&[0]);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// What the relay needs from an IPv4 packet.
struct Headers {
    client: Ipv4Addr,
    client_port: Option<u16>,
    data: Option<Data>,
    payload: usize,
    syn: bool,
}

impl Headers {
    fn parse(packet: &[u8], from: Side) -> Option<Self> {
        const TCP: u8 = 6;
        const UDP: u8 = 17;
        const SYN: u8 = 2;
        let word =
            |bytes: &[u8], at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        if packet.first()? >> 4 != 4 {
            return None;
        }
        let client = word(packet, 12 + 4 * from as usize)?.into();
        let body = packet.get(usize::from(packet[0] & 15) * 4..)?;
        let other = Self {
            client,
            client_port: None,
            data: None,
            payload: 0,
            syn: false,
        };
        let port = || Some((word(body, 0)? >> (16 * from.peer() as u32)) as u16);
        Some(match (packet[9], body.len()) {
            (TCP, 20..) => {
                let payload = body.len().saturating_sub(usize::from(body[12] >> 4) * 4);
                let (seq, ack, len) = (word(body, 4)?, word(body, 8)?, payload as u32);
                Self {
                    client,
                    client_port: port(),
                    data: (len > 0).then_some(Data { seq, ack, len }),
                    payload,
                    syn: body[13] & SYN != 0,
                }
            }
            (UDP, len @ 8..) => Self {
                client_port: port(),
                data: Some(Data::DATAGRAM),
                payload: len - 8,
                ..other
            },
            _ => other,
        })
    }
}

struct Held {
    to: Side,
    key: FlowKey,
    bytes: Vec<u8>,
    /// How long it may have lain in the device while the relay waited for a CPU.
    read_late: Duration,
}

struct Pump {
    tuns: [File; 2],
    shared: Arc<Shared>,
    epoch: Instant,
    /// By due time, then by order of arrival.
    held: BTreeMap<(Duration, u64), Held>,
    count: u64,
}

impl Pump {
    fn run(mut self, stopped: &PipeReader) {
        sys::wake_promptly();
        let mut cpu_wait = CpuWait::start();
        let mut buffer = vec![0; 1 << 16];
        loop {
            let next_due = self.held.first_key_value().map(|(&(due, _), _)| due);
            let timeout = next_due.map_or(Duration::from_secs(60), |due| {
                due.saturating_sub(self.epoch.elapsed())
            });
            let [client, server] = &self.tuns;
            let ready =
                sys::wait_readable([client.as_fd(), server.as_fd(), stopped.as_fd()], timeout);
            if ready[2] {
                return;
            }
            let read_late = cpu_wait.lap();
            for from in [Side::Client, Side::Server]
                .into_iter()
                .filter(|&from| ready[from as usize])
            {
                // A delivered acknowledgement releases several packets, so read more than is written.
                for _ in 0..4 * BATCH {
                    let Ok(len) = (&self.tuns[from as usize]).read(&mut buffer) else {
                        break;
                    };
                    self.admit(from, &buffer[..len], read_late);
                }
            }
            self.deliver();
        }
    }

    fn admit(&mut self, from: Side, bytes: &[u8], read_late: Duration) {
        let now = self.epoch.elapsed();
        let Some(headers) = Headers::parse(bytes, from) else {
            return;
        };
        let mut flows = self.shared.flows();
        let own = (headers.client, headers.client_port);
        let key = if flows.contains_key(&own) {
            own
        } else {
            (headers.client, None)
        };
        let Some(flow) = flows.get_mut(&key) else {
            return;
        };

        let fate = flow.shaper.admit(from, now, bytes.len(), headers.data);
        flow.traffic.packets += 1;
        match fate {
            Fate::Lost => flow.traffic.lost += 1,
            Fate::Overflowed => flow.traffic.overflowed += 1,
            Fate::Arrives(due) => {
                self.count += 1;
                self.held.insert(
                    (due, self.count),
                    Held {
                        to: from.peer(),
                        key,
                        bytes: bytes.to_vec(),
                        read_late,
                    },
                );
            }
        }
        if flow.capture {
            let start = *flow.first_packet.get_or_insert(now);
            flow.traffic.capture.push(Packet {
                from,
                sent: now - start,
                arrived: fate.arrival().map(|due| due - start),
                payload: headers.payload,
                syn: headers.syn,
                bytes: bytes.to_vec(),
            });
        }
    }

    fn deliver(&mut self) {
        for _ in 0..BATCH {
            let now = self.epoch.elapsed();
            let Some(entry) = self.held.first_entry().filter(|entry| entry.key().0 <= now) else {
                return;
            };
            let ((due, _), packet) = entry.remove_entry();
            match self.shared.flows().get_mut(&packet.key) {
                Some(flow) => {
                    flow.traffic.lateness = flow.traffic.lateness.max(now - due + packet.read_late)
                }
                None => continue,
            }
            if (&self.tuns[packet.to as usize])
                .write(&packet.bytes)
                .is_err()
            {
                self.shared.refused.fetch_add(1, Ordering::Relaxed);
            }
        }
    }
}
