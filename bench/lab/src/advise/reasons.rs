//! Why a candidate stands where it does.

use crate::results::{CellResult, Openings, Profile, Timer};
use crate::table::figure;

/// The share by which a median may be behind the best one's, and need no reason.
const ABOUT_THE_SAME: f64 = 0.05;

/// What the window that a handshake opens for the reply has to do with the place `at` in `ranking`,
/// which holds the cells' indices, best first.
pub(super) fn window_reason(
    openings: &Openings<'_>,
    ranking: &[usize],
    at: usize,
) -> Option<String> {
    let (own, ranked) = (ranking[at], || ranking.iter().copied().zip(1..));
    let lost = ranked().take(at).find_map(|(winner, rank)| {
        let saving = figure(openings.saving(winner, own)?);
        Some(format!(
            "the reply takes {saving} ms longer than at rank {rank}, whose larger server flight opens the window"
        ))
    });
    lost.or_else(|| {
        ranked().skip(at + 1).find_map(|(loser, rank)| {
            let saving = figure(openings.saving(own, loser)?);
            Some(format!(
                "its larger server flight opens the window, so the reply takes {saving} ms less than at rank {rank}"
            ))
        })
    })
}

/// As round trips if it is near a whole number of them, and nothing if it is too short to matter.
fn delay_in_words(ms: f64, rtt_ms: f64) -> Option<String> {
    let round_trips = ms / rtt_ms;
    let is_whole = (round_trips - round_trips.round()).abs() < 0.15;
    match round_trips.round() as u32 {
        _ if ms < (0.15 * rtt_ms).max(0.5) => None,
        1 if is_whole => Some("a round trip".into()),
        count if is_whole => Some(format!("{count} round trips")),
        _ => Some(format!("{} ms", figure(ms))),
    }
}

/// How long the client takes to acknowledge the server's handshake. Linux answers each of a
/// connection's first segments with a packet of bare headers. QUIC answers many at once.
fn acknowledging_ms(result: &CellResult) -> f64 {
    if result.cell.handshake.is_quic() {
        return 0.0;
    }
    let conditions = &result.cell.conditions;
    let segment = conditions.network().tcp.segment_bytes();
    let headers = usize::from(conditions.mtu).saturating_sub(segment);
    let packets = result.profile.bytes_to_client.div_ceil(segment);
    conditions.transmission_ms((packets * headers) as f64, 0.0)
}

pub(super) fn reason(result: &CellResult, best: &CellResult, of_window: Option<String>) -> String {
    let bytes =
        |result: &CellResult| result.profile.bytes_to_server + result.profile.bytes_to_client;
    let (conditions, mut reasons) = (&result.cell.conditions, Vec::new());
    if result.failures() > 0 {
        reasons.push(format!(
            "{} of {} handshakes time out",
            result.failures(),
            result.samples.len()
        ));
    }
    let tightest = result.tightest();
    let (over, limit) = (tightest.over(), tightest.limit);
    if over > 0 {
        let wait = result.wait_for_windows();
        if let Some(cost) = wait.and_then(|ms| delay_in_words(ms, conditions.rtt_ms)) {
            reasons.push(format!(
                "a flight is {over} B over the {limit}, which adds {cost}"
            ));
        }
    } else if std::ptr::eq(result, best) {
        reasons.push(format!("every flight fits the {limit}"));
    }
    reasons.extend(of_window);
    if conditions.initial_window < best.cell.conditions.initial_window {
        reasons.push("the first has a larger window".into());
    }
    if best.cell.handshake.resume && !result.cell.handshake.resume {
        reasons.push("it cannot resume".into());
    }
    if let Some(cause) = result.longer_protocol(best) {
        reasons.push(format!("{cause}, which adds a round trip"));
    }
    let more_bytes = bytes(result).saturating_sub(bytes(best));
    let more =
        |bytes: fn(&Profile) -> usize| bytes(&result.profile) as f64 - bytes(&best.profile) as f64;
    let (up, down) = (more(|it| it.bytes_to_server), more(|it| it.bytes_to_client));
    let acknowledging = acknowledging_ms(result) - acknowledging_ms(best);
    let waits_for_uplink = acknowledging > conditions.transmission_ms(0.0, down).abs();
    let (transmission, rate) = match conditions.uplink.is_some() && waits_for_uplink {
        true => (
            conditions.transmission_ms(up, 0.0) + acknowledging,
            "on the uplink, with the acknowledgements",
        ),
        false => (conditions.transmission_ms(up, down), "at this rate"),
    };
    let transmission = transmission.max(0.0);
    let more_cpu = result.cpu_ms() - best.cpu_ms();
    if more_bytes > 0
        && (conditions.loss_percent > 0.0
            || transmission >= 0.1
            || (reasons.is_empty() && more_cpu < 0.05))
    {
        let risk = if conditions.loss_percent > 0.0 {
            ", and more packets to lose"
        } else {
            ""
        };
        reasons.push(format!(
            "{more_bytes} B more: {} ms {rate}{risk}",
            figure(transmission)
        ));
    }
    if more_bytes == 0 && up > 0.0 && transmission >= 0.1 {
        let transmission = figure(transmission);
        reasons.push(format!(
            "{up} B more on the uplink: {transmission} ms at these rates"
        ));
    }
    if more_cpu >= 0.05 && more_cpu > transmission / 10.0 {
        reasons.push(format!("{} ms more CPU", figure(more_cpu)));
    }
    let median = |result: &CellResult| result.times(Timer::ClientReceived).median();
    match median(result) - median(best) {
        _ if !reasons.is_empty() => reasons.join("; "),
        behind if behind > ABOUT_THE_SAME * median(best) => format!(
            "its median is {} ms behind the first's, for no cause that was found",
            figure(behind)
        ),
        _ => "about the same as the first".into(),
    }
}
