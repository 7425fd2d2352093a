//! When a ticket is and is not taken.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use kemlab_spec::{machine::Epoch, transcript::message};
use kemlab_tls::{
    Alert, CipherSuite, ClientConfig, Mode, ServerConfig, Side, Ticket, TicketStore,
    pki::ServerName,
};

use crate::support::{
    craft::{self, Hello},
    sent_alert,
    setup::{PURE, SMALL, Scenario, pair},
    wire::{Direction, HANDSHAKE, plain, run_changed},
};

const HOUR: Duration = Duration::from_secs(3600);

fn mode(client: &ClientConfig, server: &ServerConfig) -> Mode {
    pair(client, server)
        .assert_works()
        .client
        .info()
        .unwrap()
        .mode
}

#[test]
fn a_ticket_resumes_only_with_the_server_that_issued_it() {
    let scenario = Scenario::new(Mode::Tls13Resumed, PURE);
    let setup = scenario.build();
    let restarted = scenario.builders(&setup.server_pki).1.build().unwrap();
    let modes =
        [&setup.server, &setup.server, &restarted].map(|server| mode(&setup.client, server));
    assert_eq!(modes, [Mode::Tls13, Mode::Tls13Resumed, Mode::Tls13]);
}

#[test]
fn tickets_expire_and_a_series_of_them_ends_after_a_week() {
    let now = Arc::new(Mutex::new(SystemTime::now()));
    let clock = now.clone();
    let scenario = Scenario::new(Mode::Tls13Resumed, SMALL);
    let setup = scenario.build_with(
        |client| client,
        |server| server.clock(move || *clock.lock().unwrap()),
    );
    let after = |hours| {
        *now.lock().unwrap() += HOUR * hours;
        mode(&setup.client, &setup.server)
    };
    assert_eq!([after(0), after(13)], [Mode::Tls13; 2]);
    assert!((0..16).all(|_| after(10) == Mode::Tls13Resumed));
    assert_eq!(after(10), Mode::Tls13);
}

#[test]
fn kemtls_issues_no_tickets() {
    let setup =
        Scenario::new(Mode::Kemtls, SMALL).build_with(|client| client, |server| server.tickets(2));
    assert_eq!(
        [(); 2].map(|()| mode(&setup.client, &setup.server)),
        [Mode::Kemtls; 2]
    );
}

struct Latest(Mutex<Option<Ticket>>);

impl TicketStore for Latest {
    fn insert(&self, _: &ServerName, ticket: Ticket) {
        *self.0.lock().unwrap() = Some(ticket);
    }

    fn take(&self, _: &ServerName) -> Option<Ticket> {
        self.0.lock().unwrap().clone()
    }
}

#[test]
fn a_shared_store_does_not_carry_trust_from_one_configuration_to_another() {
    let scenario = Scenario::new(Mode::Tls13Resumed, SMALL);
    let (setup, store) = (scenario.build(), Arc::new(Latest(Mutex::new(None))));
    let [first, second] = [(); 2].map(|()| {
        scenario
            .builders(&setup.server_pki)
            .0
            .ticket_store(Some(store.clone()))
            .build()
            .unwrap()
    });
    let modes = [&first, &first, &second].map(|client| mode(client, &setup.server));
    assert_eq!(modes, [Mode::Tls13, Mode::Tls13Resumed, Mode::Tls13]);
}

#[test]
fn a_ticket_is_declined_under_another_suite_with_the_same_hash() {
    let setup = Scenario::new(Mode::Tls13Resumed, SMALL).build_with(
        |client| client,
        |server| server.cipher_suites(CipherSuite::ALL.to_vec()),
    );
    let mut pair = setup.pair();
    let mut hello = Hello::parse(&pair.client.take_outgoing()[5..]);
    assert!(hello.get(craft::PRE_SHARED_KEY).is_some());
    hello.algorithms = vec![0, 2, 0x13, 0x03, 1, 0];
    // Were the ticket taken, its binder would be found wrong.
    pair.server
        .receive(&plain(HANDSHAKE, &hello.encode()))
        .unwrap();
}

#[test]
fn a_second_hello_may_not_drop_a_ticket_that_fits() {
    let mut scenario = Scenario::new(Mode::Tls13Resumed, SMALL);
    scenario.retry = true;
    let mut places = 0..;
    let pair = run_changed(&scenario.build(), |_, message| {
        if places.next() == Some(2) {
            let mut hello = Hello::parse(message);
            hello.remove(craft::PRE_SHARED_KEY);
            *message = hello.encode();
        }
    });
    assert_eq!(sent_alert(&pair.server), Some(Alert::MISSING_EXTENSION));
}

/// `bytes` behind a length field of two bytes.
fn with_len(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
}

#[test]
fn a_server_tries_only_the_first_four_tickets() {
    let setup = Scenario::new(Mode::Tls13Resumed, SMALL).build();
    let alerts = [3, 4].map(|strangers| {
        let mut pair = setup.pair();
        let mut hello = Hello::parse(&pair.client.take_outgoing()[5..]);
        let mut offer = hello.get(craft::PRE_SHARED_KEY).unwrap();
        let [ticket, binder] = [(); 2].map(|()| craft::take_vector(&mut offer, 2));
        let tickets = [&b"\0\x01tage_".repeat(strangers), ticket].concat();
        let offer = [with_len(&tickets), with_len(&binder.repeat(strangers + 1))];
        hello.set(craft::PRE_SHARED_KEY, offer.concat());
        _ = pair.server.receive(&plain(HANDSHAKE, &hello.encode()));
        sent_alert(&pair.server)
    });
    // A ticket that is tried has a binder that no longer fits.
    assert_eq!(alerts, [Some(Alert::DECRYPT_ERROR), None]);
}

#[test]
fn a_client_keeps_a_ticket_up_to_its_limit() {
    let store = Arc::new(Latest(Mutex::new(None)));
    let setup = Scenario::new(Mode::Tls13, SMALL).build_with(
        |client| client.ticket_store(Some(store.clone())),
        |server| server,
    );
    let mut pair = setup.pair();
    pair.settle();
    let secret = setup
        .client_log
        .traffic_secret(Side::Server, Epoch::Application);
    let mut keys = Direction::new(setup.scenario.suite, secret.unwrap());
    let is_kept = [32 << 10, (32 << 10) + 1].map(|len| {
        let body = [&b"lifeage_\0"[..], &with_len(&vec![7; len]), &[0, 0]].concat();
        for fragment in message(4, &body).chunks(1 << 14) {
            pair.client
                .receive(&keys.seal(HANDSHAKE, fragment))
                .unwrap();
        }
        store.0.lock().unwrap().take().is_some()
    });
    assert_eq!(is_kept, [true, false]);
}
