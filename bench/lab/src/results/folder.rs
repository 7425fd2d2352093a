//! A results folder: `experiment.json` says what is measured, and `samples.jsonl` gains a line for
//! each result as it comes. A kill or a full disk can cut only the last line short. That line is
//! dropped, and its sample is taken again.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{CellResult, Engine, FORMAT_VERSION, PacketTrace, Profile, Results, Sample, ranges};
use crate::experiment::{Cell, Plan, Reference, RunSettings, Shard};
use crate::words::{counted, quoted};
use crate::{Error, Host, Result};

pub(super) const MANIFEST: &str = "experiment.json";
const MANIFEST_DRAFT: &str = "experiment.json.new";
pub(super) const SAMPLES: &str = "samples.jsonl";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Room for the 100,000 cells of the largest run.
const MAX_MANIFEST_BYTES: u64 = 512 << 20;
/// Thirty times a sample with a full timeline.
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    name: String,
    host: Host,
    engine: Engine,
    settings: RunSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
    cells: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reference: Option<Reference>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    cell: Cell,
    samples: u32,
    profile: Profile,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Sample {
        cell: usize,
        #[serde(flatten)]
        sample: Sample,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        timeline: Vec<PacketTrace>,
    },
    StrayDrops(u64),
}

/// A folder that is open for writing, by this process alone.
#[derive(Debug)]
pub(crate) struct Folder {
    samples: File,
    dir: PathBuf,
}

impl Folder {
    /// Makes or reopens `dir`, and gives `results` what is already there.
    pub(crate) fn open(dir: &Path, plan: &Plan, results: &mut Results) -> Result<Self> {
        let refuse =
            |why: &str| Error::Usage(format!("{} {why}; choose another --out", dir.display()));
        if dir.is_file() {
            return Err(refuse("is a file"));
        }
        fs::create_dir_all(dir).map_err(Error::at(dir))?;
        let path = dir.join(SAMPLES);
        let known = dir.join(MANIFEST).exists();
        if !known && path.metadata().is_ok_and(|samples| samples.len() > 0) {
            return Err(refuse(&format!("has {SAMPLES} but no {MANIFEST}")));
        }
        let samples = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(Error::at(&path))?;
        // Some network file systems have no locks; that is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = samples.try_lock() {
            return Err(Error::Failed(format!(
                "another kemlab is writing to {}",
                dir.display()
            )));
        }

        let folder = Self {
            samples,
            dir: dir.into(),
        };
        let mut samples = &folder.samples;
        if known {
            let Stored {
                results: stored,
                whole_lines,
                ended,
                ..
            } = read(dir)?;
            // A folder of an earlier revision can be finished, and goes on being warned of.
            if stored.host.engine_revision < results.host.engine_revision {
                results.host.engine_revision = stored.host.engine_revision;
                results.host.kernel_settings = stored.host.kernel_settings.clone();
            }
            if let Some(difference) = difference(&stored, results) {
                return Err(refuse(&format!(
                    "holds another experiment's results ({difference})"
                )));
            }
            samples.set_len(whole_lines).map_err(Error::at(&path))?;
            if !ended {
                samples.write_all(b"\n").map_err(Error::at(&path))?;
            }
            results.stray_drops = stored.stray_drops;
            for (result, stored) in results.cells.iter_mut().zip(stored.cells) {
                *result = CellResult {
                    wanted: result.wanted.max(stored.samples.len() as u32),
                    ..stored
                };
            }
        }
        keep_chains(dir, plan)?;
        write_manifest(dir, plan.shard, results).map_err(Error::at(&dir.join(MANIFEST)))?;
        Ok(folder)
    }

    fn append(&mut self, line: &Line) -> Result<()> {
        let write =
            |file: &mut File| file.write_all((serde_json::to_string(line)? + "\n").as_bytes());
        write(&mut self.samples).map_err(|error| self.cannot_write(&error))
    }

    fn cannot_write(&self, error: &io::Error) -> Error {
        let path = self.dir.join(SAMPLES);
        Error::Failed(format!(
            "{}: {error}; the same command goes on from here",
            path.display()
        ))
    }

    pub(crate) fn record(
        &mut self,
        cell: usize,
        sample: &Sample,
        timeline: &[PacketTrace],
    ) -> Result<()> {
        self.append(&Line::Sample {
            cell,
            sample: sample.clone(),
            timeline: timeline.to_vec(),
        })
    }

    pub(crate) fn close(mut self, stray_drops: u64) -> Result<()> {
        if stray_drops > 0 {
            self.append(&Line::StrayDrops(stray_drops))?;
        }
        self.samples
            .sync_data()
            .map_err(|error| self.cannot_write(&error))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has just forked shares the file.
        let _ = self.samples.unlock();
    }
}

/// What keeps the samples of two runs from being pooled, other than their cells.
pub(super) fn mismatch(a: &Results, b: &Results) -> Option<String> {
    // A scheduler may grant other cores of the same machine from one job to the next.
    let machine = |host: &Host| Host {
        cores: 0,
        ..host.clone()
    };
    let mut settings = a.host.kernel_settings.iter();
    let other_setting =
        settings.find(|&(name, value)| b.host.kernel_settings.get(name) != Some(value));
    if a.engine != b.engine {
        Some(format!("its engine is the {}", a.engine))
    } else if a.engine == Engine::Remote && a.name != b.name {
        Some(format!("its server is {}", a.name))
    } else if a.settings != b.settings {
        Some("its seed, timeout or SYN timeouts differ".into())
    } else if let Some((name, value)) = other_setting {
        Some(format!("its kernel had {name} at {value}"))
    } else {
        (machine(&a.host) != machine(&b.host))
            .then(|| format!("it is from kemlab {} on {}", a.host.kemlab, a.host))
    }
}

/// How the program that served a stored cell differs from that of a new one.
fn other_server((stored, new): (&CellResult, &CellResult)) -> Option<String> {
    let called = |result: &CellResult| result.profile.reply.as_ref()?.server.clone();
    let stack = &stored.cell.handshake.stack;
    if stored.profile.command_sha256 != new.profile.command_sha256 {
        Some(format!("its server {stack} had another command"))
    } else {
        (called(stored) != called(new)).then(|| {
            let name = called(stored).map_or("nothing".into(), |it| quoted(&it));
            format!("its server {stack} called itself {name}")
        })
    }
}

fn difference(stored: &Results, new: &Results) -> Option<String> {
    // A chain is known by its digest, however its path is spelled.
    let settings = |result: &CellResult| {
        let mut cell = result.cell.clone();
        cell.handshake.like = None;
        cell
    };
    if !(stored.cells.iter().map(settings)).eq(new.cells.iter().map(settings)) {
        return Some("its cells differ".into());
    }
    // The machines behind another host's name may each have a name of their own.
    let mut pairs = (stored.cells.iter().zip(&new.cells)).filter(|_| new.engine != Engine::Remote);
    mismatch(stored, new).or_else(|| pairs.find_map(other_server))
}

/// Copies the certificates of each chain of `--like`, and so never a key that its file has too.
fn keep_chains(dir: &Path, plan: &Plan) -> Result<()> {
    for (digest, like) in &plan.resources.chains {
        let path = dir.join(format!("like-{}.pem", &digest[..16]));
        let pem: String = like.certificates.iter().map(|it| it.to_pem()).collect();
        fs::write(&path, pem).map_err(Error::at(&path))?;
    }
    Ok(())
}

fn write_manifest(dir: &Path, shard: Option<Shard>, results: &Results) -> io::Result<()> {
    let entry = |result: &CellResult| Entry {
        cell: result.cell.clone(),
        samples: result.wanted,
        profile: result.profile.clone(),
    };
    let manifest = Manifest {
        version: FORMAT_VERSION,
        name: results.name.clone(),
        host: results.host.clone(),
        engine: results.engine,
        settings: results.settings,
        shard,
        cells: results.cells.iter().map(entry).collect(),
        left_out: results.left_out.clone(),
        reference: results.reference.as_deref().cloned(),
    };
    let mut file = File::create(dir.join(MANIFEST_DRAFT))?;
    file.write_all(&serde_json::to_vec_pretty(&manifest)?)?;
    file.sync_data()?;
    fs::rename(dir.join(MANIFEST_DRAFT), dir.join(MANIFEST))
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Some(bytes) = kemlab_pki::read_capped(path, MAX_MANIFEST_BYTES).map_err(Error::at(path))?
    else {
        return Err(Error::Failed(format!(
            "{} is over 512 MiB, too large for an experiment",
            path.display()
        )));
    };
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
    let damaged = |error| Error::Failed(format!("{} is damaged: {error}", path.display()));
    match serde_json::from_slice(text).map_err(damaged)? {
        Versioned {
            version: FORMAT_VERSION,
        } => serde_json::from_slice(text).map_err(damaged),
        Versioned { version } => Err(Error::Failed(format!(
            "{} has format version {version}, but this kemlab reads version {FORMAT_VERSION}",
            path.display()
        ))),
    }
}

/// What a folder holds.
pub(super) struct Stored {
    pub(super) results: Results,
    pub(super) shard: Option<Shard>,
    /// The length of the whole lines in its samples file.
    whole_lines: u64,
    /// Whether the last of them has its newline.
    ended: bool,
}

pub(super) fn read(dir: &Path) -> Result<Stored> {
    let Manifest {
        name,
        host,
        engine,
        settings,
        shard,
        cells,
        left_out,
        reference,
        ..
    } = read_manifest(&dir.join(MANIFEST))?;
    let out_of_range = |entry: &Entry| ranges::of_cell(&entry.cell, &entry.profile, &settings);
    let of_reference = || ranges::of_reference(reference.as_ref()?);
    if let Some(fault) = cells.iter().find_map(out_of_range).or_else(of_reference) {
        return Err(Error::Failed(format!(
            "{} is damaged: {fault}",
            dir.join(MANIFEST).display()
        )));
    }
    let empty = |entry: Entry| CellResult::empty(entry.cell, entry.profile, entry.samples);
    let mut results = Results {
        cells: cells.into_iter().map(empty).collect(),
        left_out,
        reference: reference.map(Into::into),
        ..Results::empty(name, host, engine, settings)
    };

    let path = dir.join(SAMPLES);
    let mut file = BufReader::new(File::open(&path).map_err(Error::at(&path))?);
    let (mut line, mut length, mut ended) = (Vec::new(), 0, true);
    for number in 1.. {
        line.clear();
        (&mut file)
            .take(MAX_LINE_BYTES + 1)
            .read_until(b'\n', &mut line)
            .map_err(Error::at(&path))?;
        if line.len() as u64 > MAX_LINE_BYTES {
            return Err(Error::Failed(format!(
                "{}, line {number}: it is over 1 MiB, too long for a sample; delete the line",
                path.display()
            )));
        }
        if line.is_empty() {
            break;
        }
        let text = line
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(&line)
            .trim_ascii();
        match serde_json::from_slice(text) {
            // After a power cut, a file can also end in zeros.
            Err(error) if !line.ends_with(b"\n") && (error.is_eof() || line.ends_with(&[0])) => {
                break;
            }
            _ if text.is_empty() => {}
            Ok(Line::StrayDrops(count)) => {
                results.stray_drops = results.stray_drops.saturating_add(count)
            }
            Ok(Line::Sample {
                cell,
                sample,
                timeline,
            }) if cell < results.cells.len() => {
                if let Some(fault) = ranges::of_sample(&sample, &timeline) {
                    return Err(Error::Failed(format!(
                        "{}, line {number}: {fault}; delete the line to have it taken again",
                        path.display()
                    )));
                }
                results.cells[cell].add(sample, timeline);
            }
            _ => {
                return Err(Error::Failed(format!(
                    "{}, line {number}: this is not a sample of the experiment; delete the line to have it taken again",
                    path.display()
                )));
            }
        }
        (length, ended) = (length + line.len() as u64, line.ends_with(b"\n"));
    }
    let rivals: usize = results.cells.iter_mut().map(CellResult::drop_repeats).sum();
    if rivals > 0 {
        results.omissions.push(format!(
            "{} left out of {}, because an earlier line has the same cell and index; keep each run in a folder of its own",
 counted(rivals, "sample is", "samples are"), path.display()
        ));
    }
    Ok(Stored {
        results,
        shard,
        whole_lines: length,
        ended,
    })
}

impl CellResult {
    pub(crate) fn add(&mut self, sample: Sample, timeline: Vec<PacketTrace>) {
        self.samples.push(sample);
        if self.timeline.is_empty() {
            self.timeline = timeline;
        }
    }

    /// Keeps the first sample of each index, and counts the others that were no copies of it.
    fn drop_repeats(&mut self) -> usize {
        let (mut places, mut rivals) = (HashMap::new(), 0);
        for sample in std::mem::take(&mut self.samples) {
            let place = *places.entry(sample.index).or_insert(self.samples.len());
            match self.samples.get(place) {
                Some(first) => rivals += usize::from(*first != sample),
                None => self.samples.push(sample),
            }
        }
        rivals
    }
}
