//! The papers' tables.

use std::collections::HashMap;

use crate::experiment::Chain;
use crate::results::CellResult;

/// A row of a file of published figures.
pub(super) struct Row(pub(super) usize, HashMap<String, String>);

impl Row {
    pub(super) fn all(csv: &str) -> Vec<Self> {
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        reader
            .deserialize()
            .zip(0..)
            .map(|(row, at)| Self(at, row.expect("the built-in tables are well formed")))
            .collect()
    }

    pub(super) fn text(&self, column: &str) -> &str {
        self.1.get(column).map_or("", String::as_str)
    }

    pub(super) fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap_or(f64::NAN)
    }

    /// Whether this row of Wiggers' or of the KEMTLS paper is about the handshake of `result`.
    pub(super) fn has_handle_of(&self, result: &CellResult) -> bool {
        let label = match self.text("level") {
            "" => self.text("handle").to_owned(),
            level => format!("{} L{level}", self.text("handle")),
        };
        label == result.label()
            && (self.text("intermediate_sent") == "yes")
                == (result.cell.handshake.chain == Chain::Full)
    }

    /// Whether its network is that of `result`. A paper that gives no rate is run at 1000 Mbit/s.
    pub(super) fn has_network_of(&self, result: &CellResult) -> bool {
        let or = |column, absent| {
            if self.text(column).is_empty() {
                absent
            } else {
                self.number(column)
            }
        };
        let conditions = &result.cell.conditions;
        (
            self.number("rtt_ms"),
            or("rate_mbit", 1000.0),
            or("loss_percent", 0.0),
        ) == (
            conditions.rtt_ms,
            conditions.rate_mbit,
            conditions.loss_percent,
        )
    }
}

macro_rules! published {
    ($name:literal) => {
        Row::all(include_str!(concat!("../../published/", $name, ".csv")))
    };
}
pub(super) use published;
