use std::fs;
use std::path::{Path, PathBuf};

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
    /// The cell to compare others with, named as for `kemlab bench` [default: the first]
    #[arg(long, value_name = "CELL")]
    baseline: Option<results::Baseline>,
}

fn write(path: &Path, text: &str) -> Outcome {
    let failed = |error| Failure::failed(format!("{}: {error}", path.display()));
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.map_err(failed)?;
    // A path such as `new/../link` leads somewhere only now that its folders exist.
    results::refuse_overwrite(path)?;
    fs::write(path, text).map_err(failed)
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
        let to_stdout = self.out == Path::new("-");
        if !to_stdout {
            files.push((self.out.clone(), &report.html));
        }
        // A wrong call writes nothing.
        for (path, _) in &files {
            results::refuse_overwrite(path)?;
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
            write(path, text)?;
        }
        if to_stdout {
            return terminal::print(report.html);
        }
        terminal::print(format!("{}\n", self.out.display()))
    }
}
