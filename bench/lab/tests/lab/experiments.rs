//! Flags and files, and the grids that they make.

use kemlab_lab::Error;
use kemlab_lab::experiment::{Protocol, Shard};

use super::*;

const FILE: &str = r#"# a comment
rtt = ["31ms", 200]
samples = 1_000

[[handshake]]
label = "small, and fast"
kex = "ML-KEM-512"
client_leaf = "mldsa44"

[[handshake]]
leaf = "mlkem768"
chain = "leaf,full"
"#;

fn refusal<T: std::fmt::Debug>(result: Result<T>) -> String {
    match result {
        Err(Error::Usage(message)) => message,
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn units_may_be_typed() {
    let typed = plan("rtt=0.0309s rate=1Gbit loss=2% jitter=500us response=2MB");
    assert_eq!(
        typed.cells,
        plan("rtt=30.9 rate=1000 loss=2 jitter=0.5 response=2000000").cells
    );
    assert_eq!(plan("rate=256kbit").cells[0].0.conditions.rate_mbit, 0.256);
}

#[test]
fn a_cipher_goes_by_the_names_that_server_and_client_take() {
    assert_eq!(
        plan("cipher=aes128gcm,TLS_AES_256_GCM_SHA384,chacha20poly1305").cells,
        plan("cipher=aes128,aes256,chacha20").cells
    );
}

#[test]
fn a_value_that_makes_no_sense_is_refused_with_its_flag() {
    for flag in [
        "rtt=-1",
        "rtt=nan",
        "rate=0",
        "rate=1,000",
        "rate=10MBps",
        "loss=100",
        "samples=0",
        "samples=1.5",
        "seed=1,2",
        "mtu=10",
        "chain=all",
        "kex=,",
    ] {
        let name = flag.split('=').next().unwrap();
        assert!(
            refusal(try_plan(flag)).starts_with(&format!("--{name}: ")),
            "{flag}"
        );
    }
    assert!(refusal(try_plan("kex=mlkem786")).contains("mlkem768"));
}

#[test]
fn combinations_that_cannot_exist_are_left_out_with_a_note() {
    let grid = plan("protocol=tls13,kemtls leaf=mldsa44,mlkem512,p256");
    let cells: Vec<_> = grid
        .cells
        .iter()
        .map(|(cell, _)| (cell.handshake.protocol, cell.handshake.leaf.as_str()))
        .collect();
    let (tls, kem) = (Protocol::Tls13, Protocol::Kemtls);
    assert_eq!(
        cells,
        [
            (tls, "mldsa44"),
            (tls, "ecdsa-p256"),
            (kem, "mlkem512"),
            (kem, "p256")
        ]
    );
    assert_eq!(grid.notes.len(), 2);
    assert!(refusal(try_plan("protocol=kemtls leaf=mldsa44")).contains("is a signature"));
    assert!(refusal(try_plan("rtt=10 jitter=6")).contains("one-way delay"));
}

#[test]
fn the_same_cell_under_two_names_is_run_once() {
    assert_eq!(
        plan("kex=p256_mlkem768,SecP256r1MLKEM768 rtt=31,31ms loss-unit=packet,flight")
            .cells
            .len(),
        1
    );
}

#[test]
fn a_grid_too_large_to_run_is_refused_with_its_size() {
    let list = (1..=500)
        .map(|n| n.to_string())
        .collect::<Vec<_>>()
        .join(",");
    assert!(
        refusal(try_plan(&format!("rtt={list} rate={list} share={list}")))
            .contains("125000000 cells")
    );
    assert!(refusal(try_plan("rtt=1,2 samples=1e9")).contains("2000000000 samples"));
}

#[test]
fn shards_cover_the_grid_once() {
    let grid = plan("rtt=1,2,3,4 kex=x25519,p256");
    let shard = |text: &str| grid.clone().shard(text.parse().unwrap()).cells;
    let cells = ["1/3", "2/3", "3/3"].map(shard).concat();
    assert!(cells.len() == 8 && grid.cells.iter().all(|cell| cells.contains(cell)));
    assert!(
        ["0/3", "4/3", "1/0", "3"]
            .iter()
            .all(|text| text.parse::<Shard>().is_err())
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let dir = tempfile::tempdir().unwrap();
    let cells = |bytes: &[u8]| {
        let path = dir.path().join("mine.toml");
        std::fs::write(&path, bytes).unwrap();
        Experiment::find(path.to_str(), &Settings::default())
            .unwrap()
            .plan()
            .unwrap()
            .cells
    };
    let clean = cells(FILE.as_bytes());
    assert_eq!((clean.len(), clean[0].1), (6, 1000));
    assert_eq!(
        clean[0].0.handshake.label.as_deref(),
        Some("small, and fast")
    );
    let windows = format!(
        "\u{feff}{}",
        FILE.replace('\n', "\r\n").replace("kex", "KEX")
    );
    assert_eq!(cells(windows.as_bytes()), clean);
    assert_eq!(
        cells(
            &windows
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        clean
    );
}

#[test]
fn flags_take_the_place_of_a_files_values() {
    let file = Experiment::parse(
        "mine.toml",
        "intermediate = 'mldsa65'\n[[network]]\nrtt = 5\nloss = 1",
    )
    .unwrap();
    let grid = file
        .with_flags(&settings("ca=ed25519 rtt=7").unwrap())
        .plan()
        .unwrap();
    let cell = grid.single().unwrap();
    assert_eq!(
        (
            cell.handshake.intermediate.as_str(),
            cell.conditions.rtt_ms,
            cell.conditions.loss_percent
        ),
        ("ed25519", 7.0, 1.0)
    );
}

#[test]
fn a_mistake_in_a_file_gets_its_line_and_the_nearest_key() {
    for (right, wrong, expected) in [
        (
            "samples",
            "sampels",
            "line 3: unknown key `sampels`; the nearest is `samples`",
        ),
        (
            "[[handshake]]",
            "[[handshakes]]",
            "line 5: unknown key `handshakes`; the nearest is `handshake`",
        ),
        (FILE, "", "line 1: the file has no settings"),
        ("200", "-200", "line 2: rtt: `-200` must be between"),
        (
            "chain =",
            "loss =",
            "line 12: `loss` is not a key of a handshake",
        ),
        ("\"mlkem768\"", "mlkem768", "line 11: "),
    ] {
        let message = refusal(Experiment::parse(
            "mine.toml",
            &FILE.replacen(right, wrong, 1),
        ));
        assert!(
            message.starts_with(&format!("mine.toml, {expected}")),
            "{message}"
        );
    }
}

#[test]
fn a_file_has_one_name_however_its_path_is_spelled() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mine.toml");
    std::fs::write(&path, FILE).unwrap();
    let found = Experiment::find(path.to_str(), &Settings::default()).unwrap();
    assert_eq!(found.plan().unwrap().name, "mine.toml");
}

#[test]
fn a_file_is_read_up_to_its_limit() {
    const LIMIT: usize = 4 << 20;
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mine.toml");
    let of_len = |len: usize| {
        let comment = "#".repeat(len - FILE.len() - 1);
        std::fs::write(&path, format!("{comment}\n{FILE}")).unwrap();
        Experiment::find(path.to_str(), &Settings::default())
    };
    assert_eq!(of_len(LIMIT).unwrap().plan().unwrap().cells.len(), 6);
    assert!(refusal(of_len(LIMIT + 1)).contains("mine.toml: it is over 4 MiB"));
    #[cfg(unix)]
    assert!(refusal(Experiment::find(Some("/dev/zero"), &Settings::default())).contains("4 MiB"));
}
