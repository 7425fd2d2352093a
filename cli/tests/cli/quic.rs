//! Measuring over QUIC.

use std::path::Path;
use std::{fs, thread};

use serde_json::Value;

use super::*;

const CLASSICAL: &str = "--kex x25519 --leaf ecdsa-p256";
const MLDSA: &str = "--kex x25519mlkem768 --leaf mldsa44";

fn engines() -> Vec<&'static str> {
    Vec::from_iter(["model"].into_iter().chain(has_link().then_some("link")))
}

/// Each case on each engine. They mostly wait for packets.
fn side_by_side<T: Sync>(cases: &[T], check: impl Fn(&str, &T) + Sync) {
    let engines = engines();
    thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| engines.iter().for_each(|engine| check(engine, case)));
        }
    });
}

fn cells(flags: &str) -> Vec<Value> {
    let output = json(&mut kemlab(&format!("bench --transport quic {flags}")));
    output["cells"].as_array().unwrap().clone()
}

/// Whole round trips until the request is sent, and the limit that is said to cost one.
fn outcome(cell: &Value) -> (u32, Option<&str>) {
    let trips =
        cell["client_sent_ms"]["median"].as_f64().unwrap() / cell["rtt_ms"].as_f64().unwrap();
    (trips as u32, cell["held_by"].as_str())
}

/// The round trip is long, since other tests use the CPU.
fn assert_outcomes(cases: &[(String, u32, Option<&str>)]) {
    side_by_side(cases, |engine, (flags, trips, limit)| {
        let cells = cells(&format!("--engine {engine} --rtt 300 --samples 3 {flags}"));
        assert_eq!(
            outcome(&cells[0]),
            (*trips, *limit),
            "{flags} on the {engine}"
        );
    });
}

#[test]
fn a_large_chain_waits_for_the_allowance_unless_the_client_lifts_it() {
    let limit = Some("anti-amplification limit");
    let falcon = "--kex x25519 --leaf falcon512 --scts 2";
    assert_outcomes(&[
        (CLASSICAL.into(), 1, None),
        (MLDSA.into(), 2, limit),
        (falcon.into(), 2, limit),
        (format!("{falcon} --pad-hello 2400"), 1, None),
        (format!("{falcon} --address-token"), 1, None),
        (format!("{falcon} --quic-retry"), 2, None),
        (format!("{falcon} --quic-retry --address-token"), 1, None),
        (
            format!("{falcon} --address-token --initial-window 3"),
            2,
            Some("initial window"),
        ),
    ]);
}

#[test]
fn every_mode_that_quic_carries_sends_when_it_does_over_tcp_less_a_round_trip() {
    let modes = [
        "--leaf mlkem512 --ca falcon512",
        "--protocol kemtls-pdk",
        "--protocol tls13-cached",
        "--leaf mldsa44 --resume",
        "--leaf mldsa44 --chain mtc-landmark",
        "--leaf ed25519 --retry",
        "--leaf ed25519 --client-leaf ed25519 --compress brotli",
    ];
    side_by_side(&modes, |engine, mode| {
        let flags =
            format!("bench --transport tcp,quic --engine {engine} --rtt 300 --samples 3 {mode}");
        let output = json(&mut kemlab(&flags));
        let [tcp, quic] = [0, 1].map(|at| &output["cells"][at]);
        assert_eq!(
            (&tcp["transport"], &quic["transport"]),
            (&"tcp".into(), &"quic".into())
        );
        for timer in ["client_sent_ms", "client_done_ms", "client_received_ms"] {
            let trips = |cell: &Value| cell[timer]["median"].as_f64().unwrap() as u32 / 300;
            assert_eq!(trips(tcp), trips(quic) + 1, "{timer} of {flags}");
        }
    });
}

#[test]
fn the_limit_is_named_far_from_the_usual_network_too() {
    let named = |flags: &str| {
        let cells = cells(&format!("--engine model --samples 1 {flags}"));
        Vec::from_iter(
            cells
                .iter()
                .map(|it| outcome(it).1.unwrap_or("none").to_owned()),
        )
    };
    let flags = format!("{CLASSICAL} --pad 5000 --rtt 990,1010,4000");
    // At 4 s the client's probes raise the allowance long before its acknowledgements do.
    assert_eq!(
        named(&flags),
        [
            "anti-amplification limit",
            "anti-amplification limit",
            "none"
        ]
    );
    let flags = format!("{MLDSA} --address-token --rtt 100 --initial-window 10,11,30,100");
    assert_eq!(
        named(&flags),
        ["initial window", "pacing limit", "pacing limit", "none"]
    );
}

#[test]
fn a_flight_that_fits_only_by_quinns_rounding_gets_a_warning() {
    let warns = |flags: &str| {
        let bench = "bench --engine model --samples 1 --transport quic --leaf ed25519";
        let output = json(&mut kemlab(&format!(
            "{bench} --kex x25519mlkem768 {flags}"
        )));
        output["warnings"].to_string().contains("fits only because")
    };
    let pads = Vec::from_iter((4500..5000).step_by(20).map(|it| it.to_string()));
    assert!(warns(&format!("--rate 10 --pad {}", pads.join(","))));
    assert!(!warns("--rate 10 --pad 1000,9000 --rtt 30,4000"));
}

#[test]
fn a_lost_part_of_the_server_hello_does_not_stall_a_large_flight() {
    let flags =
        "--kex x25519mlkem768,hqc128 --leaf mldsa65 --initial-window 10,40 --congestion cubic,bbr";
    for cell in cells(&format!("{flags} --engine model --loss 3 --samples 100")) {
        assert_eq!(cell["failures"], 0, "{cell}");
    }
}

#[test]
fn what_quic_cannot_carry_is_left_out_and_tcps_settings_are_noted() {
    let bench = |flags: &str| kemlab(&format!("bench --engine model --samples 1 {flags}"));
    for (flags, words) in [
        (
            "--leaf mlkem512 --client-leaf mlkem512",
            "cannot carry mutual kemtls",
        ),
        (
            "--protocol kemtls-pdk --client-leaf mlkem512",
            "cannot carry mutual kemtls-pdk",
        ),
        ("--leaf ed25519 --mtu 1000", "an MTU of at least 1228"),
    ] {
        let both = bench(&format!("--transport tcp,quic {flags}"))
            .output()
            .unwrap();
        assert!(
            both.status.success() && stderr(&both).contains(words),
            "{}",
            stderr(&both)
        );
        assert!(refusal(&mut bench(&format!("--transport quic {flags}")), 2).contains(words));
    }
    for (flags, words) in [
        (
            "--transport quic --receive-window 8kB",
            "--receive-window is TCP's",
        ),
        (
            "--transport quic --syn-linear-timeouts 0",
            "--syn-linear-timeouts is TCP's",
        ),
        ("--quic-retry", "--quic-retry"),
    ] {
        let said = stderr(&bench(&format!("--leaf ed25519 {flags}")).output().unwrap());
        assert!(said.contains(words), "{flags}: {said}");
    }
}

#[test]
fn size_counts_the_same_messages_and_whole_datagrams() {
    let output = json(&mut kemlab(&format!("size --transport tcp,quic {MLDSA}")));
    let [tcp, quic] = [0, 1].map(|at| &output["cells"][at]);
    for field in [
        "public_key_bytes",
        "certificate_bytes",
        "authentication_bytes",
    ] {
        assert!(tcp[field].is_u64() && tcp[field] == quic[field], "{field}");
    }
    // The hello fills two, and the padded one that only acknowledges does not count.
    assert!((2400..2600).contains(&quic["bytes_to_server"].as_u64().unwrap()));
}

#[test]
fn a_stand_in_meets_the_limit_and_spends_its_time() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("new.toml");
    let table = "[[algorithm]]\nname = 'wide'\nkind = 'signature'\nlevel = 1\npublic-key = 100\nsignature = 3000\n";
    fs::write(&file, format!("{table}sign = '100ms'\nverify = '0ms'\n")).unwrap();
    for engine in engines() {
        let flags = format!(
            "--engine {engine} --rtt 400 --samples 3 --leaf wide --algorithms {}",
            file.display()
        );
        let cell = &cells(&flags)[0];
        assert_eq!(outcome(cell), (2, Some("anti-amplification limit")));
        assert!(
            cell["client_sent_ms"]["median"].as_f64() >= Some(900.0),
            "{cell}"
        );
    }
}

#[test]
fn the_report_and_the_advice_name_the_limit() {
    let dir = tempfile::tempdir().unwrap();
    let run = |command: &str| stdout(kemlab(command).current_dir(&dir));
    run(
        "bench --engine model --transport tcp,quic --kex x25519mlkem768 --leaf ecdsa-p256,mldsa44 --samples 20 --out run",
    );
    run("report run --out page.html --svg plots");
    let read = |name: &str| {
        fs::read_to_string(dir.path().join(name))
            .unwrap()
            .replace("&apos;", "'")
            .replace("&#39;", "'")
    };
    assert!(read("page.html").contains("larger than QUIC's anti-amplification limit"));
    let plot = read("plots/01-time-bytes.svg");
    assert!(
        plot.contains("QUIC's anti-amplification limit") && plot.contains("TCP's initial window")
    );

    run("pki --leaf ecdsa-p256 --ca ecdsa-p256 --out pki");
    let advice =
        run("advise --transport quic --like pki/chain.pem --rtt 100 --samples 20 --standard --all");
    let advice = Vec::from_iter(advice.split_whitespace()).join(" ");
    assert!(
        advice.contains("over the anti-amplification limit"),
        "{advice}"
    );
}

/// The fields of each packet in the capture, as Wireshark reads them with the key log.
fn dissected(folder: &Path, fields: &str) -> Vec<Vec<String>> {
    let mut tshark = host::command("tshark");
    tshark.args("-n -r one.pcap -o tls.keylog_file:one.keylog -T fields".split(' '));
    tshark.args(fields.split(' ').flat_map(|field| ["-e", field]));
    let text = stdout(tshark.current_dir(folder));
    Vec::from_iter(
        text.lines()
            .map(|line| line.split('\t').map(String::from).collect()),
    )
}

#[test]
fn wireshark_decrypts_a_capture_in_which_the_server_stops_at_its_allowance() {
    if !has_link() || !has_program("tshark", "TShark", (3, 4)) {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let bench = format!(
        "bench --engine link --transport quic {MLDSA} --rtt 300 --samples 1 --pcap one.pcap"
    );
    stdout(kemlab(&bench).current_dir(&dir));
    let packets = dissected(
        dir.path(),
        "ip.src udp.length tls.handshake.type quic.stream.stream_id",
    );
    // Certificate, CertificateVerify and Finished are under the handshake keys, and streams under the last.
    let types = Vec::from_iter(packets.iter().flat_map(|it| it[2].split(',')));
    assert!(
        ["11", "15", "20"].iter().all(|it| types.contains(it)),
        "{types:?}"
    );
    assert!(packets.iter().any(|it| it[3] == "0"));

    let bytes = |turn: &[Vec<String>]| {
        turn.iter()
            .map(|it| it[1].parse::<usize>().unwrap() - 8)
            .sum()
    };
    let turns: Vec<usize> = packets.chunk_by(|a, b| a[0] == b[0]).map(bytes).collect();
    // quinn fills its last datagram.
    let allowance = 3 * turns[0]..3 * turns[0] + 1200;
    assert!(
        turns[0] == 2400 && allowance.contains(&turns[1]),
        "{turns:?}"
    );
}
