//! Gives each of the spec's messages its term, its record and its place in the transcript.

use super::deployment::Flaw;
use super::hellos::{fingerprint, flag};
use super::keys::{kind_name, letter, name_of};
use super::session::{Entry, Record, Session, other};
use crate::generate::schedule::role_name;
use anyhow::{Result, bail};
use kemlab_spec::Role;
use kemlab_spec::machine::client::Stored;
use kemlab_spec::machine::{self, Certificate, ClientHello, Epoch, KeyKind, Message};
use kemlab_spec::schedule::Secret::{self, *};
use kemlab_spec::transcript::{self, kind};

/// A message's variable, its name in RFC 8446 or the AuthKEM draft, and its type.
fn describe(message: Message, sender: Role) -> Result<(&'static str, &'static str, u8)> {
    let by = |client, server| match sender {
        Role::Client => client,
        Role::Server => server,
    };
    Ok(match message {
        Message::ClientHello(_) => ("ch", "ClientHello", kind::CLIENT_HELLO),
        Message::HelloRetryRequest => ("hrr", "HelloRetryRequest", kind::SERVER_HELLO),
        Message::ServerHello(_) => ("sh", "ServerHello", kind::SERVER_HELLO),
        Message::EncryptedExtensions { .. } => {
            ("ee", "EncryptedExtensions", kind::ENCRYPTED_EXTENSIONS)
        }
        Message::CertificateRequest => ("cr", "CertificateRequest", kind::CERTIFICATE_REQUEST),
        Message::Certificate(_) => (by("cert_c", "cert_s"), "Certificate", kind::CERTIFICATE),
        Message::CertificateVerify { .. } => (
            by("cv_c", "cv_s"),
            "CertificateVerify",
            kind::CERTIFICATE_VERIFY,
        ),
        // It is named for the key that it is for, as its secret is.
        Message::KemEncapsulation => (
            by("ke_s", "ke_c"),
            "KEMEncapsulation",
            kind::KEM_ENCAPSULATION,
        ),
        Message::Finished { .. } => (by("cf", "sf"), "Finished", kind::FINISHED),
        Message::NewSessionTicket => ("nst", "NewSessionTicket", 0),
        Message::KeyUpdate { .. } | Message::ApplicationData => {
            bail!("the spec has {message:?} in a handshake")
        }
    })
}

/// A message on its way.
pub(super) struct Passing<'a> {
    pub(super) sender: Role,
    pub(super) epoch: Epoch,
    pub(super) message: Message,
    /// The variable of the secret that protects it.
    pub(super) key: Option<String>,
    /// For a ClientHello that is received, all those that lead to the same step.
    pub(super) hellos: &'a [ClientHello],
}

impl Session {
    pub(super) fn send(&mut self, epoch: Epoch, message: Message) -> Result<()> {
        let key = self.record_key(self.role, epoch)?;
        self.pass(&Passing {
            sender: self.role,
            epoch,
            message,
            key,
            hellos: &[],
        })
    }

    /// Sends or receives a message.
    pub(super) fn pass(&mut self, passing: &Passing) -> Result<()> {
        let &Passing {
            sender, message, ..
        } = passing;
        let (name, title, kind) = describe(message, sender)?;
        if kind == kind::SERVER_HELLO {
            self.settle_stored_key();
        }
        let before = self.so_far();
        let term = self.term(passing)?;
        let variable = self.bind(name, term);
        let is_proof = [kind::CERTIFICATE_VERIFY, kind::FINISHED].contains(&kind);
        self.add_to_record(passing, (variable.clone(), title), is_proof);
        let is_foreseen = kind == kind::FINISHED && self.foresees_finished();
        // The early Certificate goes in until the server's answer says otherwise.
        if passing.epoch != Epoch::EarlyHandshake
            && !is_foreseen
            && !machine::in_transcript(self.schedule.mode(), passing.epoch)
        {
            return Ok(());
        }
        if !is_proof && kind != kind::CERTIFICATE {
            self.seen.insert(0, variable.clone());
        }
        self.add_to_transcript(passing, &variable)?;
        self.tell_the_lemmas(passing, &variable, before)
    }

    fn add_to_record(
        &mut self,
        passing: &Passing,
        message: (String, &'static str),
        is_alone: bool,
    ) {
        let records = match passing.sender == self.role {
            true => &mut self.written,
            false => &mut self.read,
        };
        match records.last_mut() {
            Some(last) if last.key == passing.key && !last.is_closed && !is_alone => {
                last.messages.push(message);
            }
            _ => records.push(Record {
                key: passing.key.clone(),
                messages: vec![message],
                is_closed: is_alone || passing.key.is_none(),
            }),
        }
    }

    fn add_to_transcript(&mut self, passing: &Passing, variable: &str) -> Result<()> {
        let (name, _, kind) = describe(passing.message, passing.sender)?;
        let (mut body, mut through) = (Vec::new(), format!("tr_{name}"));
        match (self.so_far(), passing.message) {
            (Err(_), _) => through = name.into(),
            (Ok(earlier), Message::HelloRetryRequest) => {
                body = [vec![3, 3], transcript::retry_random()].concat();
                self.bind_and_keep(&through, format!("after_retry({earlier}, {variable})"));
            }
            (Ok(earlier), _) => {
                self.bind_and_keep(&through, format!("<{variable}, {earlier}>"));
            }
        }
        self.transcript.push(Entry {
            name,
            bytes: transcript::message(kind, &body),
            epoch: passing.epoch,
            through,
        });
        match passing.message {
            Message::ClientHello(_) => self.keep("ch", variable),
            Message::HelloRetryRequest => self.forget(&["ch"]),
            _ => {}
        }
        Ok(())
    }

    fn term(&mut self, passing: &Passing) -> Result<String> {
        let (sender, is_own) = (passing.sender, passing.sender == self.role);
        Ok(match passing.message {
            Message::ClientHello(hello) if is_own => self.make_client_hello(hello)?,
            Message::ClientHello(_) => self.client_hello_pattern(passing.hellos)?,
            Message::HelloRetryRequest => self.retry_request(),
            Message::ServerHello(taken) => self.server_hello(taken)?,
            Message::EncryptedExtensions { cached_info } => match self.deployment.stored {
                Stored::CachedCertificate => {
                    let echo = flag(cached_info, "cached_info");
                    format!("<'EncryptedExtensions', $options, {echo}>")
                }
                _ => "<'EncryptedExtensions', $options>".into(),
            },
            Message::CertificateRequest => "<'CertificateRequest', $accepted>".into(),
            Message::Certificate(held) => {
                format!("<'Certificate', {}>", self.certificate(passing, held)?)
            }
            Message::CertificateVerify { valid } => {
                format!("<'CertificateVerify', {}>", self.signature(sender, valid)?)
            }
            Message::KemEncapsulation => {
                let ciphertext = match is_own {
                    true => self.encapsulate_to(other(sender), &self.get("key")?)?,
                    false => self.decapsulate(letter(self.role), &self.get("~sk")?),
                };
                format!("<'KEMEncapsulation', {ciphertext}>")
            }
            Message::Finished { valid: true } => self.finished(sender)?,
            Message::Finished { valid: false } => {
                self.tags.push("unchecked");
                "<'FinishedMessage', anything>".into()
            }
            _ => self.ticket(is_own)?,
        })
    }

    fn certificate(&mut self, passing: &Passing, held: Certificate) -> Result<String> {
        let (sender, is_own) = (passing.sender, passing.sender == self.role);
        let mut key = match held {
            Certificate::Empty => {
                self.tags.push("without_key");
                return Ok("'empty'".into());
            }
            Certificate::Chain(kind) if is_own => self.own_key(kind),
            Certificate::Cached if is_own => self.own_key(KeyKind::Signature),
            Certificate::Cached => self.get("cached")?,
            Certificate::Chain(_) | Certificate::Invalid => self.variable("key"),
        };
        if held == Certificate::Cached
            && self.deployment.flaw == Some(Flaw::UncheckedCache)
            && !is_own
        {
            key = "key".into();
            self.premise("In(key)".into());
        }
        if !is_own {
            self.keep("key", &key);
        }
        self.identify(sender, &key);
        let name = name_of(sender);
        let kind = match held {
            Certificate::Chain(kind) => kind,
            Certificate::Cached => {
                self.tags.push("cached");
                self.action("UsesCache(~tid)".into());
                return Ok(fingerprint(&self.get("cached").unwrap_or(key)));
            }
            _ => {
                self.tags.push("unchecked");
                return Ok(format!("$Any, $kind, {key}"));
            }
        };
        if !is_own {
            self.tags.extend(self.has("cached").then_some("stale"));
            self.check_certified(sender, kind, &key);
        }
        let chain = format!("{name}, {}, {key}", kind_name(kind));
        if (sender, kind) != (Role::Client, KeyKind::Kem) {
            return Ok(chain);
        }
        // A fresh value stands for what the Certificate would tell of a client that has yet to see
        // a Finished.
        if !is_own {
            return Ok(format!("{chain}, id"));
        }
        let (id, server) = (self.fresh("~id"), self.party(Role::Server));
        let (stage, key) = match &passing.key {
            Some(key) => (key.as_str(), key.as_str()),
            None => ("none", "'none'"),
        };
        self.action(format!("Identity(~tid, {server}, '{stage}', {key}, {id})"));
        Ok(format!("{chain}, {id}"))
    }

    fn signature(&mut self, signer: Role, valid: bool) -> Result<String> {
        let content = format!("signed_by_{}({})", role_name(signer), self.so_far()?);
        if signer == self.role {
            return Ok(format!("signature({content}, {})", self.get("~sk")?));
        }
        if valid {
            let key = self.parts(&self.get("key")?);
            self.action(format!(
                "Equal(verification(sig_pq, sig_ec, {content}, {key}), valid())"
            ));
        } else {
            self.tags.push("unchecked");
        }
        Ok("signature_parts(sig_pq, sig_ec)".into())
    }

    fn ticket(&mut self, is_own: bool) -> Result<String> {
        let nonce = match is_own {
            true => self.fresh("~nonce"),
            false => "nonce".into(),
        };
        let secret = self.secret(Resumption)?;
        let psk = self.bind("new_psk", format!("ticket_psk({secret}, {nonce})"));
        let [server, client] = [Role::Server, Role::Client].map(|it| self.party(it));
        let role = role_name(self.role);
        self.action(format!(
            "Keeps(~tid, '{role}', {psk}, <{server}, {client}>)"
        ));
        self.action(format!("Derives(~tid, {})", self.get("ss_e")?));
        if let Ok(old) = self.get("psk") {
            self.action(format!("Renews(~tid, {old}, <{server}, {client}>)"));
        }
        self.conclusion(format!(
            "!Ticket('{role}', $new_ticket, {psk}, {server}, {client})"
        ));
        Ok(format!("<'NewSessionTicket', $new_ticket, {nonce}>"))
    }

    /// The actions that the lemmas speak of, and the point at which each stage's secrets are due.
    /// These are part of the promises, and so must not follow the spec's cuts.
    fn tell_the_lemmas(
        &mut self,
        passing: &Passing,
        variable: &str,
        before: Result<String>,
    ) -> Result<()> {
        let is_own = passing.sender == self.role;
        let due: &[Secret] = match (passing.message, passing.sender) {
            (Message::ClientHello(_), _) if is_own => {
                self.action(format!("Sent(~tid, {variable})"));
                &[]
            }
            (Message::ServerHello(_), _) => {
                let hello = self.get("ch")?;
                let hellos = format!("<{variable}, {hello}>");
                self.rule.actions.extend(match is_own {
                    true => vec![
                        format!("Took(~tid, {hello})"),
                        format!("Sent(~tid, {hellos})"),
                    ],
                    false => vec![format!("Took(~tid, {hellos})")],
                });
                &[ClientHandshake, ServerHandshake]
            }
            (Message::Certificate(_), _) if !is_own && passing.epoch == Epoch::EarlyHandshake => {
                self.action(format!(
                    "TookFirstFlight(~tid, <{variable}, {}>)",
                    self.get("ch")?
                ));
                &[]
            }
            (Message::KemEncapsulation, Role::Client) if !self.deployment.over_quic => {
                &[ClientAuthenticatedHandshake, ServerAuthenticatedHandshake]
            }
            (Message::Finished { .. }, sender) => {
                self.agree(sender, before?)?;
                match sender {
                    Role::Client if !self.foresees_finished() => &[ClientApplication],
                    _ => &[ClientApplication, ServerApplication, Exporter],
                }
            }
            _ => &[],
        };
        self.accept(due)
    }

    fn agree(&mut self, sender: Role, before: String) -> Result<()> {
        // No traffic secret covers a Finished that comes after all are due, so the peers must agree
        // on that one as part of the transcript.
        let transcript = match self.accepted.contains(&ServerApplication) {
            true => self.so_far()?,
            false => before,
        };
        let (receiver, mode, view) = (role_name(other(sender)), self.schedule.name(), self.view());
        let agreed = format!("'{mode}', {transcript}, {view}");
        self.action(match sender == self.role {
            true => format!("Running(~tid, '{receiver}', {agreed})"),
            false => format!(
                "Commit(~tid, '{receiver}', {}, {agreed})",
                self.party(sender)
            ),
        });
        Ok(())
    }
}
