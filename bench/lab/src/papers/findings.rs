//! Each paper's main findings, as tests on our results.

use serde::Serialize;

use super::Paper;
use crate::experiment::{Chain, LossUnit};
use crate::load::LoadResult;
use crate::results::{CellResult, Results, Timer};
use crate::stats::{Difference, Distribution};
use crate::table::{change, figure, interval};
use crate::words::words;

words! {
    /// What our results say of a finding.
    Verdict {
        /// They bear it out.
        Holds = "holds",
        /// They go against it.
        Fails = "does not hold",
        /// The cells cannot be told apart with these samples.
        Undecided = "undecided",
        /// The cells that it needs were not run.
        Untested = "not tested",
    }
}

/// A paper's claim, and whether it holds here.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The claim.
    pub claim: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// Our figures.
    pub evidence: String,
}

type Tested = Option<(Verdict, String)>;

fn finding(claim: impl Into<String>, tested: Tested) -> Finding {
    let (verdict, evidence) = tested.unwrap_or((
        Verdict::Untested,
        "its cells were not in this run or this build".into(),
    ));
    Finding {
        claim: claim.into(),
        verdict,
        evidence,
    }
}

fn verdict(holds: bool) -> Verdict {
    if holds {
        Verdict::Holds
    } else {
        Verdict::Fails
    }
}

/// The verdict on a claim that every one of `differences` is positive.
fn all_positive(differences: &[Difference]) -> Verdict {
    if differences
        .iter()
        .any(|difference| difference.distinct && difference.median < 0.0)
    {
        Verdict::Fails
    } else if differences.iter().all(|difference| difference.distinct) {
        Verdict::Holds
    } else {
        Verdict::Undecided
    }
}

fn show(difference: &Difference) -> String {
    format!(
        "{} ms ({})",
        figure(difference.median),
        interval(difference.median_ci)
    )
}

/// Some of the cells of one experiment.
struct Cells<'a>(Vec<&'a CellResult>);

impl<'a> Cells<'a> {
    fn of(results: &'a [Results], experiment: &str, wanted: impl Fn(&CellResult) -> bool) -> Self {
        let cells = results
            .iter()
            .filter(|results| results.name == experiment)
            .flat_map(|results| &results.cells);
        Self(cells.filter(|result| wanted(result)).collect())
    }

    fn get(&self, label: &str) -> Option<&'a CellResult> {
        self.0
            .iter()
            .copied()
            .find(|result| result.label() == label)
    }

    fn times(&self, label: &str, timer: Timer) -> Option<Distribution> {
        Some(self.get(label)?.times_after_connect(timer))
    }

    fn difference(&self, more: &str, less: &str, timer: Timer) -> Option<Difference> {
        Some(self.times(more, timer)?.less(&self.times(less, timer)?))
    }
}

fn wiggers(results: &[Results]) -> Vec<Finding> {
    let fast = |chain| {
        Cells::of(results, "wiggers", |r| {
            r.cell.conditions.rate_mbit == 1000.0 && r.cell.handshake.chain == chain
        })
    };
    let (leaf, full) = (fast(Chain::Leaf), fast(Chain::Full));
    let step = || {
        let cost = |label| {
            Some(
                full.times(label, Timer::ClientSent)?.median()
                    - leaf.times(label, Timer::ClientSent)?.median(),
            )
        };
        let (within, past, large) = (cost("KDDD L1")?, cost("KDDD L3")?, full.get("KDDD L3")?);
        let rtt = large.cell.conditions.rtt_ms;
        let evidence = format!(
            "sending the intermediate costs KDDD {} ms at level 1, and {} ms at level 3, where it puts the flight {} B over the window",
            figure(within),
            figure(past),
            large.over_window()
        );
        Some((
            verdict(
                (within / rtt).round() == 0.0
                    && (past / rtt).round() == 1.0
                    && large.over_window() > 0,
            ),
            evidence,
        ))
    };
    vec![finding(
        "A server flight past TCP's initial window costs one more round trip",
        step(),
    )]
}

fn kemtls(results: &[Results]) -> Vec<Finding> {
    let cells = Cells::of(results, "kemtls", |r| {
        r.cell.conditions.rate_mbit == 1000.0 && r.cell.handshake.chain == Chain::Full
    });
    let mut findings = Vec::new();
    for (kem, signed) in [("KKDD", "KDDD"), ("NNFF", "NFFF")] {
        let pair = cells.get(kem).zip(cells.get(signed));
        let bytes =
            |result: &CellResult| result.profile.bytes_to_server + result.profile.bytes_to_client;
        let fewer = pair.map(|(a, b)| {
            (
                verdict(bytes(a) < bytes(b)),
                format!("{} B against {} B", bytes(a), bytes(b)),
            )
        });
        let cpu = pair.and_then(|(a, b)| a.profile.server_cpu_ms.zip(b.profile.server_cpu_ms));
        let cheaper = cpu.map(|(a, b)| {
            (
                verdict(a < b),
                format!("{} ms against {} ms", figure(a), figure(b)),
            )
        });
        let as_soon = pair.map(|(a, b)| {
            let [kem, signed] = [a, b].map(|result| result.times(Timer::ClientSent).median());
            (
                verdict(kem < signed + a.cell.conditions.rtt_ms / 2.0),
                format!("{} ms against {} ms", figure(kem), figure(signed)),
            )
        });
        findings.extend([
            finding(format!("KEMTLS ({kem}) sends fewer bytes than TLS 1.3 ({signed})"), fewer),
            finding(format!("KEMTLS ({kem}) takes less of the server's CPU than TLS 1.3 ({signed})"), cheaper),
            finding(format!("A KEMTLS client ({kem}) sends after no more round trips than with TLS 1.3 ({signed})"), as_soon),
        ]);
    }
    findings
}

fn giron(results: &[Results]) -> Vec<Finding> {
    let unhindered =
        |r: &CellResult| r.cell.conditions.rtt_ms == 2.0 && r.cell.conditions.initial_window > 10;
    let mut findings = Vec::new();
    for (experiment, mutual, claim) in [
        (
            "giron",
            false,
            "Hybrid KEMTLS is slower than pure, more so at higher levels (published: 1, 8 and 132 ms)",
        ),
        (
            "giron",
            true,
            "The same with mutual authentication (published: 1.4, 10 and 192 ms)",
        ),
        ("giron-pdk", false, "The same with a pre-distributed key"),
    ] {
        let cells = Cells::of(results, experiment, |r| {
            unhindered(r) && r.is_mutual() == mutual
        });
        let penalty = |level| {
            cells.difference(
                &format!("KyberL{level} H."),
                &format!("KyberL{level}"),
                Timer::ClientDone,
            )
        };
        let tested = [1, 3, 5]
            .map(penalty)
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map(|penalties| {
                let grows = penalties[2].median > penalties[0].median;
                let shown: Vec<_> = penalties.iter().map(show).collect();
                let slower = all_positive(&penalties);
                (
                    if slower == Verdict::Holds {
                        verdict(grows)
                    } else {
                        slower
                    },
                    format!("at levels 1, 3 and 5: {}", shown.join(", ")),
                )
            });
        findings.push(finding(claim, tested));
    }

    let lead = |cells: &Cells<'_>, level| {
        cells.difference(
            &format!("KyberL{level} H. - DilithiumL{level} H."),
            &format!("KyberL{level} H. (KEMTLS)"),
            Timer::ClientSent,
        )
    };
    let sooner = lead(&Cells::of(results, "giron-tls", unhindered), 1);
    findings.push(finding(
        "A hybrid KEMTLS client sends sooner than a hybrid TLS 1.3 client",
        sooner.map(|lead| {
            (
                all_positive(&[lead]),
                format!("by {} at level 1", show(&lead)),
            )
        }),
    ));
    let two_hosts = Cells::of(results, "giron-tls", |r| {
        r.cell.conditions.rtt_ms == 108.0 && r.cell.conditions.initial_window == 10
    });
    findings.push(finding(
        "At level 3, KEMTLS fits the initial window and TLS 1.3 does not",
        lead(&two_hosts, 3).map(|lead| {
            (
                verdict((lead.median / 108.0).round() == 1.0),
                format!("at 108 ms, KEMTLS sends {} sooner", show(&lead)),
            )
        }),
    ));
    findings
}

fn tzinos(results: &[Results]) -> Vec<Finding> {
    let local = Cells::of(results, "tzinos-local", |_| true);
    let median = |result: &CellResult| result.times(Timer::ClientDone).median();
    let fastest = local
        .get("lightsaber")
        .and(local.get("ntru_hps2048509"))
        .and_then(|_| {
            let best = local
                .0
                .iter()
                .filter(|result| result.label() != "prime256v1")
                .min_by(|a, b| median(a).total_cmp(&median(b)))?;
            let holds = best.label().contains("saber") || best.label().contains("kyber");
            Some((
                verdict(holds),
                format!(
                    "with no delay the fastest is {}, at {} ms",
                    best.label(),
                    figure(median(best))
                ),
            ))
        });
    let ntru = local
        .get("ntru_hps2048509")
        .zip(local.get("lightsaber"))
        .map(|(ntru, saber)| {
            let ratio = median(ntru) / median(saber);
            (
                verdict((5.0..=9.0).contains(&ratio)),
                format!("ntru_hps2048509 takes {ratio:.1} times as long as lightsaber"),
            )
        });
    let penalty = |result: &&CellResult| {
        let (_curve, pure) = result
            .label()
            .split_once('_')
            .filter(|(curve, _)| curve.starts_with('p'))?;
        local.difference(result.label(), pure, Timer::ClientDone)
    };
    let penalties: Vec<_> = local.0.iter().filter_map(penalty).collect();
    let least = penalties
        .iter()
        .min_by(|a, b| a.median.total_cmp(&b.median));
    let hybrids = least.map(|least| {
        (
            all_positive(&penalties),
            format!(
                "the least of {} penalties is {}",
                penalties.len(),
                show(least)
            ),
        )
    });

    let at_loss = |percent: f64| {
        let wanted = |r: &CellResult| {
            let c = &r.cell.conditions;
            (c.rtt_ms, c.loss_percent, c.loss_unit) == (78.448, percent, LossUnit::Packet)
        };
        Cells::of(results, "tzinos", wanted)
    };
    let lossless: Distribution = at_loss(0.0).0.into_iter().map(median).collect();
    let network = (lossless.values().len() > 1).then(|| {
        let (least, most) = (lossless.quantile(0.0), lossless.quantile(1.0));
        (
            verdict(most - least < least / 10.0),
            format!(
                "at 78 ms without loss, all medians lie between {} and {} ms",
                figure(least),
                figure(most)
            ),
        )
    });
    // The median is untouched and the 95th percentile sits on a lost SYN, so only the mean shows it.
    let (lossy, timeout) = (at_loss(10.0), results[0].settings.timeout_s * 1e3);
    let under_loss = lossy
        .get("kyber1024")
        .zip(lossy.get("kyber512"))
        .map(|(large, small)| {
            let (behind, bounds) = large.paired_with(small, Timer::ClientDone, timeout).mean();
            let evidence = format!(
                "at 10 % loss by packet, the mean of kyber1024 less that of kyber512 is {} ms ({})",
                figure(behind),
                interval(bounds)
            );
            if bounds.contains(0.0) {
                (Verdict::Undecided, evidence)
            } else {
                (verdict(behind > 0.0), evidence)
            }
        });
    vec![
        finding(
            "Saber and Kyber are the fastest post-quantum key exchanges",
            fastest,
        ),
        finding(
            "With no delay, NTRU is 5 to 9 times slower than Saber",
            ntru,
        ),
        finding("Every hybrid is slower than its pure KEM", hybrids),
        finding("The network matters more than the algorithm", network),
        finding(
            "Under loss, a key exchange that needs more packets falls behind",
            under_loss,
        ),
    ]
}

fn giron_load(loads: &[LoadResult]) -> Finding {
    let rate = |label: &str| {
        let runs = loads
            .iter()
            .filter(|load| load.cell.handshake.label.as_deref() == Some(label));
        runs.map(|load| load.handshakes_per_second)
            .reduce(|a, b| a + b)
    };
    let tested = || {
        let (classical, signed, kem) = (rate("classical")?, rate("hybrid TLS")?, rate("KEMTLS")?);
        let evidence = format!(
            "hybrid TLS 1.3 {}, KEMTLS {}",
            change(signed, classical),
            change(kem, classical)
        );
        Some((verdict(signed.min(kem) > 0.9 * classical), evidence))
    };
    finding(
        "With a 2 MB body, hybrids serve nearly as many requests as classical TLS (published: -3 % and -6 %)",
        tested(),
    )
}

pub(super) fn test(paper: Paper, results: &[Results], loads: &[LoadResult]) -> Vec<Finding> {
    match paper {
        Paper::Wiggers => wiggers(results),
        Paper::Kemtls => kemtls(results),
        Paper::Giron => [giron(results), vec![giron_load(loads)]].concat(),
        Paper::Tzinos => tzinos(results),
    }
}
