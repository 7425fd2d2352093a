//! The model against the link, on cells drawn at random from the whole range of the flags.

use kemlab_lab::experiment::Cell;
use kemlab_lab::results::{CellResult, Timer};
use kemlab_lab::stats::{Distribution, Interval};
use kemlab_link::derive_seed;
use statrs::statistics::Statistics;

use super::*;

/// The most packets a second that the relay is asked to carry for long. It is a round figure, a
/// third of what it carries on a small virtual machine.
const RELAY_RATE: f64 = 30_000.0;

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
    /// Of a cell without loss, and of one with it.
    samples: [u32; 2],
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
        let lossy = dice.uniform() < 0.5;
        [
            format!(
                "protocol={protocol} leaf={leaf} ca={}",
                dice.pick(&signatures)
            ),
            format!(
                "kex={}",
                dice.pick(&["x25519", "mlkem768", "p384_mlkem1024", "hqc128"])
            ),
            format!("client-leaf={}", dice.pick(&["none", "none", leaf])),
            format!("resume={}", if resume { "yes" } else { "no" }),
            format!("response={:.0}", dice.between(1.0, self.largest_reply)),
            format!("rtt={:.1}", dice.between(self.least_rtt, 4000.0)),
            format!("rate={:.3}", dice.between(0.01, 1000.0)),
            format!("mtu={:.0}", dice.between(576.0, 9000.0)),
            format!("initial-window={:.0}", dice.between(1.0, 200.0)),
            format!(
                "congestion={}",
                dice.pick(&["cubic", "cubic", "cubic", "reno"])
            ),
            format!(
                "loss={:.2}",
                if lossy { dice.between(0.1, 10.0) } else { 0.0 }
            ),
            format!(
                "samples={} seed={}",
                self.samples[usize::from(lossy)],
                self.seed
            ),
        ]
        .join(" ")
    }

    /// Draws until there are enough cells that the link can run, and gives the model's results.
    fn model(&self, lab: &mut Lab<'_>) -> Vec<(String, CellResult)> {
        let (mut dice, mut cells) = (Dice(self.seed), Vec::new());
        while cells.len() < self.cells {
            let flags = self.draw(&mut dice);
            let plan = plan(&format!("{flags} timeout={}", self.longest));
            let run = lab.prepare(&plan, &on(Engine::Model)).unwrap();
            let result = run.execute().unwrap().cells.remove(0);
            if result.failures() == 0 && !outruns_the_relay(&result) {
                cells.push((flags, result));
            }
        }
        cells
    }

    /// Prints each cell, and gives the share of those that agree.
    fn run(&self) -> f64 {
        let mut lab = lab();
        let modelled = self.model(&mut lab);
        let mut all = plan(&format!("seed={}", self.seed));
        let samples = |cell: &Cell| self.samples[usize::from(cell.conditions.loss_percent > 0.0)];
        all.cells = Vec::from_iter(
            modelled
                .iter()
                .map(|(_, it)| (it.cell.clone(), samples(&it.cell))),
        );
        let run = lab.prepare(&all, &on(Engine::Link)).unwrap();
        println!(
            "{} cells, about {:.0?} on the link",
            self.cells,
            run.estimate()
        );
        let measured = run.execute().unwrap();

        let mut verdicts = Vec::new();
        for ((flags, model), link) in modelled.iter().zip(&measured.cells) {
            let (verdict, figures) = compare(link, model);
            println!("{verdict:?}\t{figures}\t--{}", flags.replace(' ', " --"));
            verdicts.push(verdict);
        }
        let count = |verdict| verdicts.iter().filter(|&&it| it == verdict).count();
        let [close, overlap, off] = [Verdict::Close, Verdict::Overlap, Verdict::Off].map(count);
        println!(
            "{close} cells are close, {overlap} more within their intervals, and {off} are off"
        );
        measured
            .warnings()
            .iter()
            .for_each(|warning| println!("{warning}"));
        (close + overlap) as f64 / self.cells as f64
    }
}

/// Whether packets come faster than the relay takes them, for long enough to show in the time.
fn outruns_the_relay(result: &CellResult) -> bool {
    let (network, profile) = (result.cell.conditions.network(), &result.profile);
    let bytes = profile.bytes_to_server
        + profile.bytes_to_client
        + result.cell.handshake.response_bytes as usize;
    // Every second segment has an acknowledgement.
    let packets = 1.5 * bytes as f64 / network.tcp.segment_bytes() as f64;
    let backlog = packets / RELAY_RATE - network.transmission_time(bytes).as_secs_f64();
    backlog * 1e3 > (0.1 * result.times(Timer::ClientReceived).median()).max(1.5)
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

fn compare(link: &CellResult, model: &CellResult) -> (Verdict, String) {
    let times = [link, model].map(|result| result.times(Timer::ClientReceived));
    if link.cell.conditions.loss_percent == 0.0 {
        let [link, model] = times.map(|times| times.median());
        let close = (link - model).abs() <= (0.05 * link).max(1.5) && link.is_finite();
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

/// Its round trips are long enough that other tests' use of the CPU does not show.
#[test]
fn a_quick_survey_finds_the_model_in_agreement_with_the_link() {
    let survey = Survey {
        seed: 1,
        cells: 24,
        least_rtt: 300.0,
        longest: 7.0,
        largest_reply: 300e3,
        samples: [3, 16],
    };
    if engines().contains(&Engine::Link) {
        assert!(survey.run() >= 0.9);
    }
}

#[test]
#[ignore = "a measurement: takes about ten minutes and needs an idle machine"]
fn the_whole_survey_finds_the_model_in_agreement_with_the_link() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let survey = Survey {
        seed: number("KEMLAB_SURVEY_SEED", 1),
        cells: number("KEMLAB_SURVEY_CELLS", 200) as usize,
        least_rtt: 1.0,
        longest: 30.0,
        largest_reply: 20e6,
        samples: [11, 80],
    };
    assert!(survey.run() >= 0.95);
}
