//! Our figures beside the published ones, and why they differ where they do.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use kemlab_crypto::KeyAlg;
use serde::Serialize;

use super::published::{Row, published};
use super::{Paper, built_in::available};
use crate::experiment::Chain;
use crate::results::{CellResult, Results, Timer};
use crate::stats::{Distribution, Interval, round};
use crate::table::{Table, change, figure};
use crate::{Lab, Result};

/// Figures closer than this agree.
const AGREEMENT: f64 = 0.10;
const OTHER_MACHINE: &str = "another CPU and other libraries";

/// One published figure and ours.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The paper's name for the handshake, with what sets the variant apart.
    pub handshake: String,
    /// The network, for a time that depends on one.
    pub network: String,
    /// What is measured.
    pub metric: String,
    /// Our figure.
    pub ours: f64,
    /// The 95 % interval of our figure, if it is a percentile.
    pub ours_ci: Option<Interval>,
    /// The paper's.
    pub published: f64,
    /// How much ours is above it.
    pub difference_percent: f64,
    /// Why the two are over 10 % apart, or `unexplained`; empty if they are not.
    pub cause: String,
    /// Whether it is one of the paper's main figures.
    pub headline: bool,
    /// The published figure that it stands beside, which other networks of ours may share.
    #[serde(skip)]
    source: (usize, String),
}

impl CellResult {
    pub(super) fn label(&self) -> &str {
        self.cell.handshake.label.as_deref().unwrap_or_default()
    }

    pub(super) fn is_mutual(&self) -> bool {
        self.cell.handshake.client_leaf.is_some()
    }
}

impl Comparison {
    fn new(handshake: String, metric: &str, ours: f64, published: f64) -> Self {
        Self {
            handshake,
            network: String::new(),
            metric: metric.into(),
            ours: round(ours),
            ours_ci: None,
            published,
            difference_percent: round(100.0 * (ours / published - 1.0)),
            cause: String::new(),
            headline: false,
            source: (usize::MAX, String::new()),
        }
    }

    /// A statistic of `times`, named by the end of `metric`, beside a figure in `row`.
    fn of_times(
        name: String,
        result: &CellResult,
        metric: &str,
        times: &Distribution,
        row: &Row,
        column: &str,
    ) -> Self {
        let quantile = [("median", 0.5), ("p95", 0.95)]
            .into_iter()
            .find(|(name, _)| metric.ends_with(name))
            .map(|(_, q)| q);
        let ours =
            quantile.map_or_else(|| times.summary(f64::INFINITY).mean, |q| times.quantile(q));
        Self {
            network: result.cell.conditions.to_string(),
            ours_ci: quantile.map(|q| times.interval(q)),
            headline: true,
            source: (row.0, metric.into()),
            ..Self::new(name, metric, ours, row.number(column))
        }
    }

    fn agrees(&self) -> bool {
        self.difference_percent.abs() <= 100.0 * AGREEMENT
    }

    /// Gives `cause` if the figures differ, have no cause yet, and `applies`.
    fn because(mut self, applies: bool, cause: &str) -> Self {
        if applies && !self.agrees() && self.cause.is_empty() {
            self.cause = cause.into();
        }
        self
    }

    fn agrees_after(&self, added_ms: f64) -> bool {
        ((self.ours + added_ms) / self.published - 1.0).abs() <= AGREEMENT
    }

    /// Blames the CPU if the figures agree once the paper's extra `ms` of it are added to ours.
    fn because_of_cpu(self, ms: f64) -> Self {
        let explained = self.agrees_after(ms);
        self.because(explained, &cpu_cause(ms))
    }

    /// Blames the window if the figures agree without the `step_ms` that it cost us, and the
    /// paper's extra `cpu_ms` as well if they agree only with those.
    fn because_of_window(self, step_ms: f64, cpu_ms: f64) -> Self {
        const CAUSE: &str =
            "a flight is over the initial window, which the paper's times do not show";
        let [alone, with_cpu] =
            [0.0, cpu_ms].map(|ms| step_ms > 0.0 && self.agrees_after(ms - step_ms));
        self.because(alone, CAUSE)
            .because(with_cpu, &format!("{CAUSE}, and {}", cpu_cause(cpu_ms)))
    }
}

fn cpu_cause(ms: f64) -> String {
    format!("the paper's cryptography takes {ms:+.1} ms")
}

/// Wiggers' and the KEMTLS paper's tables have one form.
fn by_handle(results: &Results, times: &[Row], compute: &[Row]) -> Vec<Comparison> {
    const TIMERS: [(&str, Timer); 3] = [
        ("client_sent_ms", Timer::ClientSent),
        ("client_received_ms", Timer::ClientReceived),
        ("server_done_ms", Timer::ServerDone),
    ];
    /// Bytes of keys, ciphertexts and signatures, without and with the intermediate.
    const BYTES: [(&str, [f64; 2]); 3] = [
        ("KDDD L1", [7720.0, 11452.0]),
        ("KDDD L3", [10810.0, 16055.0]),
        ("KFFF L1", [3797.0, 5360.0]),
    ];

    let (mut comparisons, mut seen) = (Vec::new(), HashSet::new());
    for result in &results.cells {
        let (profile, full) = (&result.profile, result.cell.handshake.chain == Chain::Full);
        let name = || {
            format!(
                "{}{}",
                result.label(),
                if full { " + intermediate" } else { "" }
            )
        };
        let ours = [
            profile.client_cpu_ms,
            profile.server_cpu_ms.unwrap_or(f64::NAN),
        ];
        let theirs = compute
            .iter()
            .find(|row| row.has_handle_of(result))
            .map(|row| [row.number("client_ms"), row.number("server_ms")]);
        let more_cpu = theirs.map_or(0.0, |theirs| theirs[0] + theirs[1] - ours[0] - ours[1]);

        for row in times
            .iter()
            .filter(|row| row.has_handle_of(result) && row.has_network_of(result))
        {
            comparisons.extend(TIMERS.map(|(column, timer)| {
                let comparison = Comparison::of_times(
                    name(),
                    result,
                    &format!("{column} mean"),
                    &result.times(timer),
                    row,
                    column,
                );
                Comparison {
                    headline: timer == Timer::ClientSent,
                    ..comparison
                }
                .because(
                    result.label().starts_with("HDDD"),
                    "the paper gives KDDD's times, though HQC is kilobytes larger",
                )
                .because_of_cpu(more_cpu)
            }));
        }
        if seen.insert(name()) {
            for (at, theirs) in theirs.into_iter().flatten().enumerate() {
                comparisons.push(
                    Comparison::new(
                        name(),
                        ["client_cpu_ms", "server_cpu_ms"][at],
                        ours[at],
                        theirs,
                    )
                    .because(true, OTHER_MACHINE),
                );
            }
            let bytes = BYTES.iter().find(|(label, _)| *label == result.label());
            comparisons.extend(bytes.map(|(_, bytes)| {
                Comparison::new(
                    name(),
                    "public_key_bytes",
                    profile.public_key_bytes as f64,
                    bytes[usize::from(full)],
                )
            }));
        }
    }
    comparisons
}

fn giron(results: &Results) -> Vec<Comparison> {
    let (times, sizes) = (
        published!("hybrid-kemtls"),
        published!("hybrid-kemtls-sizes"),
    );
    let (mut comparisons, mut seen) = (Vec::new(), HashSet::new());
    for result in results.cells.iter().filter(|_| results.name != "giron-pdk") {
        let name = || {
            format!(
                "{}{}",
                result.label(),
                if result.is_mutual() { ", mutual" } else { "" }
            )
        };
        let rows = || {
            times.iter().filter(|row| {
                row.text("instance") == result.label()
                    && (row.text("mutual") == "yes") == result.is_mutual()
            })
        };
        for row in rows().filter(|row| row.has_network_of(result)) {
            let metric = row.text("metric");
            let (timer, round_trips) = match metric.starts_with("handshake_done") {
                true => (
                    Timer::ClientDone,
                    2.0 + f64::from(u8::from(result.is_mutual())),
                ),
                false => (Timer::ClientSent, 1.0),
            };
            // At the shortest round trip, what is left of the paper's time is its CPU time.
            let shortest = rows()
                .find(|other| other.text("metric") == metric && other.number("rtt_ms") == 2.0);
            let undelayed = rows().find(|other| {
                other.text("metric").ends_with("median") && other.has_network_of(result)
            });
            let their_cpu = shortest
                .map(|row| row.number("ms") - 2.0 * round_trips)
                .or(undelayed.map(|row| row.number("ms")))
                .unwrap_or(f64::NAN);
            let comparison = Comparison::of_times(
                name(),
                result,
                metric,
                &result.times_after_connect(timer),
                row,
                "ms",
            );
            let cpu_alone = result.cell.conditions.rtt_ms == 0.0
                && metric.ends_with("median")
                && comparison.ours < comparison.published.min(10.0);
            let (rtt, more_cpu) = (result.cell.conditions.rtt_ms, their_cpu - result.cpu_ms());
            let steps = match shortest.filter(|_| result.over_window() > 0 && rtt > 0.0) {
                Some(_) => (comparison.ours / rtt - round_trips).floor(),
                None => 0.0,
            };
            comparisons.push(
                comparison
                    .because_of_cpu(more_cpu)
                    .because_of_window(steps * rtt, more_cpu)
                    .because(
                        cpu_alone,
                        "with no delay this is CPU time, on another CPU with other libraries",
                    ),
            );
        }
        let size = sizes.iter().find(|row| {
            row.text("instance")
                .ends_with(&format!("({})", result.label()))
        });
        if let Some(row) = size.filter(|_| results.name == "giron" && seen.insert(name())) {
            let total = (result.profile.bytes_to_server + result.profile.bytes_to_client) as f64;
            comparisons.push(Comparison::new(
                name(),
                "bytes",
                total,
                row.number(if result.is_mutual() {
                    "mutual_total"
                } else {
                    "total"
                }),
            ));
        }
    }
    comparisons
}

fn tzinos(results: &Results) -> Vec<Comparison> {
    let rows = published!("key-exchange-loss");
    let mut comparisons = Vec::new();
    for result in &results.cells {
        for row in rows
            .iter()
            .filter(|row| row.text("key_exchange") == result.label() && row.has_network_of(result))
        {
            let metric = format!("client_done_ms {}", row.text("statistic"));
            comparisons.push(Comparison::of_times(
                result.label().into(),
                result,
                &metric,
                &result.times(Timer::ClientDone),
                row,
                "ms",
            ));
        }
    }
    comparisons
}

/// Times the KEMs of Tzinos et al.'s tables that this build has, beside those of their faster machine.
pub(super) fn kem_speeds(lab: &mut Lab<'_>) -> Result<Vec<Comparison>> {
    let rows = published!("kem-speed");
    let mut comparisons = Vec::new();
    for rows in rows.chunk_by(|a, b| a.text("algorithm") == b.text("algorithm")) {
        let title = rows[0].text("algorithm");
        let name = title
            .to_lowercase()
            .replace("classic-", "")
            .replace("-kem", "");
        let name = name
            .strip_suffix("-90s")
            .map_or(name.clone(), |plain| plain.replace("kyber", "kyber90s"));
        let Some(alg) = available(&name).and_then(|name| name.parse::<KeyAlg>().ok()) else {
            continue;
        };
        for timing in lab.speed(&[alg], &[], Duration::from_millis(100))? {
            let Some(row) = rows
                .iter()
                .find(|row| timing.operation.starts_with(row.text("operation")))
            else {
                continue;
            };
            let comparison = Comparison::new(
                title.into(),
                &format!("{}_ms", timing.operation),
                timing.mean_us / 1e3,
                row.number("ms_at_4_ghz"),
            );
            comparisons.push(
                Comparison {
                    headline: true,
                    ..comparison
                }
                .because(true, OTHER_MACHINE),
            );
        }
    }
    Ok(comparisons)
}

/// The published figures that `results` have a counterpart of; none unless it is a paper's experiment.
pub(crate) fn compare(results: &Results) -> Vec<Comparison> {
    let comparisons = match Paper::of_experiment(&results.name) {
        Some(Paper::Wiggers) => by_handle(
            results,
            &published!("pq-tls-handshakes"),
            &published!("pq-tls-compute"),
        ),
        Some(Paper::Kemtls) => by_handle(
            results,
            &published!("kemtls-handshakes"),
            &published!("kemtls-compute"),
        ),
        Some(Paper::Giron) => giron(results),
        Some(Paper::Tzinos) => tzinos(results),
        None => Vec::new(),
    };
    let agreeing: HashMap<_, _> = comparisons
        .iter()
        .filter(|c| c.agrees() && !c.network.is_empty())
        .map(|c| (c.source.clone(), c.network.clone()))
        .collect();
    let explain = |comparison: Comparison| {
        let elsewhere = agreeing
            .get(&comparison.source)
            .map(|network| format!("agrees at {network}"));
        // An interval with an open end holds nearly anything, and so explains nothing.
        let within = comparison.ours_ci.is_some_and(|interval| {
            (interval.1 - interval.0).is_finite() && interval.contains(comparison.published)
        });
        comparison
            .because(within, "within our 95 % interval")
            .because(elsewhere.is_some(), &elsewhere.unwrap_or_default())
            .because(true, "unexplained")
    };
    comparisons.into_iter().map(explain).collect()
}

/// The main figures among `comparisons`.
pub(crate) fn table(paper: Paper, comparisons: &[Comparison]) -> Table {
    let headings = [
        "handshake",
        "network",
        "metric",
        ">ours",
        ">published",
        ">difference",
        "cause, if over 10 %",
    ];
    let mut table = Table::new(paper.citation(), &headings);
    for c in comparisons.iter().filter(|comparison| comparison.headline) {
        let figures = [
            figure(c.ours),
            figure(c.published),
            change(c.ours, c.published),
        ];
        table.push(
            [&c.handshake, &c.network, &c.metric]
                .map(String::clone)
                .into_iter()
                .chain(figures)
                .chain([c.cause.clone()]),
        );
    }
    table.trimmed()
}
