//! The questions that take only hellos. A list is found by elimination: the probe offers all that
//! it has not yet seen, until the server refuses.

use kemlab_crypto::{KemAlg, KeyAlg, Status};
use kemlab_tls::scout::Hello;

use super::dialer::{Answer, Dialer, Manner, Reply};
use super::hellos::{self, is_post_quantum, with_groups};
use super::wire::Fault;

/// The most hellos that ask for another kind of leaf.
const MOST_LEAVES: usize = 8;
/// RFC 8879, section 3.
const COMPRESSION: [(u16, &str); 3] = [(1, "zlib"), (2, "brotli"), (3, "zstd")];
/// With this a hello has about the size that key shares for three post-quantum groups would give it.
pub(super) const PADDING: u16 = 4000;
const FRAGMENT: usize = 100;

/// What was found, and whether that is all.
pub(super) struct List<T> {
    pub(super) found: Vec<T>,
    pub(super) is_whole: bool,
}

/// The first hello that the server has answered.
pub(super) struct Contact {
    pub(super) hello: Hello,
    pub(super) answer: Answer,
    pub(super) group: KemAlg,
    /// Why that is not a browser's.
    pub(super) browser_fault: Option<Fault>,
}

/// Tries a browser's hello, then a small one, then a broad one. It fails with the first fault, unless
/// a later one says more.
pub(super) fn contact(dialer: &mut Dialer) -> Result<Contact, Fault> {
    let mut faults = Vec::<Fault>::new();
    for (is_small, hello) in [
        (false, hellos::browser()),
        (true, hellos::small()),
        (false, hellos::broad()),
    ] {
        // A server that has read a hello well enough to refuse it will not take a part of it.
        if is_small && faults.iter().any(Fault::is_refusal) {
            continue;
        }
        match dialer.try_hello(&hello, Manner::Whole) {
            Reply::Yes(answer) => {
                dialer.control = Some(hello.clone());
                return Ok(
                    Contact::new(hello, answer, faults.into_iter().next()).or_browser(dialer)
                );
            }
            Reply::No(fault) if fault.is_old_version() || matches!(fault, Fault::NotTls(_)) => {
                return Err(fault);
            }
            Reply::No(Fault::Silent) if faults.contains(&Fault::Silent) => break,
            Reply::No(fault) => faults.push(fault),
            Reply::Unknown => break,
        }
    }
    Err(faults.into_iter().next().unwrap_or(Fault::Closed))
}

impl Contact {
    fn new(hello: Hello, answer: Answer, browser_fault: Option<Fault>) -> Self {
        Self {
            // A whole flight has named a group.
            group: answer.flight.group.unwrap_or(KemAlg::X25519),
            hello,
            answer,
            browser_fault,
        }
    }

    /// Gives a browser's hello a second chance, as the server may only have been busy.
    fn or_browser(self, dialer: &mut Dialer) -> Self {
        let is_settled = |fault: &Fault| fault.is_refusal() || *fault == Fault::Silent;
        if self.browser_fault.as_ref().is_none_or(is_settled) {
            return self;
        }
        match dialer.try_hello(&hellos::browser(), Manner::Whole) {
            Reply::Yes(answer) => Self::new(hellos::browser(), answer, None),
            _ => self,
        }
    }
}

pub(super) fn groups(dialer: &mut Dialer, contact: &Contact) -> List<KemAlg> {
    let (mut found, mut is_whole) = (vec![contact.group], true);
    // A draft's private number may mean another group to the server. So drafts are offered apart,
    // and count only once the server's flight has been decrypted.
    for (status, manner) in [
        (Status::Standard, Manner::UpToGroup),
        (Status::Draft, Manner::Whole),
    ] {
        let mut open = hellos::groups(status);
        loop {
            open.retain(|group| !found.contains(group));
            let Some(first) = open.first() else { break };
            // The hello stays small, for the sake of a server that fails on a large one.
            let share = &open[..usize::from(!is_post_quantum(first))];
            match dialer.offer(&with_groups(&contact.hello, &open, share), manner) {
                Reply::Yes(Some(answer)) => found.extend(answer.flight.group),
                reply => {
                    is_whole &= !matches!(reply, Reply::Unknown);
                    break;
                }
            }
        }
    }
    found.sort_by_key(|&group| (group != KemAlg::X25519MLKEM768, !is_post_quantum(&group)));
    List { found, is_whole }
}

/// Whether the server takes a post-quantum group from a client that lists a curve first and has key
/// shares for both. It is not asked unless it has both.
pub(super) fn prefers_post_quantum(
    dialer: &mut Dialer,
    hello: &Hello,
    groups: &[KemAlg],
) -> Option<bool> {
    let first = |wanted| (groups.iter().copied()).find(|it| is_post_quantum(it) == wanted);
    let both = [first(false)?, first(true)?];
    match dialer.ask(&with_groups(hello, &both, &both), Manner::UpToGroup) {
        Reply::Yes(answer) => answer.flight.group.as_ref().map(is_post_quantum),
        _ => None,
    }
}

/// An answer for each leaf, starting with `first`.
pub(super) fn leaves(dialer: &mut Dialer, plain: &Hello, first: &Answer) -> List<Answer> {
    let (mut found, mut hello, broad) = (vec![first.clone()], plain.clone(), hellos::broad());
    (hello.leaves, hello.other_schemes) = (broad.leaves, broad.other_schemes);
    let mut is_whole = false;
    for at in 0..MOST_LEAVES {
        let flight = &found[at].flight;
        let key = flight.chain.first().and_then(|leaf| leaf.info().ok());
        let mut seen = Vec::from_iter(key.into_iter().flat_map(|it| it.algorithm.peer_schemes()));
        seen.extend(flight.scheme);
        let is_new = |leaf: &KeyAlg| !leaf.peer_schemes().any(|it| seen.contains(&it));
        hello.leaves.retain(is_new);
        hello.other_schemes.retain(|it| !seen.contains(it));
        let is_known = |answer: &Answer| {
            let leaf = answer.flight.chain.first();
            found.iter().any(|it| it.flight.chain.first() == leaf)
        };
        match dialer.offer(&hello, Manner::Whole) {
            // A server with nothing that fits may send what it has (RFC 8446, section 4.4.2.2).
            Reply::Yes(Some(answer)) if !is_known(&answer) => found.push(answer),
            reply => {
                is_whole = !matches!(reply, Reply::Unknown);
                break;
            }
        }
    }
    List { found, is_whole }
}

/// Each algorithm's name and the bytes that it saves, and the fault if the offer breaks the server.
pub(super) fn compression(
    dialer: &mut Dialer,
    plain: &Hello,
) -> (List<(&'static str, usize)>, Option<Fault>) {
    let (mut found, mut open, mut hello) = (Vec::new(), COMPRESSION.to_vec(), plain.clone());
    let (mut is_whole, mut fault) = (true, None);
    while !open.is_empty() {
        hello.compression = open.iter().map(|&(number, _)| number).collect();
        let chosen = match dialer.ask(&hello, Manner::Whole) {
            Reply::Yes(answer) => answer.flight.compression,
            Reply::No(why) => {
                fault = Some(why);
                None
            }
            Reply::Unknown => {
                is_whole = false;
                None
            }
        };
        let Some((chosen, saved)) = chosen else { break };
        let taken = open.extract_if(.., |&mut (number, _)| number == chosen);
        found.extend(taken.map(|(_, name)| (name, saved)));
    }
    (List { found, is_whole }, fault)
}

/// The replies to `plain` when it is padded, split between TCP segments, and split between records.
pub(super) fn awkward_hellos(dialer: &mut Dialer, plain: &Hello) -> [Reply; 3] {
    let (mut large, mut fragmented) = (plain.clone(), plain.clone());
    (large.padding, fragmented.max_fragment_len) = (PADDING, Some(FRAGMENT));
    [
        (&large, Manner::Whole),
        (plain, Manner::Split),
        (&fragmented, Manner::Whole),
    ]
    .map(|(hello, manner)| dialer.ask(hello, manner))
}
