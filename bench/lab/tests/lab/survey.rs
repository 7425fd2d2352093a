//! The model against the link, on cells drawn at random from the whole range of the flags.

use std::collections::BTreeMap;

use kemlab_lab::experiment::{Cell, Transport};
use kemlab_lab::results::{CellResult, ModelDoubt, Timer};
use kemlab_lab::stats::{Distribution, Interval};
use kemlab_link::derive_seed;
use statrs::statistics::Statistics;

use super::*;

struct Dice(u64);

impl Dice {
    fn uniform(&mut self) -> f64 {
        self.0 = derive_seed(self.0, 0);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Every order of magnitude is as likely as any other.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.uniform())
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[(self.uniform() * choices.len() as f64) as usize]
    }
}

struct Survey {
    seed: u64,
    cells: usize,
    /// The least round trip in ms, the most that a sample may take in s, and the largest reply.
    least_rtt: f64,
    longest: f64,
    largest_reply: f64,
    /// Of a steady cell, and of one whose samples differ by chance.
    samples: [u32; 2],
    /// Whether each cell has one of the rarer flags too.
    rarer_flags: bool,
    is_quic: bool,
    /// The share of a round trip by which other work on the machine may delay the link's median.
    disturbance: f64,
}

fn is_steady(cell: &Cell) -> bool {
    let it = cell.conditions;
    it.loss_percent == 0.0 && it.jitter_ms == 0.0 && it.share == 1
}

fn rarer_flag(dice: &mut Dice, rtt: f64, lossy: bool) -> String {
    let names = [
        "jitter",
        "receive-window",
        "share",
        "loss-unit",
        "loss-burst",
    ];
    match dice.pick(&names[..if lossy { 5 } else { 3 }]) {
        "jitter" => format!("jitter={:.3}", rtt * dice.between(0.01, 0.5)),
        "receive-window" => format!("receive-window={:.0}", dice.between(1024.0, 16e6)),
        "share" => format!(
            "share={:.0} start={}",
            dice.between(4.0, 40.0),
            dice.pick(&["spread", "together"])
        ),
        "loss-unit" => "loss-unit=flight".into(),
        _ => format!("loss-burst={:.1}", dice.between(1.0, 10.0)),
    }
}

impl Survey {
    /// A cell, as flags.
    fn draw(&self, dice: &mut Dice) -> String {
        let signatures = [
            "ecdsa-p256",
            "falcon512",
            "mldsa44",
            "mldsa87",
            "slhdsa-sha2-128f",
        ];
        let protocol = dice.pick(&["tls13", "tls13", "tls13-cached", "kemtls", "kemtls-pdk"]);
        let leaf = dice.pick(if protocol.starts_with("kemtls") {
            &["x25519", "mlkem512", "p256_mlkem768", "hqc128"]
        } else {
            &signatures[..4]
        });
        let resume = protocol == "tls13" && dice.uniform() < 0.25;
        let (lossy, rtt) = (dice.uniform() < 0.5, dice.between(self.least_rtt, 4000.0));
        let is_kem_over_quic = self.is_quic && protocol.starts_with("kemtls");
        let client_leaf = if is_kem_over_quic { "none" } else { leaf };
        let least_mtu = if self.is_quic { 1228.0 } else { 576.0 };
        let mut flags = vec![
            format!(
                "protocol={protocol} leaf={leaf} ca={}",
                dice.pick(&signatures)
            ),
            format!(
                "kex={}",
                dice.pick(&["x25519", "mlkem768", "p384_mlkem1024", "hqc128"])
            ),
            format!("client-leaf={}", dice.pick(&["none", "none", client_leaf])),
            format!("resume={}", if resume { "yes" } else { "no" }),
            format!("response={:.0}", dice.between(1.0, self.largest_reply)),
            format!("rtt={rtt:.1}"),
            format!("rate={:.3}", dice.between(0.01, 1000.0)),
            format!("mtu={:.0}", dice.between(least_mtu, 9000.0)),
            format!("initial-window={:.0}", dice.between(1.0, 200.0)),
            format!(
                "congestion={}",
                dice.pick(&["cubic", "cubic", "cubic", "reno"])
            ),
            format!(
                "loss={:.2}",
                if lossy { dice.between(0.1, 10.0) } else { 0.0 }
            ),
        ];
        if self.is_quic {
            let validations = [
                "",
                "",
                "quic-retry=yes",
                "address-token=yes",
                "pad-hello=4000",
            ];
            flags.push(
                format!("transport=quic {}", dice.pick(&validations))
                    .trim()
                    .into(),
            );
        }
        flags.extend(self.rarer_flags.then(|| rarer_flag(dice, rtt, lossy)));
        let is_steady = is_steady(&plan(&flags.join(" ")).cells[0].0);
        let samples = self.samples[usize::from(!is_steady)];
        format!("{} samples={samples} seed={}", flags.join(" "), self.seed)
    }

    /// Draws until there are enough cells that the link can run, and gives the model's results.
    fn model(&self, lab: &mut Lab<'_>) -> Vec<(String, Results)> {
        let (mut dice, mut cells) = (Dice(self.seed), Vec::new());
        while cells.len() < self.cells {
            let flags = self.draw(&mut dice);
            let plan = plan(&format!("{flags} timeout={}", self.longest));
            let run = lab.prepare(&plan, &on(Engine::Model)).unwrap();
            let results = run.execute().unwrap();
            let summary = &results.summaries()[0];
            if summary.failures == 0 && !summary.model_doubts.contains(&ModelDoubt::PacketRate) {
                cells.push((flags, results));
            }
        }
        cells
    }

    /// Cells run side by side with others that take about as long. A long one's burst of packets comes
    /// seconds after its start, when it would hold up a short one by more than the tolerance.
    fn measure(lab: &mut Lab<'_>, modelled: &[(String, Results)]) -> Vec<CellResult> {
        let mut batches = BTreeMap::<_, Plan>::new();
        for (flags, results) in modelled {
            let median = results.cells[0].times(Timer::ClientReceived).median();
            let class = [100.0, 500.0].partition_point(|&limit| limit < median);
            batches
                .entry(class)
                .and_modify(|batch| batch.cells.extend(plan(flags).cells))
                .or_insert_with(|| plan(flags));
        }
        let measure = |batch: &Plan| {
            let run = lab.prepare(batch, &on(Engine::Link)).unwrap();
            println!("{} cells on the link", batch.cells.len());
            let results = run.execute().unwrap();
            results.warnings().iter().for_each(|it| println!("{it}"));
            results.cells
        };
        batches.values().flat_map(measure).collect()
    }

    /// Prints each cell, and gives the share of those that agree.
    fn run(&self) -> f64 {
        let mut lab = lab();
        let modelled = self.model(&mut lab);
        let measured = Self::measure(&mut lab, &modelled);

        let mut verdicts = Vec::new();
        for (flags, model) in &modelled {
            let (doubts, model) = (model.summaries().remove(0).model_doubts, &model.cells[0]);
            let Some(link) = measured.iter().find(|it| it.cell == model.cell) else {
                println!("The link cannot run\t--{}", flags.replace(' ', " --"));
                continue;
            };
            let (verdict, figures) = compare(link, model, self.disturbance);
            let flags = flags.replace(' ', " --");
            println!("{verdict:?}\t{figures}\t{doubts:?}\t--{flags}");
            verdicts.push(verdict);
        }
        let count = |verdict| verdicts.iter().filter(|&&it| it == verdict).count();
        let [close, overlap, off] = [Verdict::Close, Verdict::Overlap, Verdict::Off].map(count);
        println!(
            "{close} cells are close, {overlap} more within their intervals, and {off} are off"
        );
        (close + overlap) as f64 / self.cells as f64
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Close,
    Overlap,
    Off,
}

fn mean(times: &Distribution) -> (f64, Interval) {
    let (values, count) = (times.values(), times.values().len() as f64);
    let (mean, error) = (values.mean(), 1.96 * values.std_dev() / count.sqrt());
    (mean, Interval(mean - error, mean + error))
}

fn compare(link: &CellResult, model: &CellResult, disturbance: f64) -> (Verdict, String) {
    let times = [link, model].map(|result| result.times(Timer::ClientReceived));
    if is_steady(&link.cell) {
        let delay = disturbance * link.cell.conditions.rtt_ms;
        let share = match link.cell.handshake.transport {
            Transport::Quic => 0.03,
            _ => 0.05,
        };
        let [link, model] = times.map(|times| times.median());
        let tolerance = (share * link).max(1.5);
        let close = (-tolerance..=tolerance + delay).contains(&(link - model)) && link.is_finite();
        let verdict = if close { Verdict::Close } else { Verdict::Off };
        return (verdict, format!("median {link:.1} and {model:.1}"));
    }
    let judge = |[(link, a), (model, b)]: [(f64, Interval); 2]| {
        if (model / link - 1.0).abs() <= 0.15 {
            Verdict::Close
        } else if a.0 <= b.1 && b.0 <= a.1 {
            Verdict::Overlap
        } else {
            Verdict::Off
        }
    };
    let means = times.each_ref().map(mean);
    let tails = times.map(|times| (times.quantile(0.95), times.interval(0.95)));
    let ([(a, _), (b, _)], [(c, _), (d, _)]) = (means, tails);
    let figures = format!("mean {a:.1} and {b:.1}, p95 {c:.1} and {d:.1}");
    (judge(means).max(judge(tails)), figures)
}

/// Its round trips are long enough that other tests' use of the CPU cannot pass for one.
fn assert_quick_agreement(is_quic: bool) {
    let survey = Survey {
        seed: 1,
        cells: 24,
        least_rtt: 300.0,
        longest: 7.0,
        largest_reply: 300e3,
        samples: [3, 16],
        rarer_flags: false,
        is_quic,
        disturbance: 0.5,
    };
    if engines().contains(&Engine::Link) {
        assert!(survey.run() >= 0.9);
    }
}

#[test]
fn a_quick_survey_finds_the_model_in_agreement_with_the_link() {
    assert_quick_agreement(false);
}

#[test]
#[ignore = "it mostly waits for packets: ci/test runs it"]
fn over_quic_a_quick_survey_finds_it_in_agreement_too() {
    assert_quick_agreement(true);
}

fn whole(cells: u64) -> Survey {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    Survey {
        seed: number("KEMLAB_SURVEY_SEED", 1),
        cells: number("KEMLAB_SURVEY_CELLS", cells) as usize,
        least_rtt: 1.0,
        longest: 30.0,
        largest_reply: 20e6,
        samples: [11, 80],
        rarer_flags: false,
        is_quic: false,
        disturbance: 0.0,
    }
}

#[test]
#[ignore = "a measurement: takes about ten minutes and needs an idle machine"]
fn the_whole_survey_finds_the_model_in_agreement_with_the_link() {
    assert!(whole(200).run() >= 0.95);
}

#[test]
#[ignore = "a measurement: takes about five minutes and needs an idle machine"]
fn with_rarer_flags_the_survey_finds_the_model_in_agreement_too() {
    let survey = Survey {
        longest: 8.0,
        rarer_flags: true,
        ..whole(100)
    };
    assert!(survey.run() >= 0.9);
}

#[test]
#[ignore = "a measurement: takes about five minutes and needs an idle machine"]
fn over_quic_the_survey_finds_the_model_in_agreement_too() {
    let survey = Survey {
        longest: 8.0,
        is_quic: true,
        ..whole(100)
    };
    assert!(survey.run() >= 0.9);
}
