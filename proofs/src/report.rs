//! Prints outcomes.

use crate::counts::{Counts, Summary};
use crate::model::Verdict;
use crate::outcome::Outcome;
use std::collections::BTreeMap;

/// A claim that failed is neither a variant nor an attack, so it is not counted.
fn summary(outcomes: &[Outcome]) -> Summary {
    let passed = outcomes.iter().filter(|outcome| !outcome.failed());
    Summary::of(passed.map(|outcome| &outcome.claim))
}

/// Every claim and the counts, for programs.
pub fn json(outcomes: &[Outcome]) -> String {
    let report = serde_json::json!({ "claims": outcomes, "summary": summary(outcomes) });
    format!("{report:#}")
}

/// Every claim and the counts, for people.
pub fn table(outcomes: &[Outcome]) -> String {
    let ids = outcomes.iter().map(|outcome| outcome.claim.id.len());
    let width = ids.max().unwrap_or(0);
    let mut lines = vec![format!(
        "{:width$}  kind     expected  verdict  model's seconds",
        "claim"
    )];
    lines.extend(outcomes.iter().map(|outcome| claim_row(outcome, width)));

    let Summary { provers, total } = summary(outcomes);
    lines.push("\nprover    statements  of them corollaries  variants  attacks  support".into());
    for (prover, counts) in provers {
        lines.push(counts_row(&prover.to_string(), counts));
    }
    lines.push(counts_row("total", total));
    lines.push(format!("\n{}", tally(outcomes)));
    lines.join("\n")
}

fn claim_row(outcome: &Outcome, width: usize) -> String {
    let Outcome { claim, verdict, .. } = outcome;
    let time = if outcome.from_record {
        "from the record".into()
    } else {
        format!("{:.1}", outcome.seconds)
    };
    let mut row = format!(
        "{:width$}  {:7}  {:8}  {verdict:7}  {time:>15}",
        claim.id, claim.kind, claim.expected
    );
    if let Some(premise) = &claim.follows_from {
        row += &format!("  follows from {premise}");
    }
    if outcome.second_opinion {
        row += "  second opinion";
    }
    if outcome.failed() {
        row += "  FAILED";
    }
    row
}

fn counts_row(name: &str, counts: Counts) -> String {
    format!(
        "{name:8}  {:10}  {:19}  {:8}  {:7}  {:7}",
        counts.statements, counts.corollaries, counts.variants, counts.attacks, counts.support
    )
}

fn tally(outcomes: &[Outcome]) -> String {
    let [
        mut checked,
        mut recorded,
        mut second,
        mut skipped,
        mut failed,
    ] = [0; 5];
    for outcome in outcomes {
        *match outcome.verdict {
            _ if outcome.failed() => &mut failed,
            Verdict::Skipped => &mut skipped,
            _ if outcome.second_opinion => &mut second,
            _ if outcome.from_record => &mut recorded,
            _ => &mut checked,
        } += 1;
    }
    let second = match second {
        0 => String::new(),
        count => format!("{count} from a second opinion, "),
    };
    format!(
        "{checked} checked now, {recorded} from the record, {second}{skipped} skipped, {failed} failed"
    )
}

/// Says once, not once a claim, who proved, what was skipped and what went wrong.
pub fn remarks(outcomes: &[Outcome]) -> String {
    let mut groups: BTreeMap<_, Vec<&Outcome>> = BTreeMap::new();
    for outcome in outcomes {
        let heading = match outcome.verdict {
            Verdict::Skipped => "SKIPPED",
            Verdict::Error => "error",
            _ if outcome.failed() => "wrong verdict from",
            _ if outcome.second_opinion => "ONLY A SECOND OPINION",
            _ if outcome.from_record => "not run again (--all does), unchanged since the record of",
            _ => "checked by",
        };
        groups
            .entry((heading, &outcome.detail))
            .or_default()
            .push(outcome);
    }
    let mut text = String::new();
    for ((heading, detail), group) in groups {
        let first = if group[0].failed() {
            format!(", first {}", group[0].claim.id)
        } else {
            String::new()
        };
        text += &format!("{heading}: {detail} [claims: {}{first}]\n", group.len());
    }
    text
}
