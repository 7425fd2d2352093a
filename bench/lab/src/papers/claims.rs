//! A paper's findings as its `findings.toml` states them.

use serde::Deserialize;

use crate::experiment::{Metric, PaperFolder, Selector};
use crate::words::quoted;
use crate::{Error, Result};

const FILE: &str = "findings.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    finding: Vec<Claim>,
}

/// It holds if each of its checks does.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Claim {
    pub(super) claim: String,
    pub(super) experiment: String,
    #[serde(default, rename = "where")]
    pub(super) common: Selector,
    pub(super) figure: Metric,
    pub(super) checks: Vec<Check>,
    /// Whether the last check's value must also be above the first's.
    #[serde(default)]
    pub(super) growing: bool,
    /// Whether it is tested on those checks whose cells ran, if some did not.
    #[serde(default)]
    pub(super) partial: bool,
}

/// That a figure, or a difference or a ratio of two, lies between bounds.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Check {
    pub(super) of: Selector,
    pub(super) minus: Option<Selector>,
    pub(super) over: Option<Selector>,
    pub(super) figure: Option<Metric>,
    /// Of several cells, the first side takes the least, or with this the greatest. The second
    /// always takes the least.
    #[serde(default)]
    pub(super) greatest: bool,
    /// Whether the bounds count round trips.
    #[serde(default)]
    pub(super) round_trips: bool,
    pub(super) above: Option<f64>,
    pub(super) below: Option<f64>,
}

impl Claim {
    fn fault(&self, paper: &PaperFolder) -> Option<&'static str> {
        let is_load = (paper.index.load.iter()).any(|it| it.name.0 == self.experiment);
        let of_check = |check: &Check| {
            let figure = check.figure.unwrap_or(self.figure);
            let faults = [
                (
                    check.above.or(check.below).is_none(),
                    "a check needs `above` or `below`",
                ),
                (
                    check.minus.is_some() && check.over.is_some(),
                    "a check takes `minus` or `over`, not both",
                ),
                (
                    check.round_trips && (check.over.is_some() || figure.unit() != "ms"),
                    "only a time or a difference of times counts round trips",
                ),
                (
                    (figure == Metric::Rate) != is_load,
                    "a load test has the figure handshakes_per_second, and no other experiment has",
                ),
            ];
            faults
                .into_iter()
                .find_map(|(holds, fault)| holds.then_some(fault))
        };
        if !is_load && !paper.experiments().any(|name| name == self.experiment) {
            Some("the paper has no such experiment")
        } else if self.checks.len() <= usize::from(self.growing) {
            Some("it has too few checks")
        } else {
            self.checks.iter().find_map(of_check)
        }
    }

    pub(super) fn all(paper: &PaperFolder) -> Result<Vec<Self>> {
        if !paper.has(FILE) {
            return Ok(Vec::new());
        }
        paper.parse(FILE, |text| {
            let claims = text.deserialize::<File>()?.finding;
            match claims.iter().find_map(|it| Some((it, it.fault(paper)?))) {
                Some((it, why)) => Err(Error::Usage(format!(
                    "{}: the finding {}: {why}",
                    text.name,
                    quoted(&it.claim)
                ))),
                None => Ok(claims),
            }
        })
    }
}
