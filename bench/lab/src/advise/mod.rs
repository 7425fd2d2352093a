//! What post-quantum TLS will cost a mix of users, and what each option gives up: candidates from
//! the table of algorithms and the list of remedies, ranked on the model against today's handshake.

mod answer;
mod budget;
mod candidates;
mod caveats;
mod confirm;
mod counsel;
mod lineup;
mod mixture;
mod names;
mod ranking;
mod reasons;
mod remedies;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kemlab_crypto::KeyAlg;

pub use candidates::Needs;
pub use counsel::{Advice, Confirmation, Counsel, Deltas, GroupCost, UserGroup};
use lineup::Lineup;
use ranking::Measured;
pub use remedies::Deploy;

use crate::endpoints::Workshop;
use crate::experiment::built_in::MIXES;
use crate::experiment::{Cell, Experiment, Mix, Settings};
use crate::results::{Engine, Openings, Results, stand_in_warnings};
use crate::{Error, Result, Run, RunOptions};

/// Of each option, for each group of users: the fewest and the most that are taken by default.
const SAMPLES: (u32, u32) = (100, 1000);
/// The model takes a few seconds to carry this many bytes.
const MODELLED_BYTES: f64 = 5e9;
/// A byte takes quinn about this many times as long as it takes the model of TCP.
const QUIC_COST: f64 = 14.0;
/// About what a handshake adds to a reply.
const HANDSHAKE_BYTES: f64 = 10e3;
/// For the CPU times of all the handshakes together.
const RECORDING_TIME: Duration = Duration::from_secs(2);
/// In the folder of [`Question::out`].
pub(crate) const FILE: &str = "advice.json";

/// What to give advice on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Question {
    /// What every option must offer.
    pub needs: Needs,
    /// They describe the one network and today's handshake, or override the mix.
    pub flags: Settings,
    /// Its networks are the users. Its first handshake is today's, and any others are options.
    pub mix: Option<Experiment>,
    /// Algorithms to try besides the usual ones and the stand-ins that were added.
    pub more: Vec<KeyAlg>,
    /// Whether to measure the leaders on the link too.
    pub on_link: bool,
    /// A folder for the advice and the samples behind it.
    pub out: Option<PathBuf>,
    /// Whether to try every remedy for one network too, as is done for a mix or a chain.
    pub remedies: bool,
}

impl Question {
    /// For the one network of `flags`.
    pub fn new(needs: Needs, flags: Settings) -> Self {
        Self {
            needs,
            flags,
            mix: None,
            more: Vec::new(),
            on_link: false,
            out: None,
            remedies: false,
        }
    }

    /// Whether it is about a site that exists, and not about algorithms as such.
    fn is_for_site(&self) -> bool {
        self.mix.is_some() || self.flags.has("like")
    }

    fn wants_remedies(&self) -> bool {
        let of_mtc = ["up-to-date", "tree-size", "cosigners"];
        self.remedies || self.is_for_site() || of_mtc.iter().any(|it| self.flags.has(it))
    }
}

/// Flags alone have no weights, so a list in one makes no mix.
fn check_one_network(lineup: &Lineup) -> Result<()> {
    let mut cells = lineup.today.cells.iter().map(|&at| &lineup.cells[at]);
    let first = &lineup.cells[lineup.today.cells[0]];
    let why = cells.find_map(|cell| match cell.handshake.response_bytes {
        _ if cell.conditions != first.conditions => {
            Some("one network: give each of its flags one value")
        }
        bytes if bytes != first.handshake.response_bytes => {
            Some("one reply: give --response one value")
        }
        _ => None,
    });
    why.map_or(Ok(()), |why| {
        Err(Error::Usage(format!(
            "without a file of weighted networks, advice is for {why}"
        )))
    })
}

/// Long replies get fewer, so that the answer stays quick.
fn default_samples(cells: &[Cell]) -> u32 {
    let bytes = |cell: &Cell| {
        let cost = if cell.handshake.is_quic() {
            QUIC_COST
        } else {
            1.0
        };
        cost * (f64::from(cell.handshake.response_bytes) + HANDSHAKE_BYTES)
    };
    let affordable = MODELLED_BYTES / cells.iter().map(bytes).sum::<f64>();
    (affordable as u32 / 100 * 100).clamp(SAMPLES.0, SAMPLES.1)
}

/// The results of `cells`, in their order.
fn measure(
    workshop: &mut Workshop<'_>,
    mix: &Mix<'_>,
    cells: &[Cell],
    samples: u32,
    engine: Engine,
    out: Option<&Path>,
) -> Result<Results> {
    let mut plan = mix.plan(cells, samples)?;
    plan.resources.recording_time = Some(RECORDING_TIME / plan.handshakes().len() as u32);
    if engine == Engine::Model {
        plan.notes.iter().for_each(|it| workshop.observer.note(it));
    }
    let options = RunOptions {
        engine: Some(engine),
        out: out.map(|dir| dir.join(engine.to_string())),
        ..RunOptions::default()
    };
    let results = Run::prepare(workshop, &plan, &options)?.execute()?;
    if results.cells.len() != cells.len() {
        return Err(Error::Failed(format!(
            "the {engine} cannot run every network of this mix, and advice needs them all"
        )));
    }
    Ok(results)
}

fn warnings(counsel: &Counsel, experiment: &Experiment, results: &Results) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some((name, _)) = MIXES.iter().find(|mix| mix.0 == experiment.name()) {
        warnings.push(format!(
            "the mix {name} is an assumption, not a measurement; `kemlab advise {name} --print` gives a file to put your own users in"
        ));
    }
    if results.cells.iter().any(|it| it.failures() > 0) {
        warnings.push(format!(
            "some handshakes do not end within {} s, and count as that long in the mean; --timeout waits longer",
            results.settings.timeout_s
        ));
    }
    let window = counsel
        .baseline
        .cell
        .conditions
        .network()
        .tcp
        .window_bytes();
    if (counsel.advice.iter()).any(|it| it.net.is_some() && it.bytes_to_server > window) {
        warnings.push(
            "a larger window is given to the client too, whose flight is over today's; expect less from a change to the server alone".into(),
        );
    }
    let doubted = counsel
        .advice
        .iter()
        .filter(|it| it.on_link.as_ref().is_some_and(|it| !it.agrees));
    warnings.extend(doubted.map(|it| {
        format!(
            "the link does not bear out the model for \"{}\"; go by the link's figures for it",
            it.name
        )
    }));
    warnings.extend(stand_in_warnings(
        results.cells.iter().map(|it| &it.cell.handshake),
    ));
    warnings
}

pub(crate) fn run(workshop: &mut Workshop<'_>, question: &Question) -> Result<Counsel> {
    let experiment = match &question.mix {
        Some(mix) => mix.clone().with_flags(&question.flags),
        None => Experiment::from_flags(&question.flags),
    };
    let (mix, algorithms) = (
        experiment.mix(question.needs.mutual)?,
        experiment.algorithms(),
    );
    let lineup = Lineup::new(question, &mix, &algorithms, &workshop.observer)?;
    if question.mix.is_none() {
        check_one_network(&lineup)?;
    }
    let (samples, out) = (
        mix.samples.unwrap_or(default_samples(&lineup.cells)),
        question.out.as_deref(),
    );
    let results = measure(workshop, &mix, &lineup.cells, samples, Engine::Model, out)?;
    let mut of_options = lineup.options.iter().flat_map(|it| &it.cells);
    if of_options.all(|&at| results.cells[at].is_dead()) {
        return Err(Error::Failed(format!(
            "on this network no handshake ends within {} s",
            results.settings.timeout_s
        )));
    }

    let (groups, alike) = (lineup.groups(&mix), results.groups());
    let measured = Measured {
        lineup: &lineup,
        results: &results,
        groups: &groups,
        algorithms: &algorithms,
        samples,
        openings: Vec::from_iter(alike.iter().map(|it| Openings::new(&results, it))),
    };
    let mut ranking = measured.rank();
    let mut of_link = Vec::new();
    if question.on_link {
        let plain = ranking.options.iter().find(|(it, _)| it.is_plain());
        let (plain, samples) = (plain.map(|(it, _)| it.rank), samples.min(confirm::SAMPLES));
        let measure = |cells: &[Cell]| measure(workshop, &mix, cells, samples, Engine::Link, out);
        of_link =
            confirm::confirm(&lineup, &mut ranking.options, plain, samples, measure)?.warnings();
    }
    let mut counsel = Counsel {
        users: match question.mix {
            Some(_) => format!("the mix {}", experiment.name()),
            None => groups[0].network.clone(),
        },
        samples,
        answer: Vec::new(),
        byte_budget: ranking.baseline.byte_budget,
        baseline: ranking.baseline,
        first_step: ranking.first_step,
        controls: ranking.controls,
        advice: ranking.options.into_iter().map(|(it, _)| it).collect(),
        groups,
        warnings: Vec::new(),
    };
    counsel.answer = answer::answer(&counsel);
    counsel.warnings = warnings(&counsel, &experiment, &results);
    of_link.retain(|it| !counsel.warnings.contains(it));
    (counsel.warnings).extend(of_link.iter().map(|it| format!("on the link, {it}")));
    if let Some(path) = out.map(|dir| dir.join(FILE)) {
        fs::write(&path, format!("{:#}\n", counsel.to_json())).map_err(Error::at(&path))?;
    }
    Ok(counsel)
}
