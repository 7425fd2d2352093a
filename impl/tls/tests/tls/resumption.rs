//! When a ticket is and is not taken.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use kemlab_tls::{ClientConfig, Mode, ServerConfig, Ticket, TicketStore, pki::ServerName};

use crate::support::setup::{PURE, SMALL, Scenario, pair};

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
