//! One conversation in UDP across the link.

use std::io;
use std::net::{Shutdown, SocketAddr, UdpSocket};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use socket2::SockRef;

use super::{Link, Registered, sys};
use crate::host::MOST_READS;
use crate::shaper::Shaper;
use crate::{Bottleneck, Host, Network, Side, Traffic};

/// No thread sleeps for less.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
/// The kernel gives as much of this as the host's `net.core.rmem_max` allows.
const RECEIVE_BUFFER: usize = 4 << 20;

/// Two UDP sockets, one at each end of the link, that are connected to each other.
#[derive(Debug)]
pub struct DatagramWire<'a> {
    flow: Registered<'a>,
    sockets: [UdpSocket; 2],
    mtu: u16,
    is_over: AtomicBool,
}

impl Link {
    /// As [`Link::wire`], for UDP. Of the network's settings of TCP, only the MTU counts.
    pub fn datagram_wire(
        &self,
        network: &Network,
        seed: u64,
        bottleneck: Bottleneck,
        capture: bool,
    ) -> io::Result<DatagramWire<'_>> {
        let mtu = network.tcp.mtu;
        let addresses = self.addresses(
            &crate::Tcp {
                mtu,
                ..Default::default()
            },
            true,
        )?;
        let port = self.next_port();
        let socket = |side: Side| {
            let address = |side: Side| SocketAddr::from((addresses[side as usize], port)).into();
            let socket = (self.host(side).namespace).socket(libc::AF_INET, libc::SOCK_DGRAM)?;
            socket.set_recv_buffer_size(RECEIVE_BUFFER)?;
            socket.bind(&address(side))?;
            socket.connect(&address(side.peer()))?;
            socket.set_nonblocking(true)?;
            Ok::<_, io::Error>(UdpSocket::from(socket))
        };
        let sockets = [socket(Side::Client)?, socket(Side::Server)?];
        let key = (addresses[Side::Client as usize], Some(port));
        (self.relay).add(key, Shaper::new(network, seed, bottleneck), capture);
        Ok(DatagramWire {
            flow: Registered { link: self, key },
            sockets,
            mtu,
            is_over: false.into(),
        })
    }
}

impl DatagramWire<'_> {
    /// Runs `host` at one end, with its times counted from now, until it or the client is done.
    /// Call it for each side on a thread of its own.
    pub fn run(&self, side: Side, host: &mut impl Host, deadline: Instant) -> io::Result<()> {
        let result = self.drive(&self.sockets[side as usize], host, deadline);
        if side == Side::Client {
            self.is_over.store(true, Ordering::Release);
            // This wakes the server.
            SockRef::from(&self.sockets[Side::Server as usize]).shutdown(Shutdown::Read)?;
        }
        result
    }

    fn drive(&self, socket: &UdpSocket, host: &mut impl Host, deadline: Instant) -> io::Result<()> {
        let (mut buffer, mut datagram) = (vec![0; self.mtu.into()], Vec::new());
        let start = Instant::now();
        let (limit, mut busy_until) = (deadline.saturating_duration_since(start), host.start());
        while !self.is_over.load(Ordering::Acquire) {
            for _ in 0..MOST_READS {
                let owed = busy_until.min(limit).saturating_sub(start.elapsed());
                if owed >= SHORTEST_SLEEP {
                    thread::sleep(owed);
                }
                let len = match socket.recv(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                    len => len?,
                };
                let now = start.elapsed();
                busy_until = busy_until.max(now) + host.receive(now, &buffer[..len]);
            }
            loop {
                datagram.clear();
                host.transmit(start.elapsed(), &mut datagram);
                if datagram.is_empty() {
                    break;
                }
                socket.send(&datagram)?;
            }
            let now = start.elapsed();
            if now > limit {
                return Err(io::ErrorKind::TimedOut.into());
            }
            if host.is_done() {
                break;
            }
            let due = host.timer().map_or(limit, |timer| timer.min(limit));
            sys::wait_readable([socket.as_fd()], due.saturating_sub(now));
        }
        Ok(())
    }

    /// Cuts the wire, and says what crossed it. A datagram that its socket had no room for counts as
    /// one that overflowed.
    pub fn finish(self) -> Traffic {
        let dropped: u64 = self.sockets.iter().map(|it| sys::dropped(it.as_fd())).sum();
        let mut traffic = self.flow.finish();
        traffic.overflowed += dropped;
        traffic
    }
}
