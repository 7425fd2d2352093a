mod samples;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use kemlab_lab::{papers, report::Report, results};

use crate::failure::{Failure, Outcome};
use crate::terminal;

/// Merges folders of results into one self-contained HTML page
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Folders that `--out` made, or folders of such folders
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

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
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

fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    if is_stdout(path) {
        return terminal::stream(content);
    }
    let failed = |error| Failure::failed(format!("{}: {error}", path.display()));
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.map_err(failed)?;
    // A path such as `new/../link` leads somewhere only now that its folders exist.
    results::refuse_overwrite(path)?;
    content(&mut File::create(path).map_err(failed)?).map_err(failed)
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let mut all = results::load(&self.dirs)?;
        if let Some(baseline) = &self.baseline {
            baseline.apply(&mut all)?;
        }
        let report = Report::new(&all)?;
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
