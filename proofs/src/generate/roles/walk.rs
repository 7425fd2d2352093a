//! Follows the paths through a role's step function, each as far as one rule goes.
//!
//! A rule ends where the role sends, or where a secret falls due. Paths whose rules are the same are
//! one branch.

use super::deployment::{Asking, Deployment};
use super::keys::kind_name;
use super::messages::Passing;
use super::peer::{Move, Peer};
use super::session::{Session, other};
use crate::generate::schedule::{Schedule, role_name};
use anyhow::{Result, ensure};
use kemlab_spec::machine::client::Stored;
use kemlab_spec::machine::{Certificate, Epoch, Message, server};
use kemlab_spec::{Mode, Role};

/// No sound handshake is half as long.
const MOST_MESSAGES: usize = 32;

/// A state of the spec, or a place on the way to it.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) state: Peer,
    rest: Option<Rest>,
}

/// What a role has yet to do of a step.
#[derive(Clone)]
struct Rest {
    before: Peer,
    actions: Vec<String>,
    send: Vec<(Epoch, Message)>,
}

/// A whole rule, with the places that it may leave the role in.
pub(super) struct Branch {
    pub(super) session: Session,
    pub(super) places: Vec<Place>,
}

impl Place {
    fn at(state: Peer) -> Self {
        Place { state, rest: None }
    }

    /// The name of the fact that holds it.
    pub(super) fn name(&self) -> String {
        match self.rest {
            Some(_) => format!("{:?}_answers", self.state.role()),
            None => self.state.name(),
        }
    }
}

pub(super) fn keep_common(tags: &mut Vec<&'static str>, others: &[&'static str]) {
    tags.retain(|tag| others.contains(tag));
}

fn add(branches: &mut Vec<Branch>, mut session: Session, places: Vec<Place>) {
    session.tags.insert(0, session.schedule.name());
    session.tags.extend(places[0].state.tags());
    let is_same =
        |it: &&mut Branch| it.session.rule == session.rule && it.session.slots == session.slots;
    match branches.iter_mut().find(is_same) {
        Some(same) => {
            keep_common(&mut same.session.tags, &session.tags);
            same.places.extend(places);
        }
        None => branches.push(Branch { session, places }),
    }
}

impl Rest {
    /// Sends it, and lets data pass from where the spec does.
    fn finish(self, session: &mut Session, after: Peer) -> Result<()> {
        session.rule.actions.extend(self.actions);
        for (epoch, message) in self.send {
            session.send(epoch, message)?;
        }
        let role = role_name(session.role);
        if after.may_send() && !self.before.may_send() {
            session.conclusion(format!("MaySend(~tid, '{role}')"));
            if session.role == Role::Client {
                session.action("FirstRequest(~tid)".into());
            }
        }
        let over_quic = session.deployment.over_quic;
        if after.may_read(over_quic) && !self.before.may_read(over_quic) {
            session.conclusion(format!("MayRead(~tid, '{role}')"));
        }
        Ok(())
    }

    /// Many hellos lead to many flights, and the prover is quicker with small rules. So the ServerHello
    /// has a rule of its own, and what depends on the server's key waits for the next.
    fn split(&mut self, session: &mut Session) -> Result<bool> {
        let [(epoch, hello @ Message::ServerHello(_)), _, ..] = self.send[..] else {
            return Ok(false);
        };
        let is_of_key = |it: &mut String| it.starts_with("Lists(") || it.starts_with("Wants");
        (self.actions).extend(session.rule.actions.extract_if(.., is_of_key));
        if session.deployment.negotiates {
            session.keep("$kinds", "$kinds");
            // The client, too, cannot yet tell the two apart.
            if session.schedule == Schedule::Full(Mode::Kemtls) {
                session.schedule = Schedule::Full(Mode::Tls13);
            }
        }
        self.send.remove(0);
        session.send(epoch, hello)?;
        Ok(true)
    }
}

/// The spec's server does not note that it has resumed.
fn follow(session: &mut Session, state: Peer) {
    if session.schedule != Schedule::Resumed {
        session.schedule = state.schedule(session.deployment);
    }
}

fn take(session: &mut Session, state: Peer, taken: &Move) -> Result<Rest> {
    let &Move { epoch, message, .. } = taken;
    let (sender, deployment) = (other(session.role), session.deployment);
    let key = session.record_key(sender, epoch)?;
    follow(session, taken.step.state);
    session.pass(&Passing {
        sender,
        epoch,
        message,
        key,
        hellos: &taken.hellos,
    })?;
    if let Message::Certificate(Certificate::Chain(kind)) = message
        && deployment.negotiates
        && state.checks_kind(epoch, message, kind)
    {
        let kinds = session.get("$kinds")?;
        session.action(format!("Lists({kinds}, {})", kind_name(kind)));
    }
    if let (Peer::Server(after), Message::ClientHello(_)) = (taken.step.state, message)
        && deployment.asking == Asking::Sometimes
        && after.config.wants_certificate
        && after.wait != server::Wait::ClientHello
    {
        session.action("WantsCertificate(~tid)".into());
    }
    Ok(Rest {
        before: state,
        actions: Vec::new(),
        send: taken.step.send.clone(),
    })
}

/// Adds every rule that goes on from `session`, with the role at `place`.
pub(super) fn walk(session: &Session, place: &Place, branches: &mut Vec<Branch>) -> Result<()> {
    ensure!(
        session.transcript.len() < MOST_MESSAGES,
        "the spec's {} has a handshake that need never end",
        role_name(session.role)
    );
    let state = place.state;
    if let Some(rest) = place.rest.clone() {
        let mut session = session.clone();
        follow(&mut session, state);
        rest.finish(&mut session, state)?;
        add(branches, session, vec![Place::at(state)]);
        return Ok(());
    }
    if state.may_send_ticket() && session.deployment.stored == Stored::Ticket {
        let mut session = session.clone();
        session.send(Epoch::Application, Message::NewSessionTicket)?;
        add(branches, session, vec![Place::at(state)]);
    }
    for taken in state.moves(session.deployment) {
        let (mut next, state) = (session.clone(), taken.step.state);
        let mut rest = take(&mut next, place.state, &taken)?;
        if rest.split(&mut next)? {
            let rest = Some(rest);
            add(branches, next, vec![Place { state, rest }]);
            continue;
        }
        rest.finish(&mut next, state)?;
        let is_due = next.accepted != session.accepted;
        if let Message::ServerHello(_) = taken.message {
            let states = state.with_any_key(session.deployment);
            add(branches, next, states.into_iter().map(Place::at).collect());
        } else if is_due || !next.written.is_empty() || state.is_connected() {
            add(branches, next, vec![Place::at(state)]);
        } else {
            walk(&next, &Place::at(state), branches)?;
        }
    }
    Ok(())
}

/// The rules that a session can begin with.
pub(super) fn first(role: Role, deployment: Deployment) -> Result<Vec<Branch>> {
    let start = |state: Peer| Session::new(role, deployment, state.schedule(deployment));
    let mut branches = Vec::new();
    match role {
        Role::Client => {
            for step in deployment.clients() {
                let mut session = start(step.state);
                let flight = Rest {
                    before: step.state,
                    actions: Vec::new(),
                    send: step.send,
                };
                flight.finish(&mut session, step.state)?;
                add(&mut branches, session, vec![Place::at(step.state)]);
            }
        }
        Role::Server => {
            for state in deployment.servers() {
                walk(&start(state), &Place::at(state), &mut branches)?;
            }
        }
    }
    Ok(branches)
}
