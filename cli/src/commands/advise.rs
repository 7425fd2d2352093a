use kemlab_lab::advise::{Advice, Needs};
use kemlab_lab::results::stand_in_warnings;
use kemlab_lab::table::{Table, figure, p95_interval, unsettled};

use crate::doubts::Doubts;
use crate::failure::Outcome;
use crate::flags::{AlgorithmFiles, Flags, ForAdvice};
use crate::output::{HANDSHAKE_HEADINGS, Output, handshake_columns, render};
use crate::{progress, terminal};

/// Ranks post-quantum handshakes for a network and a security level, on the model
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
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
    /// Rank these algorithms too, such as the built-in stand-ins mayo1,sqisign1
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    with: Vec<String>,
    #[command(flatten)]
    algorithm_files: AlgorithmFiles,
    #[command(flatten)]
    flags: Flags<ForAdvice>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let settings = self.flags.naming(self.algorithm_files.read()?)?;
        let more = self
            .with
            .iter()
            .map(|name| settings.algorithms().find(name));
        let (more, mut needs) = (more.collect::<Result<Vec<_>, _>>()?, Needs::default());
        (needs.level, needs.standard, needs.hybrid) = (self.level, self.standard, self.hybrid);
        (needs.mutual, needs.stored) = (self.mutual, self.stored);
        let advice = progress::with_lab(|lab| lab.advise_with(&needs, &settings, &more))?;
        self.output
            .print_list("advice", &advice, || text(&advice))?;
        let warnings = stand_in_warnings(advice.iter().map(|it| &it.cell.handshake));
        warnings.iter().for_each(|it| terminal::warning(it));
        Ok(())
    }
}

fn text(ranking: &[Advice]) -> String {
    let network = ranking
        .first()
        .map(|first| first.cell.conditions.to_string())
        .unwrap_or_default();
    let figures = [
        ">bytes",
        ">mean\nms",
        ">p95\nms",
        ">its 95 %\ninterval",
        "doubt",
        "why",
    ];
    let doubts = Doubts::of(ranking.iter().map(|advice| &advice.model_doubts));
    let mut table = Table::new(
        network,
        &[&[">"][..], &HANDSHAKE_HEADINGS, &figures].concat(),
    );
    for advice in ranking {
        table.push(
            [advice.rank.to_string()]
                .into_iter()
                .chain(handshake_columns(&advice.cell.handshake))
                .chain([
                    (advice.bytes_to_server + advice.bytes_to_client).to_string(),
                    figure(advice.client_received_ms.mean),
                    figure(advice.client_received_ms.p95),
                    p95_interval(&advice.client_received_ms),
                    doubts.marks(&advice.model_doubts),
                    advice.reason.clone(),
                ]),
        );
    }
    render(&table.trimmed())
        + "\n"
        + &doubts.legend()
        + "Times are from connect until the reply is in. Engine: model, with this machine's CPU times.\n"
        + &unsettled(ranking.iter().filter_map(|it| it.samples_to_settle_p95))
}
