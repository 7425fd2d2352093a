//! Running all that a paper has.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::claims::Claim;
use super::speeds::Speeds;
use super::{Comparison, Finding, Paper, PaperFolder, caveats, compare, findings, key};
use crate::endpoints::Workshop;
use crate::experiment::{Cell, Listed, LoadSize, Plan, Settings};
use crate::load::{self, LoadResult, Target};
use crate::observer::Observer;
use crate::results::{Engine, Results};
use crate::table::Table;
use crate::words::{fold, quoted};
use crate::{Error, Result, Run, RunOptions};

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
    fn plan(&self, paper: &PaperFolder, listed: &Listed) -> Result<Plan> {
        let flags = match self.full {
            true => listed.full.0.under(&self.flags),
            false => self.flags.clone(),
        };
        let experiment = paper.experiment(&listed.name.0, self.flags.algorithms())?;
        let mut plan = experiment.with_flags(&flags).plan()?;
        let all = plan.cells.len();
        plan.cells.retain(|(cell, _)| match &self.only[..] {
            [] => self.full || !listed.slow.iter().any(|label| is_called(cell, label)),
            only => only.iter().any(|name| is_called(cell, name)),
        });
        if self.only.is_empty() && plan.cells.len() < all {
            plan.notes.push(format!(
                "this sample leaves out the slow handshakes, which --full or --only runs: {}",
                listed.slow.join(", ")
            ));
        }
        Ok(plan)
    }

    /// The plans that have any cell.
    fn plans(&self, paper: &PaperFolder, observer: &Observer<'_>) -> Result<Vec<Plan>> {
        let plans = paper
            .index
            .experiments
            .iter()
            .map(|it| self.plan(paper, it));
        let (mut plans, paper) = (plans.collect::<Result<Vec<_>>>()?, paper.name());
        plans.retain(|plan| !plan.cells.is_empty());
        if plans.is_empty() {
            return Err(Error::Usage(format!(
                "no handshake of {paper} has such a label; `kemlab reproduce {paper} --print` shows them"
            )));
        }
        for name in &self.only {
            let mut cells = plans.iter().flat_map(|plan| &plan.cells);
            if !cells.any(|(cell, _)| is_called(cell, name)) {
                observer.note(&format!(
                    "in this build no handshake of {paper} has the label {}",
                    quoted(name)
                ));
            }
        }
        Ok(plans)
    }

    fn load_test<'a>(
        &self,
        paper: &'a PaperFolder,
    ) -> Result<Option<(Plan, Target, &'a LoadSize)>> {
        let (Some(test), Some(program), []) = (&paper.index.load, &self.program, &self.only[..])
        else {
            return Ok(None);
        };
        let plan = paper
            .experiment(&test.name.0, self.flags.algorithms())?
            .plan()?;
        let size = if self.full { &test.full } else { &test.sample };
        Ok(Some((plan, Target::Link(program.clone()), size)))
    }
}

/// What came of running a paper's experiments.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Reproduction {
    /// The paper.
    pub paper: Paper,
    /// Its authors and title.
    pub source: String,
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
        compare::titled(&self.source, &self.comparisons)
    }

    /// What the names in that table and the labels in the findings stand for, if any needs saying.
    pub fn key(&self) -> Option<Table> {
        let cells = self
            .results
            .iter()
            .flat_map(|it| &it.cells)
            .map(|it| &it.cell);
        let cells = cells.chain(self.loads.iter().map(|it| &it.cell));
        key::with_labels(&self.comparisons, cells.map(|cell| &cell.handshake))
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

fn announce(time: Duration, full: bool) -> Option<String> {
    Some(match time.as_secs() {
        0..60 if full => "this will take under a minute".into(),
        0..60 => return None,
        seconds @ 60..7200 => format!("this will take about {} minutes", seconds.div_ceil(60)),
        seconds => format!(
            "this will take about {} hours; with --out it can be stopped and go on",
            seconds.div_ceil(3600)
        ),
    })
}

impl LoadSize {
    fn duration(&self) -> Duration {
        Duration::from_secs(self.seconds.get().into())
    }
}

/// Runs a paper's experiments. With a folder in `options`, each gets a folder in that one.
pub(crate) fn reproduce(
    workshop: &mut Workshop<'_>,
    paper: &PaperFolder,
    scope: &Scope,
    options: &RunOptions,
) -> Result<Reproduction> {
    let observer = workshop.observer.clone();
    // Every file is read before anything is measured.
    let (claims, speeds) = (Claim::all(paper)?, Speeds::of(paper)?);
    let (plans, load) = (scope.plans(paper, &observer)?, scope.load_test(paper)?);
    let mut runs = Vec::new();
    for plan in &plans {
        plan.notes.iter().for_each(|note| observer.note(note));
        let mut options = options.clone();
        options.out = options.out.map(|dir| dir.join(&plan.name));
        runs.push(Run::prepare(workshop, plan, &options)?);
    }
    let load = load.filter(|_| runs.iter().all(|run| run.engine() == Engine::Link));
    let load_time = (load.iter())
        .map(|(plan, _, size)| size.duration() * (plan.cells.len() * size.clients.len()) as u32);
    let time = runs.iter().map(Run::estimate).chain(load_time).sum();
    announce(time, scope.full).inspect(|note| observer.note(note));

    let results = runs
        .into_iter()
        .map(Run::execute)
        .collect::<Result<Vec<_>>>()?;
    let mut comparisons: Vec<_> = results.iter().flat_map(compare::compare).collect();
    if let Some(speeds) = speeds.filter(|_| scope.only.is_empty()) {
        comparisons.extend(speeds.measure(&observer)?);
    }
    let mut loads = Vec::new();
    if let Some((plan, target, size)) = load {
        plan.notes.iter().for_each(|note| observer.note(note));
        let clients = Vec::from_iter(size.clients.iter().map(|it| it.get()));
        loads = load::run(workshop, &plan, &target, &clients, size.duration())?;
    }
    let of_load = LoadResult::warning(&loads);
    let test = |claim| findings::test(claim, &results, &loads);
    Ok(Reproduction {
        paper: paper.name().parse().unwrap_or(Paper::Other),
        source: paper.source().into(),
        caveats: named_caveats(&results).chain(of_load).collect(),
        comparisons,
        findings: claims.iter().map(test).collect(),
        loads,
        results,
    })
}
