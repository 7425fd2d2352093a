//! The advice in a few sentences, for someone who reads no table.

use super::counsel::{Advice, Counsel, Deltas};
use super::names::keys;
use super::remedies::Deploy;
use crate::stats::Interval;
use crate::table::delta;

fn time(ms: f64) -> String {
    match ms.is_finite() {
        true => format!("{} ms", delta(ms, None).trim_start_matches('+')),
        false => "longer than the timeout".into(),
    }
}

fn change(ms: f64, interval: Interval) -> String {
    match ms {
        _ if interval.contains(0.0) => "makes no clear difference".into(),
        f64::INFINITY => "runs into the timeout".into(),
        f64::NEG_INFINITY => "no longer runs into the timeout".into(),
        ..0.0 => format!("saves {}", time(-ms)),
        _ => format!("adds {}", time(ms)),
    }
}

fn cost(it: Deltas) -> String {
    let (median, p95) = (
        change(it.median_delta_ms, it.median_delta_ci),
        change(it.p95_delta_ms, it.p95_delta_ci),
    );
    match median == p95 {
        true => format!("{median} at both the median and the 95th percentile"),
        false => format!("{median} at the median and {p95} at the 95th percentile"),
    }
}

fn today(counsel: &Counsel) -> String {
    let Advice {
        cell,
        client_received_ms: times,
        server_flight_bytes,
        ..
    } = &counsel.baseline;
    format!(
        "Today, with {} and {}, the reply takes {} at the median and {} at the 95th percentile. The server's flight has {server_flight_bytes} B, and can grow by {} B before it costs a round trip.",
        cell.handshake.kex,
        keys(&cell.handshake),
        time(times.median),
        time(times.p95),
        counsel.byte_budget
    )
}

fn plain(advice: &Advice, today: &Advice) -> String {
    let is_over = advice.server_flight_bytes > today.server_flight_bytes + today.byte_budget;
    let waiting = is_over.then(|| match advice.round_trip_share {
        0.999.. => " Every user waits that round trip.".into(),
        share => format!(
            " {:.0} % of users wait that round trip; the others resume, have a link too slow to fill the window, or win it back in a long reply.",
            100.0 * share
        ),
    });
    let payer = advice
        .pays_most
        .as_ref()
        .filter(|it| it.median_delta_ms.is_finite());
    let payer = payer.map(|it| {
        format!(
            " The group \"{}\" pays most: {} at its median.",
            it.group,
            time(it.median_delta_ms)
        )
    });
    let opened = (advice.opened_window_share > 0.0).then(|| format!(
        " For {:.0} % of users the larger flight opens the congestion window, so that their reply comes sooner.",
        100.0 * advice.opened_window_share
    ));
    format!(
        "Standard post-quantum certificates with no remedy ({}) make that flight {} B, which is {} that limit. This {}.{}{}{}",
        advice.name,
        advice.server_flight_bytes,
        if is_over { "past" } else { "within" },
        cost(advice.deltas),
        waiting.unwrap_or_default(),
        payer.unwrap_or_default(),
        opened.unwrap_or_default()
    )
}

fn leader(which: &str, advice: &Advice) -> String {
    let tie = advice.tied_with.map_or("", |_| ", tied with others,");
    let (name, gross) = (&advice.name, cost(advice.deltas));
    let sentence = match advice.net {
        Some(net) => format!(
            "{which}{tie} is \"{name}\". Against today's handshake with the same remedy it {}. Against today as it is, it {gross}.",
            cost(net)
        ),
        None => format!("{which}{tie} is \"{name}\", which {gross}."),
    };
    let deploy = match advice.deploy {
        Deploy::Standard => None,
        Deploy::Draft => Some("It is not a standard yet."),
        Deploy::KemlabOnly => Some("Only kemlab has it."),
    };
    let caveats = advice.caveats.iter().map(String::as_str);
    let rest = deploy.into_iter().chain(advice.requires).chain(caveats);
    Vec::from_iter([sentence.as_str()].into_iter().chain(rest)).join(" ")
}

pub(super) fn answer(counsel: &Counsel) -> Vec<String> {
    let first_step = counsel.first_step.as_ref().map(|it| {
        let kex = &it.cell.handshake.kex;
        format!("The hybrid key exchange {kex} protects recorded traffic, needs no new certificate, and {}.", cost(it.deltas))
    });
    let place = |it: &Advice| it.tied_with.unwrap_or(it.rank);
    let beats_plain = |it: &&Advice| counsel.plain().is_none_or(|plain| place(it) < place(plain));
    let standard = counsel
        .advice
        .iter()
        .find(|it| it.deploy == Deploy::Standard);
    let best = counsel
        .advice
        .first()
        .filter(|it| it.deploy != Deploy::Standard);
    let sentences = [
        Some(today(counsel)),
        first_step,
        counsel.plain().map(|it| plain(it, &counsel.baseline)),
        standard
            .filter(beats_plain)
            .map(|it| leader("The fastest standard option", it)),
        best.filter(beats_plain)
            .map(|it| leader("The fastest option of all", it)),
    ];
    sentences.into_iter().flatten().collect()
}
