//! The terms of the hellos. They have only the fields that their deployment uses.

use super::deployment::Flaw;
use super::keys::kind_name;
use super::rule::tuple;
use super::session::Session;
use crate::generate::schedule::Schedule;
use anyhow::Result;
use kemlab_spec::machine::client::Stored;
use kemlab_spec::machine::{self, ClientHello, KeyKind, Offer, ServerHello};
use kemlab_spec::{Mode, Role};

const NONE: &str = "'none'";

pub(super) fn flag(is_set: bool, name: &str) -> String {
    match is_set {
        true => format!("'{name}'"),
        false => NONE.into(),
    }
}

/// What stands for a Certificate that the client has cached.
pub(super) fn fingerprint(key: &str) -> String {
    format!("hash(<'Certificate', $S, 'signs', {key}>)")
}

impl Session {
    fn hello_term(&mut self, fields: Vec<String>, binder: Option<&str>) -> Result<String> {
        let fields = [vec!["'ClientHello'".into()], fields].concat();
        if self.deployment.stored != Stored::Ticket {
            return Ok(tuple(&fields));
        }
        let truncated = self.bind("truncated", tuple(&fields));
        let covered = Vec::from_iter([truncated.clone()].into_iter().chain(self.so_far()));
        let binder = match binder {
            Some(other) => other.into(),
            None => format!("psk_binder({}, {})", self.get("psk")?, tuple(&covered)),
        };
        Ok(format!("<'ClientHello', {binder}, {truncated}>"))
    }

    /// The client's ClientHello, the first or the second.
    pub(super) fn make_client_hello(&mut self, hello: ClientHello) -> Result<String> {
        let is_first = self.transcript.is_empty();
        if is_first {
            self.keep("$S", "$S");
            self.action(match self.deployment.flaw {
                Some(Flaw::AnyName) => "Expects(~tid, $Meant)".into(),
                _ => "Expects(~tid, $S)".into(),
            });
        }
        let ephemeral = self.fresh("~e");
        self.keep("~e", &ephemeral);
        self.conclusion(format!("!Ephemeral(~tid, {ephemeral})"));
        let share = format!("public_key({ephemeral})");
        let mut fields = Vec::new();
        if self.deployment.negotiates {
            if is_first {
                for list in ["$kinds", "$groups", "$shared"] {
                    self.keep(list, list);
                }
                self.action("Proposes(~tid, $kinds, $groups, $shared)".into());
            }
            self.action(format!("Shares(~tid, {share})"));
            fields.extend(["$kinds".into(), "$groups".into(), self.get("$shared")?]);
        } else {
            fields.push("$offers".into());
            self.conclusion(format!("!PrivateKey({ephemeral})"));
        }
        fields.push(share);
        let mut binder = Some(NONE);
        match self.deployment.stored {
            Stored::ServerKey => {
                fields.push(match hello.stored_auth_key {
                    Offer::Absent => NONE.into(),
                    _ => self.offer_stored_key()?,
                });
                fields.push(flag(hello.early_auth, "early_auth"));
                self.tags.extend(hello.early_auth.then_some("early"));
            }
            Stored::CachedCertificate if hello.cached_info != Offer::Absent => {
                if !self.has("cached") {
                    self.keep("cached", "cached");
                    self.check_certified(Role::Server, KeyKind::Signature, "cached");
                    self.action("Offers(~tid, <$S, cached>)".into());
                }
                self.tags.push("offering");
                fields.push(fingerprint("cached"));
            }
            Stored::Ticket if hello.psk != Offer::Absent => {
                self.take_ticket();
                self.tags.push("offering");
                fields.push("$ticket".into());
                binder = None;
            }
            Stored::Nothing => {}
            _ => fields.push(NONE.into()),
        }
        self.hello_term(fields, binder)
    }

    fn offer_stored_key(&mut self) -> Result<String> {
        self.check_certified(Role::Server, KeyKind::Kem, "key");
        let server = self.identify(Role::Server, "key");
        self.action(format!("Offers(~tid, {server})"));
        self.tags.push("offering");
        let ciphertext = self.encapsulate_to(Role::Server, "key")?;
        Ok(format!("<hash({server}), {ciphertext}>"))
    }

    /// With its PSK, a ticket holds the parties of the session that it came from.
    fn take_ticket(&mut self) {
        if !self.has("psk") {
            let role = crate::generate::schedule::role_name(self.role);
            let server = self.identify(Role::Server, "key");
            self.premise(format!(
                "!Ticket('{role}', $ticket, psk, {server}, client)[no_precomp, -]"
            ));
            for slot in ["$ticket", "psk", "client"] {
                self.keep(slot, slot);
            }
        }
    }

    /// The server's pattern for all of `hellos`. A field in which they differ may be anything, which
    /// gives the attacker no less than the spec does.
    pub(super) fn client_hello_pattern(&mut self, hellos: &[ClientHello]) -> Result<String> {
        let all = |holds: fn(&ClientHello) -> bool| hellos.iter().all(holds);
        let mut fields = Vec::new();
        if self.deployment.negotiates {
            if !self.has("$supported") {
                self.keep("$supported", "$supported");
                self.action("Supports(~tid, $supported)".into());
            }
            self.action("Chooses($supported, $groups, $shared, $group)".into());
            for (is_needed, check) in [
                (all(|it| it.key_share), "HasShare($shared, $group)"),
                (all(|it| !it.key_share), "LacksShare($shared, $group)"),
            ] {
                self.rule.actions.extend(is_needed.then(|| check.into()));
            }
            for (is_needed, kind) in [
                (all(|it| it.accepts_signature), KeyKind::Signature),
                (all(|it| it.accepts_kem), KeyKind::Kem),
            ] {
                // A request for a retry reveals no key, so one rule serves for both kinds.
                if is_needed && all(|it| it.key_share) {
                    self.action(format!("Lists($kinds, {})", kind_name(kind)));
                }
            }
            fields.extend(["$kinds", "$groups", "$shared"].map(String::from));
        } else {
            fields.push("$offers".into());
        }
        fields.push("share".into());
        let mut binder = Some("binder");
        match self.deployment.stored {
            Stored::ServerKey => {
                fields.push(match all(|it| it.stored_auth_key == Offer::Usable) {
                    true => {
                        let key = self.own_key(KeyKind::Kem);
                        let server = self.identify(Role::Server, &key);
                        format!("<hash({server}), {}>", self.decapsulate('s', "~sk"))
                    }
                    false => "stored_auth_key".into(),
                });
                fields.push(match (all(|it| it.early_auth), all(|it| !it.early_auth)) {
                    (false, false) => "early_auth".into(),
                    (is_set, _) => flag(is_set, "early_auth"),
                });
            }
            Stored::CachedCertificate if all(|it| it.cached_info == Offer::Usable) => {
                self.tags.push("cached");
                fields.push(fingerprint(&self.own_key(KeyKind::Signature)));
            }
            Stored::CachedCertificate => fields.push("cached_info".into()),
            Stored::Ticket => {
                if all(|it| it.psk == Offer::Usable) {
                    self.take_ticket();
                    binder = binder.filter(|_| !all(|it| it.binder_valid));
                }
                fields.push("$ticket".into());
            }
            _ => {}
        }
        self.hello_term(fields, binder)
    }

    /// Drops what the server's answer leaves out of the transcript, and a stored key that it declines.
    pub(super) fn settle_stored_key(&mut self) {
        let mode = self.schedule.mode();
        (self.transcript).retain(|entry| machine::in_transcript(mode, entry.epoch));
        if mode != Mode::Pdk && self.has("ss_s") {
            self.tags.push("declined");
            self.tags.extend(self.has("client").then_some("early"));
            self.forget(&["ss_s", "server", "client", "$C", "~sk", "tr_cert_c"]);
        }
    }

    pub(super) fn retry_request(&mut self) -> String {
        if self.role == Role::Client {
            self.action("TakesRetry($groups, $shared, $group)".into());
            self.keep("$shared", "$group");
        }
        self.action("Retries(~tid)".into());
        "<'HelloRetryRequest', $group>".into()
    }

    /// The ServerHello, as the server makes it or the client takes it.
    pub(super) fn server_hello(&mut self, taken: ServerHello) -> Result<String> {
        let mut fields = vec!["'ServerHello'".to_owned()];
        // Elsewhere the ciphertext is fresh, and the hellos need no random.
        if self.deployment.unbound {
            fields.push(match self.role {
                Role::Server => self.fresh("~random"),
                Role::Client => "random".into(),
            });
        }
        if self.deployment.negotiates {
            fields.push("$group".into());
            self.action("Group(~tid, $group)".into());
            self.action(match self.role {
                Role::Server => "Answers(~tid, $kinds, $groups, share)".into(),
                Role::Client => "TakesGroup($shared, $group)".into(),
            });
        }
        fields.push(match self.role {
            Role::Server => {
                let (ciphertext, coins) = self.encapsulate('e', "share");
                self.conclusion(format!("!Ephemeral(~tid, {coins})"));
                ciphertext
            }
            Role::Client => self.decapsulate('e', "~e"),
        });
        match self.deployment.stored {
            Stored::ServerKey => {
                fields.push(flag(taken.stored_auth_key, "stored_auth_key"));
                fields.push(flag(taken.early_auth, "early_auth"));
                if !taken.stored_auth_key {
                    self.action("WithoutStoredKey(~tid)".into());
                }
            }
            Stored::Ticket => fields.push(flag(taken.psk, "pre_shared_key")),
            _ => self.tags.extend(self.has("cached").then_some("offering")),
        }
        if taken.psk {
            self.schedule = Schedule::Resumed;
            let (psk, [server, client]) = (
                self.get("psk")?,
                [Role::Server, Role::Client].map(|it| self.party(it)),
            );
            self.action(format!("Resumes(~tid, {psk}, <{server}, {client}>)"));
        } else if self.has("psk") {
            self.forget(&["psk", "server", "client"]);
            self.tags.push("declined");
        }
        self.action(format!("Exchanged(~tid, {})", self.get("ss_e")?));
        Ok(tuple(&fields))
    }
}
