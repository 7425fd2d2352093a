//! Chains like a user's, and padded ones.

use std::fs;
use std::path::Path;

use kemlab_pki::Certificate;
use serde_json::Value;

use super::*;

fn number(cell: &Value, field: &str) -> u64 {
    cell[field].as_u64().unwrap()
}

fn real_bytes(file: &Path) -> u64 {
    let certificates = Certificate::load(file).unwrap();
    certificates.iter().map(|it| it.der().len() as u64).sum()
}

fn size(dir: &Path, flags: &str) -> Value {
    json(kemlab(&format!("size {flags}")).current_dir(dir))["cells"][0].take()
}

/// Writes `root.pem`, `ca.pem` and `leaf.pem`, and the last two as `chain.pem`.
fn issue_with_openssl(dir: &Path) {
    let openssl = |args: &str| {
        stdout(
            host::command("openssl")
                .args(args.split(' '))
                .current_dir(dir),
        )
    };
    let names = Vec::from_iter((0..20).map(|n| format!("DNS:host{n}.example.test"))).join(",");
    let ca = "-addext basicConstraints=critical,CA:TRUE";
    let leaf = format!(
        "-addext subjectAltName={names} -addext crlDistributionPoints=URI:http://ca.test/crl"
    );
    for (name, key, rest) in [
        ("root", "ec -pkeyopt ec_paramgen_curve:P-384", ca.into()),
        (
            "ca",
            "rsa:2048",
            format!("{ca} -CA root.pem -CAkey root.key -sha384"),
        ),
        (
            "leaf",
            "ec -pkeyopt ec_paramgen_curve:P-256",
            format!("{leaf} -CA ca.pem -CAkey ca.key"),
        ),
    ] {
        openssl(&format!(
            "req -x509 -nodes -newkey {key} -subj /O=Tests/CN={name} -keyout {name}.key -out {name}.pem {rest}"
        ));
    }
    openssl("x509 -in leaf.pem -outform DER -out leaf.der");
    let chain = ["leaf.pem", "ca.pem"].map(|name| fs::read(dir.join(name)).unwrap());
    fs::write(dir.join("chain.pem"), chain.concat()).unwrap();
}

#[test]
fn a_chain_from_openssl_keeps_its_size_and_migrates_by_the_sizes_of_the_keys() {
    if !has_openssl() {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    issue_with_openssl(dir);
    for file in ["chain.pem", "leaf.pem", "leaf.der"] {
        let made = number(&size(dir, &format!("--like {file}")), "certificate_bytes");
        let real = real_bytes(&dir.join(file));
        assert!(made.abs_diff(real) <= 16, "{file}: {made} for {real}");
    }
    // What is neither a key nor a signature stays, but for the names of the algorithms.
    let rest = |cell: &Value| {
        let sent = number(cell, "certificate_bytes") + number(cell, "authentication_bytes");
        sent + number(cell, "key_exchange_bytes") - number(cell, "public_key_bytes")
    };
    let today = size(dir, "--like chain.pem");
    for (flags, expected) in [
        ("", ["tls13", "ecdsa-p256", "rsa2048", "ecdsa-p384"]),
        (
            "--leaf mldsa44",
            ["tls13", "mldsa44", "rsa2048", "ecdsa-p384"],
        ),
        (
            "--ca mldsa65",
            ["tls13", "ecdsa-p256", "mldsa65", "mldsa65"],
        ),
        (
            "--leaf mlkem512 --ca mayo1",
            ["kemtls", "mlkem512", "mayo1", "mayo1"],
        ),
    ] {
        let cell = size(dir, &format!("--like chain.pem {flags}"));
        let keys = ["protocol", "leaf", "intermediate", "root"].map(|it| &cell[it]);
        assert_eq!(keys, expected);
        assert!(rest(&cell).abs_diff(rest(&today)) < 100, "{flags}: {cell}");
        assert_eq!(cell["like_sha256"], today["like_sha256"]);
    }
    let plain = size(
        dir,
        "--leaf ecdsa-p256 --intermediate rsa2048 --root ecdsa-p384",
    );
    assert!(rest(&today) > rest(&plain) + 300);
}

#[test]
fn a_root_in_the_file_is_not_sent_and_a_note_gives_its_size() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    stdout(kemlab("pki --leaf ed25519 --ca ed25519 --out .").current_dir(&dir));
    let parts = ["chain.pem", "root.pem", "root.pem"].map(|it| fs::read(path(it)).unwrap());
    fs::write(path("all.pem"), parts.concat()).unwrap();
    let sent = number(&size(dir.path(), "--like all.pem"), "certificate_bytes");
    assert_eq!(sent, real_bytes(&path("chain.pem")));
    let notes = |args| stderr(&kemlab(args).current_dir(&dir).output().unwrap());
    let advice = format!("add --pad {}", real_bytes(&path("root.pem")));
    assert!(notes("size --like all.pem").contains(&advice));
    assert_eq!(notes("size --like chain.pem"), "");
}

#[test]
fn a_folder_keeps_the_chain_without_its_key_and_takes_no_other() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name: &str| dir.path().join(name);
    let issue = || {
        stdout(kemlab("pki --leaf mldsa44 --ca mldsa65 --force --out site").current_dir(&dir));
        let parts = ["site/key.pem", "site/chain.pem"].map(|it| fs::read(path(it)).unwrap());
        fs::write(path("site/both.pem"), parts.concat()).unwrap();
    };
    issue();
    // A path in an experiment is relative to its file.
    fs::write(path("site/mine.toml"), "like = 'both.pem'").unwrap();
    let bench = || {
        let mut bench = kemlab("bench site/mine.toml --engine model --samples 2 --out run");
        bench.current_dir(&dir);
        bench
    };
    let cell = &json(&mut bench())["cells"][0];
    assert_eq!(cell["like"], "both.pem");
    let copy = format!(
        "run/like-{}.pem",
        &cell["like_sha256"].as_str().unwrap()[..16]
    );
    assert!(!fs::read_to_string(path(&copy)).unwrap().contains("KEY"));
    let again = size(dir.path(), &format!("--like {copy}"));
    assert_eq!(again["like_sha256"], cell["like_sha256"]);
    assert_eq!(
        again["certificate_bytes"],
        real_bytes(&path("site/chain.pem"))
    );
    assert_eq!(again["bytes_to_client"], cell["bytes_to_client"]);

    issue();
    assert!(refusal(&mut bench(), 2).contains("run"));
    let said = refusal(kemlab("size --like site/key.pem").current_dir(&dir), 2);
    assert!(said.contains("site/key.pem") && said.contains("no certificate"));
}

#[test]
fn a_sweep_of_padding_climbs_a_round_trip_at_each_window_and_is_drawn_as_one_line() {
    let dir = tempfile::tempdir().unwrap();
    let args = "bench --leaf ed25519 --kex x25519 --pad 0,10,12kB,15kB,40kB,46kB --rtt 1000 \
        --engine model --samples 3 --out run";
    let results = json(kemlab(args).current_dir(&dir));
    let cells = results["cells"].as_array().unwrap();
    let step = |cell: &Value| {
        let sent = cell["client_sent_ms"]["median"].as_f64().unwrap();
        (number(cell, "pad"), (sent / 1000.0).round() as u32)
    };
    let steps = [(0, 2), (12_000, 2), (15_000, 3), (40_000, 3), (46_000, 4)];
    assert_eq!(Vec::from_iter(cells.iter().map(step)), steps);
    for cell in cells {
        let added = number(cell, "bytes_to_client") - number(&cells[0], "bytes_to_client");
        // Each further record has 22 bytes of framing.
        assert!((0..=44).contains(&(added - number(cell, "pad"))), "{cell}");
    }

    stdout(kemlab("report run --svg plots").current_dir(&dir));
    let svg = fs::read_to_string(dir.path().join("plots/01-time-bytes.svg")).unwrap();
    let heights = |rest: &str| {
        let points = rest.split('"').next().unwrap().split_whitespace();
        Vec::from_iter(points.map(|it| it.split(',').nth(1).unwrap().parse::<i32>().unwrap()))
    };
    let mut lines = svg.split("points=\"").skip(1).map(heights);
    let staircase = lines.find(|it| it.len() == steps.len()).unwrap();
    let rises = Vec::from_iter(staircase.windows(2).map(|it| it[0] - it[1] > 10));
    assert_eq!(rises, [false, true, false, true]);

    assert!(refusal(&mut kemlab("size --pad 23"), 2).contains("takes 24"));
}

#[test]
fn csv_has_a_column_for_each_setting_though_no_cell_sets_it() {
    let args = "bench --leaf ed25519 --engine model --samples 2 --format csv";
    let csv = stdout(&mut kemlab(args));
    for name in ["like", "like_sha256", "path", "uplink", "stand_ins"] {
        assert_eq!(column(&csv, name), Some(""), "{name}");
    }
}

#[test]
fn a_kem_leaf_can_be_like_a_self_signed_one() {
    if has_openssl() {
        let dir = tempfile::tempdir().unwrap();
        issue_with_openssl(dir.path());
        let cell = size(dir.path(), "--like root.pem --leaf mlkem512 --ca mldsa44");
        assert_eq!(cell["protocol"], "kemtls");
    }
}
