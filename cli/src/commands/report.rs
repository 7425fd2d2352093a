mod samples;

use std::fs;
use std::path::{self, Path, PathBuf};

use kemlab_lab::report::{Advised, Report};
use kemlab_lab::{papers, results};

use crate::failure::{Failure, Outcome};
use crate::files::{is_stdout, write};
use crate::terminal;

/// Merges advice and folders of results into one self-contained HTML page
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Folders that `--out` made, folders of such folders, or files of `advise --format json`
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The page to write, or - for stdout
    #[arg(long, short, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    /// Also write each plot to this folder, as an SVG file
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
    /// Also write every sample to this file as a line of CSV, with its cell's settings; - is stdout
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The cell to compare others with, named as for `kemlab bench` [default: the first]
    #[arg(long, value_name = "CELL")]
    baseline: Option<results::Baseline>,
}

/// Where a path leads, as far as its folders exist.
fn destination(path: &Path) -> Option<PathBuf> {
    let path = path::absolute(path).ok()?;
    let resolved = |start: &Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(fs::canonicalize(start).ok()?.join(rest))
    };
    path.ancestors().find_map(resolved)
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let advice = self
            .dirs
            .iter()
            .filter_map(|it| Advised::at(it).transpose());
        let advice = advice.collect::<Result<Vec<_>, _>>()?;
        let folders = Vec::from_iter(self.dirs.iter().filter(|it| !it.is_file()).cloned());
        let mut all = results::load(&folders)?;
        if all.is_empty() && (self.csv.is_some() || self.baseline.is_some()) {
            return Err(Failure::usage(
                "--csv and --baseline need samples, which a file of advice lacks; `advise --out DIR` keeps them",
            ));
        }
        if let Some(baseline) = &self.baseline {
            baseline.apply(&mut all)?;
        }
        let report = Report::with_advice(&advice, &all)?;
        report.omissions.iter().for_each(|it| terminal::note(it));
        let mut files = Vec::new();
        if let Some(dir) = &self.svg {
            for (plot, number) in report.plots.iter().zip(1..) {
                files.push((
                    dir.join(format!("{number:02}-{}.svg", plot.kind)),
                    &plot.svg,
                ));
            }
        }
        files.push((self.out.clone(), &report.html));
        // A wrong call writes nothing.
        let paths = || files.iter().map(|(path, _)| path).chain(&self.csv);
        for path in paths().filter(|path| !is_stdout(path)) {
            results::refuse_overwrite(path)?;
        }
        if let Some(csv) = &self.csv
            && (files.iter()).any(|(path, _)| destination(path) == destination(csv))
        {
            return Err(Failure::usage(format!(
                "--csv {} is where the page or a plot goes too; choose another name for one of them",
                csv.display()
            )));
        }

        for results in &all {
            for caveat in papers::caveats(results) {
                terminal::warning(&format!("{}: {caveat}", results.name));
            }
            for why in &results.left_out {
                terminal::note(&format!("{}: left out: {why}", results.name));
            }
        }
        for (path, text) in &files {
            write(path, |out| out.write_all(text.as_bytes()))?;
        }
        if let Some(csv) = &self.csv {
            write(csv, |out| samples::write(&all, out))?;
        }
        if paths().any(|path| is_stdout(path)) {
            return Ok(());
        }
        terminal::print(format!("{}\n", self.out.display()))
    }
}
