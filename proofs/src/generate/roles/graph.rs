//! A role's states, and the rules between them. States whose rules are the same from there on are one.

use super::deployment::Deployment;
use super::rule::Rule;
use super::session::{Record, Session};
use super::walk::{self, Branch, Place, keep_common};
use anyhow::Result;
use kemlab_spec::Role;
use std::collections::BTreeSet;

/// The order of a state's arguments. Transcripts come after these.
const SLOTS: [&str; 20] = [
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
    "key",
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

impl Graph {
    pub(super) fn of(role: Role, deployment: Deployment) -> Result<Graph> {
        let mut graph = Graph { nodes: Vec::new() };
        let edges = graph.edges(walk::first(role, deployment)?, false)?;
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
            places,
        } in branches
        {
            let after = session.end_rule();
            let mut next = None;
            if !is_last && let Some(node) = self.node(&after, &places, &session.tags)? {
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
        places: &[Place],
        tags: &[&'static str],
    ) -> Result<Option<usize>> {
        let mut branches = Vec::new();
        for place in places {
            walk::walk(session, place, &mut branches)?;
        }
        let edges = self.edges(branches, places[0].state.is_connected())?;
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
            name: places[0].name(),
            tags: tags.to_vec(),
            slots,
            edges,
        });
        Ok(Some(self.nodes.len() - 1))
    }
}
