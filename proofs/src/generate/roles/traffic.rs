//! The rules for what follows a handshake: data, KeyUpdate and exporters.

use super::peer::Peer;
use super::rule::Rule;
use super::session::other;
use crate::generate::schedule::{role_name, stage_name};
use anyhow::{Context, Result, bail};
use kemlab_spec::Role;
use kemlab_spec::machine::{self, Epoch, KeyKind, Message, client, server};

const MESSAGES: [Message; 3] = [
    Message::ApplicationData,
    Message::KeyUpdate { requested: false },
    Message::KeyUpdate { requested: true },
];

/// One direction of a connection, as one end has it.
struct Direction {
    /// The fact that holds it.
    fact: &'static str,
    /// What starts its variables' names.
    prefix: &'static str,
    is_own: bool,
}

const WRITING: Direction = Direction {
    fact: "Writes",
    prefix: "own",
    is_own: true,
};
const READING: Direction = Direction {
    fact: "Reads",
    prefix: "peer",
    is_own: false,
};

fn connected(role: Role) -> Peer {
    match role {
        Role::Client => Peer::Client(client::State {
            wait: client::Wait::Connected,
            ..client::start(client::Config::default()).state
        }),
        Role::Server => Peer::Server(server::State {
            wait: server::Wait::Connected,
            ..server::start(server::Config {
                key: KeyKind::Signature,
                wants_certificate: false,
            })
        }),
    }
}

fn word(message: Message) -> &'static str {
    match message {
        Message::KeyUpdate { requested: false } => "update",
        Message::KeyUpdate { requested: true } => "update_request",
        _ => "data",
    }
}

impl Direction {
    fn state(&self, role: Role, first: &str, key: &str, number: &str) -> String {
        let (fact, role) = (self.fact, role_name(role));
        format!("{fact}(~tid, '{role}', {first}, {key}, {number})")
    }

    fn side(&self, role: Role) -> String {
        format!("<'{}', '{}'>", role_name(role), self.prefix)
    }

    /// Where in this direction a rule's record stands.
    fn place(&self, role: Role) -> String {
        let (it, role) = (self.prefix, role_name(role));
        format!("~tid, '{role}', {it}_first, {it}_key, {it}_number")
    }

    fn start(&self, role: Role) -> Result<Rule> {
        let (sender, allowed) = match self.is_own {
            true => (role, "MaySend"),
            false => (other(role), "MayRead"),
        };
        let stage = machine::traffic_secret(sender, Epoch::Application).and_then(stage_name);
        let stage = stage.context("the spec has no secret for application data")?;
        let name = role_name(role);
        let held = format!("~tid, '{name}', '{stage}', key, view");
        Ok(Rule {
            lets: Vec::new(),
            premises: vec![
                format!("{allowed}(~tid, '{name}')[no_precomp, -]"),
                format!("!StageKey({held})[no_precomp]"),
            ],
            actions: vec![
                format!("Test({held})"),
                format!("Opens(~tid, {}, key)", self.side(role)),
                format!("Holds(~tid, {}, key, key)", self.side(role)),
            ],
            conclusions: vec![self.state(role, "key", "key", "'0'")],
        })
    }

    /// Adds the sending or the receiving of one record to `rule`.
    fn pass(&self, rule: &mut Rule, role: Role, epoch: Epoch, message: Message) -> Result<()> {
        let [first, key, number] =
            ["first", "key", "number"].map(|it| format!("{}_{it}", self.prefix));
        let content = match message {
            Message::ApplicationData if self.is_own => {
                rule.premises.push("Fr(~data)".into());
                (rule.actions).push(format!("Sends({}, ~data)", self.place(role)));
                "<'ApplicationData', ~data>".into()
            }
            Message::ApplicationData => "<'ApplicationData', data>".into(),
            Message::KeyUpdate { .. } => format!("<'KeyUpdate', '{}'>", word(message)),
            _ => bail!("the spec has {message:?} after the handshake"),
        };
        let record = match epoch {
            Epoch::Application => format!("senc({content}, record_key({key}, {number}))"),
            Epoch::Plaintext => content,
            _ => bail!("the spec has {message:?} in {epoch:?}, after the handshake"),
        };
        let before = self.state(role, &first, &key, &number);
        rule.premises.push(format!("{before}[no_precomp, -]"));
        rule.actions
            .push(format!("Uses(~tid, {}, {first}, {key})", self.side(role)));
        if let Message::KeyUpdate { .. } = message {
            let next = format!("updated({key})");
            rule.actions
                .push(format!("Holds(~tid, {}, {first}, {next})", self.side(role)));
            rule.conclusions
                .push(self.state(role, &first, &next, "'0'"));
            rule.conclusions.push(format!("!Updated(~tid, {next})"));
        } else {
            let next = self.state(role, &first, &key, &format!("next({number})"));
            rule.conclusions.push(next);
        }
        match self.is_own {
            true => rule.conclusions.push(format!("Out({record})")),
            false => rule.premises.push(format!("In({record})")),
        }
        Ok(())
    }
}

fn export(role: Role) -> Rule {
    let held = format!("~tid, '{}', 'exp', key, view", role_name(role));
    Rule {
        lets: vec![("value".into(), "exported(key, $label, $context)".into())],
        premises: vec![format!("!StageKey({held})[no_precomp]")],
        actions: vec![
            format!("Test({held})"),
            "Exports(~tid, key, <$label, $context>, value)".into(),
        ],
        conclusions: vec!["!Exported(~tid, value)".into()],
    }
}

pub(super) fn rules(role: Role) -> Result<String> {
    let mut rules = vec![("starts_writing".to_owned(), WRITING.start(role)?)];
    for message in MESSAGES {
        let mut rule = Rule::default();
        WRITING.pass(&mut rule, role, Epoch::Application, message)?;
        rules.push((format!("sends_{}", word(message)), rule));
    }
    rules.push(("starts_reading".into(), READING.start(role)?));
    for (epoch, message, step) in connected(role).steps(false, &MESSAGES) {
        let mut rule = Rule::default();
        READING.pass(&mut rule, role, epoch, message)?;
        if step.deliver {
            (rule.actions).push(format!("Delivers({}, data)", READING.place(role)));
        }
        for (epoch, answer) in step.send {
            WRITING.pass(&mut rule, role, epoch, answer)?;
        }
        let unprotected = if epoch == Epoch::Application {
            ""
        } else {
            "_unprotected"
        };
        rules.push((format!("takes_{}{unprotected}", word(message)), rule));
    }
    rules.push(("exports".into(), export(role)));
    let printed = (rules.iter()).map(|(name, rule)| rule.print(&format!("{role:?}_{name}")));
    Ok(Vec::from_iter(printed).join("\n"))
}
