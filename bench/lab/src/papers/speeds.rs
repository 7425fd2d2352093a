//! A paper's times for single operations, beside ours.

use std::time::Duration;

use kemlab_crypto::KeyAlg;
use serde::Deserialize;

use super::Comparison;
use crate::experiment::{PaperFolder, figure};
use crate::observer::Observer;
use crate::{Error, Result, speed};

const TIME_FOR_EACH: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Keygen,
    Encapsulate,
    Decapsulate,
    Sign,
    Verify,
}

struct Row {
    name: String,
    algorithm: KeyAlg,
    operation: String,
    ms: f64,
}

/// The rows whose algorithms this build has.
pub(super) struct Speeds<'a> {
    rows: Vec<Row>,
    note: &'a str,
}

impl<'a> Speeds<'a> {
    pub(super) fn of(paper: &'a PaperFolder) -> Result<Option<Self>> {
        let Some(speeds) = &paper.index.speeds else {
            return Ok(None);
        };
        let (mut headings, mut rows) = (None, Vec::new());
        let each = |record: &csv::StringRecord| {
            let Some(headings): &Option<csv::StringRecord> = &headings else {
                headings = Some(record.clone());
                return Ok(());
            };
            let field = |name| {
                let at = headings.iter().position(|heading| heading == name);
                at.and_then(|at| record.get(at))
                    .ok_or(format!("there is no column {name}"))
            };
            let operation = field("operation")?;
            serde_json::from_value::<Operation>(operation.into()).map_err(|it| it.to_string())?;
            if let Some(algorithm) = paper.available(field("algorithm")?) {
                rows.push(Row {
                    name: field("name").or(field("algorithm"))?.into(),
                    algorithm: algorithm.parse::<KeyAlg>().map_err(|it| it.to_string())?,
                    operation: operation.into(),
                    ms: figure(field("ms")?)?,
                });
            }
            Ok(())
        };
        paper.parse(&speeds.file, |text| {
            text.csv(b',', each).map_err(Error::Usage)
        })?;
        let note = &speeds.note;
        Ok(Some(Self { rows, note }))
    }

    pub(super) fn measure(&self, observer: &Observer<'_>) -> Result<Vec<Comparison>> {
        let mut comparisons = Vec::new();
        for rows in self.rows.chunk_by(|a, b| a.algorithm == b.algorithm) {
            let timings = speed::of_algorithms(observer, &[rows[0].algorithm], TIME_FOR_EACH)?;
            let beside = |row: &Row| {
                let ours = timings.iter().find(|it| it.operation == row.operation)?;
                let metric = format!("{}_ms", row.operation);
                let comparison = Comparison {
                    algorithms: row.algorithm.to_string(),
                    headline: true,
                    ..Comparison::new(row.name.clone(), &metric, ours.mean_us / 1e3, row.ms)
                };
                Some(comparison.unexplained(self.note))
            };
            comparisons.extend(rows.iter().filter_map(beside));
        }
        Ok(comparisons)
    }
}
