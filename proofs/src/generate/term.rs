//! Symbolic terms, on which the spec's key schedule can run.

use kemlab_spec::hybrid;
use kemlab_spec::schedule::{self, Operations, Secret};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Variable(&'static str),
    Constant(String),
    Apply(&'static str, Vec<Term>),
}
use Term::{Apply, Constant, Variable};

/// The operations on terms: as specified, or with a fault that the provers must find.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symbolic {
    Sound,
    WithoutPq,
    WithoutTranscript,
    WithoutRetry,
}

/// A label that stands for the variable `label`.
pub(super) const ANY_LABEL: &[u8] = b"?";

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
        let label = match label {
            ANY_LABEL => Variable("label"),
            _ => Constant(String::from_utf8_lossy(label).replace(' ', "_")),
        };
        let context = match self {
            Symbolic::WithoutTranscript => self.empty(),
            _ => context.clone(),
        };
        Apply("expand", vec![secret.clone(), label, context])
    }
}

impl Term {
    pub(super) fn leaves(&self) -> Vec<&Term> {
        match self {
            Apply(_, arguments) => arguments.iter().flat_map(Term::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub(super) fn print(&self, tamarin: bool) -> String {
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

/// A term with a name and parameters, which a model calls.
pub(super) struct Macro {
    pub(super) name: String,
    pub(super) parameters: Vec<&'static str>,
    pub(super) body: Term,
}

impl Macro {
    pub(super) fn new(name: &str, parameters: &[&'static str], body: Term) -> Self {
        Macro {
            name: name.into(),
            parameters: parameters.into(),
            body,
        }
    }
}

/// The macros that both provers have alike.
pub(super) fn shared(o: Symbolic) -> Vec<Macro> {
    let parts = ["ss_pq", "ss_ec", "ct_pq", "ct_ec"];
    let [ss_pq, ss_ec, ct_pq, ct_ec] = parts.map(Variable);
    let early = schedule::early_secret(&o, None);
    let label = schedule::label(Secret::ClientHandshake).as_bytes();
    let combined = hybrid::combine(&o, &early, label, (&ss_pq, &ss_ec), (&ct_pq, &ct_ec));
    vec![
        Macro::new("no_secret", &[], o.zero()),
        Macro::new(
            "hybrid_secret",
            &parts[..2],
            hybrid::join(&o, &ss_pq, &ss_ec),
        ),
        Macro::new("combiner", &parts, combined),
    ]
}
