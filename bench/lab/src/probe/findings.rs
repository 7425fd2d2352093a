//! The server's answers as fields and as sentences.

use kemlab_crypto::{KemAlg, KeyKind};
use kemlab_pki::{Certificate, Invalid};
use kemlab_tls::Alert;
use kemlab_tls::Error::AlertReceived;

use super::chain::{self, Sent};
use super::dialer::{Answer, Reply};
use super::hellos::is_post_quantum;
use super::questions::{Contact, List, PADDING};
use super::resumption::Resumption;
use super::wire::Fault;
use super::{Finding, Probe};
use crate::Remote;

const UNKNOWN: &str = "Unknown.";
/// So many certificates get a line, with so many characters of their subject.
const MOST_SHOWN: usize = 4;
const LONGEST_SUBJECT: usize = 44;
/// A problem may quote names from certificates, which can be of any length.
const LONGEST_FAULT: usize = 400;

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

impl Probe {
    fn say(&mut self, topic: &'static str, says: impl Into<String>) {
        let says = says.into();
        self.findings.push(Finding { topic, says });
    }

    /// The names in a list that is not empty, as the end of a sentence.
    fn listed(&mut self, field: &'static str, names: &[String], is_whole: bool) -> String {
        self.incomplete.extend((!is_whole).then_some(field));
        let more = if is_whole { "" } else { ", and perhaps more" };
        format!("{}{more}.", names.join(", "))
    }

    pub(super) fn note_problems(&mut self) {
        for problem in self.problems.clone() {
            self.say(Finding::PROBLEM, problem);
        }
    }

    pub(super) fn note_no_contact(&mut self, fault: &Fault, remote: &Remote) {
        let hint = match remote.name.dns() {
            Some(_) => "it may not know this name",
            None => "it may need a host name, which --name gives",
        };
        let is_certain = fault.is_old_version() || matches!(fault, Fault::NotTls(_));
        self.problems.push(match fault {
            _ if fault.is_old_version() => {
                "The server speaks only TLS 1.2 or older. Post-quantum key exchange needs TLS 1.3, so turn that on first.".into()
            }
            // To a request that they cannot read, some servers send a page without a head.
            Fault::NotTls(start) if [b"HTTP/", b"<!DOC", b"<html"].iter().any(|it| start == *it) => {
                "The server speaks plain HTTP on this port, and not TLS.".into()
            }
            Fault::NotTls(_) => format!("The server does not speak TLS on this port: {fault}."),
            Fault::Silent => {
                "The server is silent: it accepts a connection, but does not answer a hello in time. If it is only slow, raise --timeout.".into()
            }
            Fault::Tls(AlertReceived(Alert::UNRECOGNIZED_NAME)) => {
                format!("The server has no certificate for {}. Give one of its host names with --name.", remote.name)
            }
            _ => format!("The server answers no hello of TLS 1.3: {fault}. It may lack TLS 1.3, take only key exchanges or cipher suites that kemlab lacks, such as X448 or AES-CCM, have only Merkle Tree Certificates, or {hint}."),
        });
        if is_certain {
            self.kemtls = Some(false);
        } else {
            self.incomplete = vec!["groups", "leaves", "compression"];
        }
    }

    pub(super) fn note_groups(&mut self, groups: &List<KemAlg>, preference: Option<bool>) {
        let names = Vec::from_iter(groups.found.iter().map(ToString::to_string));
        let list = self.listed("groups", &names, groups.is_whole);
        self.say("Key exchanges", list);
        let has = |wanted| groups.found.iter().any(|it| is_post_quantum(it) == wanted);
        let has_no_choice = groups.is_whole && has(true) != has(false);
        let preference = preference.or(has_no_choice.then(|| has(true)));
        let says = match preference {
            Some(true) if has(false) => {
                "It prefers a post-quantum key exchange, even if the client lists a curve first."
            }
            Some(true) => "It has only post-quantum key exchanges.",
            Some(false) if has(true) => {
                "It has a post-quantum key exchange, but takes a curve if the client lists one first."
            }
            Some(false) => "It has no post-quantum key exchange that kemlab knows.",
            None => UNKNOWN,
        };
        self.say("Preference", says);
        (self.groups, self.prefers_post_quantum) = (names, preference);
    }

    pub(super) fn note_browser(&mut self, contact: &Contact, groups: &List<KemAlg>) {
        if let Some(fault) = &contact.browser_fault {
            self.say(
                "A browser",
                "It cannot connect, so the chain and the flight are those of another client.",
            );
            return (self.problems).push(format!("The server fails a browser's hello: {fault}. Browsers need x25519 or p256 among its key exchanges, and a leaf of ECDSA or RSA."));
        }
        let (group, retried) = (contact.group, contact.answer.flight.retried);
        (self.browser_group, self.hello_retry) = (Some(group.to_string()), Some(retried));
        let how = match retried {
            true => "after a HelloRetryRequest",
            false => "with no HelloRetryRequest",
        };
        self.say("A browser", format!("It gets {group}, {how}."));
        if retried {
            self.problems.push(format!(
                "A browser loses a round trip to a HelloRetryRequest, as the server wants {group}. Have it take x25519mlkem768 or x25519."
            ));
        }
        if !is_post_quantum(&group) && groups.is_whole {
            let remedy = match groups.found.contains(&KemAlg::X25519MLKEM768) {
                true => "Put x25519mlkem768 first among the server's key exchanges",
                false => "Add x25519mlkem768 to the server's key exchanges",
            };
            self.problems.push(format!(
                "A browser gets no post-quantum key exchange, so a quantum computer could later read what is recorded now. {remedy}."
            ));
        }
    }

    pub(super) fn note_leaves(&mut self, leaves: &List<Answer>) {
        let flights = || leaves.found.iter().map(|it| &it.flight);
        let names = Vec::from_iter(flights().map(chain::leaf_name));
        let list = self.listed("leaves", &names, leaves.is_whole);
        self.say("Leaves", list);
        let mut keys = flights().filter_map(|it| it.chain.first()?.info().ok());
        let has_kem = keys.any(|it| it.algorithm.kind() == KeyKind::Kem);
        (self.leaves, self.kemtls) = (names, (has_kem || leaves.is_whole).then_some(has_kem));
        let says = match self.kemtls {
            Some(true) => "Yes, it has a leaf with a KEM key.",
            Some(false) => "No, it has no leaf with a KEM key.",
            None => UNKNOWN,
        };
        self.say("KEMTLS", says);
        self.asks_for_certificate = Some(flights().any(|it| it.asks_for_certificate));
        if self.asks_for_certificate == Some(true) {
            self.say("Clients", "It asks for a client certificate.");
        }
    }

    pub(super) fn note_resumption(&mut self, resumption: &Resumption) {
        self.resumption = resumption.holds();
        let says = match resumption {
            Resumption::Resumes => "Yes, it gives a ticket and resumes with it.".into(),
            Resumption::IgnoresTicket => {
                "No, it gives a ticket but does not resume with it.".into()
            }
            Resumption::NoTicket => "No, it gives no ticket.".into(),
            Resumption::OnlyKemtls => "No, KEMTLS has no tickets.".into(),
            Resumption::Unknown(Some(why)) => format!("Unknown: {}.", shortened(why, 150)),
            Resumption::Unknown(None) => String::from(UNKNOWN),
        };
        self.say("Resumption", says);
    }

    pub(super) fn note_compression(
        &mut self,
        algorithms: &List<(&str, usize)>,
        fault: Option<Fault>,
    ) {
        let names = Vec::from_iter(algorithms.found.iter().map(|it| it.0.to_string()));
        let list = self.listed("compression", &names, algorithms.is_whole);
        self.compression_saves_bytes = algorithms.found.iter().map(|it| it.1).max();
        let says = match self.compression_saves_bytes {
            Some(saved) => format!("Yes, it saves up to {saved} bytes of its chain with {list}"),
            None if algorithms.is_whole => "No, it does not compress its chain.".into(),
            None => UNKNOWN.into(),
        };
        self.say("Compression", says);
        self.compression = names;
        self.problems.extend(fault.map(|fault| {
            format!("The server fails a hello that offers certificate compression, as browsers do: {fault}.")
        }));
    }

    pub(super) fn note_hellos(&mut self, replies: &[Reply; 3]) {
        let large = format!("of {} kB", PADDING / 1000);
        let kinds = [&large, "split between packets", "split between records"];
        let takes = replies.each_ref().map(|reply| match reply {
            Reply::Yes(_) => Some(true),
            Reply::No(_) => Some(false),
            Reply::Unknown => None,
        });
        [
            self.takes_large_hello,
            self.takes_split_hello,
            self.takes_fragmented_hello,
        ] = takes;
        for (wanted, lead) in [
            (Some(true), "It takes"),
            (Some(false), "It fails on"),
            (None, "Unknown for"),
        ] {
            let those = kinds.iter().zip(takes).filter(|it| it.1 == wanted);
            let those = Vec::from_iter(those.map(|it| *it.0));
            let those = match those[..] {
                [] => continue,
                [a, b, c] => format!("{a}, one {b}, and one {c}"),
                _ => those.join(" and one "),
            };
            self.say("ClientHello", format!("{lead} one {those}."));
        }
        for (kind, reply) in kinds.iter().zip(replies) {
            if let Reply::No(fault) = reply {
                self.problems.push(format!(
                    "A ClientHello {kind} breaks the server, or a box in front of it: {fault}. Post-quantum key shares make hellos large, so clients will meet this."
                ));
            }
        }
    }

    /// Shows the first chain, and checks them all.
    pub(super) fn note_chains(&mut self, answers: &[Answer], remote: &Remote) {
        for (at, Answer { flight, .. }) in answers.iter().enumerate() {
            let (faults, leaf) = (
                chain::faults(&flight.chain, remote),
                chain::leaf_name(flight),
            );
            for fault in &faults {
                let why = shortened(&fault.to_string(), LONGEST_FAULT);
                self.problems.push(match fault {
                    _ if chain::is_beyond_kemlab(fault) => format!("kemlab cannot check the {leaf} chain: {why}."),
                    Invalid::UnknownIssuer { subject, issuer } if subject == issuer => format!(
                        "The {leaf} chain is not trusted, as it ends in a self-signed certificate. To trust that, name it with --trust."
                    ),
                    Invalid::UnknownIssuer { .. } => format!(
                        "The {leaf} chain is not trusted: {why}. Name its root with --trust, or have the server send the missing certificate."
                    ),
                    _ => format!("The {leaf} chain is not valid: {why}."),
                });
            }
            if at == 0 {
                let is_invalid = !faults.iter().all(chain::is_beyond_kemlab);
                self.chain_valid = (is_invalid || faults.is_empty()).then_some(!is_invalid);
                self.show_chain(&flight.chain);
            }
        }
    }

    fn show_chain(&mut self, chain: &[Certificate]) {
        let sent = Vec::from_iter(chain.iter().map(Sent::new));
        let verdict = match self.chain_valid {
            Some(true) => format!("is valid for {}", self.name),
            Some(false) => "is not valid".into(),
            None => "cannot be checked".into(),
        };
        let bytes: usize = sent.iter().map(|it| it.bytes).sum();
        self.say("Chain", format!("It has {bytes} bytes, and {verdict}."));
        for (number, it) in (1..=MOST_SHOWN).zip(&sent) {
            let subject = shortened(
                it.subject.as_deref().unwrap_or("Malformed"),
                LONGEST_SUBJECT,
            );
            let key = it.key.as_deref().unwrap_or("unknown key");
            self.say(
                "Chain",
                format!("{number}. {subject}: {key}, {} bytes", it.bytes),
            );
        }
        if sent.len() > MOST_SHOWN {
            self.say(
                "Chain",
                format!("It has {} certificates in all.", sent.len()),
            );
        }
        if let needless @ 1.. = chain::needless_bytes(chain) {
            self.problems.push(format!(
                "The server sends {needless} bytes of roots or repeated certificates, which no client needs. Take them out of its chain."
            ));
        }
        self.chain = sent;
    }

    pub(super) fn note_flight(&mut self, answer: &Answer) {
        let (bytes, window) = (answer.bytes, self.initial_window_bytes);
        self.server_flight_bytes = Some(bytes);
        let (margin, side) = (
            bytes.abs_diff(window),
            if bytes > window { "over" } else { "under" },
        );
        self.say(
            "Flight",
            format!("It has {bytes} bytes, {margin} {side} the usual initial window of {window}."),
        );
        if bytes > window {
            let unless = match self.compression_saves_bytes {
                Some(saved) if saved >= margin => "the client takes compression or ",
                _ => "",
            };
            self.problems.push(format!(
                "The server's flight is {margin} bytes over the usual initial window, which costs a round trip or more unless {unless}its window is larger."
            ));
        }
    }
}
