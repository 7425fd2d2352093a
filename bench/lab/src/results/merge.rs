//! Several results folders, read as one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::folder::{MANIFEST, SAMPLES, Stored, mismatch, read};
use super::{CellResult, Results};
use crate::experiment::Shard;
use crate::words::counted;
use crate::{Error, Result};

fn has_results(dir: &Path) -> bool {
    dir.join(MANIFEST).exists()
}

fn subfolders(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir());
    paths.sort();
    Ok(paths)
}

/// The results folders at or just below `dir`, and the other folders just below it.
fn folders_in(dir: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    if has_results(dir) {
        return Ok((vec![dir.into()], subfolders(dir).unwrap_or_default()));
    }
    let below =
        subfolders(dir).map_err(|error| Error::Usage(format!("{}: {error}", dir.display())))?;
    let (found, others): (Vec<_>, _) = below.into_iter().partition(|path| has_results(path));
    if found.is_empty() {
        return Err(Error::Usage(format!(
            "{} holds no results; `kemlab bench --out DIR` writes them",
            dir.display()
        )));
    }
    Ok((found, others))
}

/// Words for a folder that is not among those `loaded`, if it may hold results.
fn passed_over(dir: &Path, loaded: &HashSet<PathBuf>) -> Option<String> {
    let is_unread = |path: &Path| {
        has_results(path) && !fs::canonicalize(path).is_ok_and(|real| loaded.contains(&real))
    };
    let why = match subfolders(dir) {
        Err(error) => format!("it cannot be read ({error}); make it readable if it holds results"),
        Ok(below) if is_unread(dir) || below.iter().any(|path| is_unread(path)) => {
            "its results lie deeper than `report` looks; name it too, to have them read".into()
        }
        Ok(_) if !has_results(dir) && dir.join(SAMPLES).exists() => {
            format!(
                "it has {SAMPLES} but no {MANIFEST}; put that file back, or run the experiment again"
            )
        }
        Ok(_) => return None,
    };
    Some(format!("{} is left out, because {why}", dir.display()))
}

/// A cell's settings, whose floats cannot be hashed but as text, and how many cells before it in
/// its folder have the same.
type Key = (String, usize);

fn keys(results: &Results) -> Vec<Key> {
    let mut seen = HashMap::new();
    let key = |result: &CellResult| {
        let settings = format!("{:?}", result.cell);
        let earlier = seen.entry(settings.clone()).and_modify(|count| *count += 1);
        (settings, *earlier.or_insert(0))
    };
    results.cells.iter().map(key).collect()
}

/// Folders of one experiment on one kind of machine.
struct Pool {
    /// Its cells are in `cells` until the end.
    results: Results,
    /// Each with its place in a sharded grid and then its order of arrival.
    cells: HashMap<Key, ((usize, usize), CellResult)>,
    shards: Vec<Shard>,
}

impl Pool {
    fn like(results: &Results) -> Self {
        let (name, host) = (results.name.clone(), results.host.clone());
        let results = Results {
            reference: results.reference.clone(),
            ..Results::empty(name, host, results.engine, results.settings)
        };
        Self {
            results,
            cells: HashMap::new(),
            shards: Vec::new(),
        }
    }

    /// A second run of a cell met the same losses as the first, so the two cannot be pooled. A
    /// copy of the first, perhaps taken further, can.
    fn takes(&self, new: &Results, keys: &[Key]) -> bool {
        let agrees = |(key, result): (&Key, &CellResult)| {
            self.cells.get(key).is_none_or(|(_, known)| {
                let mut pairs = known.samples.iter().zip(&result.samples);
                pairs.all(|(known, new)| known == new)
            })
        };
        self.results.name == new.name
            && mismatch(&self.results, new).is_none()
            && keys.iter().zip(&new.cells).all(agrees)
    }

    fn add(&mut self, stored: Stored, keys: Vec<Key>) {
        let (new, mut gained) = (stored.results, false);
        for (at, (key, result)) in keys.into_iter().zip(new.cells).enumerate() {
            let place = stored.shard.map_or(0, |shard| shard.place(at));
            let rank = (place, self.cells.len());
            match self.cells.get_mut(&key) {
                Some((_, known)) if known.samples.len() >= result.samples.len() => continue,
                Some((_, known)) => *known = result,
                None => drop(self.cells.insert(key, (rank, result))),
            }
            gained = true;
        }
        if gained {
            self.results.stray_drops = self.results.stray_drops.saturating_add(new.stray_drops);
        }
        self.results.omissions.extend(new.omissions);
        for why in new.left_out {
            if !self.results.left_out.contains(&why) {
                self.results.left_out.push(why);
            }
        }
        self.shards.extend(stored.shard);
    }

    fn finish(self) -> Results {
        let mut ranked = Vec::from_iter(self.cells.into_values());
        ranked.sort_by_key(|&(rank, _)| rank);
        let (empty, cells): (Vec<_>, _) = ranked
            .into_iter()
            .map(|(_, result)| result)
            .partition(|result| result.samples.is_empty());
        let mut results = Results {
            cells,
            ..self.results
        };
        if !empty.is_empty() {
            let words = format!(
                "{} not shown; run the same command with the same --out to take the samples",
                counted(
                    empty.len(),
                    "cell has no samples, and is",
                    "cells have no samples, and are"
                )
            );
            results.omissions.push(words);
        }
        results.omissions.extend(Shard::missing(&self.shards));
        results
    }
}

/// Reads results folders, or folders of them. Shards of one experiment become one [`Results`], in
/// the order of the whole grid. Other experiments, hosts and engines stay apart, and so does a
/// second run of the same cells. No sample is counted twice, and what is missing or left out is
/// among the [warnings](Results::warnings).
pub fn load(dirs: &[PathBuf]) -> Result<Vec<Results>> {
    let (mut pools, mut loaded, mut unread) = (Vec::<Pool>::new(), HashSet::new(), Vec::new());
    for dir in dirs {
        let (folders, others) = folders_in(dir)?;
        unread.extend(others);
        for folder in folders {
            if !loaded.insert(fs::canonicalize(&folder).map_err(Error::at(&folder))?) {
                continue;
            }
            let stored = read(&folder)?;
            let (new, keys) = (&stored.results, keys(&stored.results));
            let at = pools.iter().position(|pool| pool.takes(new, &keys));
            let at = at.unwrap_or_else(|| {
                pools.push(Pool::like(new));
                pools.len() - 1
            });
            pools[at].add(stored, keys);
        }
    }
    let mut all: Vec<_> = pools.into_iter().map(Pool::finish).collect();
    // These belong to no experiment, so they go where a reader starts.
    if let Some(first) = all.first_mut() {
        let words = unread.iter().filter_map(|dir| passed_over(dir, &loaded));
        first.omissions.extend(words);
    }
    Ok(all)
}
