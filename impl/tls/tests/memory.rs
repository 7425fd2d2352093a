//! What connections leave in memory, and what they take of it. These tests look at their whole
//! process through `/proc`, so they have a program to themselves and take turns.

#![cfg(target_os = "linux")]

use std::{
    collections::BTreeSet,
    os::unix::fs::FileExt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use kemlab_tls::{
    ClientConfig, Connection, KemSecret, KeyLog, ServerConfig,
    crypto::{KeyAlg, SigAlg},
    limits,
    pki::{Hierarchy, ServerName, Template},
};
use procfs::process::{MMPermissions, Process};

fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn name() -> ServerName {
    "server.test".parse().unwrap()
}

fn pki(template: fn([ServerName; 1]) -> Template, leaf: &str) -> Hierarchy {
    let (leaf, ca) = (leaf.parse::<KeyAlg>().unwrap(), SigAlg::ECDSA_P256);
    Hierarchy::generate(&template([name()]), leaf, ca, ca).unwrap()
}

/// The end of each secret, since an allocator writes over the start of a freed block. Its bits are
/// flipped, so that the search does not find this list.
#[derive(Default)]
struct Traces(Mutex<Vec<(String, [u8; 16])>>);

impl KeyLog for Traces {
    fn secret(&self, label: &str, _: &[u8; 32], secret: &[u8]) {
        let trace = secret.last_chunk().unwrap().map(|byte: u8| !byte);
        self.0.lock().unwrap().push((label.into(), trace));
    }

    fn kem_secret(&self, which: KemSecret, random: &[u8; 32], secret: &[u8]) {
        self.secret(&format!("{which:?}"), random, secret);
    }
}

impl Traces {
    /// The labels of the secrets that are in writable memory, freed or not, other than the stack.
    fn on_the_heap(&self) -> Vec<String> {
        let (traces, mut found) = (self.0.lock().unwrap(), BTreeSet::new());
        let mut is_start = [false; 256];
        for (_, trace) in traces.iter() {
            is_start[usize::from(!trace[0])] = true;
        }
        let process = Process::myself().unwrap();
        let (memory, mut buffer) = (process.mem().unwrap(), [0; 1 << 16]);
        let writable = MMPermissions::READ | MMPermissions::WRITE | MMPermissions::PRIVATE;
        for map in process
            .maps()
            .unwrap()
            .iter()
            .filter(|map| map.perms == writable)
        {
            let region = map.address.0..map.address.1;
            if region.contains(&(buffer.as_ptr() as u64)) {
                continue;
            }
            for at in region.clone().step_by(buffer.len() - 16) {
                let len = buffer.len().min((region.end - at) as usize);
                // Another test's thread may have ended, and its memory with it.
                let len = memory.read_at(&mut buffer[..len], at).unwrap_or(0);
                if buffer[..len] == [0; 1 << 16][..len] {
                    continue;
                }
                let windows = buffer[..len].windows(16);
                for window in windows.filter(|w| is_start[usize::from(w[0])] && w[..4] != [0; 4]) {
                    let flipped: [u8; 16] = std::array::from_fn(|at| !window[at]);
                    let here = traces.iter().filter(|trace| trace.1 == flipped);
                    found.extend(here.map(|trace| trace.0.clone()));
                }
            }
        }
        found.into_iter().collect()
    }
}

#[test]
fn the_heap_holds_a_secret_only_while_the_connection_needs_it() {
    let _turn = turn();
    for (leaf, holds_chain) in [
        ("ed25519", false),
        ("mlkem512", false),
        ("hqc128", false),
        ("p256_mlkem512", true),
    ] {
        let (servers, clients) = (pki(Template::server, leaf), pki(Template::client, leaf));
        let traces = Arc::<Traces>::default();
        let mut client = ClientConfig::builder(servers.trust_root())
            .identity(clients.leaf.clone())
            .key_log(traces.clone());
        if holds_chain {
            client = client.server_chain(servers.leaf.chain());
        }
        let server = ServerConfig::builder(servers.leaf)
            .require_client_certificate(clients.trust_root())
            .build();
        let mut client = Box::new(Connection::client(&client.build().unwrap(), name()).unwrap());
        let mut server = Box::new(Connection::server(&server.unwrap()));
        while !client.outgoing().is_empty() {
            server.receive(&client.take_outgoing()).unwrap();
            client.receive(&server.take_outgoing()).unwrap();
        }
        let needed = [
            "CLIENT_TRAFFIC_SECRET_0",
            "EXPORTER_SECRET",
            "SERVER_TRAFFIC_SECRET_0",
        ];
        assert_eq!(traces.on_the_heap(), needed, "{leaf}");

        client.update_keys().unwrap();
        server.receive(&client.take_outgoing()).unwrap();
        assert_eq!(traces.on_the_heap(), needed[1..], "{leaf}");

        drop((client, server));
        assert_eq!(traces.on_the_heap(), [""; 0], "{leaf}");
    }
}

/// The bytes that the process has set aside, whether or not it has touched them.
fn reserved() -> usize {
    let status = Process::myself().unwrap().status().unwrap();
    (status.vmdata.unwrap() as usize) << 10
}

#[test]
fn an_announced_length_sets_no_memory_aside() {
    const COUNT: usize = 2000;
    let _turn = turn();
    let config = ServerConfig::builder(pki(Template::server, "ed25519").leaf);
    let (config, before) = (config.build().unwrap(), reserved());
    let hello_header = (1 << 24 | limits::MAX_MESSAGE_LEN as u32).to_be_bytes();
    let input = [&[22, 3, 3, 0, 4][..], &hello_header, &[22, 3, 3, 0x40, 0]].concat();
    let mut servers: Vec<_> = (0..COUNT).map(|_| Connection::server(&config)).collect();
    for server in &mut servers {
        server.receive(&input).unwrap();
    }
    // Less than the record that each has announced, let alone the message.
    let each = reserved().saturating_sub(before) / COUNT;
    assert!(each < 16 << 10, "{each} bytes");
}
