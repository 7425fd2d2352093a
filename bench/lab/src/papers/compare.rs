//! Our figures beside the published ones.

use std::collections::HashSet;
use std::time::Duration;

use kemlab_crypto::KeyAlg;
use serde::Serialize;

use super::Paper;
use super::causes::{Case, Time, explain};
use super::published::{Row, published};
use super::replay::Measure;
use crate::experiment::Chain;
use crate::experiment::built_in::available;
use crate::observer::Observer;
use crate::results::{CellResult, Results, Timer};
use crate::stats::{Interval, round};
use crate::table::{Table, change, figure, interval};
use crate::{Result, speed};

const OTHER_MACHINE: &str = "the paper had another CPU and other libraries";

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
    /// What a computation shows to account for a gap of over 10 %, or `unexplained`; empty if the
    /// gap is smaller.
    pub cause: String,
    /// Whether it is one of the paper's main figures.
    pub headline: bool,
    /// Beside an unexplained gap, something known of the paper that no computation ties to it.
    pub note: String,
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
    pub(super) fn new(handshake: String, metric: &str, ours: f64, published: f64) -> Self {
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
            note: String::new(),
        }
    }

    /// A case with nothing to test.
    fn noting(self, note: &'static str) -> Case<'static> {
        Case {
            comparison: self,
            time: None,
            note,
        }
    }
}

impl<'a> Time<'a> {
    fn new(result: &'a CellResult, measure: Measure, row: &Row) -> Self {
        Self {
            result,
            measure,
            row: row.0,
            more_cpu: None,
            unknown_window: false,
        }
    }

    fn beside(self, published: f64, name: String, metric: &str) -> Case<'a> {
        let (ours, ours_ci) = self.measure.measured(self.result);
        Case {
            comparison: Comparison {
                network: self.result.cell.conditions.to_string(),
                ours_ci,
                headline: true,
                ..Comparison::new(name, metric, ours, published)
            },
            time: Some(self),
            note: "",
        }
    }
}

/// Wiggers' and the KEMTLS paper's tables have one form.
fn by_handle<'a>(results: &'a Results, times: &[Row], compute: &[Row]) -> Vec<Case<'a>> {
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
        let more_cpu = theirs.map(|theirs| theirs[0] + theirs[1] - ours[0] - ours[1]);

        for row in times
            .iter()
            .filter(|row| row.has_handle_of(result) && row.has_network_of(result))
        {
            comparisons.extend(TIMERS.map(|(column, timer)| {
                let metric = format!("{column} mean");
                let mut time = Time::new(result, Measure::new(timer, &metric), row);
                time.more_cpu = more_cpu.map(|ms| (ms, "its table of CPU times"));
                let mut case = time.beside(row.number(column), name(), &metric);
                case.comparison.headline = timer == Timer::ClientSent;
                if result.label().starts_with("HDDD") {
                    case.note = "the paper gives KDDD's times, though HQC is kilobytes larger";
                }
                case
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
                    .noting(OTHER_MACHINE),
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
                .noting("")
            }));
        }
    }
    comparisons
}

fn giron(results: &Results) -> Vec<Case<'_>> {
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
            // The paper gives no CPU times, but they are what is left of its time at the shortest
            // round trip, and all of a median with no delay.
            let shortest = rows()
                .find(|other| other.text("metric") == metric && other.number("rtt_ms") == 2.0)
                .map(|other| (other, 2.0 * round_trips, "its row at 2 ms"));
            let undelayed = rows()
                .find(|other| {
                    other.text("metric").ends_with("median") && other.has_network_of(result)
                })
                .map(|other| (other, 0.0, "its median"));
            let source = shortest
                .or(undelayed)
                .filter(|(other, ..)| other.0 != row.0);

            let mut time = Time::new(result, Measure::new(timer, metric).after_connect(), row);
            time.more_cpu = source.map(|(other, network_ms, words)| {
                (other.number("ms") - network_ms - result.cpu_ms(), words)
            });
            time.unknown_window = result.cell.conditions.loss_percent == 0.0;
            let mut case = time.beside(row.number("ms"), name(), metric);
            if source.is_none() {
                case.note = "the paper's CPU time is known only from this figure";
            }
            comparisons.push(case);
        }
        let size = sizes.iter().find(|row| {
            row.text("instance")
                .ends_with(&format!("({})", result.label()))
        });
        if let Some(row) = size.filter(|_| results.name == "giron" && seen.insert(name())) {
            let total = (result.profile.bytes_to_server + result.profile.bytes_to_client) as f64;
            comparisons.push(
                Comparison::new(
                    name(),
                    "bytes",
                    total,
                    row.number(if result.is_mutual() {
                        "mutual_total"
                    } else {
                        "total"
                    }),
                )
                .noting(""),
            );
        }
    }
    comparisons
}

fn tzinos(results: &Results) -> Vec<Case<'_>> {
    let rows = published!("key-exchange-loss");
    let mut comparisons = Vec::new();
    for result in &results.cells {
        for row in rows
            .iter()
            .filter(|row| row.text("key_exchange") == result.label() && row.has_network_of(result))
        {
            let metric = format!("client_done_ms {}", row.text("statistic"));
            let time = Time::new(result, Measure::new(Timer::ClientDone, &metric), row);
            comparisons.push(time.beside(row.number("ms"), result.label().into(), &metric));
        }
    }
    comparisons
}

/// Times the KEMs of Tzinos et al.'s tables that this build has, beside those of their faster machine.
pub(super) fn kem_speeds(observer: &Observer<'_>) -> Result<Vec<Comparison>> {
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
        for timing in speed::of_algorithms(observer, &[alg], Duration::from_millis(100))? {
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
                .unexplained(OTHER_MACHINE),
            );
        }
    }
    Ok(comparisons)
}

/// The published figures that `results` have a counterpart of; none unless it is a paper's experiment.
pub(crate) fn compare(results: &Results) -> Vec<Comparison> {
    let cases = match Paper::of_experiment(&results.name) {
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
    explain(results, &cases)
}

/// The main figures among `comparisons`.
pub(crate) fn table(paper: Paper, comparisons: &[Comparison]) -> Table {
    let headings = [
        "handshake",
        "network",
        "metric",
        ">ours",
        ">its 95 % interval",
        ">published",
        ">difference",
        "cause, if over 10 %",
        "note on the paper",
    ];
    let mut table = Table::new(paper.citation(), &headings);
    for c in comparisons.iter().filter(|comparison| comparison.headline) {
        let figures = [
            figure(c.ours),
            c.ours_ci.map(interval).unwrap_or_default(),
            figure(c.published),
            change(c.ours, c.published),
        ];
        table.push(
            [&c.handshake, &c.network, &c.metric]
                .map(String::clone)
                .into_iter()
                .chain(figures)
                .chain([c.cause.clone(), c.note.clone()]),
        );
    }
    table.trimmed()
}
