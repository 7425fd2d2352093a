//! Runs the spec's key schedule on symbolic terms, and prints `models/generated`.

use kemlab_spec::schedule::{self, Operations, SECRETS, Secret};
use kemlab_spec::transcript::Point;
use kemlab_spec::{Mode, Role, hybrid};
use std::collections::BTreeSet;
use std::fmt::Write;

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Variable(&'static str),
    Constant(String),
    Apply(&'static str, Vec<Term>),
}
use Term::{Apply, Constant, Variable};

/// The operations on terms: as specified, or with a fault that the provers must find.
#[derive(Clone, Copy, PartialEq)]
enum Symbolic {
    Sound,
    WithoutPq,
    WithoutTranscript,
}

impl Operations for Symbolic {
    type Value = Term;
    fn zero(&self) -> Term {
        Constant("zeros".into())
    }
    fn empty(&self) -> Term {
        Constant("empty".into())
    }
    fn concat(&self, a: &Term, b: &Term) -> Term {
        if *self == Symbolic::WithoutPq && *a == Variable("ss_pq") {
            return b.clone();
        }
        Apply("concat", vec![a.clone(), b.clone()])
    }
    fn hash(&self, data: &Term) -> Term {
        Apply("hash", vec![data.clone()])
    }
    fn hmac(&self, key: &Term, text: &Term) -> Term {
        Apply("hmac", vec![key.clone(), text.clone()])
    }
    fn extract(&self, salt: &Term, ikm: &Term) -> Term {
        Apply("extract", vec![salt.clone(), ikm.clone()])
    }
    fn expand(&self, secret: &Term, label: &[u8], context: &Term) -> Term {
        let label = Constant(String::from_utf8_lossy(label).replace(' ', "_"));
        let context = match self {
            Symbolic::WithoutTranscript => self.empty(),
            _ => context.clone(),
        };
        Apply("expand", vec![secret.clone(), label, context])
    }
}

impl Term {
    fn leaves(&self) -> Vec<&Term> {
        match self {
            Apply(_, arguments) => arguments.iter().flat_map(Term::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The variables in order of first use, which is that of the schedule's stages.
    fn variables(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for leaf in self.leaves() {
            match leaf {
                Variable(name) if !names.contains(name) => names.push(*name),
                _ => {}
            }
        }
        names
    }

    fn print(&self, tamarin: bool) -> String {
        match self {
            Variable(name) => name.to_string(),
            Constant(name) if tamarin => format!("'{name}'"),
            Constant(name) => format!("k_{name}"),
            Apply(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|term| term.print(tamarin)).collect();
                match *function {
                    "concat" if tamarin => format!("<{}>", arguments.join(", ")),
                    // `expand` is a keyword of ProVerif.
                    "expand" if !tamarin => format!("expand_label({})", arguments.join(", ")),
                    _ => format!("{function}({})", arguments.join(", ")),
                }
            }
        }
    }
}

/// The variable for the hash of the transcript through a point.
fn through(point: Point) -> Term {
    Variable(match point {
        Point::ClientHello => "through_client_hello",
        Point::ServerHello => "through_server_hello",
        Point::ClientKemEncapsulation => "through_client_kem_encapsulation",
        Point::ClientFinished => "through_client_finished",
        Point::ServerFinished => "through_server_finished",
    })
}

/// A macro's name stays when a label changes, so that the models follow the spec unedited.
fn short_name(secret: Secret) -> Option<&'static str> {
    Some(match secret {
        Secret::ClientEarlyHandshake => "c_e_hs",
        Secret::ClientHandshake => "c_hs",
        Secret::ServerHandshake => "s_hs",
        Secret::ClientAuthenticatedHandshake => "c_ahs",
        Secret::ServerAuthenticatedHandshake => "s_ahs",
        Secret::ClientApplication => "c_ap",
        Secret::ServerApplication => "s_ap",
        Secret::Exporter => "exp",
        Secret::Resumption => "res",
        // The models have no PSK, and without one these are public.
        Secret::ClientEarly | Secret::EarlyExporter => return None,
    })
}

fn definitions(o: Symbolic) -> Vec<(String, Term)> {
    let [ss_e, ss_s, ss_c, ss_pq, ss_ec, ct_pq, ct_ec] =
        ["ss_e", "ss_s", "ss_c", "ss_pq", "ss_ec", "ct_pq", "ct_ec"].map(Variable);
    let early = schedule::early_secret(&o, None);
    let label = schedule::label(Secret::ClientHandshake).as_bytes();
    let combined = hybrid::combine(&o, &early, label, (&ss_pq, &ss_ec), (&ct_pq, &ct_ec));
    let mut all = vec![
        ("no_secret".into(), o.zero()),
        ("hybrid_secret".into(), hybrid::join(&o, &ss_pq, &ss_ec)),
        ("combiner".into(), combined),
    ];
    for stages in [
        schedule::tls13(&o, None, &ss_e),
        schedule::kemtls(&o, &ss_e, &ss_s, Some(&ss_c)),
        schedule::pdk(&o, &ss_e, &ss_s, Some(&ss_c)),
    ] {
        let mode = match stages.mode {
            Mode::Tls13 => "tls13",
            Mode::Kemtls => "kemtls",
            Mode::Pdk => "pdk",
        };
        all.extend(SECRETS.into_iter().filter_map(|secret| {
            let covered = through(schedule::covers(stages.mode, secret)?);
            let term = schedule::derive(&o, &stages, secret, &covered)?;
            Some((format!("{mode}_{}", short_name(secret)?), term))
        }));
        for (role, name) in [(Role::Client, "client"), (Role::Server, "server")] {
            let (hellos, before) = (through(Point::ServerHello), Variable("before_finished"));
            let term = schedule::finished(&o, &stages, role, &hellos, &before);
            all.push((format!("{mode}_{name}_finished"), term));
        }
    }
    all
}

/// Name, parameters and body. A faulty schedule keeps the parameters that it no longer uses.
fn macros(o: Symbolic) -> impl Iterator<Item = (String, Vec<&'static str>, Term)> {
    let sound = definitions(Symbolic::Sound).into_iter();
    sound
        .zip(definitions(o))
        .map(|((name, sound), (_, body))| (name, sound.variables(), body))
}

fn tamarin(o: Symbolic, header: &str) -> String {
    let macros: Vec<_> = macros(o)
        .map(|(name, parameters, body)| {
            format!(
                "  {name}({}) =\n    {}",
                parameters.join(", "),
                body.print(true)
            )
        })
        .collect();
    format!(
        "/* {header} */\n\nfunctions: extract/2, expand/3, hmac/2, hash/1\n\nmacros:\n{}\n",
        macros.join(",\n")
    )
}

fn proverif(o: Symbolic, header: &str) -> String {
    let mut text = format!(
        "(* {header} *)\n\n\
         fun extract(bitstring, bitstring): bitstring.\n\
         fun expand_label(bitstring, bitstring, bitstring): bitstring.\n\
         fun hmac(bitstring, bitstring): bitstring.\n\
         fun hash(bitstring): bitstring.\n\
         fun concat(bitstring, bitstring): bitstring [data].\n\n"
    );
    let mut constants = BTreeSet::new();
    for (_, body) in definitions(o) {
        let leaves = body
            .leaves()
            .into_iter()
            .filter(|leaf| matches!(leaf, Constant(_)));
        constants.extend(leaves.map(|leaf| leaf.print(false)));
    }
    for constant in constants {
        let _ = writeln!(text, "const {constant}: bitstring.");
    }
    for (name, parameters, body) in macros(o) {
        let typed: Vec<_> = parameters
            .iter()
            .map(|name| format!("{name}: bitstring"))
            .collect();
        let _ = writeln!(
            text,
            "\nletfun {name}({}) =\n  {}.",
            typed.join(", "),
            body.print(false)
        );
    }
    text
}

/// The name and text of each file in `models/generated`.
pub fn files() -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (o, name, what) in [
        (
            Symbolic::Sound,
            "schedule",
            "The key schedules of kemlab-spec.",
        ),
        (
            Symbolic::WithoutPq,
            "without_pq",
            "BROKEN on purpose: the combiner leaves out the post-quantum secret.",
        ),
        (
            Symbolic::WithoutTranscript,
            "without_transcript",
            "BROKEN on purpose: no secret covers the transcript or a ciphertext.",
        ),
    ] {
        let header = format!("{what}\n   Written by `cargo prove --generate`: do not edit.");
        files.push((format!("{name}.spthy"), tamarin(o, &header)));
        // Only Tamarin has the model with a decapsulation oracle, which this fault is for.
        if o != Symbolic::WithoutTranscript {
            files.push((format!("{name}.pvl"), proverif(o, &header)));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passing_no_secret_for_ss_c_gives_the_server_only_schedule() {
        let (o, e, s) = (Symbolic::Sound, Variable("ss_e"), Variable("ss_s"));
        for mode in [schedule::kemtls, schedule::pdk] {
            assert_eq!(mode(&o, &e, &s, Some(&o.zero())), mode(&o, &e, &s, None));
        }
    }
}
