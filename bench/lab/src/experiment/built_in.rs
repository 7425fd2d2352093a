//! The experiment files that are built in: three comparisons, the mixes, and those of the papers.

use std::path::Path;

use super::text::Text;
use super::{Algorithms, Experiment, PaperFolder, file};
use crate::words::{fold, nearest, quoted};
use crate::{Error, Result};

pub(super) const OVERVIEW: &str = "overview";
/// Assumed users, for `advise` to start from.
pub(crate) const MIXES: [(&str, &str); 4] = [
    ("web", include_str!("../../mixes/web.toml")),
    ("mobile", include_str!("../../mixes/mobile.toml")),
    ("services", include_str!("../../mixes/services.toml")),
    ("devices", include_str!("../../mixes/devices.toml")),
];

/// The name and the text of each that is no paper's.
fn plain_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let comparisons = [
        (OVERVIEW, include_str!("../../overview.toml")),
        ("certificates", include_str!("../../certificates.toml")),
        ("quic", include_str!("../../quic.toml")),
    ];
    comparisons.into_iter().chain(MIXES)
}

fn plain_text(name: &str) -> &'static str {
    let found = plain_files().find(|file| file.0 == name);
    found.map_or("", |(_, text)| text)
}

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
    let all = Vec::from_iter(plain_files().map(|(name, _)| (name, None)).chain(of_papers));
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

pub(super) fn plain(name: &str, algorithms: &Algorithms) -> Result<Experiment> {
    file::parse(
        &Text::new(name, plain_text(name)),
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
        None => (plain_text(name).into(), Vec::new()),
    };
    Ok(BuiltIn { name, text, notes })
}
