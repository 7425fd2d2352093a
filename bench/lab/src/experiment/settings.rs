//! The one table of settings, from which both the flags and the keys of experiment files come.

use std::collections::BTreeMap;

use kemlab_crypto::KeyAlg;
use kemlab_tls::CipherSuite;

use super::cell::Cipher;
use super::draft::Draft;
use super::lists::{self, Takes};
use super::values::{
    self, BYTES, MEGABITS, MILLISECONDS, PERCENT, PLAIN, SECONDS, number, quoted, whole, yes_or_no,
};

/// What a setting describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group {
    /// The protocol and the algorithms.
    Algorithms,
    /// The rest of the handshake.
    Handshake,
    /// The network.
    Network,
    /// How many clients there are, and how many handshakes they make.
    Sampling,
    /// The run as a whole. These take one value.
    Run,
}

/// A flag of `kemlab bench`, and a key of an experiment file.
#[derive(Debug)]
pub struct Setting {
    /// The name, without dashes in front.
    pub name: &'static str,
    /// What its value is called in the help. It is [`Setting::SWITCH`] if the bare flag means yes.
    pub value_name: &'static str,
    /// One line of help.
    pub help: &'static str,
    /// What it describes.
    pub group: Group,
    apply: Apply,
}

type Apply = fn(&mut Draft, &str) -> Result<(), String>;

const fn setting(
    group: Group,
    name: &'static str,
    value_name: &'static str,
    help: &'static str,
    apply: Apply,
) -> Setting {
    Setting {
        name,
        value_name,
        help,
        group,
        apply,
    }
}

fn parse<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

fn key_name(text: &str) -> Result<String, String> {
    parse::<KeyAlg>(text).map(|_| text.to_owned())
}

/// Also by the longer names that `server` and `client` take.
fn cipher(text: &str) -> Result<Cipher, String> {
    match text.parse() {
        Ok(CipherSuite::Aes128GcmSha256) => Ok(Cipher::Aes128),
        Ok(CipherSuite::Aes256GcmSha384) => Ok(Cipher::Aes256),
        Ok(CipherSuite::ChaCha20Poly1305Sha256) => Ok(Cipher::Chacha20),
        _ => parse(text),
    }
}

use Group::{Algorithms, Handshake, Network, Run, Sampling};

/// Every setting. In a grid, later ones vary faster.
#[rustfmt::skip]
pub static SETTINGS: &[Setting] = &[
    setting(Algorithms, "label", "TEXT", "A name for the handshake in tables and plots",
        |d, v| parse(v).map(|v| d.label = Some(v))),
    setting(Algorithms, "protocol", "LIST", "tls13, tls13-cached, kemtls or kemtls-pdk [default: as the leaf's kind implies]",
        |d, v| parse(v).map(|v| d.protocol = Some(v))),
    setting(Algorithms, "kex", "LIST", "The ephemeral KEM [default: mlkem768]",
        |d, v| parse(v).map(|v| d.kex = Some(v))),
    setting(Algorithms, "leaf", "LIST", "The server's key [default: mldsa44, or for KEMTLS the key exchange's KEM]",
        |d, v| key_name(v).map(|v| d.leaf = Some(v))),
    setting(Algorithms, "ca", "LIST", "The signature of both issuers [default: the leaf's, or mldsa44]",
        |d, v| parse(v).map(|v| (d.intermediate, d.root) = (Some(v), Some(v)))),
    setting(Algorithms, "intermediate", "LIST", "The intermediate's signature [default: that of --ca, or else of --root]",
        |d, v| parse(v).map(|v| d.intermediate = Some(v))),
    setting(Algorithms, "root", "LIST", "The root's signature [default: that of --ca, or else the intermediate's]",
        |d, v| parse(v).map(|v| d.root = Some(v))),
    setting(Algorithms, "client-leaf", "LIST", "The client's key, for mutual authentication, or none",
        |d, v| (values::fold(v) != "none").then(|| key_name(v)).transpose().map(|v| d.client_leaf = Some(v))),
    setting(Handshake, "client-issuer", "LIST", "The signature of the client's issuers; turns on mutual authentication [default: the intermediate's]",
        |d, v| parse(v).map(|v| d.client_issuer = Some(v))),
    setting(Handshake, "chain", "LIST", "full sends the intermediate; leaf trusts it as the root [default: full]",
        |d, v| parse(v).map(|v| d.chain = Some(v))),
    setting(Handshake, "client-chain", "LIST", "leaf sends the client's certificate alone; full adds an intermediate [default: leaf]",
        |d, v| parse(v).map(|v| d.client_chain = Some(v))),
    setting(Handshake, "cipher", "LIST", "aes128, aes256 or chacha20 [default: aes128]",
        |d, v| cipher(v).map(|v| d.cipher = Some(v))),
    setting(Handshake, "ocsp", Setting::SWITCH, "Staple an OCSP response, of its size under the intermediate's signature",
        |d, v| yes_or_no(v).map(|v| d.ocsp = v)),
    setting(Handshake, "scts", "LIST", "Send this many certificate timestamps, of their size under that signature [default: 0]",
        |d, v| whole(v, &PLAIN, 0..=8).map(|v| d.scts = v)),
    setting(Handshake, "resume", Setting::SWITCH, "Resume an earlier TLS 1.3 session",
        |d, v| yes_or_no(v).map(|v| d.resume = v)),
    setting(Handshake, "response", "LIST", "The bytes in the server's response, as in 2MB [default: 16]",
        |d, v| whole(v, &BYTES, 1..=64_000_000).map(|v| d.response_bytes = Some(v))),

    setting(Network, "rtt", "LIST", "The round trip in ms, as in 31ms or 0.2s [default: 30.9]",
        |d, v| number(v, &MILLISECONDS, 0.0..=60_000.0).map(|v| d.conditions.rtt_ms = v)),
    setting(Network, "rate", "LIST", "The rate each way in Mbit/s, as in 1gbit or 256kbit [default: 1000]",
        |d, v| number(v, &MEGABITS, 0.001..=1e6).map(|v| d.conditions.rate_mbit = v)),
    setting(Network, "loss-unit", "LIST", "Lose each packet, or each flight whole [default: packet]",
        |d, v| parse(v).map(|v| d.conditions.loss_unit = v)),
    setting(Network, "loss", "LIST", "The loss each way in percent, as in 2% [default: 0]",
        |d, v| number(v, &PERCENT, 0.0..=99.9).map(|v| d.conditions.loss_percent = v)),
    setting(Network, "loss-burst", "LIST", "The mean length of a run of losses [default: 1, independent]",
        |d, v| number(v, &PLAIN, 1.0..=1000.0).map(|v| d.conditions.loss_burst = v)),
    setting(Network, "jitter", "LIST", "Vary each one-way delay by up to this many ms either way [default: 0]",
        |d, v| number(v, &MILLISECONDS, 0.0..=30_000.0).map(|v| d.conditions.jitter_ms = v)),
    setting(Network, "initial-window", "LIST", "TCP's initial window, in segments [default: 10]",
        |d, v| whole(v, &PLAIN, 1..=1000).map(|v| d.conditions.initial_window = v)),
    setting(Network, "receive-window", "LIST", "The client's first receive window, as in 16kB [default: Linux's 64 kB, or what the initial window needs]",
        |d, v| whole(v, &BYTES, 1024..=16_000_000).map(|v| d.conditions.receive_window = Some(v))),
    setting(Network, "mtu", "LIST", "The largest IP packet, in bytes [default: 1500]",
        |d, v| whole(v, &BYTES, 576..=16_000).map(|v| d.conditions.mtu = v as u16)),
    setting(Network, "congestion", "LIST", "cubic, reno or bbr [default: cubic]",
        |d, v| parse(v).map(|v| d.conditions.congestion = v)),

    setting(Sampling, "share", "LIST", "This many back-to-back clients share the rate [default: 1]",
        |d, v| whole(v, &PLAIN, 1..=1000).map(|v| d.conditions.share = v)),
    setting(Sampling, "start", "LIST", "Those clients start spread over one handshake's time, or together [default: spread]",
        |d, v| parse(v).map(|v| d.conditions.start = v)),
    setting(Sampling, "samples", "N", "Handshakes per cell [default: 100]",
        |d, v| whole(v, &PLAIN, 1..=1_000_000_000).map(|v| d.samples = Some(v))),

    setting(Run, "seed", "N", "The seed of the loss pattern [default: 1]",
        |d, v| v.parse().map(|v| d.run.seed = v).map_err(|_| format!("{} is not a whole number from 0 to 2^64 - 1", quoted(v)))),
    setting(Run, "timeout", "TIME", "Count a handshake as failed after this many seconds [default: 60]",
        |d, v| number(v, &SECONDS, 0.001..=3600.0).map(|v| d.run.timeout_s = v)),
    setting(Run, "syn-linear-timeouts", "N", "How often a SYN is resent a second apart before the pauses double [default: 4]",
        |d, v| whole(v, &PLAIN, 0..=127).map(|v| d.run.syn_linear_timeouts = v as u8)),
];

impl Setting {
    /// The `value_name` of a setting that is yes or no.
    pub const SWITCH: &str = "YES,NO";

    /// The items of a comma-separated list, each checked.
    fn items(&self, text: &str) -> Result<Vec<String>, String> {
        if self.name == "label" {
            return Ok(vec![text.to_owned()]);
        }
        let check = |item: &str| (self.apply)(&mut Draft::default(), item);
        lists::items(text, self.takes(), check)
    }

    /// A note for a value that is taken as a list, though its writer may have meant one number.
    pub fn doubt(&self, text: &str) -> Option<String> {
        lists::doubt(text, self.takes())
    }

    fn takes(&self) -> Takes {
        match self.name {
            "response" | "receive-window" => Takes::Sizes,
            _ if self.takes_list() => Takes::List,
            _ => Takes::One,
        }
    }

    fn takes_list(&self) -> bool {
        [Self::SWITCH, "LIST"].contains(&self.value_name)
    }

    pub(super) fn is_of_handshake(&self) -> bool {
        matches!(self.group, Algorithms | Handshake)
    }

    pub(super) fn is_of_network(&self) -> bool {
        matches!(self.group, Network | Sampling)
    }
}

/// Values for some of the [`SETTINGS`], each a list.
#[derive(Debug, Clone, Default)]
pub struct Settings(BTreeMap<usize, Vec<String>>);

pub(super) fn position(name: &str) -> Option<usize> {
    SETTINGS
        .iter()
        .position(|setting| values::fold(setting.name) == values::fold(name))
}

impl Settings {
    /// Adds a value, or a comma-separated list of them, to the setting `name`.
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), String> {
        let at = position(name).ok_or_else(|| format!("there is no setting {}", quoted(name)))?;
        let items = SETTINGS[at].items(text)?;
        if items.is_empty() {
            return Err("no value is given".into());
        }
        let list = self.0.entry(at).or_default();
        list.extend(items);
        if list.len() > 1 && !SETTINGS[at].takes_list() {
            return Err("it takes one value, not a list".into());
        }
        Ok(())
    }

    /// Settings from pairs of a name and a list.
    pub fn of(pairs: &[(&str, &str)]) -> crate::Result<Self> {
        let mut settings = Self::default();
        for (name, text) in pairs {
            settings
                .add(name, text)
                .map_err(|why| crate::Error::Usage(format!("--{name}: {why}")))?;
        }
        Ok(settings)
    }

    /// Whether `name` has a value.
    pub fn has(&self, name: &str) -> bool {
        position(name).is_some_and(|at| self.0.contains_key(&at))
    }

    /// Whether any setting of `group` has a value.
    pub fn has_any(&self, group: Group) -> bool {
        self.0.keys().any(|&at| SETTINGS[at].group == group)
    }

    /// These settings, with those of `above` in their place wherever it has any.
    pub fn under(&self, above: &Self) -> Self {
        let mut merged = self.0.clone();
        if above.has("ca") {
            merged.retain(|&at, _| !["intermediate", "root"].contains(&SETTINGS[at].name));
        }
        merged.extend(above.0.clone());
        Self(merged)
    }

    pub(super) fn remove(&mut self, name: &str) {
        self.0.retain(|&at, _| SETTINGS[at].name != name);
    }

    fn lists(
        &self,
        wanted: fn(&Setting) -> bool,
    ) -> impl Iterator<Item = (&Setting, &Vec<String>)> {
        self.0
            .iter()
            .map(|(&at, list)| (&SETTINGS[at], list))
            .filter(move |(setting, _)| wanted(setting))
    }

    /// How many drafts [`Self::expand`] gives; a float, since it may be past any integer.
    pub(super) fn combinations(&self, wanted: fn(&Setting) -> bool) -> f64 {
        self.lists(wanted)
            .map(|(_, list)| list.len() as f64)
            .product()
    }

    /// Every combination of the values of the `wanted` settings.
    pub(super) fn expand(&self, wanted: fn(&Setting) -> bool) -> Vec<Draft> {
        self.lists(wanted)
            .fold(vec![Draft::default()], |drafts, (setting, list)| {
                let with = |draft: &Draft, value: &String| {
                    let mut draft = draft.clone();
                    (setting.apply)(&mut draft, value)
                        .expect("a value is checked when it is added");
                    draft
                };
                drafts
                    .iter()
                    .flat_map(|draft| list.iter().map(move |value| with(draft, value)))
                    .collect()
            })
    }
}
