//! Gives a claim its verdict, from a run or from the record.

use crate::model::{Claim, Finding, Model, Verdict};
use crate::provers::{self, PORT, of_record};
use crate::record::{Record, Records};
use anyhow::{Result, anyhow, bail, ensure};
use serde::Serialize;

/// One claim with its verdict.
#[derive(Debug, Serialize)]
pub struct Outcome {
    /// What was asked.
    #[serde(flatten)]
    pub claim: Claim,
    /// The verdict that it got.
    pub verdict: Verdict,
    /// No prover ran for it this time.
    pub from_record: bool,
    /// The program was the port of Tamarin, which is not the prover of record.
    pub second_opinion: bool,
    /// The time of the run that checked it, with all of its model's claims.
    pub seconds: f64,
    /// The program that gave the verdict, or why there is none.
    pub detail: String,
}

/// What is known of one model.
pub(crate) enum Evidence {
    /// No program for it is on PATH.
    Missing,
    /// The program on PATH has already said this of the same text.
    Recorded(Record),
    Ran {
        result: Result<Record>,
        seconds: f64,
    },
}

impl Outcome {
    /// Whether the claim got a wrong verdict, or none.
    pub fn failed(&self) -> bool {
        self.verdict != self.claim.expected && self.verdict != Verdict::Skipped
    }

    /// `records` must already hold what `evidence` found.
    pub(crate) fn new(
        model: &Model,
        claim: &Claim,
        evidence: &Evidence,
        second_opinion: bool,
        records: &Records,
    ) -> Self {
        let judged = match evidence {
            Evidence::Ran {
                result: Err(error), ..
            } => Err(anyhow!("{error:#}")),
            Evidence::Ran {
                result: Ok(record), ..
            }
            | Evidence::Recorded(record) => {
                check_programs_agree(model, claim, records).and_then(|()| verdict(claim, record))
            }
            Evidence::Missing => check_programs_agree(model, claim, records)
                .and_then(|()| skipped(model, claim, records)),
        };
        let (verdict, mut detail) =
            judged.unwrap_or_else(|error| (Verdict::Error, error.to_string()));
        let program = of_record(model.prover);
        if second_opinion && verdict != Verdict::Error {
            detail += &match records.complete(model, program) {
                Some(record) => format!("; on record from {}", record.prover),
                None => format!("; {program} has NOT confirmed the model as it is now"),
            };
        }
        let seconds = match evidence {
            Evidence::Ran { seconds, .. } => Some(*seconds),
            Evidence::Missing | Evidence::Recorded(_) => None,
        };
        Outcome {
            claim: claim.clone(),
            verdict,
            from_record: seconds.is_none() && verdict != Verdict::Error,
            second_opinion,
            seconds: seconds.unwrap_or(0.0),
            detail,
        }
    }
}

fn verdict(claim: &Claim, record: &Record) -> Result<(Verdict, String)> {
    let prover = &record.prover;
    match record.verdicts.get(&claim.lemma) {
        Some(finding @ Finding::NoTrace) => bail!("{prover} found {finding}"),
        Some(finding) => Ok((finding.verdict(), prover.clone())),
        None => bail!("{prover} found neither a proof nor an attack"),
    }
}

fn skipped(model: &Model, claim: &Claim, records: &Records) -> Result<(Verdict, String)> {
    let program = of_record(model.prover);
    let missing = format!(
        "{program} is not on PATH ({})",
        provers::install_page(model.prover)
    );
    let record = records
        .current(model, program)
        .map_err(|error| anyhow!("{error}, and {missing}"))?;
    ensure!(
        claim.is_confirmed_by(&record.verdicts),
        "the record lacks the expected verdict, and {missing}"
    );
    let detail = format!("{missing}; on record from {}", record.prover);
    Ok((Verdict::Skipped, detail))
}

/// A lemma that one program left open contradicts nothing.
fn check_programs_agree(model: &Model, claim: &Claim, records: &Records) -> Result<()> {
    let opinion = |program| {
        let record = records.current(model, program).ok()?;
        Some((&record.prover, record.verdicts.get(&claim.lemma)?))
    };
    if let (Some((first, said)), Some((second, answered))) =
        (opinion(of_record(model.prover)), opinion(PORT))
    {
        ensure!(
            said == answered,
            "the provers contradict each other: {first} found {said}, but {second} found {answered}"
        );
    }
    Ok(())
}
