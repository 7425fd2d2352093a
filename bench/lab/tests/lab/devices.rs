//! Slow devices, a slow uplink, and a first key share that the server does not take.

use kemlab_lab::advise::Needs;
use kemlab_lab::results::{CellResult, Timer};

use super::*;

/// The least of a cell's times. A busy machine can only add to it.
fn least(result: &CellResult, timer: Timer) -> f64 {
    assert_eq!(result.failures(), 0, "{}", result.cell.handshake);
    result.times(timer).quantile(0.0)
}

#[test]
fn a_slowdown_multiplies_the_time_of_its_own_side() {
    // SQIsign's stated times, of which the client has three verifications.
    let (client, server) = (3.0 * 3.225, 25.957);
    let grid = plan("leaf=sqisign1 rtt=2 client-slowdown=1,20 server-slowdown=1,10 samples=2");
    for engine in engines() {
        let cells = run(&grid, &on(engine)).unwrap().cells;
        let plain = &cells[0].profile;
        assert_eq!(cells.len(), 4);
        for result in &cells {
            let (profile, conditions) = (&result.profile, result.cell.conditions);
            let (of_client, of_server) = (conditions.client_slowdown, conditions.server_slowdown);
            let ratios = [
                profile.client_cpu_ms / plain.client_cpu_ms / of_client,
                profile.server_cpu_ms.unwrap() / plain.server_cpu_ms.unwrap() / of_server,
            ];
            assert!(
                ratios.iter().all(|it| (it - 1.0).abs() < 0.01),
                "{ratios:?}"
            );
            let sent = least(result, Timer::ClientSent);
            let stated = client * of_client + server * of_server;
            assert!(sent > stated, "{conditions} on {engine}: {sent}");
            if engine == Engine::Model {
                let most = profile.client_cpu_ms + profile.server_cpu_ms.unwrap();
                assert!(sent < 1.5 * most + 10.0, "{conditions}: {sent}");
            }
        }
    }
}

#[test]
fn real_algorithms_are_slowed_too() {
    let grid =
        plan("leaf=ed25519 kex=x25519 rtt=2 client-slowdown=100 server-slowdown=100 samples=3");
    for engine in engines() {
        let result = &run(&grid, &on(engine)).unwrap().cells[0];
        let cpu = result.profile.client_cpu_ms + result.profile.server_cpu_ms.unwrap();
        let received = result.times(Timer::ClientReceived).median();
        assert!(received > cpu / 3.0, "{engine}: {received} {cpu}");
    }
}

#[test]
fn the_uplink_slows_only_what_the_client_sends() {
    let grid = plan("leaf=mldsa87 kex=mlkem1024 rtt=2 uplink=0.1 samples=2");
    for engine in engines() {
        let result = &run(&grid, &on(engine)).unwrap().cells[0];
        let at_uplink = |bytes: usize| bytes as f64 * 8e-3 / 0.1;
        let sent = least(result, Timer::ClientSent);
        assert!(sent > at_uplink(result.profile.flights[0]), "{engine}");
        assert!(sent < at_uplink(result.profile.bytes_to_client), "{engine}");
    }
}

#[test]
fn on_a_slow_uplink_the_advice_counts_the_acknowledgements_of_a_longer_chain() {
    let flags = settings("uplink=8kbit samples=3").unwrap();
    let advice = lab().advise(&Needs::default(), &flags).unwrap();
    let (best, next) = (&advice[0], &advice[1]);
    let (_, said) = next.reason.split_once("B more: ").unwrap();
    let (ms, _) = said.split_once(" ms on the uplink").unwrap();
    let behind = next.client_received_ms.median - best.client_received_ms.median;
    assert!(
        (ms.parse::<f64>().unwrap() / behind - 1.0).abs() < 0.25,
        "{said} for {behind}"
    );
}

#[test]
fn a_retry_costs_a_second_hello_and_a_round_trip_and_leaves_out_pdk() {
    let protocols = "protocol=tls13,tls13-cached,kemtls,kemtls-pdk";
    let grid = plan(&format!(
        "{protocols} kex=x25519,mlkem512 retry=no,yes rtt=60 samples=1"
    ));
    assert!(
        grid.notes
            .concat()
            .contains("kemtls-pdk cannot have a retry")
    );
    let hellos = |result: &CellResult| {
        let messages = result.profile.messages.iter();
        messages.filter(|it| it.name == "ClientHello").count()
    };
    for engine in engines() {
        let cells = run(&grid, &on(engine)).unwrap().cells;
        assert_eq!(cells.len(), 14);
        for pair in cells[..12].chunks(2) {
            let (plain, retried) = (&pair[0], &pair[1]);
            assert_eq!([hellos(plain), hellos(retried)], [1, 2]);
            assert_eq!(
                retried.profile.flights.len(),
                plain.profile.flights.len() + 2
            );
            // TCP's handshake, the retry, and the handshake proper.
            assert!(least(retried, Timer::ClientSent) > 180.0, "{engine}");
        }
    }
}

#[test]
fn a_device_cannot_be_faster_than_this_machine() {
    for flag in [
        "client-slowdown=0.5",
        "server-slowdown=0",
        "client-slowdown=nan",
    ] {
        let error = try_plan(flag).unwrap_err().to_string();
        assert!(error.contains("slowdown"), "{error}");
    }
}
