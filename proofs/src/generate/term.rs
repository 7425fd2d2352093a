//! Symbolic terms, on which the spec's key schedule can run.

use kemlab_spec::schedule::Operations;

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
