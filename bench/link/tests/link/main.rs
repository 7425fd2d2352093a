//! The link and the model, driven with flights of plain bytes.
//!
//! A busy machine can only add delay, so these tests look at the fastest of a few tries, and use
//! round trips long enough to count.

mod agreement;
mod kernel;
mod model;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use kemlab_link::{Bottleneck, Link, Network, Traffic};

fn ms(ms: f64) -> Duration {
    Duration::from_secs_f64(ms / 1e3)
}

/// The link, or `None` after saying loudly that the test is skipped.
fn link() -> Option<Link> {
    Link::open(4)
        .inspect_err(|why| {
            assert!(
                std::env::var_os("KEMLAB_REQUIRE_ALL").is_none_or(|all| all != "1"),
                "no link: {why}"
            );
            let test = thread::current().name().unwrap_or_default().to_owned();
            let _ = writeln!(std::io::stderr(), "SKIPPED: {test}: {why}");
        })
        .ok()
}

fn take_turns(mut stream: &TcpStream, sizes: &[usize], first_to_write: usize) {
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    for (flight, &size) in sizes.iter().enumerate() {
        let mut bytes = vec![0; size];
        if flight % 2 == first_to_write {
            stream.write_all(&bytes).unwrap();
        } else {
            stream.read_exact(&mut bytes).unwrap();
        }
    }
}

/// The milliseconds from `connect` until the client has the last flight.
fn play_on(
    link: &Link,
    network: &Network,
    sizes: &[usize],
    seed: u64,
    bottleneck: Bottleneck,
) -> (f64, Traffic) {
    let wire = link.wire(network, seed, bottleneck, true).unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    let elapsed = thread::scope(|scope| {
        let server = scope.spawn(|| {
            let stream = wire.accept(deadline).unwrap();
            take_turns(&stream, sizes, 1);
            stream
        });
        let start = Instant::now();
        take_turns(&wire.connect(deadline).unwrap(), sizes, 0);
        let elapsed = start.elapsed();
        server.join().unwrap();
        elapsed
    });
    (elapsed.as_secs_f64() * 1e3, wire.finish())
}

fn play(link: &Link, network: &Network, sizes: &[usize], seed: u64) -> (f64, Traffic) {
    play_on(link, network, sizes, seed, Bottleneck::default())
}

/// The times of seeds `0..count`, started `spacing` apart.
fn play_many(
    link: &Link,
    network: &Network,
    sizes: &[usize],
    count: u64,
    spacing: Duration,
) -> Vec<f64> {
    thread::scope(|scope| {
        let start = |seed| {
            thread::sleep(spacing);
            scope.spawn(move || play(link, network, sizes, seed).0)
        };
        let running: Vec<_> = (0..count).map(start).collect();
        running
            .into_iter()
            .map(|sample| sample.join().unwrap())
            .collect()
    })
}

fn fastest(link: &Link, network: &Network, sizes: &[usize]) -> f64 {
    play_many(link, network, sizes, 8, ms(30.0))
        .into_iter()
        .fold(f64::INFINITY, f64::min)
}
