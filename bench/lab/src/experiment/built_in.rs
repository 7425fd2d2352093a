//! The experiment files that are built in: the overview, and those of the papers.

use std::path::Path;

use super::text::Text;
use super::{Algorithms, Experiment, PaperFolder, file};
use crate::words::{fold, nearest, quoted};
use crate::{Error, Result};

pub(super) const OVERVIEW: &str = "overview";
const OVERVIEW_TEXT: &str = include_str!("../../overview.toml");

/// A built-in experiment file, as this build can run it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BuiltIn {
    /// Its name.
    pub name: &'static str,
    /// Its text, with the figures that it is held against.
    pub text: String,
    /// What was replaced or left out for lack of an algorithm.
    pub notes: Vec<String>,
}

/// The experiment's own spelling of `name`, and its paper.
pub(super) fn find(name: &str) -> Result<(&'static str, Option<&'static PaperFolder>)> {
    let of_papers = PaperFolder::built_in().iter();
    let of_papers = of_papers.flat_map(|paper| paper.files().map(move |name| (name, Some(paper))));
    let all = Vec::from_iter([(OVERVIEW, None)].into_iter().chain(of_papers));
    let found = all.iter().find(|(known, _)| fold(known) == fold(name));
    found.copied().ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(|&(name, _)| name));
        Error::Usage(format!(
            "{} is no file and no built-in experiment; the nearest is `{}` (of {})",
            quoted(name),
            nearest(name, names.iter().copied()),
            names.join(", ")
        ))
    })
}

pub(super) fn overview(algorithms: &Algorithms) -> Result<Experiment> {
    file::parse(
        &Text::new(OVERVIEW, OVERVIEW_TEXT),
        algorithms,
        Path::new(""),
    )
}

/// Finds a built-in experiment. A handshake that needs an algorithm which this build lacks becomes
/// a comment.
pub fn built_in(name: &str) -> Result<BuiltIn> {
    let (name, paper) = find(name)?;
    let (text, notes) = match paper {
        Some(paper) => paper.print(name)?,
        None => (OVERVIEW_TEXT.into(), Vec::new()),
    };
    Ok(BuiltIn { name, text, notes })
}
