//! Captures of runs that never reach their end.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::*;

/// The packets of a pcap file, each after its time in microseconds, unless the file is cut short.
fn packets(path: &Path) -> Option<Vec<(u64, Vec<u8>)>> {
    let file = fs::read(path).ok()?;
    let (header, mut rest) = file.split_at_checked(24)?;
    assert_eq!(header[..4], 0xa1b2_c3d4_u32.to_le_bytes());
    let mut packets = Vec::new();
    while !rest.is_empty() {
        let (record, after) = rest.split_at_checked(16)?;
        let word = |at: usize| u64::from(u32::from_le_bytes(record.as_chunks().0[at]));
        let (packet, after) = after.split_at_checked(word(2) as usize)?;
        packets.push((word(0) * 1_000_000 + word(1), packet.to_vec()));
        rest = after;
    }
    Some(packets)
}

/// Sends SIGINT once the capture has a packet with `text`, and returns what is left.
fn interrupted(command: &mut Command, text: &[u8]) -> Vec<(u64, Vec<u8>)> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("so-far.pcap");
    let command = command.arg("--pcap").arg(&path).stdin(Stdio::null());
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let has_text = |(_, packet): &(u64, Vec<u8>)| packet.windows(text.len()).any(|it| it == text);
    let deadline = Instant::now() + Duration::from_secs(60);
    while !packets(&path).is_some_and(|all| all.iter().any(has_text)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    // A test that was started in the background has SIGINT ignored, and so has its child.
    let signals = format!("kill -INT {0}; kill -KILL {0}", child.id());
    host::command("sh").args(["-c", &signals]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    let left = packets(&path).expect("the capture is whole");
    assert!(left.iter().any(has_text));
    left
}

#[test]
fn an_interrupted_bench_leaves_the_handshakes_so_far() {
    if !has_link() {
        return;
    }
    let mut bench = kemlab("bench --kex x25519 --leaf ed25519 --rtt 1 --samples 1000000");
    // The header of an encrypted record.
    let left = interrupted(&mut bench, &[23, 3, 3]);
    let (_, first) = &left[0];
    assert_eq!(first[20 + 13], 2, "the first packet is a SYN");
}

#[test]
fn an_interrupted_link_leaves_the_packets_so_far_in_the_clients_order() {
    if !has_link() || !has_program("python3", "Python", (3, 8)) {
        return;
    }
    const SERVER: &str = "exec python3 -c \"
import socket
peer = socket.socket(type=socket.SOCK_DGRAM)
peer.bind(('', 7000))
while True: peer.sendto(b'echo ' + (got := peer.recvfrom(99))[0], got[1])\"";
    // Each echo is on its way while later packets leave, and the last has no packet after it.
    const CLIENT: &str = "exec python3 -c \"
import os, socket, time
peer = socket.socket(type=socket.SOCK_DGRAM)
for number in range(20):
    peer.sendto(b'%d' % number, (os.environ['KEMLAB_SERVER'], 7000))
    time.sleep(0.005)
time.sleep(600)\"";
    let mut link = kemlab("link --rtt 60");
    let left = interrupted(
        link.args(["--server", SERVER, "--client", CLIENT]),
        b"echo 19",
    );
    assert_eq!(left.len(), 40);
    assert!(left.is_sorted_by_key(|&(at, _)| at));
}
