//! Names a role's states and rules, and puts each rule under the line of its flight.

use super::graph::{Edge, Graph};
use super::rule::Rule;
use super::session::Record;
use kemlab_spec::Role;

/// A rule with its name, and the comment above it.
pub(super) struct Named {
    pub(super) name: String,
    pub(super) flight: String,
    pub(super) rule: Rule,
}

impl Named {
    pub(super) fn print(&self) -> String {
        format!("/* {} */\n{}", self.flight, self.rule.print(&self.name))
    }
}

/// Each name with those of its tags that some other of that name lacks, and a number if that is not
/// enough.
fn distinguish(all: &[(String, &[&str])]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (name, tags) in all {
        let alike = || all.iter().filter(|(other, _)| other == name);
        let telling = tags
            .iter()
            .filter(|tag| !alike().all(|(_, tags)| tags.contains(tag)));
        let words = Vec::from_iter([name.as_str()].into_iter().chain(telling.copied()));
        let (mut unique, mut number) = (words.join("_"), 1);
        while names.contains(&unique) {
            number += 1;
            unique = format!("{}_{number}", words.join("_"));
        }
        names.push(unique);
    }
    names
}

fn titles(records: &[Record]) -> impl DoubleEndedIterator<Item = &'static str> {
    let messages = records.iter().flat_map(|record| &record.messages);
    messages.map(|(_, title)| *title)
}

/// As in `ServerHello {s_hs: EncryptedExtensions, Certificate}`.
fn diagram(records: &[Record]) -> String {
    let under_one_key = records.chunk_by(|a, b| a.key == b.key).map(|records| {
        let titles = Vec::from_iter(titles(records)).join(", ");
        match &records[0].key {
            Some(key) => format!("{{{key}: {titles}}}"),
            None => titles,
        }
    });
    Vec::from_iter(under_one_key).join(" ")
}

impl Edge {
    fn name(&self, role: Role) -> String {
        let word = |title: &str| match title {
            "HelloRetryRequest" => "retry".into(),
            _ => title[title.rfind(char::is_uppercase).unwrap_or(0)..].to_lowercase(),
        };
        match (titles(&self.read).next_back(), titles(&self.written).next()) {
            (Some(_), Some("HelloRetryRequest")) => format!("{role:?}_asks_for_retry"),
            (Some(last), _) => format!("{role:?}_takes_{}", word(last)),
            (None, Some("EncryptedExtensions")) => format!("{role:?}_sends_flight"),
            (None, first) => format!("{role:?}_sends_{}", word(first.unwrap_or("Nothing"))),
        }
    }

    fn flight(&self) -> String {
        let lines = [("<-", &self.read), ("->", &self.written)].into_iter();
        let lines = lines.filter(|(_, records)| !records.is_empty());
        Vec::from_iter(lines.map(|(arrow, records)| format!("{arrow} {}", diagram(records))))
            .join("\n   ")
    }
}

impl Graph {
    /// Each rule after those that lead to it.
    pub(super) fn rules(&self, role: Role) -> Vec<Named> {
        let nodes = self.nodes.iter();
        let states = distinguish(&Vec::from_iter(
            nodes.map(|it| (it.name.clone(), &it.tags[..])),
        ));
        let state =
            |node: usize, terms: &[String]| format!("{}({})", states[node], terms.join(", "));
        let nodes = self.nodes.iter().enumerate().rev();
        let edges = Vec::from_iter(
            nodes.flat_map(|(place, node)| node.edges.iter().map(move |edge| (place, edge))),
        );
        let names = distinguish(&Vec::from_iter(
            edges.iter().map(|(_, it)| (it.name(role), &it.tags[..])),
        ));
        let named = edges.into_iter().zip(names).map(|((from, edge), name)| {
            let mut rule = edge.rule.clone();
            if from + 1 < self.nodes.len() {
                // Tamarin would otherwise go back along every path to this state in advance.
                let before = state(from, &self.nodes[from].slots);
                rule.premises.insert(0, before + "[no_precomp]");
            }
            if let Some((to, terms)) = &edge.next {
                rule.conclusions.insert(0, state(*to, terms));
            }
            Named {
                name,
                flight: edge.flight(),
                rule,
            }
        });
        named.collect()
    }
}
