//! The handshakes to measure for a question: today's, and the options.

use std::collections::BTreeSet;

use kemlab_crypto::{KeyAlg, KeyKind};

use super::Question;
use super::candidates::{Candidates, standard_hybrid};
use super::remedies::{Deploy, REMEDIES, Remedy};
use crate::experiment::{Algorithms, Cell, Chain, Change, Choice, Handshake, Mix};
use crate::observer::Observer;
use crate::{Error, Result};

/// One way to serve every group of users.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) remedy: &'static Remedy,
    /// For each group, the place of its cell in the lineup.
    pub(super) cells: Vec<usize>,
    pub(super) is_the_users_own: bool,
}

#[derive(Debug)]
pub(super) struct Lineup {
    /// Each once, though several entries may have it.
    pub(super) cells: Vec<Cell>,
    pub(super) today: Entry,
    /// Today's certificates with a hybrid key exchange, unless today has one.
    pub(super) first_step: Option<Entry>,
    /// Today's handshake with each of the options' remedies that it would gain by.
    pub(super) controls: Vec<Entry>,
    pub(super) options: Vec<Entry>,
    /// The group that stands for all: the largest that makes full handshakes.
    pub(super) lead: usize,
}

fn enter(known: &mut Vec<Cell>, remedy: &'static Remedy, cells: Vec<Cell>) -> Entry {
    let place = |mut cell: Cell| {
        remedy.adjust.inspect(|adjust| adjust(&mut cell));
        known.iter().position(|it| *it == cell).unwrap_or_else(|| {
            known.push(cell);
            known.len() - 1
        })
    };
    let cells = cells.into_iter().map(place).collect();
    Entry {
        remedy,
        cells,
        is_the_users_own: false,
    }
}

/// The algorithms that were added or named, less those that the needs rule out.
fn more(question: &Question, algorithms: &Algorithms, observer: &Observer<'_>) -> Vec<KeyAlg> {
    let is_fit = |&algorithm: &KeyAlg| {
        let objection = question.needs.objection(algorithm);
        let note = |why: &String| observer.note(&format!("left out: {algorithm}, since {why}"));
        objection.inspect(note).is_none()
    };
    let named = algorithms.added().chain(question.more.iter().copied());
    named.filter(is_fit).collect()
}

/// Options have today's form of chain unless their remedy has its own, so a draft there is in all.
fn check_form(question: &Question, today: &Handshake, observer: &Observer<'_>) -> Result<()> {
    let chain = today.chain;
    if question.needs.standard && chain.is_negotiated() {
        return Err(Error::Usage(format!(
            "--standard rules out --chain {chain}, which is a draft"
        )));
    }
    if let Some(draft) = &today.mtc_draft {
        observer.note(&format!(
            "--chain {chain} gives today's handshake a Merkle Tree Certificate ({draft}), and the options too; to set those against X.509, give --remedies in its place"
        ));
    }
    Ok(())
}

/// Each remedy with each change of algorithms that it is tried with.
fn proposals(
    question: &Question,
    candidates: &Candidates,
    today: Chain,
) -> Vec<(&'static Remedy, Change)> {
    let is_allowed = |remedy: &&Remedy| {
        (remedy.is_open)(question)
            && (!question.needs.standard || remedy.deploy == Deploy::Standard)
    };
    let mut proposals = Vec::new();
    for remedy in REMEDIES.iter().filter(is_allowed) {
        let mut choices = candidates.of(remedy.protocol);
        // With mixed chains too, one remedy would fill the screen.
        let first_issuers = choices.first().map(|it| it.issuers);
        choices.retain(|it| match it.leaf {
            _ if remedy.is_just_protocol() && !today.is_mtc() => true,
            KeyAlg::Signature(leaf) => leaf == it.issuers,
            KeyAlg::Kem(_) => Some(it.issuers) == first_issuers,
        });
        let chain = remedy.chain;
        let change = |it| (remedy, Change::Algorithms(Choice { chain, ..it }));
        proposals.extend(choices.into_iter().map(change));
    }
    proposals
}

impl Lineup {
    pub(super) fn new(
        question: &Question,
        mix: &Mix<'_>,
        algorithms: &Algorithms,
        observer: &Observer<'_>,
    ) -> Result<Self> {
        let today = mix.cells(0, Change::Nothing).map_err(Error::Usage)?;
        let (resuming, handshake) = (mix.resuming(), today[0].handshake.clone());
        check_form(question, &handshake, observer)?;
        let size = |&group: &usize| (!resuming[group], today[group].weight.map(f64::to_bits));
        let lead = (0..today.len()).rev().max_by_key(size).unwrap_or(0);
        let mut needs = question.needs;
        needs.mutual |= handshake.client_leaf.is_some();
        let more = more(question, algorithms, observer);
        let candidates =
            Candidates::new(&needs, &more, question.is_for_site(), algorithms.registry())?;

        let (mut cells, plain) = (Vec::new(), Remedy::of(handshake.protocol));
        let (unchanged, today) = (today.clone(), enter(&mut cells, plain, today));
        let is_classical = (algorithms.registry().kem(&handshake.kex))
            .is_ok_and(|it| it.post_quantum_part().is_none());
        let first_step = standard_hybrid(needs.level)
            .filter(|_| is_classical)
            .and_then(|kex| mix.cells(0, Change::KeyExchange(kex)).ok())
            .map(|step| enter(&mut cells, plain, step));
        // A resumed handshake has no certificate, so options that differ only in theirs can share it.
        let shares_resumption = !resuming[lead]
            && !needs.mutual
            && handshake.protocol.leaf_kind() == KeyKind::Signature;

        let (mut options, mut reasons) = (Vec::<Entry>::new(), BTreeSet::new());
        for setup in 0..mix.setups() {
            let changes = match mix.is_own_option(setup) {
                true => vec![(None, Change::Nothing)],
                false => Vec::from_iter(
                    proposals(question, &candidates, handshake.chain)
                        .into_iter()
                        .map(|(it, change)| (Some(it), change)),
                ),
            };
            for (remedy, change) in changes {
                let mut own = match mix.cells(setup, change) {
                    Ok(own) => own,
                    Err(why) => {
                        reasons.insert(why);
                        continue;
                    }
                };
                if let (true, Change::Algorithms(choice)) = (shares_resumption, change) {
                    let bare = mix.cells(setup, Change::KeyExchange(choice.kex));
                    let pairs = own.iter_mut().zip(bare.into_iter().flatten());
                    pairs
                        .filter(|(it, _)| it.handshake.resume)
                        .for_each(|(it, bare)| *it = bare);
                }
                let remedy = remedy.unwrap_or(Remedy::of(own[lead].handshake.protocol));
                let mut entry = enter(&mut cells, remedy, own);
                entry.is_the_users_own = matches!(change, Change::Nothing);
                if options.iter().all(|it| it.cells != entry.cells) {
                    options.push(entry);
                }
            }
        }
        if options.is_empty() {
            return Err(Error::Usage(
                Vec::from_iter(reasons.into_iter().take(3)).join("; "),
            ));
        }
        (reasons.iter()).for_each(|why| observer.note(&format!("left out: {why}")));
        let is_used = |remedy: &&Remedy| options.iter().any(|it| it.remedy.name == remedy.name);
        let helpful = REMEDIES.iter().filter(|it| it.helps_today).filter(is_used);
        Ok(Self {
            controls: Vec::from_iter(helpful.map(|it| enter(&mut cells, it, unchanged.clone()))),
            cells,
            today,
            first_step,
            options,
            lead,
        })
    }
}
