//! `load`, and measuring a server on another host.

use super::*;

fn served(run: &serde_json::Value) -> bool {
    run["requests"].as_u64() >= run["clients"].as_u64() && run["failures"] == 0
}

#[test]
fn every_protocol_is_served_under_load_and_the_servers_use_is_read() {
    let output = json(&mut kemlab(
        "load --protocol tls13,tls13-cached,kemtls,kemtls-pdk --client-issuer mldsa44 --clients 4 --duration 1 --response 100kB",
    ));
    let runs = output["loads"].as_array().unwrap();
    assert!(runs.len() == 4 && runs.iter().all(served), "{output:#}");
    assert_eq!(runs[0]["engine"], "loopback");
    assert_eq!(
        runs[0]["server_peak_mb"].as_f64() > Some(1.0),
        cfg!(target_os = "linux")
    );
}

#[test]
fn across_the_link_requests_take_round_trips_and_failures_have_their_cause() {
    if !has_link() {
        return;
    }
    let run = &json(&mut kemlab("load --rtt 100 --clients 3 --duration 1"))["loads"][0];
    assert!(
        served(run)
            && run["engine"] == "link"
            && run["client_received_ms"]["median"].as_f64() > Some(300.0),
        "{run:#}"
    );

    let output = kemlab("load --rtt 100 --clients 3 --duration 0.5 --timeout 0.15")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("timeout ("));
}

#[test]
fn a_server_in_another_namespace_is_measured_as_another_host() {
    if !has_link() {
        return;
    }
    let dir = tempfile::tempdir().unwrap();
    stdout(kemlab("pki --leaf mlkem512 --ca mldsa44 --name far.test --out .").current_dir(&dir));
    let from_afar = |args: &str| {
        let mut link = kemlab("link --rtt 40");
        link.env("KEMLAB", KEMLAB).current_dir(&dir);
        link.args([
            "--server",
            r#""$KEMLAB" server --listen $KEMLAB_SERVER:4433 --cert chain.pem --key key.pem"#,
        ]);
        let client = format!(
            r#""$KEMLAB" {args} --server $KEMLAB_SERVER:4433 --trust root.pem --name far.test --format json"#
        );
        link.args(["--client", &client]);
        link
    };
    let parsed =
        |args| serde_json::from_str::<serde_json::Value>(&stdout(&mut from_afar(args))).unwrap();

    let cells =
        &parsed("bench --protocol kemtls,kemtls-pdk --server-cert chain.pem --samples 3 --out run")
            ["cells"];
    let (full, stored) = (&cells[0], &cells[1]);
    assert_eq!(
        [&full["engine"], &full["leaf"], &full["root"]],
        ["remote", "mlkem512", "mldsa44"]
    );
    assert!(
        full["client_done_ms"]["median"].as_f64() > Some(120.0)
            && full["server_done_ms"]["median"].is_null()
    );
    assert!(
        stored["bytes_to_client"].as_u64() < Some(2000)
            && full["bytes_to_client"].as_u64() > Some(8000)
    );

    let manifest = dir.path().join("run/experiment.json");
    let text = std::fs::read_to_string(&manifest).unwrap();
    std::fs::write(&manifest, text.replace(":4433", ":4434")).unwrap();
    let elsewhere = "bench --protocol kemtls,kemtls-pdk --server-cert chain.pem --out run";
    let refusal = stderr(&from_afar(elsewhere).output().unwrap());
    assert!(refusal.contains("its server is"), "{refusal}");

    assert!(served(
        &parsed("load --protocol kemtls --clients 2 --duration 1")["loads"][0]
    ));
    assert_eq!(
        from_afar("bench --protocol tls13")
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
}
