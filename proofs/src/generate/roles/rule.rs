//! One Tamarin rule, with its terms as text.

use std::collections::BTreeSet;

const WIDTH: usize = 110;

#[derive(Clone, Default, PartialEq)]
pub(in crate::generate) struct Rule {
    /// Each may use those before it.
    pub(super) lets: Vec<(String, String)>,
    pub(super) premises: Vec<String>,
    pub(super) actions: Vec<String>,
    pub(super) conclusions: Vec<String>,
}

/// `<a, b>`, or the only one of `terms`.
pub(super) fn tuple(terms: &[String]) -> String {
    match terms {
        [only] => only.clone(),
        _ => format!("<{}>", terms.join(", ")),
    }
}

/// The names in `text` that stand outside quotes.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_of_name = |c: char| c.is_alphanumeric() || "_~$".contains(c);
    let unquoted = text.split('\'').step_by(2);
    unquoted.flat_map(move |part| part.split(move |c| !is_of_name(c)))
}

/// Facts between brackets, on as few lines as fit.
fn list(open: &str, facts: &[String], close: &str) -> String {
    let (mut lines, indent) = (vec![format!("  {open}")], " ".repeat(2 + open.len()));
    for (place, fact) in facts.iter().enumerate() {
        let last = lines.last().map_or(0, String::len);
        if place > 0 && last + fact.len() + close.len() + 2 > WIDTH {
            lines.push(indent.clone());
        }
        let comma = if place + 1 < facts.len() { "," } else { "" };
        let last = lines.len() - 1;
        lines[last] += &format!(" {fact}{comma}");
    }
    format!("{} {close}\n", lines.join("\n"))
}

impl Rule {
    fn all_names(&self) -> impl Iterator<Item = &str> {
        let facts = [&self.premises, &self.actions, &self.conclusions];
        let terms = self.lets.iter().map(|(_, term)| term);
        // To use a key's parts is to use that key.
        let keys = (self.lets.iter()).filter(|(_, term)| term.starts_with("parts("));
        let terms = terms.chain(keys.map(|(key, _)| key));
        let texts = terms.chain(facts.into_iter().flatten());
        texts.flat_map(|text| names(text))
    }

    pub(super) fn names(&self) -> BTreeSet<String> {
        self.all_names().map(String::from).collect()
    }

    pub(super) fn defines(&self, name: &str) -> bool {
        self.lets.iter().any(|(defined, _)| defined == name)
    }

    /// Drops what is defined and not used, and joins a transcript that only leads to the next.
    pub(super) fn tidy(&mut self) {
        for place in (0..self.lets.len()).rev() {
            let (name, term) = self.lets[place].clone();
            let uses = self.all_names().filter(|used| *used == name).count();
            let tail = format!(", {name}>");
            let mut transcripts = (self.lets.iter_mut()).filter(|(it, _)| it.starts_with("tr_"));
            let next = transcripts.find(|(_, term)| term.ends_with(&tail));
            match (uses, next, term.strip_prefix('<')) {
                (0, ..) => {}
                (1, Some((_, next)), Some(rest)) if name.starts_with("tr_") => {
                    *next = next.replace(&tail, &format!(", {rest}"));
                }
                _ => continue,
            }
            self.lets.remove(place);
        }
        // The protocol comes first, and then what only the lemmas read.
        self.lets.sort_by_key(|(name, _)| name.starts_with("view"));
    }

    pub(super) fn print(&self, name: &str) -> String {
        let mut text = format!("rule {name}:\n");
        for (place, (name, term)) in self.lets.iter().enumerate() {
            let keyword = if place == 0 { "let" } else { "   " };
            text += &format!("  {keyword} {name} = {term}\n");
        }
        if !self.lets.is_empty() {
            text += "  in\n";
        }
        text += &list("[", &self.premises, "]");
        text += &match self.actions[..] {
            [] => "  -->\n".into(),
            _ => list("--[", &self.actions, "]->"),
        };
        text + &list("[", &self.conclusions, "]")
    }
}
