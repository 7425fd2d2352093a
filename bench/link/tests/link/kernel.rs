//! What the kernel's TCP does across the link.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use kemlab_link::{Side, write_pcap};

use super::*;

fn round_trips(link: &Link, network: &Network, sizes: &[usize]) -> u32 {
    (fastest(link, network, sizes) / (network.rtt.as_secs_f64() * 1e3)) as u32
}

#[test]
fn one_byte_past_the_initial_window_costs_a_round_trip() {
    let Some(link) = link() else { return };
    for (initial_window, mtu) in [(10, 1500), (20, 1500), (4, 576), (3, 9000)] {
        let mut network = Network::new(ms(400.0), 1000.0);
        (network.tcp.initial_window, network.tcp.mtu) = (initial_window, mtu);
        let window = network.tcp.window_bytes();
        assert_eq!(
            round_trips(&link, &network, &[300, window]),
            2,
            "{network:?}"
        );
        assert_eq!(
            round_trips(&link, &network, &[300, window + 1]),
            3,
            "{network:?}"
        );
    }
    assert_eq!(link.kernel_drops().unwrap(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn both_ends_use_the_chosen_congestion_control_whatever_the_default() {
    use kemlab_link::Congestion;
    let Some(link) = link() else { return };
    for congestion in [Congestion::Cubic, Congestion::Reno] {
        let mut network = Network::new(ms(1.0), 1000.0);
        network.tcp.congestion = congestion;
        let wire = link
            .wire(&network, 0, Bottleneck::default(), false)
            .unwrap();
        let deadline = Instant::now() + Duration::from_secs(30);
        for stream in [
            wire.connect(deadline).unwrap(),
            wire.accept(deadline).unwrap(),
        ] {
            let name = socket2::SockRef::from(&stream).tcp_congestion().unwrap();
            assert!(name.starts_with(congestion.name().as_bytes()), "{name:?}");
            assert!(stream.nodelay().unwrap());
        }
    }
}

#[test]
fn wires_that_share_a_bottleneck_take_the_time_of_all_their_bytes() {
    let Some(link) = link() else { return };
    let (network, shared, start) = (
        Network::new(ms(10.0), 2.0),
        Bottleneck::default(),
        Instant::now(),
    );
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| play_on(&link, &network, &[100, 10_000], 0, shared.clone()));
        }
    });
    assert!(start.elapsed() > network.transmission_time(80_000));
}

#[test]
fn a_lost_syn_costs_a_second_and_the_seed_says_when() {
    let Some(link) = link() else { return };
    let mut network = Network::new(ms(10.0), 1000.0);
    network.loss = 0.1;
    let model = kemlab_link::model::Model::new(&network).capturing();
    let loses_only_the_syn = |&seed: &u64| {
        let packets = model
            .run(&kemlab_link::model::Script::of_sizes(&[10, 10]), seed)
            .unwrap()
            .capture;
        packets
            .iter()
            .enumerate()
            .all(|(at, packet)| packet.arrived.is_none() == (at == 0))
    };
    let (elapsed, traffic) = play(
        &link,
        &network,
        &[10, 10],
        (0..).find(loses_only_the_syn).unwrap(),
    );
    assert!(elapsed > 1000.0, "{elapsed}");
    assert!(traffic.capture[0].syn && traffic.capture[0].arrived.is_none());
}

#[test]
fn a_capture_holds_every_byte_and_writes_as_pcap() {
    let Some(link) = link() else { return };
    let (_, traffic) = play(&link, &Network::new(ms(600.0), 100.0), &[700, 5000], 0);
    let sent = |side| {
        traffic
            .capture
            .iter()
            .filter(|p| p.from == side)
            .map(|p| p.payload)
            .sum::<usize>()
    };
    assert_eq!((sent(Side::Client), sent(Side::Server)), (700, 5000));

    let expected = 24
        + traffic
            .capture
            .iter()
            .map(|packet| 16 + packet.bytes.len())
            .sum::<usize>();
    let mut file = Vec::new();
    write_pcap(&mut file, &[(SystemTime::now(), traffic.capture)]).unwrap();
    assert_eq!(
        (&file[..4], file.len(), file[40]),
        (&[0xd4, 0xc3, 0xb2, 0xa1][..], expected, 0x45)
    );
}

#[test]
fn both_ends_have_the_recorded_settings_and_not_the_hosts() {
    let Some(link) = link() else { return };
    let route = link.route(&Network::new(ms(1.0), 100.0), 0, false).unwrap();
    let settings = [
        ("tcp_rmem", "4096 131072 33554432"),
        ("tcp_wmem", "4096 16384 4194304"),
        ("tcp_ecn", "0"),
        ("tcp_no_metrics_save", "1"),
    ];
    for side in [Side::Client, Side::Server] {
        for (name, value) in settings {
            let mut command = Command::new("cat");
            command.arg(format!("/proc/sys/net/ipv4/{name}"));
            command.stdout(Stdio::piped());
            let mut program = route.spawn(side, command).unwrap();
            let text = std::io::read_to_string(program.child().stdout.take().unwrap()).unwrap();
            assert_eq!(text.trim().replace('\t', " "), value);
            assert_eq!(link.kernel_settings()[name], value);
        }
    }
}

#[test]
fn a_program_sees_only_the_link_and_its_children_end_with_it() {
    let Some(link) = link() else { return };
    let route = link.route(&Network::new(ms(1.0), 100.0), 0, false).unwrap();
    let mut command = Command::new("sh");
    command
        .args([
            "-c",
            "sleep 600 & tail -n +2 /proc/net/route | cut -f 1; wait",
        ])
        .stdout(Stdio::piped());
    let mut program = route.spawn(Side::Server, command).unwrap();
    let mut lines = BufReader::new(program.child().stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "kemlab0");
    assert!(!route.server_is_listening().unwrap());
    drop(program);
    // The pipe closes only when `sleep`, which holds it too, is gone.
    assert!(lines.next().is_none());
}
