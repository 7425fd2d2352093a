//! The link itself: two namespaces and the relay between them.

mod datagrams;
mod limits;
mod namespace;
mod netlink;
mod relay;
mod settings;
mod sys;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use procfs::net::{InterfaceDeviceStatus, TcpNetEntries, TcpState, UdpNetEntries, UdpState};
use procfs::{FromRead, FromReadSI};
use socket2::Socket;

use crate::buffers::{FIRST_RECEIVE_BUFFER, Offer};
use crate::shaper::Shaper;
use crate::{Bottleneck, Network, Side, Tcp, Traffic, Unavailable};
pub use datagrams::DatagramWire;
pub use limits::raise_descriptor_limit;
use namespace::Namespace;
pub use namespace::Program;
use netlink::Netlink;
use relay::{FlowKey, Relay};
pub use sys::end_with_this_thread;
pub(crate) use sys::tick;

const DEVICE: &CStr = c"kemlab0";
const SYN_LINEAR_TIMEOUTS: &CStr = c"/proc/sys/net/ipv4/tcp_syn_linear_timeouts";

const ALLOW_NAMESPACES: &str = "allow unprivileged user namespaces (Ubuntu: `sudo sysctl \
    kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere: `sudo sysctl \
    user.max_user_namespaces=1000`; Docker: `--privileged`)";
const ALLOW_TUN: &str = "make it available (`sudo modprobe tun` and `sudo chmod 666 /dev/net/tun`; \
    Docker: `--privileged`)";

fn because(what: &'static str, remedy: &'static str) -> impl Fn(io::Error) -> Unavailable {
    move |error| Unavailable {
        cause: format!("{what}: {error}"),
        remedy,
    }
}

/// One namespace, with its device up.
#[derive(Debug)]
struct Host {
    namespace: Namespace,
    netlink: Netlink,
    device: u32,
    settings: BTreeMap<String, String>,
    /// The receive buffer that new sockets get.
    buffer: Mutex<usize>,
}

impl Host {
    fn create() -> Result<(Self, File), Unavailable> {
        let namespace = Namespace::create()
            .map_err(because("cannot make a network namespace", ALLOW_NAMESPACES))?;
        let tun = namespace
            .open(c"/dev/net/tun", libc::O_RDWR | libc::O_NONBLOCK)
            .map_err(because("cannot open /dev/net/tun", ALLOW_TUN))?;
        let configure = || {
            sys::create_tun(tun.as_fd(), DEVICE)?;
            settings::apply(&namespace)?;
            let netlink = Netlink::open(&namespace)?;
            netlink.bring_up(c"lo")?;
            let device = netlink.bring_up(DEVICE)?;
            // A kernel built without traffic control has no discipline that paces.
            let queue = match netlink.remove_queue(device) {
                Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => "pfifo_fast",
                removed => removed.map(|()| "noqueue")?,
            };
            let mut in_force = settings::read(&namespace)?;
            in_force.insert("qdisc".into(), queue.into());
            Ok((device, netlink, in_force))
        };
        let (device, netlink, settings) = configure().map_err(because(
            "cannot set up a network namespace",
            ALLOW_NAMESPACES,
        ))?;
        Ok((
            Self {
                namespace,
                netlink,
                device,
                settings,
                buffer: Mutex::new(FIRST_RECEIVE_BUFFER),
            },
            tun,
        ))
    }

    /// Gives the sockets that are made while the guard lives the buffer that `offer` needs.
    /// `SO_RCVBUF` cannot: it is capped by the host, and stops the buffer from growing.
    fn prepare(&self, offer: Offer) -> io::Result<MutexGuard<'_, usize>> {
        let mut buffer = self.buffer.lock().unwrap_or_else(PoisonError::into_inner);
        if *buffer != offer.buffer {
            settings::set_receive_buffer(&self.namespace, offer.buffer)?;
            *buffer = offer.buffer;
        }
        Ok(buffer)
    }

    fn tcp_socket(&self, offer: Offer) -> io::Result<Socket> {
        let _prepared = self.prepare(offer)?;
        let socket = self.namespace.socket(libc::AF_INET, libc::SOCK_STREAM)?;
        socket.set_tcp_nodelay(true)?;
        Ok(socket)
    }
}

/// A client's and a server's address, indexed by [`Side`].
type Addresses = [Ipv4Addr; 2];

/// Two hosts and the network between them. Any number of connections can cross it at once, each
/// on a [`Network`] of its own.
#[derive(Debug)]
pub struct Link {
    relay: Relay,
    hosts: [Host; 2],
    syn_linear_timeouts: u8,
    /// TCP's settings belong to a route, so each set of them has a pair of addresses. Wires share
    /// theirs; the pair of a [`Route`] is its own, and is `None` here.
    pairs: Mutex<Vec<Option<Tcp>>>,
    wires: AtomicU64,
}

impl Link {
    /// Sets up the link. A lost SYN is sent again after a second, `syn_linear_timeouts` more times
    /// a second apart, and then with doubling pauses. Linux uses 4 since version 6.5, and 0 before.
    pub fn open(syn_linear_timeouts: u8) -> Result<Self, Unavailable> {
        raise_descriptor_limit();
        let ((client, client_tun), (server, server_tun)) = (Host::create()?, Host::create()?);
        limits::grow_file_table(client_tun.as_fd());
        let settable = client
            .namespace
            .write(SYN_LINEAR_TIMEOUTS, &syn_linear_timeouts.to_string());
        Ok(Self {
            relay: Relay::start([client_tun, server_tun]).map_err(because(
                "cannot start the relay",
                "raise the limits on threads and open files",
            ))?,
            hosts: [client, server],
            syn_linear_timeouts: if settable.is_ok() {
                syn_linear_timeouts
            } else {
                0
            },
            pairs: Mutex::default(),
            wires: AtomicU64::new(0),
        })
    }

    /// The setting in force: 0 on a kernel that lacks it.
    pub fn syn_linear_timeouts(&self) -> u8 {
        self.syn_linear_timeouts
    }

    /// The kernel's settings that change a result, by name, as they were when the link opened.
    pub fn kernel_settings(&self) -> &BTreeMap<String, String> {
        &self.host(Side::Server).settings
    }

    /// How many packets were dropped on the way to or from the relay, and so not by its choice. A
    /// [`DatagramWire`] counts those that its own sockets had no room for.
    pub fn kernel_drops(&self) -> io::Result<u64> {
        let mut drops = self.relay.refused();
        for host in &self.hosts {
            let table = host.namespace.open(c"/proc/self/net/dev", libc::O_RDONLY)?;
            let devices = InterfaceDeviceStatus::from_read(table).map_err(io::Error::other)?;
            let ours = devices.0.get(&*DEVICE.to_string_lossy());
            drops += ours.map_or(0, |device| device.recv_drop + device.sent_drop);
        }
        Ok(drops)
    }

    fn host(&self, side: Side) -> &Host {
        &self.hosts[side as usize]
    }

    fn addresses(&self, tcp: &Tcp, shared: bool) -> io::Result<Addresses> {
        let mut pairs = self.pairs.lock().unwrap_or_else(PoisonError::into_inner);
        let known = pairs
            .iter()
            .position(|pair| shared && pair.as_ref() == Some(tcp));
        // 198.18.0.0/15 is set aside for benchmarks (RFC 2544).
        let base = Ipv4Addr::new(198, 18, 0, 0).to_bits() + 4 * known.unwrap_or(pairs.len()) as u32;
        let addresses = [base + 1, base + 2].map(Ipv4Addr::from_bits);
        if known.is_none() {
            for side in [Side::Client, Side::Server] {
                let (host, local, peer) = (
                    self.host(side),
                    addresses[side as usize],
                    addresses[side.peer() as usize],
                );
                host.netlink
                    .add_route(host.device, local, peer, tcp, Offer::of(tcp, side))
                    .map_err(|error| {
                        let name = tcp.congestion.name();
                        let hint = format!("if it lacks {name}, try `sudo modprobe tcp_{name}`");
                        io::Error::new(
                            error.kind(),
                            format!("the kernel refused the TCP settings: {error}; {hint}"),
                        )
                    })?;
            }
            pairs.push(shared.then_some(*tcp));
        }
        Ok(addresses)
    }

    /// Prepares one connection, with its losses drawn from `seed`. It has the rate to itself unless
    /// other wires hold a clone of `bottleneck`. With `capture`, its packets are kept.
    pub fn wire(
        &self,
        network: &Network,
        seed: u64,
        bottleneck: Bottleneck,
        capture: bool,
    ) -> io::Result<Wire<'_>> {
        let addresses = self.addresses(&network.tcp, true)?;
        let mut wire = self.half_wire(
            addresses,
            network,
            Shaper::new(network, seed, bottleneck),
            capture,
        )?;
        let listener = self.bound(Side::Server, wire.server, &network.tcp)?;
        listener.listen(1)?;
        wire.listener = Some(listener);
        Ok(wire)
    }

    fn bound(&self, side: Side, address: SocketAddr, tcp: &Tcp) -> io::Result<Socket> {
        let socket = self.host(side).tcp_socket(Offer::of(tcp, side))?;
        // Closing resets the connection, so nothing of it lingers in the kernel.
        socket.set_linger(Some(Duration::ZERO))?;
        socket.bind(&address.into())?;
        Ok(socket)
    }

    /// Taking ports in turn keeps a late packet from a later wire.
    fn next_port(&self) -> u16 {
        10_000 + (self.wires.fetch_add(1, Ordering::Relaxed) % 55_000) as u16
    }

    /// A wire whose server has the client's port, and does not listen yet.
    fn half_wire(
        &self,
        addresses: Addresses,
        network: &Network,
        shaper: Shaper,
        capture: bool,
    ) -> io::Result<Wire<'_>> {
        let port = self.next_port();
        let [client, server] = addresses.map(|address| SocketAddr::from((address, port)));
        let client = self.bound(Side::Client, client, &network.tcp)?;
        let key = (addresses[Side::Client as usize], Some(port));
        self.relay.add(key, shaper, capture);
        Ok(Wire {
            flow: Registered { link: self, key },
            client,
            server,
            listener: None,
        })
    }

    /// Opens a path for any IPv4 traffic, all of which shares its rate.
    pub fn route(&self, network: &Network, seed: u64, capture: bool) -> io::Result<Route<'_>> {
        let addresses = self.addresses(&network.tcp, false)?;
        let key = (addresses[Side::Client as usize], None);
        self.relay.add(
            key,
            Shaper::new(network, seed, Bottleneck::default()),
            capture,
        );
        Ok(Route {
            flow: Registered { link: self, key },
            addresses,
            tcp: network.tcp,
        })
    }
}

/// Traffic that the relay carries for as long as this lives.
#[derive(Debug)]
struct Registered<'a> {
    link: &'a Link,
    key: FlowKey,
}

impl Registered<'_> {
    fn finish(self) -> Traffic {
        self.link.relay.remove(self.key)
    }
}

impl Drop for Registered<'_> {
    fn drop(&mut self) {
        self.link.relay.remove(self.key);
    }
}

fn time_left(deadline: Instant) -> Duration {
    // A socket takes a timeout of zero to mean none.
    deadline
        .saturating_duration_since(Instant::now())
        .max(Duration::from_millis(1))
}

/// One TCP connection across the link, with `TCP_NODELAY` at both ends.
#[derive(Debug)]
pub struct Wire<'a> {
    flow: Registered<'a>,
    client: Socket,
    server: SocketAddr,
    /// None if the server is a program.
    listener: Option<Socket>,
}

impl Wire<'_> {
    /// Sends the SYN, and returns the client's end once TCP is up.
    pub fn connect(&self, deadline: Instant) -> io::Result<TcpStream> {
        let stream = self.client.try_clone()?;
        stream.connect_timeout(&self.server.into(), time_left(deadline))?;
        Ok(stream.into())
    }

    /// Returns the server's end. Closing it resets the connection, so keep it until the client is
    /// done. A [wire to a program](Route::wire) has none.
    pub fn accept(&self, deadline: Instant) -> io::Result<TcpStream> {
        let listener = self.listener.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        if sys::wait_readable([listener.as_fd()], time_left(deadline)) == [false] {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(listener.accept()?.0.into())
    }

    /// Cuts the wire, and says what crossed it.
    pub fn finish(self) -> Traffic {
        self.flow.finish()
    }
}

/// A path across the link for other programs.
#[derive(Debug)]
pub struct Route<'a> {
    flow: Registered<'a>,
    addresses: Addresses,
    tcp: Tcp,
}

impl<'a> Route<'a> {
    /// The address of one end.
    pub fn address(&self, side: Side) -> Ipv4Addr {
        self.addresses[side as usize]
    }

    /// Starts a program at one end. It sees the host's files, and no network but the link and a
    /// loopback device of its own.
    pub fn spawn(&self, side: Side, command: Command) -> io::Result<Program<'a>> {
        let interactive = side == Side::Client && io::stdin().is_terminal();
        let host = self.flow.link.host(side);
        drop(host.prepare(Offer::of(&self.tcp, side))?);
        host.namespace.spawn(command, !interactive)
    }

    /// One of the server's tables of sockets, for IPv4 and for IPv6.
    fn sockets<T: FromReadSI>(&self, [v4, v6]: [&CStr; 2]) -> io::Result<Vec<T>> {
        let read = |path| {
            let namespace = &self.flow.link.host(Side::Server).namespace;
            let table = namespace.open(path, libc::O_RDONLY)?;
            T::from_read(table, procfs::current_system_info()).map_err(io::Error::other)
        };
        // A kernel without IPv6 has no such table.
        Ok([read(v4)?].into_iter().chain(read(v6)).collect())
    }

    /// The TCP ports on which something at the server's end listens, whichever route it is on.
    pub fn server_ports(&self) -> io::Result<Vec<u16>> {
        let tables: Vec<TcpNetEntries> =
            self.sockets([c"/proc/self/net/tcp", c"/proc/self/net/tcp6"])?;
        let sockets = tables.into_iter().flat_map(|table| table.0);
        let listening = sockets.filter(|socket| socket.state == TcpState::Listen);
        Ok(listening
            .map(|socket| socket.local_address.port())
            .collect())
    }

    /// Whether anything at the server's end listens for TCP or has bound a UDP port.
    pub fn server_is_listening(&self) -> io::Result<bool> {
        let tables: Vec<UdpNetEntries> =
            self.sockets([c"/proc/self/net/udp", c"/proc/self/net/udp6"])?;
        let mut sockets = tables.into_iter().flat_map(|table| table.0);
        Ok(sockets.any(|socket| socket.state == UdpState::Close)
            || !self.server_ports()?.is_empty())
    }

    /// As [`Link::wire`], to a program that listens on `port`. The connection crosses `network`,
    /// with the TCP settings of this route. Once the wire is cut, the route carries its last packets.
    pub fn wire(
        &self,
        port: u16,
        network: &Network,
        seed: u64,
        bottleneck: Bottleneck,
        capture: bool,
    ) -> io::Result<Wire<'a>> {
        let network = &Network {
            tcp: self.tcp,
            ..*network
        };
        let shaper = Shaper::new(network, seed, bottleneck);
        let mut wire = (self.flow.link).half_wire(self.addresses, network, shaper, capture)?;
        wire.server.set_port(port);
        Ok(wire)
    }

    /// Connects from the client's end to a port at the server's.
    pub fn connect(&self, port: u16, deadline: Instant) -> io::Result<TcpStream> {
        let offer = Offer::of(&self.tcp, Side::Client);
        let socket = self.flow.link.host(Side::Client).tcp_socket(offer)?;
        socket.connect_timeout(
            &SocketAddr::from((self.address(Side::Server), port)).into(),
            time_left(deadline),
        )?;
        Ok(socket.into())
    }

    /// The packets captured since the last call, which [`Route::finish`] then leaves out. One that
    /// is on its way to the client waits for a later call, so the calls keep the client's order.
    pub fn take_capture(&self) -> Vec<crate::Packet> {
        self.flow.link.relay.take_capture(self.flow.key)
    }

    /// Closes the path, and says what crossed it.
    pub fn finish(self) -> Traffic {
        self.flow.finish()
    }
}
