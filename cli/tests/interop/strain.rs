//! `kemlab server` under strain.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use kemlab_crypto::{PrivateKey, SigAlg};
use kemlab_pki::{Output, Template, TrustStore};
use kemlab_tls::{ClientConfig, Connection, Stream};

use crate::support::{Folder, KEMLAB, Process, identity, wait_for};

const FLAGS: &str = "--handshake-timeout 600 --cert pki/chain.pem --key pki/key.pem";

fn folder_with_pki() -> Folder {
    let folder = Folder::new();
    folder.ok(KEMLAB, "pki");
    folder
}

fn client(folder: &Folder) -> Connection {
    let trust = TrustStore::load(folder.path("pki/root.pem")).unwrap();
    let config = ClientConfig::builder(trust).build().unwrap();
    Connection::client(&config, "127.0.0.1".parse().unwrap()).unwrap()
}

fn send(address: &str, bytes: &[u8]) -> TcpStream {
    let mut socket = TcpStream::connect(address).unwrap();
    socket
        .set_read_timeout(Some(Duration::from_secs(180)))
        .unwrap();
    socket.write_all(bytes).unwrap();
    socket
}

fn assert_serves(folder: &Folder, address: &str) {
    folder.ok(KEMLAB, &format!("client {address} --trust pki/root.pem"));
}

/// Waits for a quarter of a second in which the process uses no CPU time to speak of.
fn assert_comes_to_rest(process: &Process) {
    let ticks = || -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", process.id())).unwrap();
        let times = stat.split(' ').skip(13).take(2);
        times.map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    };
    let rests = |_| {
        let before = ticks();
        thread::sleep(Duration::from_millis(250));
        ticks() - before <= 1
    };
    assert!((0..40).any(rests), "the server spins");
}

fn terminate(process: &Process) {
    let kill = format!("kill -TERM {}", process.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_client_is_served_beside_2000_stalled_handshakes() {
    kemlab_link::raise_descriptor_limit();
    let folder = folder_with_pki();
    let (server, address) = folder.serve(FLAGS);
    let hello = client(&folder).take_outgoing();
    // Before the ClientHello, within it, and after it.
    let lengths = [0, 3, hello.len() / 2, hello.len()].into_iter().cycle();
    let stalled: Vec<_> = lengths
        .take(2000)
        .map(|len| send(&address, &hello[..len]))
        .collect();
    assert_serves(&folder, &address);
    assert_comes_to_rest(&server);

    // None had to make way.
    (&stalled[0]).write_all(&hello).unwrap();
    assert_eq!(stalled[0].peek(&mut [0]).unwrap(), 1);
}

#[test]
fn a_server_out_of_descriptors_neither_ends_nor_spins() {
    let folder = folder_with_pki();
    let script = format!("ulimit -n 64 && exec \"$0\" server --listen 127.0.0.1:0 {FLAGS}");
    let (server, address) = folder
        .start(folder.command("sh", "-c").args([&script, KEMLAB]))
        .listening();
    let _stalled: Vec<_> = (0..150).map(|_| send(&address, &[22, 3, 1])).collect();
    server.assert_logs("cannot accept a client for now");
    assert_comes_to_rest(&server);
    assert_serves(&folder, &address);
    terminate(&server);
    let ended = server.finish("");
    assert_eq!(ended.status, Some(0));
    assert!(
        ended.stderr.matches("cannot accept").count() < 5,
        "{ended:#?}"
    );
}

#[test]
fn resets_and_garbage_neither_end_the_server_nor_make_it_spin() {
    let folder = folder_with_pki();
    let (server, address) = folder.serve(FLAGS);
    let hello = client(&folder).take_outgoing();
    for cut in (0..hello.len()).step_by(40) {
        // Closing with the answer unread sends a reset.
        send(&address, &hello).peek(&mut [0]).unwrap();
        send(&address, &[&hello[..cut], &[0xff; 2000]].concat());

        let mut stream = Stream::new(client(&folder), send(&address, b""));
        let request: &[u8] = match cut % 80 {
            0 => b"GET /bytes/1000000000 HTTP/1.1\r\nHost: test\r\n\r\n",
            _ => b"\xff\0 is no request\r\n\r\n",
        };
        stream.write_all(request).unwrap();
        stream.read_exact(&mut [0]).unwrap();
    }
    assert_comes_to_rest(&server);
    assert_serves(&folder, &address);
}

#[test]
fn a_log_that_nobody_reads_does_not_hold_the_server_up() {
    let folder = folder_with_pki();
    let mut command = folder.command(KEMLAB, &format!("server --listen 127.0.0.1:0 {FLAGS}"));
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = kemlab_link::end_with_this_thread(command).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let address = line.split_whitespace().last().unwrap();
    // Twice what a pipe holds.
    for _ in 0..1200 {
        send(address, b"garbage")
            .read_to_end(&mut Vec::new())
            .unwrap();
    }
    assert_serves(&folder, address);
    server.kill().unwrap();
    server.wait().unwrap();
}

#[test]
fn sigterm_lets_an_open_request_finish_and_waits_for_nothing_else() {
    let folder = folder_with_pki();
    let (server, address) = folder.serve(FLAGS);
    let _stalled = send(&address, &[22, 3]);
    let [mut idle, mut busy] = [(); 2].map(|()| Stream::new(client(&folder), send(&address, b"")));
    idle.handshake().unwrap();
    busy.write_all(b"GET /bytes/30000000 HTTP/1.1\r\nHost: test\r\n\r\n")
        .unwrap();
    busy.read_exact(&mut [0; 12]).unwrap();

    terminate(&server);
    assert_eq!(idle.read(&mut [0]).unwrap(), 0);
    assert!(wait_for(|| TcpStream::connect(&address).err()).is_some());
    assert!(std::io::copy(&mut busy, &mut std::io::sink()).unwrap() > 30_000_000);
    assert_eq!(server.finish("").status, Some(0));
}

#[test]
fn a_peers_names_are_escaped_in_the_log_and_on_the_terminal() {
    let folder = folder_with_pki();
    let key = || PrivateKey::generate(SigAlg::ECDSA_P256).unwrap();
    let root = Template::ca("root", None).self_signed(key()).unwrap();
    let ca = Template::ca("\x1b[2J\nforged\u{9b}\u{202e}", None)
        .issue(key(), &root)
        .unwrap();
    let dns_name = b"\x30\x08\x82\x06\x1b[2J\r\n".to_vec();
    let name = || ["127.0.0.1".parse().unwrap()];
    let leaves = [
        ("s", Template::server(name())),
        ("c", Template::client(name())),
        (
            "odd",
            Template::server(name())
                .extension("2.5.29.17", false, dns_name)
                .unwrap(),
        ),
    ];
    for (out, template) in leaves {
        let leaf = template.issue(key(), &ca).unwrap();
        let output = Output::new(folder.path(out), false);
        output.certificates("root.pem", root.chain()).unwrap();
        output.certificates("chain.pem", leaf.chain()).unwrap();
        output.key("key.pem", leaf.key()).unwrap();
    }

    let mut printed = Vec::new();
    for (own, roots) in [("s", "c"), ("s", "pki"), ("odd", "c")] {
        let (server, address) =
            folder.serve(&format!("{} --trust {roots}/root.pem", identity(own)));
        let words = format!("client {address} --trust s/root.pem {}", identity("c"));
        printed.push(folder.run(KEMLAB, &words).stderr);
        send(&address, b"\x1b[2J\n")
            .read_to_end(&mut Vec::new())
            .unwrap();
        server.assert_logs("does not speak TLS");
        terminate(&server);
        printed.push(server.finish("").stderr);
    }
    let printed = printed.concat();
    assert!(printed.matches("[2J").count() >= 6, "{printed}");
    let is_plain = |c: char| c == '\n' || (' '..='~').contains(&c);
    assert!(
        printed.chars().all(is_plain) && !printed.contains("\nforged"),
        "{printed:?}"
    );
}
