//! The four rtnetlink(7) requests that set up a namespace, so that `ip` need not be installed.

use std::ffi::CStr;
use std::io::{self, Read};
use std::net::Ipv4Addr;
use std::os::fd::AsFd;

use socket2::Socket;

use super::{namespace::Namespace, sys};
use crate::Tcp;
use crate::buffers::{MOST_RECEIVE_BUFFER, Offer};

// Route metrics, from linux/rtnetlink.h.
const RTAX_MTU: u16 = 2;
const RTAX_WINDOW: u16 = 3;
const RTAX_INITCWND: u16 = 11;
const RTAX_INITRWND: u16 = 14;
const RTAX_CC_ALGO: u16 = 16;

const HEADER_LEN: usize = 16;

fn attribute(kind: u16, value: &[u8]) -> Vec<u8> {
    let mut bytes = [
        &(4 + value.len() as u16).to_ne_bytes(),
        &kind.to_ne_bytes(),
        value,
    ]
    .concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

fn number(kind: u16, value: u32) -> Vec<u8> {
    attribute(kind, &value.to_ne_bytes())
}

#[derive(Debug)]
pub(super) struct Netlink(Socket);

impl Netlink {
    pub(super) fn open(namespace: &Namespace) -> io::Result<Self> {
        namespace.socket(libc::AF_NETLINK, libc::SOCK_RAW).map(Self)
    }

    fn request(&self, kind: u16, flags: libc::c_int, parts: &[&[u8]]) -> io::Result<()> {
        let body = parts.concat();
        let len = (HEADER_LEN + body.len()) as u32;
        let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK | flags) as u16;
        let header = [
            &len.to_ne_bytes()[..],
            &kind.to_ne_bytes(),
            &flags.to_ne_bytes(),
            &[0; 8],
        ];
        self.0.send(&[header.concat(), body].concat())?;

        let mut reply = [0; HEADER_LEN + 4];
        (&self.0).read_exact(&mut reply)?;
        let [.., a, b, c, d] = reply;
        match i32::from_ne_bytes([a, b, c, d]) {
            0 => Ok(()),
            error => Err(io::Error::from_raw_os_error(-error)),
        }
    }

    /// Brings a device up with the largest MTU (routes lower it) and a long queue, and returns its
    /// index.
    pub(super) fn bring_up(&self, name: &CStr) -> io::Result<u32> {
        let index = sys::interface_index(self.0.as_fd(), name)?;
        let up = libc::IFF_UP as u32;
        let ifinfomsg = [0, index, up, up].map(u32::to_ne_bytes);
        let (mtu, queue) = (
            number(libc::IFLA_MTU, u16::MAX.into()),
            number(libc::IFLA_TXQLEN, 30_000),
        );
        self.request(
            libc::RTM_NEWLINK,
            0,
            &[ifinfomsg.as_flattened(), &mtu, &queue],
        )?;
        Ok(index)
    }

    /// Takes the queueing discipline off a device. It would be the host's default, and `fq` paces
    /// every sender.
    pub(super) fn remove_queue(&self, device: u32) -> io::Result<()> {
        const ROOT: u32 = u32::MAX;
        let tcmsg = [0, device, 0, ROOT, 0].map(u32::to_ne_bytes);
        self.request(
            libc::RTM_NEWQDISC,
            libc::NLM_F_CREATE | libc::NLM_F_REPLACE,
            &[
                tcmsg.as_flattened(),
                &attribute(libc::TCA_KIND, b"noqueue\0"),
            ],
        )
    }

    /// Gives a device the address `local`, and a route from it to `peer` with TCP's settings.
    pub(super) fn add_route(
        &self,
        device: u32,
        local: Ipv4Addr,
        peer: Ipv4Addr,
        tcp: &Tcp,
        offer: Offer,
    ) -> io::Result<()> {
        const INET: u8 = libc::AF_INET as u8;
        let create = libc::NLM_F_CREATE | libc::NLM_F_REPLACE;
        let address = attribute(libc::IFA_LOCAL, &local.octets());
        self.request(
            libc::RTM_NEWADDR,
            create,
            &[&[INET, 32, 0, 0], &device.to_ne_bytes(), &address],
        )?;

        let metrics = [
            number(RTAX_MTU, tcp.mtu.into()),
            number(RTAX_INITCWND, tcp.initial_window),
            number(RTAX_INITRWND, offer.segments as u32),
            // Otherwise the host's `rmem_max` could change the window's scale.
            number(RTAX_WINDOW, MOST_RECEIVE_BUFFER as u32),
            attribute(
                RTAX_CC_ALGO,
                &[tcp.congestion.name().as_bytes(), &[0]].concat(),
            ),
        ];
        let (table, origin, scope) = (
            libc::RT_TABLE_MAIN,
            libc::RTPROT_STATIC,
            libc::RT_SCOPE_LINK,
        );
        let rtmsg = [
            INET,
            32,
            0,
            0,
            table,
            origin,
            scope,
            libc::RTN_UNICAST,
            0,
            0,
            0,
            0,
        ];
        self.request(
            libc::RTM_NEWROUTE,
            create,
            &[
                &rtmsg,
                &attribute(libc::RTA_DST, &peer.octets()),
                &attribute(libc::RTA_PREFSRC, &local.octets()),
                &number(libc::RTA_OIF, device),
                &attribute(libc::RTA_METRICS, &metrics.concat()),
            ],
        )
    }
}
