mod screen;

use std::path::PathBuf;

use kemlab_lab::advise::{Needs, Question};
use kemlab_lab::papers::built_in;
use kemlab_lab::report::{Advised, Report};
use kemlab_lab::results::refuse_overwrite;

use crate::failure::{Failure, Outcome};
use crate::flags::{AlgorithmFiles, Flags, ForAdvice};
use crate::output::Output;
use crate::{files, progress, terminal};

const TODAY: &str = "Today's handshake";

/// Says what post-quantum TLS will cost your users, and what each option gives up
///
/// It ranks options against today's handshake, for a weighted mix of networks or for the one that
/// the flags describe:
///
/// kemlab advise web --like chain.pem
#[derive(Debug, clap::Args)]
#[command(
    mut_arg("like", |it| it.help_heading(TODAY).help("Your chain, as `kemlab probe --save` writes it; every option has one like it")),
    mut_arg("kex", |it| it.help_heading(TODAY).help("Today's key exchange [default: x25519]")),
    mut_arg("leaf", |it| it.help_heading(TODAY).help("Today's leaf [default: that of --like, or ecdsa-p256]")),
    mut_arg("ca", |it| it.help_heading(TODAY).help("Today's issuers [default: those of --like, or as the leaf]")),
    mut_arg("samples", |it| it.help("Handshakes of each option, for each group of users [default: 1000, or fewer with long replies]")),
)]
pub(crate) struct Args {
    /// A TOML file of weighted networks, or an assumed mix: web, mobile, services or devices
    #[arg(value_name = "FILE.toml")]
    mix: Option<String>,
    /// Print the built-in mix as a file to start from, and measure nothing
    #[arg(long, requires = "mix")]
    print: bool,
    /// The least NIST security level of every algorithm
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=5))]
    level: u8,
    /// Keep to standardised protocols and algorithms
    #[arg(long, visible_aliases = ["standardised", "standardized"])]
    standard: bool,
    /// Demand a curve beside the post-quantum key exchange
    #[arg(long)]
    hybrid: bool,
    /// The client authenticates too
    #[arg(long)]
    mutual: bool,
    /// Clients can hold the server's certificate beforehand: adds tls13-cached and kemtls-pdk
    #[arg(long)]
    stored: bool,
    /// Try a larger window, no intermediate, Merkle Tree Certificates and a cached certificate, as is done with a mix or --like
    #[arg(long)]
    remedies: bool,
    /// Rank these algorithms too, such as the built-in stand-ins mayo1,sqisign1
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    with: Vec<String>,
    #[command(flatten)]
    algorithm_files: AlgorithmFiles,
    #[command(flatten)]
    flags: Flags<ForAdvice>,
    /// link measures the leaders again, on the link
    #[arg(long, default_value = "model", ignore_case = true, value_parser = ["model", "link"], help_heading = "Sampling")]
    engine: String,
    #[command(flatten)]
    output: Output,
    /// Show every option and the reason for its rank, in a table that may be wider than the screen
    #[arg(long, help_heading = "Output")]
    all: bool,
    /// Keep the advice and its samples in this folder, for `kemlab report`
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Write the advice to this file too, as one self-contained HTML page
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    report: Option<PathBuf>,
}

impl Args {
    fn question(&self) -> Outcome<Question> {
        let (mix, settings) = (self.flags).over(self.mix.as_deref(), &self.algorithm_files)?;
        let mut needs = Needs::default();
        (needs.level, needs.standard, needs.hybrid) = (self.level, self.standard, self.hybrid);
        (needs.mutual, needs.stored) = (self.mutual, self.stored);
        let more = self.with.iter().map(|it| settings.algorithms().find(it));
        let more = more.collect::<Result<_, _>>()?;
        let mut question = Question::new(needs, settings);
        (question.mix, question.more, question.out) = (mix, more, self.out.clone());
        question.remedies = self.remedies;
        question.on_link = self.engine.eq_ignore_ascii_case("link");
        Ok(question)
    }

    pub(crate) fn run(self) -> Outcome {
        if let (true, Some(name)) = (self.print, &self.mix) {
            return terminal::print(built_in(name)?.text);
        }
        let question = self.question()?;
        if let Some(page) = &self.report {
            if files::is_stdout(page) {
                return Err(Failure::usage(
                    "--report needs a file, since the advice goes to stdout",
                ));
            }
            refuse_overwrite(page)?;
        }
        let counsel = progress::with_lab(|lab| lab.counsel(&question))?;
        let text = || screen::text(&counsel, self.all);
        self.output.print(|| counsel.to_json(), "advice", text)?;
        counsel.warnings.iter().for_each(|it| terminal::warning(it));
        if let Some(page) = &self.report {
            let report = Report::with_advice(&[Advised::of(&counsel)?], &[])?;
            files::write(page, |out| out.write_all(report.html.as_bytes()))?;
        }
        Ok(())
    }
}
