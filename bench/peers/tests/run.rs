//! The benchmark runs, and its JSON has the promised shape. No time is judged here.

use std::process::{Command, Stdio};

#[test]
fn every_case_has_a_row_for_kemlab_and_the_floor_and_tls_13_for_rustls() {
    // Its stderr says which peers are skipped.
    let output = Command::new(env!("CARGO_BIN_EXE_kemlab-peers"))
        .stderr(Stdio::inherit())
        .args(["--quick", "--format", "json"])
        .output()
        .unwrap();
    assert!(output.status.success());
    let results: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let rows = results["rows"].as_array().unwrap();
    let count = |stack: &str, tls_only: bool| {
        rows.iter()
            .filter(|row| row["stack"] == stack && !(tls_only && row["protocol"] == "kemtls"))
            .count()
    };
    assert!(count("kemlab", true) > 0);
    assert_eq!(
        (count("floor", false), count("rustls", false)),
        (count("kemlab", false), count("kemlab", true))
    );
    if std::env::var_os("KEMLAB_REQUIRE_ALL").is_some_and(|all| all == "1") {
        assert_eq!(count("openssl", false), count("kemlab", true));
    }
    for row in rows {
        assert!(row["kex"].is_string() && row["leaf"].is_string());
        assert!(row["client_us"].as_f64() > Some(0.0) && row["server_us"].as_f64() > Some(0.0));
    }
}
