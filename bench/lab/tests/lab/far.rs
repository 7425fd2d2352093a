//! The model far from the papers' networks, in virtual time.

use kemlab_lab::results::Timer;

use super::*;

/// Holds the model's median against the link's, which `kemlab bench` gave with these flags on an
/// idle machine.
fn agrees(flags: &str, link_ms: f64) {
    let results = run(&plan(&format!("{flags} samples=9")), &on(Engine::Model)).unwrap();
    let median = results.cells[0].times(Timer::ClientReceived).median();
    assert!((median / link_ms - 1.0).abs() < 0.05, "{median}");
}

#[test]
fn a_round_trip_past_the_syn_timeout_does_not_shrink_the_window() {
    agrees("leaf=mldsa44 rtt=1050", 3159.0);
}

#[test]
fn a_slow_link_that_keeps_delivering_causes_no_timeout() {
    agrees("leaf=mldsa44 rtt=100 rate=56kbit", 2327.0);
}

#[test]
fn a_long_and_slow_path_with_small_packets_takes_the_links_time() {
    let handshake = "protocol=kemtls-pdk kex=mlkem512 ca=falcon512 client-issuer=falcon512";
    agrees(&format!("{handshake} rtt=2s rate=20kbit mtu=576"), 8580.0);
}

#[test]
fn jumbo_frames_wait_for_the_receive_window_to_grow() {
    let flags = "leaf=ecdsa-p256 response=2MB mtu=9000 rtt=500";
    agrees(&format!("{flags} receive-window=62kB"), 4574.0);
}

#[test]
fn a_large_reply_on_a_long_path_waits_for_the_send_buffer() {
    agrees("leaf=ecdsa-p256 response=64MB rtt=300", 8763.0);
}

#[test]
fn a_flight_past_64_kb_that_fits_the_initial_window_takes_one_round_trip() {
    let flags = "leaf=slhdsa-sha2-192f rtt=500 initial-window=100 samples=1";
    let results = run(&plan(flags), &on(Engine::Model)).unwrap();
    let result = &results.cells[0];
    assert!(result.profile.bytes_to_client > 100_000);
    let signing = result.profile.server_cpu_ms.unwrap();
    let median = result.times(Timer::ClientReceived).median();
    assert!((1500.0..1900.0 + signing).contains(&median), "{median}");
}
