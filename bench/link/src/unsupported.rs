//! Stands in for the link on systems without network namespaces. No value of these types can
//! exist, so callers compile unchanged and learn from [`Link::open`] that there is no link.
#![allow(missing_docs)]

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::{Bottleneck, Headroom, Host, Network, Side, Traffic, Unavailable};

pub(crate) fn tick() -> Option<Duration> {
    None
}

pub fn raise_descriptor_limit() {}

impl Headroom {
    pub fn claim() -> Self {
        Self::default()
    }
}

pub fn end_with_this_thread(command: &mut Command) -> &mut Command {
    command
}

#[derive(Debug)]
pub enum Link {}

impl Link {
    pub fn open(_syn_linear_timeouts: u8) -> Result<Self, Unavailable> {
        Err(Unavailable {
            cause: "the link needs Linux's network namespaces".into(),
            remedy: "run kemlab in a Linux virtual machine or in WSL 2",
        })
    }
    pub fn syn_linear_timeouts(&self) -> u8 {
        match *self {}
    }
    pub fn kernel_settings(&self) -> &BTreeMap<String, String> {
        match *self {}
    }
    pub fn kernel_drops(&self) -> io::Result<u64> {
        match *self {}
    }
    pub fn wire(&self, _: &Network, _: u64, _: Bottleneck, _: bool) -> io::Result<Wire<'_>> {
        match *self {}
    }
    pub fn datagram_wire(
        &self,
        _: &Network,
        _: u64,
        _: Bottleneck,
        _: bool,
    ) -> io::Result<DatagramWire<'_>> {
        match *self {}
    }
    pub fn route(&self, _: &Network, _: u64, _: bool) -> io::Result<Route<'_>> {
        match *self {}
    }
}

#[derive(Debug)]
pub struct Wire<'a>(&'a Link);

impl Wire<'_> {
    pub fn connect(&self, _: Instant) -> io::Result<TcpStream> {
        match *self.0 {}
    }
    pub fn accept(&self, _: Instant) -> io::Result<TcpStream> {
        match *self.0 {}
    }
    pub fn finish(self) -> Traffic {
        match *self.0 {}
    }
}

#[derive(Debug)]
pub struct DatagramWire<'a>(&'a Link);

impl DatagramWire<'_> {
    pub fn run(&self, _: Side, _: &mut impl Host, _: Instant) -> io::Result<()> {
        match *self.0 {}
    }
    pub fn finish(self) -> Traffic {
        match *self.0 {}
    }
}

#[derive(Debug)]
pub struct Route<'a>(&'a Link);

impl<'a> Route<'a> {
    pub fn address(&self, _: Side) -> Ipv4Addr {
        match *self.0 {}
    }
    pub fn spawn(&self, _: Side, _: Command) -> io::Result<Program<'a>> {
        match *self.0 {}
    }
    pub fn take_capture(&self) -> Vec<crate::Packet> {
        match *self.0 {}
    }
    pub fn server_ports(&self) -> io::Result<Vec<u16>> {
        match *self.0 {}
    }
    pub fn wire(
        &self,
        _: u16,
        _: &Network,
        _: u64,
        _: Bottleneck,
        _: bool,
    ) -> io::Result<Wire<'a>> {
        match *self.0 {}
    }
    pub fn server_is_listening(&self) -> io::Result<bool> {
        match *self.0 {}
    }
    pub fn connect(&self, _: u16, _: Instant) -> io::Result<TcpStream> {
        match *self.0 {}
    }
    pub fn finish(self) -> Traffic {
        match *self.0 {}
    }
}

#[derive(Debug)]
pub struct Program<'a>(&'a Link);

impl Program<'_> {
    pub fn child(&mut self) -> &mut Child {
        match *self.0 {}
    }
}
