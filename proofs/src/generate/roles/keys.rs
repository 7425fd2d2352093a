//! A session's keys: those of the schedule, the certified ones, and what the KEMs give.

use super::deployment::Flaw;
use super::session::Session;
use crate::generate::schedule::{Schedule, role_name, stage_name};
use crate::generate::term::{Macro, Symbolic};
use anyhow::{Context, Result};
use kemlab_spec::machine::{self, Epoch, KeyKind, quic};
use kemlab_spec::schedule::{self, Secret};
use kemlab_spec::transcript::{self, Point};
use kemlab_spec::{Mode, Role};

pub(super) fn kind_name(kind: KeyKind) -> &'static str {
    match kind {
        KeyKind::Signature => "'signs'",
        KeyKind::Kem => "'decapsulates'",
    }
}

/// The variable for a role's name.
pub(super) fn name_of(role: Role) -> &'static str {
    match role {
        Role::Client => "$C",
        Role::Server => "$S",
    }
}

impl Session {
    /// The place in the transcript at which the spec finds `point`.
    fn position(&self, point: Point) -> Option<usize> {
        let messages = Vec::from_iter(self.transcript.iter().map(|entry| entry.bytes.clone()));
        transcript::position(self.schedule.mode(), &messages, point)
    }

    /// The transcript of all messages so far.
    pub(super) fn so_far(&self) -> Result<String> {
        let last = self.transcript.last().context("the transcript is empty")?;
        self.get(&last.through)
    }

    /// A secret that the session lacks is the 0-value, as in the spec's `Handshake`.
    fn call(&self, function: &Macro, transcript: &str) -> Result<String> {
        let argument = |&parameter: &&str| match parameter {
            "transcript" => Ok(transcript.to_owned()),
            "hellos" => {
                let hellos = self.position(Point::ServerHello);
                let hellos = hellos.context("a Finished comes before the ServerHello")?;
                self.get(&self.transcript[hellos].through)
            }
            secret => Ok(self.get(secret).unwrap_or("no_secret()".into())),
        };
        let arguments: Result<Vec<_>> = function.parameters.iter().map(argument).collect();
        Ok(format!("{}({})", function.name, arguments?.join(", ")))
    }

    /// The Finished that `sender` would send now.
    pub(super) fn finished(&self, sender: Role) -> Result<String> {
        let function = self.schedule.finished(Symbolic::Sound, sender);
        let mac = self.call(&function, &self.so_far()?)?;
        // Tamarin has a fact of its own called Finished.
        Ok(format!("<'FinishedMessage', {mac}>"))
    }

    pub(super) fn foresees_finished(&self) -> bool {
        self.deployment.over_quic && quic::foresees_finished(self.schedule.mode())
    }

    /// The transcript through `point`, if that is yet to come and the session can compute it.
    fn foreseen(&mut self, point: Point) -> Result<Option<String>> {
        let has = |point| self.position(point).is_some();
        let is_next = point == Point::ServerFinished && has(Point::ClientFinished) && !has(point);
        if !(is_next && self.foresees_finished()) {
            return Ok(None);
        }
        let finished = self.bind("sf", self.finished(Role::Server)?);
        Ok(Some(self.bind(
            "tr_sf",
            format!("<{finished}, {}>", self.so_far()?),
        )))
    }

    /// The variable of a secret, over the transcript as far as the spec has it cover.
    pub(super) fn secret(&mut self, secret: Secret) -> Result<String> {
        // The client sends its early Certificate before it knows the mode.
        let schedule = match secret {
            Secret::ClientEarlyHandshake => Schedule::Full(Mode::Pdk),
            _ => self.schedule,
        };
        let (mode, label) = (schedule.name(), schedule::label(secret));
        let lacking = || format!("a role of {mode} needs {label}, which the spec does not have");
        let function = (schedule.secret(Symbolic::Sound, secret)).with_context(lacking)?;
        let point = schedule::covers(schedule.mode(), secret).with_context(lacking)?;
        let name = stage_name(secret).with_context(lacking)?;
        if let Some(transcript) = self.foreseen(point)? {
            return Ok(self.bind(name, self.call(&function, &transcript)?));
        }
        let mut place = self.position(point).with_context(|| {
            format!(
                "the spec has {} cover the transcript through {point:?}, which a role has not \
                 reached when it needs that secret",
                function.name
            )
        })?;
        let flaw = (self.deployment.flaw, self.role, secret);
        if flaw
            == (
                Some(Flaw::EarlyCut),
                Role::Server,
                Secret::ClientApplication,
            )
        {
            place = place.saturating_sub(1);
        }
        let term = self.call(&function, &self.get(&self.transcript[place].through)?)?;
        Ok(self.bind(name, term))
    }

    /// Puts those of `secrets` that the mode has before the lemmas, with the view as it is now.
    pub(super) fn accept(&mut self, secrets: &[Secret]) -> Result<()> {
        for &secret in secrets {
            let exists = secret == Secret::ClientEarlyHandshake
                || schedule::covers(self.schedule.mode(), secret).is_some();
            if exists && !self.accepted.contains(&secret) {
                self.accepted.push(secret);
                let (key, view) = (self.secret(secret)?, self.view());
                let (role, stage) = (role_name(self.role), stage_name(secret).unwrap_or_default());
                self.conclusion(format!(
                    "!StageKey(~tid, '{role}', '{stage}', {key}, {view})"
                ));
            }
        }
        Ok(())
    }

    /// The secret that protects what `sender` sends in `epoch`.
    pub(super) fn record_key(&mut self, sender: Role, epoch: Epoch) -> Result<Option<String>> {
        let secret = machine::traffic_secret(sender, epoch);
        // No message marks where the early secret is due, since most handshakes have no use for it.
        if secret == Some(Secret::ClientEarlyHandshake) {
            self.accept(&[Secret::ClientEarlyHandshake])?;
        }
        secret.map(|secret| self.secret(secret)).transpose()
    }

    /// Its certified public key. A session picks its name and key when it first needs them.
    pub(super) fn own_key(&mut self, kind: KeyKind) -> String {
        let name = name_of(self.role);
        if !self.has("~sk") {
            self.keep(name, name);
            self.keep("~sk", "~sk");
            self.premise(format!("!Ltk({name}, {}, ~sk)", kind_name(kind)));
            let party = self.bind(role_name(self.role), format!("<{name}, public_key(~sk)>"));
            self.action(format!("Own(~tid, {party})"));
        }
        "public_key(~sk)".into()
    }

    /// From here on, the session takes `role` for the party with this key.
    pub(super) fn identify(&mut self, role: Role, key: &str) -> String {
        self.bind_and_keep(role_name(role), format!("<{}, {key}>", name_of(role)))
    }

    pub(super) fn check_certified(&mut self, role: Role, kind: KeyKind, key: &str) {
        let (name, kind) = (name_of(role), kind_name(kind));
        self.premise(format!("!Pk({name}, {kind}, {key})[no_precomp, -]"));
    }

    /// The post-quantum and the classical part of the key in a variable, as two arguments.
    pub(super) fn parts(&mut self, key: &str) -> String {
        if !self.rule.defines(key) {
            let parts = format!("parts({key}_pq, {key}_ec, {key}_form)");
            self.rule.lets.insert(0, (key.into(), parts));
        }
        format!("{key}_pq, {key}_ec")
    }

    /// Gives the ciphertext and the coins, and keeps the secret as `ss_{which}`.
    pub(super) fn encapsulate(&mut self, which: char, key: &str) -> (String, String) {
        let (secret, coins) = (format!("ss_{which}"), format!("~r_{which}"));
        if self.deployment.unbound {
            // With a ciphertext of no shape, Tamarin would look for every secret in it.
            let shape = format!("kem(to_{which}, ~seed_{which})");
            let ciphertext = self.bind(&format!("ct_{which}"), shape);
            self.premise(format!(
                "Encapsulation({key}, {coins}, {ciphertext}, {secret})[no_precomp, -]"
            ));
            self.action(format!("Wraps({key}, {ciphertext}, {secret})"));
            self.keep(&secret, &secret);
            return (ciphertext, coins);
        }
        let coins = self.fresh(&coins);
        if which == 'e' && self.deployment.negotiates {
            self.bind_and_keep(&secret, coins.clone());
            return (format!("exchange($group, {key}, {coins})"), coins);
        }
        let parts = self.parts(key);
        self.bind_and_keep(&secret, format!("encaps_ss({parts}, {coins})"));
        (format!("encaps_ct({parts}, {coins})"), coins)
    }

    /// Gives the pattern of a ciphertext for `private_key`, and keeps the secret as `ss_{which}`.
    pub(super) fn decapsulate(&mut self, which: char, private_key: &str) -> String {
        let secret = format!("ss_{which}");
        if self.deployment.unbound {
            let ciphertext = format!("ct_{which}");
            let result = format!("public_key({private_key}), {ciphertext}, {secret}");
            self.premise(format!("!Unwrapped({result})[no_precomp, -]"));
            self.action(format!("Unwraps({result})"));
            self.keep(&secret, &secret);
            return ciphertext;
        }
        if which == 'e' && self.deployment.negotiates {
            self.keep(&secret, &secret);
            return format!("exchange($group, public_key({private_key}), {secret})");
        }
        let contents = format!("{private_key}, {which}_pq, {which}_ec");
        self.bind_and_keep(&secret, format!("decaps({contents})"));
        format!("ciphertext({contents}, {which}_form)")
    }

    /// Encapsulates to the certified key of `holder`, and gives the ciphertext.
    pub(super) fn encapsulate_to(&mut self, holder: Role, key: &str) -> Result<String> {
        let (which, party) = (letter(holder), self.party(holder));
        let (ciphertext, coins) = self.encapsulate(which, key);
        let secret = self.get(&format!("ss_{which}"))?;
        self.action(format!("Encapsulated(~tid, {party}, {secret})"));
        self.conclusion(format!("!Coins(~tid, {party}, {coins})"));
        Ok(ciphertext)
    }
}

/// What ends the names of a role's secret and messages, as in `ss_s` and `cert_c`.
pub(super) fn letter(role: Role) -> char {
    match role {
        Role::Client => 'c',
        Role::Server => 's',
    }
}
