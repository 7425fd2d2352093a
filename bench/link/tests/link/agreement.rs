//! The model against the link.

use kemlab_link::model::{Model, Script};

use super::*;

fn modelled(network: &Network, sizes: &[usize], seed: u64) -> f64 {
    let outcome = Model::new(network).run(&Script::of_sizes(sizes), seed);
    outcome.map_or(f64::INFINITY, |outcome| {
        outcome.flight_done(sizes.len() - 1).as_secs_f64() * 1e3
    })
}

/// The Kolmogorov-Smirnov distance, where a time may be off by the factor `slack`.
fn distance(a: &[f64], b: &[f64], slack: f64) -> f64 {
    let share = |times: &[f64], limit: f64| {
        times.iter().filter(|&&t| t <= limit).count() as f64 / times.len() as f64
    };
    let excess = |a: &[f64], b| {
        a.iter()
            .map(|&t| share(a, t) - share(b, t * slack))
            .fold(0.0, f64::max)
    };
    excess(a, b).max(excess(b, a))
}

#[test]
fn without_loss_the_model_gives_the_links_time() {
    let Some(link) = link() else { return };
    for (rate, sizes) in [
        (1000.0, &[900, 11_500][..]),
        (2.0, &[1300, 15_500]),
        (10.0, &[900, 20_000, 15_000, 50]),
    ] {
        let network = Network::new(ms(600.0), rate);
        let ratio = fastest(&link, &network, sizes) / modelled(&network, sizes, 0);
        assert!(
            (0.97..1.12).contains(&ratio),
            "{ratio} for {sizes:?} at {rate} Mbit/s"
        );
    }
}

#[test]
fn with_loss_the_model_gives_the_links_distribution() {
    let Some(link) = link() else { return };
    let (mut network, sizes) = (Network::new(ms(450.0), 100.0), [1300, 12_000]);
    network.loss = 0.05;
    let measured = play_many(&link, &network, &sizes, 150, ms(30.0));
    let model = |network| {
        (0..150)
            .map(|seed| modelled(&network, &sizes, seed))
            .collect::<Vec<_>>()
    };
    assert!(distance(&measured, &model(network), 1.2) < 0.15);
    network.loss = 0.0;
    assert!(
        distance(&measured, &model(network), 1.2) > 0.25,
        "loss had no effect on the link"
    );
}
