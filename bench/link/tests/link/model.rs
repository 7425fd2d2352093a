//! The model against what the RFCs say must happen.

use kemlab_link::model::{Model, Outcome, Script, Step};
use kemlab_link::{Packet, Side};

use super::*;

/// The conversation in which only the server's `nth` data packet is lost.
fn losing(sizes: &[usize], nth: usize) -> Outcome {
    let mut network = Network::new(ms(100.0), 1000.0);
    network.loss = 0.05;
    let model = Model::new(&network).capturing();
    let fits = |packets: &[Packet]| {
        let target = packets
            .iter()
            .filter(|p| p.from == Side::Server && p.payload > 0)
            .nth(nth);
        target.is_some_and(|p| p.arrived.is_none())
            && packets.iter().filter(|p| p.arrived.is_none()).count() == 1
    };
    (0..)
        .filter_map(|seed| model.run(&Script::of_sizes(sizes), seed))
        .find(|o| fits(&o.capture))
        .unwrap()
}

#[test]
fn slow_start_doubles_the_window_each_round_trip() {
    let model = Model::new(&Network::new(ms(100.0), 1000.0));
    for (segments, round_trips) in [(10, 2), (11, 3), (30, 3), (31, 4), (70, 4), (71, 5)] {
        let outcome = model
            .run(&Script::of_sizes(&[100, segments * 1448]), 0)
            .unwrap();
        assert_eq!(
            outcome.flight_done(1).as_millis() / 100,
            round_trips,
            "{segments} segments"
        );
    }
}

#[test]
fn a_loss_early_in_a_flight_is_repaired_in_one_round_trip() {
    assert_eq!(losing(&[100, 10_000], 1).flight_done(1).as_millis(), 300);
}

#[test]
fn a_lost_tail_waits_for_the_probe() {
    let done = losing(&[100, 10_000], 6).flight_done(1).as_millis();
    assert!((600..650).contains(&done), "{done}");
}

#[test]
fn work_on_the_start_of_a_flight_overlaps_the_wait_for_its_end() {
    let mut script = Script::of_sizes(&[100]);
    script.flights.push(vec![
        Step {
            bytes: 5000,
            cpu: ms(60.0),
        },
        Step {
            bytes: 15_000,
            cpu: ms(7.0),
        },
    ]);
    let outcome = Model::new(&Network::new(ms(100.0), 1000.0))
        .run(&script, 0)
        .unwrap();
    assert_eq!(
        outcome.steps[1]
            .iter()
            .map(Duration::as_millis)
            .collect::<Vec<_>>(),
        [260, 307]
    );
}

#[test]
fn clients_that_fill_a_shared_link_each_wait_for_all() {
    let network = Network::new(ms(10.0), 10.0);
    let outcomes = Model::new(&network).run_shared(&Script::of_sizes(&[100, 10_000]), 0, 20, 200);
    let mean = outcomes
        .iter()
        .map(|o| o.as_ref().unwrap().flight_done(1))
        .sum::<Duration>()
        / 200;
    let ratio = mean.div_duration_f64(network.transmission_time(20 * 10_500));
    assert!((0.95..1.25).contains(&ratio), "{ratio}");
}

#[test]
fn clients_that_start_together_queue_where_spread_ones_do_not() {
    let last_done = |together| {
        let model = Model::new(&Network::new(ms(200.0), 10.0)).starting_together(together);
        let outcomes = model.run_shared(&Script::of_sizes(&[1000, 16_000, 100, 50]), 0, 40, 200);
        outcomes[160..]
            .iter()
            .flatten()
            .map(|o| o.flight_done(1).as_millis())
            .sum::<u128>()
            / 40
    };
    assert!(last_done(false) < 650 && last_done(true) > 800);
}

#[test]
fn under_heavy_loss_every_conversation_ends_or_times_out() {
    let mut network = Network::new(ms(20.0), 10.0);
    (network.loss, network.jitter) = (0.4, ms(5.0));
    let model = Model::new(&network).timeout(Duration::from_secs(20));
    let script = Script::of_sizes(&[3000, 40_000, 20_000, 10]);
    let ended: Vec<_> = (0..500)
        .filter_map(|seed| model.run(&script, seed))
        .collect();
    assert!((1..500).contains(&ended.len()));
    assert!(
        ended
            .iter()
            .all(|outcome| outcome.flight_done(3) > ms(60.0))
    );
}
