//! The key schedule as Tamarin macros. Each takes just what its body has from the spec.

use super::term::{Macro, Symbolic, Term, Term::Variable};
use kemlab_spec::schedule::{self, Operations, PskKind, SECRETS, Secret, Stages};
use kemlab_spec::{Mode, Role, transcript};

/// A mode's key schedule. TLS 1.3 has two, so that only a resumed session names a PSK.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Schedule {
    Full(Mode),
    Resumed,
}

const SCHEDULES: [Schedule; 4] = [
    Schedule::Full(Mode::Tls13),
    Schedule::Resumed,
    Schedule::Full(Mode::Kemtls),
    Schedule::Full(Mode::Pdk),
];

/// The order of every macro's parameters.
const PARAMETERS: [&str; 6] = ["psk", "ss_e", "ss_s", "ss_c", "hellos", "transcript"];

pub(super) fn role_name(role: Role) -> &'static str {
    match role {
        Role::Client => "client",
        Role::Server => "server",
    }
}

/// What the lemmas call a secret. The models have no 0-RTT data, and so neither of its secrets.
pub(super) fn stage_name(secret: Secret) -> Option<&'static str> {
    use Secret::*;
    Some(match secret {
        ClientEarly | EarlyExporter => return None,
        ClientEarlyHandshake => "c_e_hs",
        ClientHandshake => "c_hs",
        ServerHandshake => "s_hs",
        ClientAuthenticatedHandshake => "c_ahs",
        ServerAuthenticatedHandshake => "s_ahs",
        ClientApplication => "c_ap",
        ServerApplication => "s_ap",
        Exporter => "exp",
        Resumption => "res",
    })
}

impl Schedule {
    pub(super) fn name(self) -> &'static str {
        match self {
            Schedule::Full(Mode::Tls13) => "tls13",
            Schedule::Full(Mode::Kemtls) => "kemtls",
            Schedule::Full(Mode::Pdk) => "pdk",
            Schedule::Resumed => "resumed",
        }
    }

    pub(super) fn mode(self) -> Mode {
        match self {
            Schedule::Full(mode) => mode,
            Schedule::Resumed => Mode::Tls13,
        }
    }

    fn stages(self, o: Symbolic) -> Stages<Term> {
        let [psk, ss_e, ss_s, ss_c] = ["psk", "ss_e", "ss_s", "ss_c"].map(Variable);
        match self {
            Schedule::Full(Mode::Tls13) => schedule::tls13(&o, None, &ss_e),
            Schedule::Resumed => schedule::tls13(&o, Some(&psk), &ss_e),
            Schedule::Full(Mode::Kemtls) => schedule::kemtls(&o, &ss_e, &ss_s, Some(&ss_c)),
            Schedule::Full(Mode::Pdk) => schedule::pdk(&o, &ss_e, &ss_s, Some(&ss_c)),
        }
    }

    /// `None` if this schedule has no such secret.
    pub(super) fn secret(self, o: Symbolic, secret: Secret) -> Option<Macro> {
        let body = |o: Symbolic| {
            let covered = o.hash(&Variable("transcript"));
            schedule::derive(&o, &self.stages(o), secret, &covered)
        };
        let name = stage_name(secret)?;
        Some(self.named(name, body(o)?, &body(Symbolic::Sound)?))
    }

    pub(super) fn finished(self, o: Symbolic, sender: Role) -> Macro {
        let body = |o: Symbolic| {
            let [hellos, before] = ["hellos", "transcript"].map(|cut| o.hash(&Variable(cut)));
            schedule::finished(&o, &self.stages(o), sender, &hellos, &before)
        };
        let name = format!("{}_finished", role_name(sender));
        self.named(&name, body(o), &body(Symbolic::Sound))
    }

    /// The parameters are those of the `sound` body, so that the same roles can call a broken one.
    fn named(self, name: &str, body: Term, sound: &Term) -> Macro {
        let is_used = |name: &&'static str| sound.leaves().contains(&&Variable(name));
        Macro {
            name: format!("{}_{name}", self.name()),
            parameters: PARAMETERS.into_iter().filter(is_used).collect(),
            body,
        }
    }
}

/// What a CertificateVerify signs, with the words of its context string as one constant.
fn signed(o: Symbolic, signer: Role) -> Macro {
    let context = transcript::signed_content(signer, &[]);
    let context = String::from_utf8_lossy(&context);
    let words = context.split(|c: char| !c.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let covered = o.hash(&Variable("transcript"));
    let body = o.concat(&Term::Constant(words.join("_")), &covered);
    let name = format!("signed_by_{}", role_name(signer));
    Macro::new(&name, &["transcript"], body)
}

fn after_retry(o: Symbolic) -> Macro {
    let hash = transcript::message_hash(&o, &Variable("client_hello"));
    let message = o.concat(&Term::Constant("message_hash".into()), &hash);
    let body = match o {
        Symbolic::WithoutRetry => o.empty(),
        _ => o.concat(&Variable("retry_request"), &message),
    };
    Macro::new("after_retry", &["client_hello", "retry_request"], body)
}

fn all(o: Symbolic) -> Vec<Macro> {
    let mut macros = super::term::shared(o);
    for schedule in SCHEDULES {
        let secrets = SECRETS.into_iter();
        macros.extend(secrets.filter_map(|secret| schedule.secret(o, secret)));
        macros.extend([Role::Client, Role::Server].map(|role| schedule.finished(o, role)));
    }
    let [psk, secret, nonce, context] = ["psk", "secret", "nonce", "context"].map(Variable);
    let truncated = o.hash(&Variable("truncated"));
    let binder = schedule::binder(&o, &psk, PskKind::Resumption, &truncated);
    let ticket_psk = schedule::resumption_psk(&o, &secret, &nonce);
    let exported = schedule::exported(&o, &secret, super::term::ANY_LABEL, &context);
    macros.extend([
        signed(o, Role::Client),
        signed(o, Role::Server),
        after_retry(o),
        Macro::new("psk_binder", &["psk", "truncated"], binder),
        Macro::new("ticket_psk", &["secret", "nonce"], ticket_psk),
        Macro::new("updated", &["secret"], schedule::update(&o, &secret)),
        Macro::new("exported", &["secret", "label", "context"], exported),
    ]);
    macros
}

pub(super) fn file(o: Symbolic, what: &str) -> String {
    let macros = Vec::from_iter(all(o).into_iter().map(|item| {
        let (parameters, body) = (item.parameters.join(", "), item.body.print(true));
        format!("  {}({parameters}) =\n    {body}", item.name)
    }));
    format!(
        "/* {} */\n\nfunctions: extract/2, expand/3, hmac/2, hash/1\n\nmacros:\n{}\n",
        super::header(what, "A transcript has its latest message first."),
        macros.join(",\n")
    )
}
