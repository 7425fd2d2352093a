//! Tamarin's role rules, from the spec's step functions.
//!
//! The spec gives who sends what and when, under which key, what a role refuses, which secrets go
//! into each key and where each cuts the transcript. This module adds what the spec's abstract
//! messages leave out: a term for each message, and the actions that the lemmas read.

mod deployment;
mod graph;
mod groups;
mod hellos;
mod keys;
mod messages;
mod peer;
mod print;
mod rule;
mod session;
mod traffic;
mod walk;

use super::header;
use super::schedule::role_name;
use anyhow::Result;
use deployment::{Deployment, FLAWED, FLAWED_OVER_QUIC, IN_BOTH_FORMS, IN_ONE_FORM};
use graph::Graph;
use kemlab_spec::Role;
use print::Named;

const ROLES: [Role; 2] = [Role::Client, Role::Server];
const GLOSSARY: &str = "models/tamarin/README.md explains the facts.";

fn rules(role: Role, deployment: Deployment) -> Result<Vec<Named>> {
    Ok(Graph::of(role, deployment)?.rules(role))
}

fn print(rules: &[Named]) -> String {
    Vec::from_iter(rules.iter().map(Named::print)).join("\n")
}

/// The rules that each flaw changes, to stand beside the sound ones.
fn flawed(flaws: &[(&str, Deployment)]) -> Result<String> {
    let mut sections = Vec::new();
    for &(flags, flawed) in flaws {
        let mut changed = Vec::new();
        for role in ROLES {
            let sound = rules(
                role,
                Deployment {
                    flaw: None,
                    ..flawed
                },
            )?;
            for mut named in rules(role, flawed)? {
                if sound.iter().all(|it| it.rule != named.rule) {
                    named.name += "_wrongly";
                    changed.push(named);
                }
            }
        }
        sections.push(format!("#ifdef {flags}\n{}#endif\n", print(&changed)));
    }
    Ok(sections.join("\n"))
}

/// The path and text of each file in `models/generated/roles`.
pub(super) fn files() -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    let mut add = |path: &str, what: &str, text: String| {
        let text = format!("/* {} */\n\n{text}", header(what, GLOSSARY));
        files.push((format!("roles/{path}.spthy"), text));
    };
    for role in ROLES {
        let name = role_name(role);
        for (folder, what, deployment) in IN_BOTH_FORMS {
            let server_only = print(&rules(role, deployment)?);
            let mutual = print(&rules(role, deployment.mutual())?);
            let text = format!("#ifdef not MUTUAL\n\n{server_only}\n#else\n\n{mutual}\n#endif\n");
            add(
                &format!("{folder}/{name}"),
                &format!("The {name} of {what}."),
                text,
            );
        }
        for (folder, what, deployment) in IN_ONE_FORM {
            let text = print(&rules(role, deployment)?);
            add(
                &format!("{folder}/{name}"),
                &format!("The {name} of {what}."),
                text,
            );
        }
        let what = format!("The {name} after the handshake, in every mode.");
        add(&format!("traffic/{name}"), &what, traffic::rules(role)?);
    }
    let what = "Which group a server chooses, and which a client takes.";
    add("groups", what, groups::restrictions());
    let what = "Steps that are BROKEN on purpose, beside the sound ones.";
    add("broken", what, flawed(&FLAWED)?);
    add("quic/broken", what, flawed(&FLAWED_OVER_QUIC)?);
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deployments() -> impl Iterator<Item = Deployment> {
        let both = IN_BOTH_FORMS.into_iter();
        let both = both.flat_map(|(_, _, it)| [it, it.mutual()]);
        both.chain(IN_ONE_FORM.map(|(_, _, it)| it))
    }

    /// A rule that takes a forged proof is there only if the spec takes one.
    #[test]
    fn every_role_finishes_lets_data_pass_and_checks_what_it_takes() {
        for (deployment, role) in deployments().flat_map(|it| ROLES.map(|role| (it, role))) {
            let text = print(&rules(role, deployment).unwrap());
            for fact in ["Commit(", "Running(", "MaySend(", "MayRead("] {
                assert!(text.contains(fact), "{fact} in {text}");
            }
            assert!(!text.contains("unchecked"), "{text}");
        }
    }

    #[test]
    fn each_flaw_changes_one_rule() {
        let text = flawed(&[&FLAWED[..], &FLAWED_OVER_QUIC].concat()).unwrap();
        for section in text.split_terminator("#endif\n") {
            assert_eq!(section.matches("\nrule ").count(), 1, "{section}");
        }
    }
}
