use std::io::{self, IsTerminal};
use std::path::Path;

use kemlab_lab::load::LoadResult;
use kemlab_lab::papers::{Paper, PaperFolder, Reproduction, Scope, built_in};
use kemlab_lab::results::Results;
use kemlab_lab::table::Table;
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::flags::{Flags, ForPaper, RunFlags};
use crate::output::{Output, document, render};
use crate::{progress, terminal};

/// Runs a paper's experiments, and prints the results beside the published figures
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A built-in paper, such as kemtls, or a folder with a paper.toml; without one, the built-in papers are listed
    paper: Option<String>,
    /// Use the paper's whole grid and its counts, and not a sample that takes minutes
    #[arg(long, requires = "paper")]
    full: bool,
    /// Run only the handshakes with these labels, such as KDDD,KFFF or kyber512
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "paper")]
    only: Vec<String>,
    /// Print the experiment file with its figures, to edit and run with `kemlab bench FILE`
    #[arg(long, requires = "paper", conflicts_with_all = ["full", "only"])]
    print: bool,
    #[command(flatten)]
    flags: Flags<ForPaper>,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let Some(name) = &self.paper else {
            return self.list();
        };
        if self.print {
            let settings = self.flags.settings()?;
            if let Some(setting) = settings.given().next() {
                return Err(Failure::usage(format!(
                    "--print shows the file as it is built in; give --{} to `kemlab bench FILE`",
                    setting.name
                )));
            }
            return print_file(name);
        }
        let paper = PaperFolder::open(name)?;
        let mut scope = Scope::default();
        (scope.full, scope.only, scope.flags) = (self.full, self.only, self.flags.settings()?);

        scope.program = Some(super::load::this_program()?);
        let options = self.run.options();
        let done = progress::with_lab(|lab| lab.reproduce_folder(&paper, &scope, &options))?;
        for caveat in &done.caveats {
            terminal::warning(caveat);
        }
        self.output
            .print(|| json(&paper, &done), "comparisons", || text(&done))
    }

    fn list(&self) -> Outcome {
        let mut table = Table::new("", &["paper", "source", "experiment files"]);
        let mut papers = Vec::from_iter(PaperFolder::built_in());
        let named = Paper::ALL.map(|paper| paper.to_string());
        papers.sort_by_key(|paper| named.iter().take_while(|it| *it != paper.name()).count());
        let mut entries = Vec::new();
        for paper in papers {
            let (name, source) = (paper.name(), paper.source());
            let experiments = Vec::from_iter(paper.experiments());
            table.push([name.into(), source.into(), experiments.join(", ")]);
            entries.push(
                serde_json::json!({ "paper": name, "source": source, "experiments": experiments }),
            );
        }
        self.output
            .print_list("papers", &entries, || render(&table))
    }
}

/// A built-in experiment, or a paper's first.
fn print_file(name: &str) -> Outcome {
    let paper = PaperFolder::open(name);
    let names = Vec::from_iter(paper.iter().flat_map(PaperFolder::experiments));
    let (text, mut notes) = match &paper {
        Ok(paper) => paper.print(names[0])?,
        Err(error) if Path::new(name).is_dir() => return Err(error.clone().into()),
        Err(_) => built_in(name).map(|file| (file.text, file.notes))?,
    };
    if let [_, others @ ..] = &names[..]
        && !others.is_empty()
    {
        notes.push(format!(
            "the paper's other experiments are {}",
            others.join(", ")
        ));
    }
    notes.iter().for_each(|note| terminal::note(note));
    terminal::print(text)
}

/// The caveats come first, and again in each comparison, since a line of CSV has only that.
fn json(paper: &PaperFolder, done: &Reproduction) -> Value {
    let mut json = serde_json::json!({ "caveats": done.caveats });
    let rest = document("comparisons", &done.comparisons);
    for (name, value) in rest.as_object().into_iter().flatten() {
        json[name] = value.clone();
    }
    for comparison in json["comparisons"].as_array_mut().into_iter().flatten() {
        comparison["run_caveats"] = done.caveats.join(". ").into();
    }
    json["paper"] = paper.name().into();
    json["engine"] = done.results[0].engine.to_string().into();
    json["findings"] = serde_json::json!(done.findings);
    json["loads"] = serde_json::json!(done.loads);
    json["experiments"] = done.results.iter().map(Results::to_json).collect();
    json
}

fn text(done: &Reproduction) -> String {
    let mut text = String::new();
    // On a terminal they stand just above, from stderr. A file would otherwise lack them.
    if !(io::stdout().is_terminal() && io::stderr().is_terminal()) {
        for caveat in &done.caveats {
            text += &format!("Warning: {}.\n\n", terminal::inert(caveat));
        }
    }
    text += &render(&done.table());
    if !done.loads.is_empty() {
        text += &format!("\n{}", render(&LoadResult::table(&done.loads)));
    }
    text.extend(done.key().map(|key| format!("\n{}", render(&key))));
    if !done.findings.is_empty() {
        text += "\nThe paper's findings:\n";
    }
    for finding in &done.findings {
        text += &format!(
            "- {}: {}.\n    {}\n",
            terminal::inert(&finding.claim),
            finding.verdict.to_string().to_uppercase(),
            terminal::inert(&finding.evidence)
        );
    }
    text + &format!(
        "\nTimes are in ms. Engine: {}. {}.\n",
        done.results[0].engine, done.results[0].host
    )
}
