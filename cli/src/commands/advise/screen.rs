//! What `advise` prints for people: the best options on one screen.

use kemlab_lab::advise::{Advice, Counsel};
use kemlab_lab::table::{Table, delta, unsettled};

use crate::doubts::Doubts;
use crate::output::{narrowed, render};
use crate::paragraphs::{WIDTH, hanging};

const BEST: usize = 10;

/// Each value once, in the order in which they first come.
fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    values.fold(Vec::new(), |mut distinct, value| {
        if !distinct.contains(&value) {
            distinct.push(value);
        }
        distinct
    })
}

fn table(
    rows: &[&Advice],
    kex: Option<&str>,
    caveats: &[&String],
    doubts: &Doubts,
    with_reasons: bool,
) -> Table {
    let headings = [
        ">",
        "option",
        ">mean",
        ">median",
        ">p95",
        "pays most",
        "who can",
        "gives\nup",
        "doubt",
        "why",
    ];
    let mut table = Table::new("", &headings);
    for row in rows {
        let rank = match (row.rank, row.tied_with) {
            (0, _) => String::new(),
            (rank, None) => format!("{rank} "),
            (_, Some(leader)) => format!("{leader}="),
        };
        let (it, name) = (
            row.deltas,
            kex.and_then(|kex| row.name.strip_prefix(kex)?.strip_prefix(" + ")),
        );
        let marks = caveats
            .iter()
            .zip('A'..)
            .filter(|(it, _)| row.caveats.contains(it));
        let payer = row.pays_most.as_ref().map(|it| {
            let name = it.network_label.as_ref().unwrap_or(&it.group);
            format!("{} {name}", delta(it.median_delta_ms, None))
        });
        table.push([
            rank,
            name.unwrap_or(&row.name).into(),
            delta(it.mean_delta_ms, None),
            delta(it.median_delta_ms, Some(it.median_delta_ci)),
            delta(it.p95_delta_ms, Some(it.p95_delta_ci)),
            payer.unwrap_or_default(),
            row.deploy.to_string(),
            marks.map(|(_, letter)| letter).collect(),
            doubts.marks(&row.model_doubts),
            Some(row.reason.clone())
                .filter(|_| with_reasons)
                .unwrap_or_default(),
        ]);
    }
    table.trimmed()
}

fn on_link(options: &[Advice]) -> String {
    let mut table = Table::new("", &["on the kernel's TCP", ">median", ">p95", "the model"]);
    for (name, link) in options
        .iter()
        .filter_map(|it| Some((&it.name, it.on_link.as_ref()?)))
    {
        table.push([
            name.clone(),
            delta(
                link.deltas.median_delta_ms,
                Some(link.deltas.median_delta_ci),
            ),
            delta(link.deltas.p95_delta_ms, Some(link.deltas.p95_delta_ci)),
            if link.agrees { "agrees" } else { "differs" }.into(),
        ]);
    }
    match table.rows.is_empty() {
        true => String::new(),
        false => format!("\n{}", render(&narrowed(table, WIDTH))),
    }
}

/// The key exchange of all these options, if they have but one.
fn only_kex<'a>(options: &[&'a Advice]) -> Option<&'a str> {
    match distinct(options.iter().map(|it| &it.cell.handshake.kex))[..] {
        [kex] => Some(kex),
        _ => None,
    }
}

fn legend(counsel: &Counsel, kex: Option<&str>, hidden: usize) -> String {
    let named = match kex {
        Some(kex) => format!("Each option here has {kex}, and is named leaf/issuers."),
        None => "An option is named key exchange + leaf/issuers.".into(),
    };
    let more = match hidden {
        0 => String::new(),
        count => format!(" --all shows {count} more."),
    };
    let sentences = format!(
        "Milliseconds added to today's time until the reply, in {} samples a group on the model; ± spans the 95 % interval. The mean gives the rank, and = marks a tie. {named}{more}",
        counsel.samples
    );
    hanging("", &sentences)
}

fn opened_windows(options: &[&Advice]) -> String {
    let opening = options.iter().filter(|it| it.opened_window_share > 0.0);
    match Vec::from_iter(opening.map(|it| it.name.as_str())).join("; ") {
        names if names.is_empty() => names,
        names => hanging(
            "",
            &format!(
                "A larger flight opens the congestion window, which speeds up some replies: {names}."
            ),
        ),
    }
}

pub(super) fn text(counsel: &Counsel, all: bool) -> String {
    let plain = counsel.plain().map(|it| it.rank);
    let is_shown = |it: &&Advice| all || it.rank <= BEST || Some(it.rank) == plain;
    let options = Vec::from_iter(counsel.advice.iter().filter(is_shown));
    let rows = Vec::from_iter(counsel.first_step.iter().chain(options.iter().copied()));
    let caveats = distinct(rows.iter().flat_map(|it| &it.caveats));
    let doubts = Doubts::of(rows.iter().map(|it| &it.model_doubts));
    let kex = only_kex(&options);
    let table = table(&rows, kex, &caveats, &doubts, all);

    let mut text = hanging("", &format!("For {}. {}", counsel.users, counsel.answer[0])) + "\n";
    text += &render(&if all { table } else { narrowed(table, WIDTH) });
    text += &on_link(&counsel.advice);
    text += "\n";
    text += &legend(counsel, kex, counsel.advice.len() - options.len());
    text += &opened_windows(&options);
    for (name, requires) in distinct(rows.iter().filter_map(|it| it.remedy.zip(it.requires))) {
        text += &hanging(&format!("{name}: "), requires);
    }
    for (caveat, letter) in caveats.iter().zip('A'..) {
        text += &hanging(&format!("{letter} "), caveat);
    }
    let rest = doubts.legend() + &unsettled(rows.iter().filter_map(|it| it.samples_to_settle_p95));
    text + &String::from_iter(rest.lines().map(|line| hanging("", line)))
}
