//! Four papers' experiments: ours beside their figures, and their findings put to the test.

mod causes;
mod compare;
mod findings;
mod overrides;
mod published;
mod replay;

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

pub use crate::experiment::built_in::{BuiltIn, built_in};
pub use compare::Comparison;
pub(crate) use compare::{compare, table};
pub use findings::{Finding, Verdict};
pub use overrides::caveats;

use crate::endpoints::Workshop;
use crate::experiment::{Cell, Experiment, Plan, Settings};
use crate::load::{self, LoadResult, Target};
use crate::results::{Engine, Results};
use crate::table::Table;
use crate::words::{fold, quoted, words};
use crate::{Error, Result, Run, RunOptions};

words! {
    /// A paper whose experiments are built in.
    Paper {
        /// Post-quantum TLS 1.3.
        Wiggers = "wiggers",
        /// TLS 1.3 against KEMTLS.
        Kemtls = "kemtls",
        /// Hybrid KEMTLS.
        Giron = "giron",
        /// Key exchange under loss.
        Tzinos = "tzinos",
    }
}

impl Paper {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Wiggers, Self::Kemtls, Self::Giron, Self::Tzinos];

    /// Its authors and title.
    pub fn citation(self) -> &'static str {
        match self {
            Self::Wiggers => "Wiggers, Post-Quantum TLS experiments",
            Self::Kemtls => {
                "Schwabe, Stebila and Wiggers, Post-Quantum TLS Without Handshake Signatures"
            }
            Self::Giron => {
                "Giron et al., Post-Quantum Hybrid KEMTLS Performance in Simulated and Real Network Environments"
            }
            Self::Tzinos => {
                "Tzinos et al., Evaluating the performance of post-quantum secure algorithms in the TLS protocol"
            }
        }
    }

    /// The names of its [built-in](built_in()) experiments.
    pub fn experiments(self) -> &'static [&'static str] {
        match self {
            Self::Wiggers => &["wiggers"],
            Self::Kemtls => &["kemtls"],
            Self::Giron => &["giron", "giron-loss", "giron-tls", "giron-pdk"],
            Self::Tzinos => &["tzinos", "tzinos-local"],
        }
    }

    pub(crate) fn of_experiment(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|paper| paper.experiments().contains(&name))
    }
}

/// What turns a built-in sample into the paper's own grid and counts.
fn full_size(experiment: &str) -> &'static [(&'static str, &'static str)] {
    match experiment {
        "wiggers" | "kemtls" => &[("samples", "20000")],
        "tzinos" => &[
            ("samples", "4000"),
            ("rtt", "5.368,30.916,78.448,195.46"),
            (
                "loss",
                "0,0.1,0.5,1,1.5,2,2.5,3,4,5,6,7,8,9,10,11,12,13,14,15",
            ),
        ],
        "tzinos-local" => &[("samples", "4000")],
        _ => &[("samples", "1000")],
    }
}

/// How much of a paper to run.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Scope {
    /// The paper's own grid and counts, and not a sample of them.
    pub full: bool,
    /// If any are given, only the handshakes whose label or its first word is one of these.
    pub only: Vec<String>,
    /// Settings in the place of the files' own.
    pub flags: Settings,
    /// The `kemlab` program, whose server a load test starts. Without it there is no load test.
    pub program: Option<PathBuf>,
}

/// Whether `name` is the cell's label or its first word.
fn is_called(cell: &Cell, name: &str) -> bool {
    let label = cell.handshake.label.as_deref().unwrap_or_default();
    [label, label.split(' ').next().unwrap_or(label)]
        .map(fold)
        .contains(&fold(name))
}

impl Scope {
    fn plan(&self, experiment: &str) -> Result<Plan> {
        let size = Settings::of(if self.full {
            full_size(experiment)
        } else {
            &[]
        })?;
        let mut plan = Experiment::find(Some(experiment), &size.under(&self.flags))?.plan()?;
        let (all, file) = (plan.cells.len(), built_in(experiment)?);
        let slow = file.slow_labels();
        plan.cells.retain(|(cell, _)| match &self.only[..] {
            [] => self.full || !slow.iter().any(|label| is_called(cell, label)),
            only => only.iter().any(|name| is_called(cell, name)),
        });
        if self.only.is_empty() && plan.cells.len() < all {
            plan.notes.push(format!(
                "this sample leaves out the slow handshakes, which --full or --only runs: {}",
                slow.join(", ")
            ));
        }
        Ok(plan)
    }
}

/// What came of running a paper's experiments.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Reproduction {
    /// The paper.
    pub paper: Paper,
    /// The [`caveats`], each after the names of the experiments that have it, and the load test's.
    pub caveats: Vec<String>,
    /// Each of its figures that we have one for.
    pub comparisons: Vec<Comparison>,
    /// Its main findings.
    pub findings: Vec<Finding>,
    /// The runs of its load test, if it has one.
    pub loads: Vec<LoadResult>,
    /// The results of each experiment.
    #[serde(skip)]
    pub results: Vec<Results>,
}

impl Reproduction {
    /// The paper's main figures beside ours.
    pub fn table(&self) -> Table {
        table(self.paper, &self.comparisons)
    }
}

fn named_caveats(all: &[Results]) -> impl Iterator<Item = String> + use<> {
    let mut shared: Vec<(String, String)> = Vec::new();
    for results in all {
        for caveat in caveats(results) {
            match shared.iter_mut().find(|(_, known)| *known == caveat) {
                Some((names, _)) => *names += &format!(", {}", results.name),
                None => shared.push((results.name.clone(), caveat)),
            }
        }
    }
    let named = |(names, caveat)| format!("{names}: {caveat}");
    shared.into_iter().map(named)
}

/// Runs a paper's experiments. With a folder in `options`, each gets a folder in that one.
pub(crate) fn reproduce(
    workshop: &mut Workshop<'_>,
    paper: Paper,
    scope: &Scope,
    options: &RunOptions,
) -> Result<Reproduction> {
    let observer = workshop.observer.clone();
    let mut plans = paper
        .experiments()
        .iter()
        .map(|name| scope.plan(name))
        .collect::<Result<Vec<_>>>()?;
    plans.retain(|plan| !plan.cells.is_empty());
    if plans.is_empty() {
        return Err(Error::Usage(format!(
            "no handshake of {paper} has such a label; `kemlab reproduce {paper} --print` shows them"
        )));
    }
    for name in &scope.only {
        let mut cells = plans.iter().flat_map(|plan| &plan.cells);
        if !cells.any(|(cell, _)| is_called(cell, name)) {
            observer.note(&format!(
                "in this build no handshake of {paper} has the label {}",
                quoted(name)
            ));
        }
    }
    let mut runs = Vec::new();
    for plan in &plans {
        plan.notes.iter().for_each(|note| observer.note(note));
        let out = options.out.as_ref().map(|dir| dir.join(&plan.name));
        runs.push(Run::prepare(
            workshop,
            plan,
            &RunOptions {
                out,
                ..options.clone()
            },
        )?);
    }
    let on_link = runs.iter().all(|run| run.engine() == Engine::Link);
    let load = match &scope.program {
        Some(program) if paper == Paper::Giron && on_link && scope.only.is_empty() => Some((
            Experiment::find(Some("giron-load"), &Settings::default())?.plan()?,
            Target::Link(program.clone()),
        )),
        _ => None,
    };
    let (clients, duration): (&[u16], _) = if scope.full {
        (&[128, 256, 512, 1024], Duration::from_secs(360))
    } else {
        (&[128], Duration::from_secs(5))
    };
    let load_time = load
        .iter()
        .map(|(plan, _)| duration * (plan.cells.len() * clients.len()) as u32);
    match runs
        .iter()
        .map(Run::estimate)
        .chain(load_time)
        .sum::<Duration>()
        .as_secs()
    {
        0..60 if scope.full => observer.note("this will take under a minute"),
        0..60 => {}
        seconds @ 60..7200 => observer.note(&format!(
            "this will take about {} minutes",
            seconds.div_ceil(60)
        )),
        seconds => observer.note(&format!(
            "this will take about {} hours; with --out it can be stopped and go on",
            seconds.div_ceil(3600)
        )),
    }

    let results = runs
        .into_iter()
        .map(Run::execute)
        .collect::<Result<Vec<_>>>()?;
    let mut comparisons: Vec<_> = results.iter().flat_map(compare).collect();
    if paper == Paper::Tzinos && scope.only.is_empty() {
        comparisons.extend(compare::kem_speeds(&observer)?);
    }
    let mut loads = Vec::new();
    if let Some((plan, target)) = load {
        plan.notes.iter().for_each(|note| observer.note(note));
        loads = load::run(workshop, &plan, &target, clients, duration)?;
    }
    let of_load = LoadResult::warning(&loads);
    Ok(Reproduction {
        paper,
        caveats: named_caveats(&results).chain(of_load).collect(),
        comparisons,
        findings: findings::test(paper, &results, &loads),
        loads,
        results,
    })
}
