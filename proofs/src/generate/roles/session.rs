//! What a role knows at one point of a handshake, as terms, and the rule that leads there.

use super::deployment::Deployment;
use super::rule::{Rule, tuple};
use crate::generate::schedule::{Schedule, role_name};
use anyhow::{Context, Result};
use kemlab_spec::Role;
use kemlab_spec::machine::Epoch;
use kemlab_spec::schedule::Secret;
use std::collections::{BTreeMap, BTreeSet};

/// A message in the transcript.
#[derive(Clone)]
pub(super) struct Entry {
    /// Its variable.
    pub(super) name: &'static str,
    /// Just enough of its bytes for the spec to tell its type.
    pub(super) bytes: Vec<u8>,
    pub(super) epoch: Epoch,
    /// The slot of the transcript through it.
    pub(super) through: String,
}

/// Messages that travel together, so that no attacker without their key can drop one of them.
#[derive(Clone)]
pub(super) struct Record {
    pub(super) key: Option<String>,
    /// Each with its variable and its name in RFC 8446.
    pub(super) messages: Vec<(String, &'static str)>,
    /// A signature or a MAC has a record to itself, by which a proof's search knows it.
    pub(super) is_closed: bool,
}

#[derive(Clone)]
pub(super) struct Session {
    pub(super) role: Role,
    pub(super) deployment: Deployment,
    pub(super) schedule: Schedule,
    /// What it may need in a later rule: each term, by the variable that it will have there.
    pub(super) slots: BTreeMap<String, String>,
    /// The slots that this rule began with.
    pub(super) carried: BTreeSet<String>,
    pub(super) transcript: Vec<Entry>,
    /// The messages so far, the latest first, but for certificates, signatures and MACs.
    pub(super) seen: Vec<String>,
    pub(super) accepted: Vec<Secret>,
    pub(super) rule: Rule,
    pub(super) read: Vec<Record>,
    pub(super) written: Vec<Record>,
    /// Words that tell this rule from others that take the same message.
    pub(super) tags: Vec<&'static str>,
}

pub(super) fn other(role: Role) -> Role {
    match role {
        Role::Client => Role::Server,
        Role::Server => Role::Client,
    }
}

impl Session {
    pub(super) fn new(role: Role, deployment: Deployment, schedule: Schedule) -> Self {
        let mut session = Session {
            role,
            deployment,
            schedule,
            slots: BTreeMap::new(),
            carried: BTreeSet::new(),
            transcript: Vec::new(),
            seen: Vec::new(),
            accepted: Vec::new(),
            rule: Rule::default(),
            read: Vec::new(),
            written: Vec::new(),
            tags: Vec::new(),
        };
        let tid = session.fresh("~tid");
        session.keep("~tid", &tid);
        session.action(format!("Start(~tid, '{}')", role_name(role)));
        session
    }

    pub(super) fn premise(&mut self, fact: String) {
        self.rule.premises.push(fact);
    }

    pub(super) fn action(&mut self, fact: String) {
        self.rule.actions.push(fact);
    }

    pub(super) fn conclusion(&mut self, fact: String) {
        self.rule.conclusions.push(fact);
    }

    /// `name`, with a number after it if the rule has that variable already.
    pub(super) fn variable(&self, name: &str) -> String {
        let used = self.rule.names();
        let is_taken =
            |it: &String| self.carried.contains(it) || used.contains(it) || self.rule.defines(it);
        let (mut variable, mut number) = (name.to_owned(), 1);
        while is_taken(&variable) {
            number += 1;
            variable = format!("{name}{number}");
        }
        variable
    }

    pub(super) fn fresh(&mut self, name: &str) -> String {
        let variable = self.variable(name);
        self.premise(format!("Fr({variable})"));
        variable
    }

    /// A variable for `term`: the one that it has, or else one like `name`.
    pub(super) fn bind(&mut self, name: &str, term: String) -> String {
        let stem = name.split('_').next().unwrap_or(name);
        let mut lets = self.rule.lets.iter();
        if let Some((known, _)) = lets.find(|(it, known)| it.starts_with(stem) && *known == term) {
            return known.clone();
        }
        let variable = self.variable(name);
        self.rule.lets.push((variable.clone(), term));
        variable
    }

    pub(super) fn keep(&mut self, slot: &str, term: &str) {
        self.slots.insert(slot.into(), term.into());
    }

    pub(super) fn bind_and_keep(&mut self, slot: &str, term: String) -> String {
        let variable = self.bind(slot, term);
        self.keep(slot, &variable);
        variable
    }

    pub(super) fn has(&self, slot: &str) -> bool {
        self.slots.contains_key(slot)
    }

    pub(super) fn get(&self, slot: &str) -> Result<String> {
        let role = role_name(self.role);
        let lacking =
            || format!("the spec's {role} takes a step that needs {slot} before it has that");
        self.slots.get(slot).cloned().with_context(lacking)
    }

    pub(super) fn forget(&mut self, slots: &[&str]) {
        self.slots.retain(|slot, _| !slots.contains(&slot.as_str()));
    }

    /// The party that it takes this end for.
    pub(super) fn party(&self, role: Role) -> String {
        self.get(role_name(role)).unwrap_or("'anonymous'".into())
    }

    /// What only the lemmas read: both parties, and what it has seen.
    pub(super) fn view(&mut self) -> String {
        let parties = [Role::Server, Role::Client].map(|role| self.party(role));
        let last = self.transcript.last().map_or("", |entry| entry.name);
        let view = tuple(&[&parties[..], &self.seen].concat());
        self.bind(&format!("view_{last}"), view)
    }

    /// Completes the rule but for the state that it leaves, and gives the start of the next.
    pub(super) fn end_rule(&mut self) -> Session {
        let records = |records: &[Record]| tuple(&Vec::from_iter(records.iter().map(Record::term)));
        if !self.read.is_empty() {
            self.rule
                .premises
                .insert(0, format!("In({})", records(&self.read)));
        }
        if !self.written.is_empty() {
            (self.rule.conclusions).insert(0, format!("Out({})", records(&self.written)));
        }
        if !matches!(&self.seen[..], [only] if self.has(only)) {
            self.keep("seen", &tuple(&self.seen));
            self.seen = vec!["seen".into()];
        }
        let carried = BTreeSet::from_iter(self.slots.keys().cloned());
        Session {
            slots: carried.iter().map(|it| (it.clone(), it.clone())).collect(),
            carried,
            rule: Rule::default(),
            read: Vec::new(),
            written: Vec::new(),
            tags: Vec::new(),
            ..self.clone()
        }
    }
}

impl Record {
    fn term(&self) -> String {
        let messages = Vec::from_iter(self.messages.iter().map(|(name, _)| name.clone()));
        match &self.key {
            Some(key) => format!("senc({}, {key})", tuple(&messages)),
            None => tuple(&messages),
        }
    }
}
