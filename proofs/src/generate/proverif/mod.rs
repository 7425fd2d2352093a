//! The key schedule for ProVerif's roles, which are written by hand.
//!
//! A macro's parameters never depend on its body. It takes all that a role has when it first needs
//! the value: the KEM secrets so far, always in the order `ss_e`, `ss_s`, `ss_c`, and the transcript
//! through each point so far. So the spec alone decides which secret goes where, and where the
//! transcript is cut.

use super::term::{self, Macro, Symbolic, Term, Term::Variable};
use anyhow::{Context, Result, ensure};
use kemlab_spec::schedule::{self, Operations, Secret, Stages};
use kemlab_spec::transcript::Point;
use kemlab_spec::{Mode, Role};
use std::collections::BTreeSet;
use std::fmt::Write;

const PARAMETERS: &str = "\
   A secret's macro takes all that a role has when it first needs that secret: the KEM secrets so
   far, then the transcript through each point so far. The spec decides which of them it uses.";

/// A point of a handshake, with what a role has there and what it must derive before it goes on.
struct Step {
    point: Point,
    has: &'static [&'static str],
    needs: &'static [(&'static str, Secret)],
}

const MODES: [(&str, Mode); 3] = [
    ("tls13", Mode::Tls13),
    ("kemtls", Mode::Kemtls),
    ("pdk", Mode::Pdk),
];

/// ProVerif's models have no PSK, so nothing here needs an early secret of TLS 1.3, or `res master`.
fn steps(mode: Mode) -> Vec<Step> {
    use {Point::*, Secret::*};
    const ALL: &[&str] = &["ss_e", "ss_s", "ss_c"];
    const HANDSHAKE: &[(&str, Secret)] = &[("c_hs", ClientHandshake), ("s_hs", ServerHandshake)];
    const AUTHENTICATED: &[(&str, Secret)] = &[
        ("c_ahs", ClientAuthenticatedHandshake),
        ("s_ahs", ServerAuthenticatedHandshake),
    ];
    const MAIN: &[(&str, Secret)] = &[
        ("c_ap", ClientApplication),
        ("s_ap", ServerApplication),
        ("exp", Exporter),
    ];
    let step = |point, has, needs| Step { point, has, needs };
    match mode {
        Mode::Tls13 => vec![
            step(ClientHello, &[], &[]),
            step(ServerHello, &["ss_e"], HANDSHAKE),
            step(ServerFinished, &["ss_e"], MAIN),
        ],
        Mode::Kemtls => vec![
            step(ClientHello, &[], &[]),
            step(ServerHello, &["ss_e"], HANDSHAKE),
            step(ClientKemEncapsulation, &["ss_e", "ss_s"], AUTHENTICATED),
            step(ClientFinished, ALL, &MAIN[..1]),
            step(ServerFinished, ALL, &MAIN[1..]),
        ],
        Mode::Pdk => vec![
            step(ClientHello, &["ss_s"], &[("c_e_hs", ClientEarlyHandshake)]),
            step(ServerHello, &["ss_e", "ss_s"], HANDSHAKE),
            step(ServerFinished, ALL, MAIN),
        ],
    }
}

/// The parameter for the transcript through a point.
fn through(point: Point) -> &'static str {
    match point {
        Point::ClientHello => "through_client_hello",
        Point::ServerHello => "through_server_hello",
        Point::ClientKemEncapsulation => "through_client_kem_encapsulation",
        Point::ClientFinished => "through_client_finished",
        Point::ServerFinished => "through_server_finished",
    }
}

/// A secret that a role lacks is the 0-value, as in the spec's `Handshake`.
fn stages(o: Symbolic, mode: Mode, has: &[&'static str]) -> Stages<Term> {
    let [ss_e, ss_s, ss_c] = ["ss_e", "ss_s", "ss_c"].map(|name| {
        if has.contains(&name) {
            Variable(name)
        } else {
            o.zero()
        }
    });
    match mode {
        Mode::Tls13 => schedule::tls13(&o, None, &ss_e),
        Mode::Kemtls => schedule::kemtls(&o, &ss_e, &ss_s, Some(&ss_c)),
        Mode::Pdk => schedule::pdk(&o, &ss_e, &ss_s, Some(&ss_c)),
    }
}

fn of_mode(o: Symbolic, prefix: &str, mode: Mode) -> Result<Vec<Macro>> {
    let (mut macros, mut cuts, mut has) = (Vec::new(), Vec::new(), &[][..]);
    for step in steps(mode) {
        cuts.push(through(step.point));
        has = step.has;
        for &(name, secret) in step.needs {
            let name = format!("{prefix}_{name}");
            let lacking = || format!("the models need {name}, which the spec does not have");
            let cut = through(schedule::covers(mode, secret).with_context(lacking)?);
            ensure!(
                cuts.contains(&cut),
                "the spec has {name} cover the transcript {cut}, which a role has not reached \
                 when it needs that secret"
            );
            let covered = o.hash(&Variable(cut));
            let body = schedule::derive(&o, &stages(o, mode, has), secret, &covered);
            macros.push(Macro {
                parameters: [has, &cuts].concat(),
                body: body.with_context(lacking)?,
                name,
            });
        }
    }
    let cuts = [through(Point::ServerHello), "before_finished"];
    let [hellos, before] = cuts.map(|cut| o.hash(&Variable(cut)));
    for (name, role) in [("client", Role::Client), ("server", Role::Server)] {
        macros.push(Macro {
            name: format!("{prefix}_{name}_finished"),
            parameters: [has, &cuts].concat(),
            body: schedule::finished(&o, &stages(o, mode, has), role, &hellos, &before),
        });
    }
    Ok(macros)
}

pub(super) fn file(o: Symbolic, what: &str) -> Result<String> {
    let mut macros = term::shared(o);
    for (prefix, mode) in MODES {
        macros.extend(of_mode(o, prefix, mode)?);
    }
    let header = super::header(what, PARAMETERS);
    let mut text = format!(
        "(* {header} *)\n\n\
         fun extract(bitstring, bitstring): bitstring.\n\
         fun expand_label(bitstring, bitstring, bitstring): bitstring.\n\
         fun hmac(bitstring, bitstring): bitstring.\n\
         fun hash(bitstring): bitstring.\n\
         fun concat(bitstring, bitstring): bitstring [data].\n\n"
    );
    let constants: BTreeSet<_> = macros
        .iter()
        .flat_map(|item| item.body.leaves())
        .filter(|leaf| matches!(leaf, Term::Constant(_)))
        .map(|leaf| leaf.print(false))
        .collect();
    for constant in constants {
        let _ = writeln!(text, "const {constant}: bitstring.");
    }
    for item in macros {
        let typed: Vec<_> = item
            .parameters
            .iter()
            .map(|name| format!("{name}: bitstring"))
            .collect();
        let (parameters, body) = (typed.join(", "), item.body.print(false));
        let _ = writeln!(text, "\nletfun {}({parameters}) =\n  {body}.", item.name);
    }
    Ok(text)
}

#[cfg(test)]
mod tests;
