//! Groups: the server must choose as the spec does, and the client take the answers that it takes.

use kemlab_spec::groups::{self, Group};
use kemlab_tls::{ClientConfig, Connection, Error, ServerConfig, crypto::KemAlg, pki::Hierarchy};
use proptest::{prelude::*, sample::subsequence};
use std::sync::LazyLock;

use super::seeded;
use crate::support::setup::{name, pair, server_pki};

const GROUPS: [(&str, bool); 5] = [
    ("x25519", false),
    ("p256", false),
    ("x25519mlkem768", true),
    ("secp256r1mlkem768", true),
    ("mlkem768", true),
];

static PKI: LazyLock<Hierarchy> = LazyLock::new(|| server_pki("ed25519", "ed25519"));

fn all() -> Vec<Group> {
    let group = |(name, post_quantum): (&str, bool)| Group {
        code_point: name.parse::<KemAlg>().unwrap().code_point(),
        post_quantum,
    };
    GROUPS.map(group).into()
}

fn real(groups: &[Group]) -> Vec<KemAlg> {
    let known = GROUPS.map(|(name, _)| name.parse::<KemAlg>().unwrap());
    let find = |group: &Group| (known.into_iter()).find(|it| it.code_point() == group.code_point);
    groups.iter().map(|group| find(group).unwrap()).collect()
}

/// It has no session ID, so that an answer to one client fits any other.
fn client(offered: &[Group], shared: &[Group]) -> ClientConfig {
    let builder = ClientConfig::builder(PKI.trust_root()).middlebox_compatibility(false);
    let builder = builder.groups(real(offered)).key_shares(real(shared));
    builder.build().unwrap()
}

fn server(supported: &[Group]) -> ServerConfig {
    let builder = ServerConfig::builder(PKI.leaf.clone()).middlebox_compatibility(false);
    builder.groups(real(supported)).build().unwrap()
}

fn alert(error: Error) -> u8 {
    error.alert().unwrap().code()
}

/// The record of a ServerHello for `group`, or of a HelloRetryRequest if nothing is `shared`.
fn answer(group: Group, shared: &[Group]) -> Vec<u8> {
    let mut pair = pair(&client(&[group], shared), &server(&[group]));
    pair.server.receive(&pair.client.take_outgoing()).unwrap();
    let flight = pair.server.take_outgoing();
    flight[..5 + usize::from(u16::from_be_bytes([flight[3], flight[4]]))].to_vec()
}

fn list() -> impl Strategy<Value = Vec<Group>> {
    subsequence(all(), 1..=GROUPS.len()).prop_shuffle()
}

fn offer() -> impl Strategy<Value = (Vec<Group>, Vec<Group>)> {
    list().prop_flat_map(|offered| {
        (
            Just(offered.clone()),
            subsequence(offered.clone(), 0..=offered.len()),
        )
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_server_chooses_the_specs_group(supported in list(), (offered, shared) in offer()) {
        let mut pair = pair(&client(&offered, &shared), &server(&supported));
        let found = pair.server.receive(&pair.client.take_outgoing()).map_err(alert).map(|_| {
            pair.settle();
            let info = pair.client.info().unwrap();
            (info.group.code_point(), info.retried)
        });
        let expected = groups::choose(&supported, &offered, &shared)
            .map(|group| (group.code_point, !shared.contains(&group)))
            .map_err(|alert| alert as u8);
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn the_client_takes_the_groups_that_the_spec_takes(
        (offered, shared) in offer(),
        group in prop::sample::select(all()),
    ) {
        for (record, expected) in [
            (answer(group, &[]), groups::check_retry(&offered, &shared, group)),
            (answer(group, &[group]), groups::check_choice(&shared, group)),
        ] {
            let mut client = Connection::client(&client(&offered, &shared), name()).unwrap();
            let found = client.receive(&record).map(drop).map_err(alert);
            prop_assert_eq!(found, expected.map_err(|alert| alert as u8));
        }
    }
}
