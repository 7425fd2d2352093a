//! Follows every path through a role's step function, and cuts the paths into rules.
//!
//! A rule ends where the role sends, or where a secret falls due. Paths whose rules are the same so
//! far are one, and so are states whose rules are the same from there on.

use super::deployment::{Asking, Deployment};
use super::keys::kind_name;
use super::messages::Passing;
use super::peer::{Move, Peer};
use super::rule::Rule;
use super::session::{Record, Session, other};
use crate::generate::schedule::{Schedule, role_name};
use anyhow::{Result, ensure};
use kemlab_spec::Role;
use kemlab_spec::machine::client::Stored;
use kemlab_spec::machine::{Certificate, Epoch, Message, Step, server};
use std::collections::BTreeSet;

/// No sound handshake is half as long.
const MOST_MESSAGES: usize = 32;

/// The order of a state's arguments. Transcripts come after these.
const SLOTS: [&str; 19] = [
    "~tid",
    "$S",
    "$C",
    "server",
    "client",
    "seen",
    "$kinds",
    "$groups",
    "$shared",
    "$supported",
    "$ticket",
    "~sk",
    "~e",
    "cached",
    "psk",
    "ss_e",
    "ss_s",
    "ss_c",
    "ch",
];

pub(super) struct Edge {
    /// Without the facts of the states before and after.
    pub(super) rule: Rule,
    /// The next state, with its arguments.
    pub(super) next: Option<(usize, Vec<String>)>,
    pub(super) read: Vec<Record>,
    pub(super) written: Vec<Record>,
    pub(super) tags: Vec<&'static str>,
}

pub(super) struct Node {
    pub(super) name: String,
    pub(super) tags: Vec<&'static str>,
    /// The slots that its rules use.
    pub(super) slots: Vec<String>,
    pub(super) edges: Vec<Edge>,
}

/// A role's states. Each comes after those that it leads to, so the last is the start.
pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
}

/// A whole rule, with the states of the spec that it may leave the role in.
struct Branch {
    session: Session,
    states: Vec<Peer>,
}

fn keep_common(tags: &mut Vec<&'static str>, others: &[&'static str]) {
    tags.retain(|tag| others.contains(tag));
}

fn add(branches: &mut Vec<Branch>, mut session: Session, states: Vec<Peer>) {
    session.tags.insert(0, session.schedule.name());
    session.tags.extend(states[0].tags());
    let is_same =
        |it: &&mut Branch| it.session.rule == session.rule && it.session.slots == session.slots;
    match branches.iter_mut().find(is_same) {
        Some(same) => {
            keep_common(&mut same.session.tags, &session.tags);
            same.states.extend(states);
        }
        None => branches.push(Branch { session, states }),
    }
}

/// Sends what `step` sends, and lets data pass from where the spec does.
fn answer(session: &mut Session, before: Peer, step: &Step<Peer>) -> Result<()> {
    for &(epoch, message) in &step.send {
        session.send(epoch, message)?;
    }
    let role = role_name(session.role);
    if step.state.may_send() && !before.may_send() {
        session.conclusion(format!("MaySend(~tid, '{role}')"));
        if session.role == Role::Client {
            session.action("FirstRequest(~tid)".into());
        }
    }
    if step.state.may_read() && !before.may_read() {
        session.conclusion(format!("MayRead(~tid, '{role}')"));
    }
    Ok(())
}

fn take(session: &mut Session, state: Peer, taken: &Move) -> Result<()> {
    let &Move { epoch, message, .. } = taken;
    let (sender, deployment) = (other(session.role), session.deployment);
    let key = session.record_key(sender, epoch)?;
    // The spec's server does not note that it has resumed.
    if session.schedule != Schedule::Resumed {
        session.schedule = taken.step.state.schedule(deployment);
    }
    session.pass(&Passing {
        sender,
        epoch,
        message,
        key,
        hellos: &taken.hellos,
    })?;
    if let Message::Certificate(Certificate::Chain(kind)) = message
        && deployment.negotiates
        && state.checks_kind(epoch, message, kind)
    {
        session.action(format!(
            "Lists({}, {})",
            session.get("$kinds")?,
            kind_name(kind)
        ));
    }
    if let (Peer::Server(after), Message::ClientHello(_)) = (taken.step.state, message)
        && deployment.asking == Asking::Sometimes
        && after.config.wants_certificate
        && after.wait != server::Wait::ClientHello
    {
        session.action("WantsCertificate(~tid)".into());
    }
    answer(session, state, &taken.step)
}

/// Adds every rule that goes on from `session`, with the role in `state`.
fn walk(session: &Session, state: Peer, branches: &mut Vec<Branch>) -> Result<()> {
    ensure!(
        session.transcript.len() < MOST_MESSAGES,
        "the spec's {} has a handshake that need never end",
        role_name(session.role)
    );
    if state.may_send_ticket() && session.deployment.stored == Stored::Ticket {
        let mut session = session.clone();
        session.send(Epoch::Application, Message::NewSessionTicket)?;
        add(branches, session, vec![state]);
    }
    for taken in state.moves(session.deployment) {
        let (mut next, after) = (session.clone(), taken.step.state);
        take(&mut next, state, &taken)?;
        let is_due = next.accepted != session.accepted;
        if let Message::ServerHello(_) = taken.message {
            add(branches, next, after.with_any_key(session.deployment));
        } else if is_due || !next.written.is_empty() || after.is_connected() {
            add(branches, next, vec![after]);
        } else {
            walk(&next, after, branches)?;
        }
    }
    Ok(())
}

impl Graph {
    pub(super) fn of(role: Role, deployment: Deployment) -> Result<Graph> {
        let start = |state: Peer| Session::new(role, deployment, state.schedule(deployment));
        let mut branches = Vec::new();
        match role {
            Role::Client => {
                for step in deployment.clients() {
                    let mut session = start(step.state);
                    answer(&mut session, step.state, &step)?;
                    add(&mut branches, session, vec![step.state]);
                }
            }
            Role::Server => {
                for state in deployment.servers() {
                    walk(&start(state), state, &mut branches)?;
                }
            }
        }
        let mut graph = Graph { nodes: Vec::new() };
        let edges = graph.edges(branches, false)?;
        graph.nodes.push(Node {
            name: String::new(),
            tags: Vec::new(),
            slots: Vec::new(),
            edges,
        });
        Ok(graph)
    }

    fn edges(&mut self, branches: Vec<Branch>, is_last: bool) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        for Branch {
            mut session,
            states,
        } in branches
        {
            let after = session.end_rule();
            let mut next = None;
            if !is_last && let Some(node) = self.node(&after, &states, &session.tags)? {
                let slots = self.nodes[node].slots.iter();
                next = Some((
                    node,
                    slots
                        .map(|it| session.get(it))
                        .collect::<Result<Vec<_>>>()?,
                ));
            }
            // The next state's arguments count as uses.
            let mut rule = session.rule;
            rule.conclusions.push(
                next.iter()
                    .flat_map(|it| it.1.clone())
                    .collect::<Vec<_>>()
                    .join(", "),
            );
            rule.tidy();
            rule.conclusions.pop();
            edges.push(Edge {
                rule,
                next,
                read: session.read,
                written: session.written,
                tags: session.tags,
            });
        }
        Ok(edges)
    }

    /// The state that `session` begins a rule in, unless no rule leads on from there.
    fn node(
        &mut self,
        session: &Session,
        states: &[Peer],
        tags: &[&'static str],
    ) -> Result<Option<usize>> {
        let mut branches = Vec::new();
        for &state in states {
            walk(session, state, &mut branches)?;
        }
        let edges = self.edges(branches, states[0].is_connected())?;
        if edges.is_empty() {
            return Ok(None);
        }
        let is_same = |node: &Node| {
            let is_in = |edge: &Edge| {
                edges
                    .iter()
                    .any(|it| it.rule == edge.rule && it.next == edge.next)
            };
            node.edges.len() == edges.len() && node.edges.iter().all(is_in)
        };
        if let Some(place) = self.nodes.iter().position(is_same) {
            let node = &mut self.nodes[place];
            keep_common(&mut node.tags, tags);
            for known in &mut node.edges {
                for edge in edges.iter().filter(|it| it.rule == known.rule) {
                    keep_common(&mut known.tags, &edge.tags);
                }
            }
            return Ok(Some(place));
        }
        let mut used = BTreeSet::new();
        for edge in &edges {
            let mut rule = edge.rule.clone();
            rule.conclusions
                .extend(edge.next.iter().flat_map(|it| it.1.clone()));
            used.extend(rule.names());
        }
        let mut slots = Vec::from_iter(used.intersection(&session.carried).cloned());
        slots.sort_by_key(|slot| {
            let mut transcripts = session
                .transcript
                .iter()
                .map(|entry| entry.through.as_str());
            let place = transcripts.position(|it| it == slot);
            (
                SLOTS
                    .iter()
                    .position(|it| it == slot)
                    .unwrap_or(SLOTS.len()),
                place,
            )
        });
        self.nodes.push(Node {
            name: states[0].name(),
            tags: tags.to_vec(),
            slots,
            edges,
        });
        Ok(Some(self.nodes.len() - 1))
    }
}
