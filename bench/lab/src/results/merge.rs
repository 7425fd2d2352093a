//! Several results folders, read as one.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::{MANIFEST, mismatch, read};
use super::{CellResult, Results};
use crate::{Error, Result};

/// The results folders at or just below `dir`.
fn folders_in(dir: &Path) -> Result<Vec<PathBuf>> {
    if dir.join(MANIFEST).exists() {
        return Ok(vec![dir.into()]);
    }
    let entries =
        fs::read_dir(dir).map_err(|error| Error::Usage(format!("{}: {error}", dir.display())))?;
    let mut found: Vec<_> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.join(MANIFEST).exists())
        .collect();
    found.sort();
    if found.is_empty() {
        return Err(Error::Usage(format!(
            "{} holds no results; `kemlab bench --out DIR` writes them",
            dir.display()
        )));
    }
    Ok(found)
}

fn key(result: &CellResult) -> String {
    format!("{:?}", result.cell)
}

/// Folders of one experiment on one kind of machine.
struct Pool {
    /// Its cells are in `cells` until the end.
    results: Results,
    /// By [`key`], each with its place in a sharded grid and then its order of arrival.
    cells: HashMap<String, ((usize, usize), CellResult)>,
}

impl Pool {
    fn like(results: &Results) -> Self {
        let results = Results {
            cells: Vec::new(),
            baseline: None,
            stray_drops: 0,
            shards: Vec::new(),
            name: results.name.clone(),
            host: results.host.clone(),
            ..*results
        };
        Self {
            results,
            cells: HashMap::new(),
        }
    }

    /// A second run of a cell met the same losses as the first, so the two cannot be pooled. A
    /// copy of the first, perhaps taken further, can.
    fn takes(&self, new: &Results) -> bool {
        let agrees = |result: &CellResult| {
            self.cells.get(&key(result)).is_none_or(|(_, known)| {
                let mut pairs = known.samples.iter().zip(&result.samples);
                pairs.all(|(known, new)| known == new)
            })
        };
        self.results.name == new.name
            && mismatch(&self.results, new).is_none()
            && new.cells.iter().all(agrees)
    }

    fn add(&mut self, new: Results) {
        let mut gained = false;
        for (at, result) in new.cells.into_iter().enumerate() {
            let place = new.shards.first().map_or(0, |shard| shard.place(at));
            let (key, rank) = (key(&result), (place, self.cells.len()));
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
        self.results.shards.extend(new.shards);
    }

    fn finish(self) -> Results {
        let mut ranked = Vec::from_iter(self.cells.into_values());
        ranked.sort_by_key(|&(rank, _)| rank);
        let (empty, cells): (Vec<_>, _) = ranked
            .into_iter()
            .map(|(_, result)| result)
            .partition(|result| result.samples.is_empty());
        Results {
            cells,
            empty_cells: empty.len(),
            ..self.results
        }
    }
}

/// Reads results folders, or folders of them. Shards of one experiment become one [`Results`], in
/// the order of the whole grid. Other experiments, hosts and engines stay apart, and so does a
/// second run of the same cells. No sample is left out or counted twice.
pub fn load(dirs: &[PathBuf]) -> Result<Vec<Results>> {
    let mut pools: Vec<Pool> = Vec::new();
    for dir in dirs {
        for folder in folders_in(dir)? {
            let (new, ..) = read(&folder)?;
            let at = pools.iter().position(|pool| pool.takes(&new));
            let at = at.unwrap_or_else(|| {
                pools.push(Pool::like(&new));
                pools.len() - 1
            });
            pools[at].add(new);
        }
    }
    Ok(pools.into_iter().map(Pool::finish).collect())
}
