//! Which handshake suits a network: candidates from the table of algorithms, ranked on the model.

use std::collections::BTreeMap;

use kemlab_crypto::{KemAlg, KeyAlg, SigAlg, Status};
use serde::Serialize;

use crate::experiment::{Cell, Experiment, Protocol, Settings};
use crate::results::{CellResult, Engine, ModelDoubt, Openings, Results, Timer};
use crate::stats::Summary;
use crate::table::figure;
use crate::{Error, Lab, Result, RunOptions};

/// Signatures that take seconds to set up are no answer for a server, and no quick answer here.
const HASH_BASED: [&str; 3] = ["slhdsa", "sphincs", "xmssmt"];
/// The share by which a median may be behind the best one's, and need no reason.
const ABOUT_THE_SAME: f64 = 0.05;

/// What the handshake must offer.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Needs {
    /// The least NIST security level of every algorithm.
    pub level: u8,
    /// Only standardised protocols and algorithms.
    pub standard: bool,
    /// A key exchange that has a curve beside the post-quantum KEM.
    pub hybrid: bool,
    /// The client authenticates too.
    pub mutual: bool,
    /// Clients can hold the server's certificate beforehand.
    pub stored: bool,
}

/// A candidate, in order of rank.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// From 1.
    pub rank: usize,
    /// The handshake and the network.
    #[serde(flatten)]
    pub cell: Cell,
    /// Always the model.
    pub engine: Engine,
    /// The handshake's bytes from the client.
    pub bytes_to_server: usize,
    /// The handshake's bytes from the server.
    pub bytes_to_client: usize,
    /// The time until the client has the response. Its mean gives the rank.
    pub client_received_ms: Summary,
    /// About how many samples would settle its 95th percentile, if these do not.
    pub samples_to_settle_p95: Option<usize>,
    /// Why it stands where it does.
    pub reason: String,
    /// Why the model may be off for this candidate.
    pub model_doubts: Vec<ModelDoubt>,
}

fn family(name: &str) -> String {
    name.chars().take_while(char::is_ascii_alphabetic).collect()
}

/// Of each post-quantum family, the weakest member that meets the needs.
fn weakest(algorithms: impl Iterator<Item = KeyAlg>, needs: &Needs) -> Vec<KeyAlg> {
    let settled = if needs.standard {
        Status::Standard
    } else {
        Status::Draft
    };
    let mut fitting: Vec<_> = algorithms
        .filter(|alg| alg.level() >= needs.level && alg.status() <= settled)
        .collect();
    fitting.sort_by_key(|alg| std::cmp::Reverse(alg.level()));
    let by_family: BTreeMap<_, _> = fitting
        .into_iter()
        .map(|alg| (family(&alg.to_string()), alg))
        .collect();
    by_family
        .into_iter()
        .filter(|(family, _)| !HASH_BASED.contains(&family.as_str()))
        .map(|(_, alg)| alg)
        .collect()
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| format!("{:?}", item.to_string()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The candidates, as the text of an experiment file.
fn candidates(needs: &Needs) -> Result<String> {
    let kems = weakest(
        KemAlg::all()
            .filter(|alg| alg.classical_part().is_none())
            .map(KeyAlg::Kem),
        needs,
    );
    let signatures = weakest(
        SigAlg::all()
            .filter(|alg| alg.classical_part().is_none())
            .map(KeyAlg::Signature),
        needs,
    );
    let mut groups: Vec<_> = kems.iter().map(ToString::to_string).collect();
    if needs.hybrid && needs.standard {
        let hybrids =
            KemAlg::all().filter(|alg| alg.classical_part().and(alg.post_quantum_part()).is_some());
        let fitting = hybrids
            .filter(|alg| alg.level() >= needs.level)
            .min_by_key(|alg| (alg.level(), alg.public_key_len()));
        groups = fitting.iter().map(ToString::to_string).collect();
    } else if needs.hybrid {
        let curve = if needs.level <= 3 { "x25519" } else { "p384" };
        groups
            .iter_mut()
            .for_each(|name| *name = format!("{curve}_{name}"));
    }
    if groups.is_empty() || signatures.is_empty() {
        return Err(Error::Usage(format!(
            "no algorithms of level {} meet these needs",
            needs.level
        )));
    }

    let mut text = format!(
        "samples = 1000\nkex = [{}]\nca = [{}]\n",
        list(groups),
        list(&signatures)
    );
    for protocol in [
        Protocol::Tls13,
        Protocol::Tls13Cached,
        Protocol::Kemtls,
        Protocol::KemtlsPdk,
    ] {
        if (protocol.stores_certificate() && !needs.stored)
            || (protocol.uses_kem_leaves() && needs.standard)
        {
            continue;
        }
        for leaf in if protocol.uses_kem_leaves() {
            &kems
        } else {
            &signatures
        } {
            let client = if needs.mutual {
                leaf.to_string()
            } else {
                "none".into()
            };
            text += &format!(
                "[[handshake]]\nprotocol = \"{protocol}\"\nleaf = \"{leaf}\"\nclient-leaf = \"{client}\"\n"
            );
        }
    }
    Ok(text)
}

/// What the window that a handshake opens for the reply has to do with the place `at` in `ranking`,
/// which holds the cells' indices, best first.
fn window_reason(openings: &Openings<'_>, ranking: &[usize], at: usize) -> Option<String> {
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

fn reason(result: &CellResult, best: &CellResult, of_window: Option<String>) -> String {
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
    if result.profile.flights.len() > best.profile.flights.len() {
        reasons.push("the protocol takes one more round trip".into());
    }
    let more_bytes = bytes(result).saturating_sub(bytes(best));
    let transmission = conditions
        .network()
        .transmission_time(more_bytes)
        .as_secs_f64()
        * 1e3;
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
            "{more_bytes} B more: {} ms at this rate{risk}",
            figure(transmission)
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

/// Ranks cells that are all alike.
fn rank(results: &Results) -> Vec<Advice> {
    let timeout = results.settings.timeout_s * 1e3;
    let times = |at: usize| results.cells[at].times(Timer::ClientReceived);
    let mut ranking = Vec::from_iter(0..results.cells.len());
    let summaries: Vec<_> = ranking
        .iter()
        .map(|&at| times(at).summary(timeout))
        .collect();
    ranking.sort_by(|&a, &b| summaries[a].mean.total_cmp(&summaries[b].mean));
    let groups = results.groups();
    let openings = Openings::new(results, &groups[0]);
    let advice = |(place, &at): (usize, &usize)| {
        let (result, best) = (&results.cells[at], &results.cells[ranking[0]]);
        Advice {
            rank: place + 1,
            cell: result.cell.clone(),
            engine: results.engine,
            bytes_to_server: result.profile.bytes_to_server,
            bytes_to_client: result.profile.bytes_to_client,
            client_received_ms: summaries[at],
            samples_to_settle_p95: times(at).samples_to_settle_p95(),
            reason: reason(result, best, window_reason(&openings, &ranking, place)),
            model_doubts: results.model_doubts(result),
        }
    };
    ranking.iter().enumerate().map(advice).collect()
}

impl Lab<'_> {
    /// Ranks the handshakes that meet `needs` on the one network that `flags` describe.
    pub fn advise(&mut self, needs: &Needs, flags: &Settings) -> Result<Vec<Advice>> {
        let plan = Experiment::parse("advice", &candidates(needs)?)?
            .with_flags(flags)
            .plan()?;
        if plan.cells.len() != plan.handshakes().len() {
            return Err(Error::Usage(
                "advice is for one network: give each of its flags one value".into(),
            ));
        }
        let reply = |(cell, _): &(Cell, u32)| cell.handshake.response_bytes;
        if plan
            .cells
            .iter()
            .any(|cell| reply(cell) != reply(&plan.cells[0]))
        {
            return Err(Error::Usage(
                "advice is for one reply: give --response one value".into(),
            ));
        }
        let options = RunOptions {
            engine: Some(Engine::Model),
            ..RunOptions::default()
        };
        let results = self.prepare(&plan, &options)?.execute()?;
        if results.cells.iter().all(CellResult::is_dead) {
            return Err(Error::Failed(format!(
                "on this network no handshake ends within {} s",
                results.settings.timeout_s
            )));
        }
        Ok(rank(&results))
    }
}
