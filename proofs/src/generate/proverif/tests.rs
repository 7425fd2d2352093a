//! The macros, worked out on bytes, against the spec's `Handshake`. That is what the stack is tested
//! against, and it finds each cut in real messages, where the models name them.

use super::*;
use kemlab_spec::handshake::Handshake;
use kemlab_spec::hash::Hash;
use kemlab_spec::transcript::{kind::*, message};
use std::collections::BTreeMap;

fn evaluate(term: &Term, values: &BTreeMap<&str, Vec<u8>>) -> Vec<u8> {
    let (o, value) = (Hash::Sha256, |term| evaluate(term, values));
    match term {
        Variable(name) => values[name].clone(),
        Term::Constant(name) if name == "zeros" => o.zero(),
        Term::Constant(name) if name == "empty" => o.empty(),
        Term::Constant(label) => label.replace('_', " ").into(),
        Term::Apply(function, terms) => match (*function, &terms[..]) {
            ("hash", [data]) => o.hash(&value(data)),
            ("hmac", [key, text]) => o.hmac(&value(key), &value(text)),
            ("extract", [salt, ikm]) => o.extract(&value(salt), &value(ikm)),
            ("expand", [key, label, text]) => o.expand(&value(key), &value(label), &value(text)),
            _ => panic!("{term:?}"),
        },
    }
}

/// A mutual handshake's messages, each with the point that it is, if any.
fn flights(mode: Mode) -> Vec<(u8, Option<Point>)> {
    let [ch, sh, ke, cf, sf] = [
        (CLIENT_HELLO, Point::ClientHello),
        (SERVER_HELLO, Point::ServerHello),
        (KEM_ENCAPSULATION, Point::ClientKemEncapsulation),
        (FINISHED, Point::ClientFinished),
        (FINISHED, Point::ServerFinished),
    ]
    .map(|(kind, point)| (kind, Some(point)));
    let [ee, cr, cert, cv, ke_c] = [
        ENCRYPTED_EXTENSIONS,
        CERTIFICATE_REQUEST,
        CERTIFICATE,
        CERTIFICATE_VERIFY,
        KEM_ENCAPSULATION,
    ]
    .map(|kind| (kind, None));
    match mode {
        Mode::Tls13 => vec![ch, sh, ee, cr, cert, cv, sf, cert, cv, cf],
        Mode::Kemtls => vec![ch, sh, ee, cr, cert, ke, cert, ke_c, cf, sf],
        Mode::Pdk => vec![ch, cert, sh, ee, ke_c, sf, cf],
    }
}

#[test]
fn every_macro_gives_the_bytes_of_the_specs_handshake() {
    for ((prefix, mode), mutual) in MODES.into_iter().flat_map(|m| [(m, true), (m, false)]) {
        let mut handshake = Handshake::new(Hash::Sha256, mode);
        (handshake.ss_e, handshake.ss_s) = (Some(vec![1; 32]), Some(vec![2; 32]));
        handshake.ss_c = mutual.then(|| vec![3; 32]);
        // Without a client's secret, the models pass `no_secret()`.
        let ss_c = handshake.ss_c.clone().unwrap_or(Hash::Sha256.zero());
        let mut values =
            BTreeMap::from([("ss_e", vec![1; 32]), ("ss_s", vec![2; 32]), ("ss_c", ss_c)]);
        let mut before = BTreeMap::new();
        for (body, (kind, point)) in (0..).zip(flights(mode)) {
            let earlier = handshake.messages.concat();
            handshake.messages.push(message(kind, &[body]));
            if let Some(point) = point {
                before.insert(through(point), earlier);
                values.insert(through(point), handshake.messages.concat());
            }
        }

        let macros = of_mode(Symbolic::Sound, prefix, mode).unwrap();
        let (secrets, finished) = macros.split_at(macros.len() - 2);
        let needs = steps(mode).into_iter().flat_map(|step| step.needs);
        for (Macro { name, body, .. }, (_, secret)) in secrets.iter().zip(needs) {
            let expected = handshake.secret(*secret);
            assert_eq!(Some(evaluate(body, &values)), expected, "{name}");
        }
        let senders = [
            (Role::Client, Point::ClientFinished),
            (Role::Server, Point::ServerFinished),
        ];
        for (Macro { name, body, .. }, (role, point)) in finished.iter().zip(senders) {
            values.insert("before_finished", before[through(point)].clone());
            let expected = handshake.finished(role);
            assert_eq!(Some(evaluate(body, &values)), expected, "{name}");
        }
    }
}
