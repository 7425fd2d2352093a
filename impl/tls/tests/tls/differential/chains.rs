//! The form and the compression of each side's chain, and the message that the spec then expects.

use kemlab_spec::{
    certificate::{self, COMPRESS_CERTIFICATE},
    machine::{Certificate, Epoch, compression},
    transcript::{self, kind},
    trust_anchors, vector,
};
use kemlab_tls::{
    ClientOptions, Compression,
    Compression::{Brotli, Zlib},
    ConfigBuilder, Mode, ServerOptions, Side,
    crypto::HashAlg,
    limits,
    pki::Identity,
};
use proptest::{prelude::*, sample::select};

use crate::support::{
    compressors::Libraries,
    craft::{self, Extensions, Hello},
    forms::{FORMS, Form, Formed},
    setup::{Scenario, Setup, client_pki, server_pki, sibling},
};

/// Each field has the client's first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chains {
    pub(super) forms: [Form; 2],
    pub(super) compression: [&'static [Compression]; 2],
}

pub(super) fn chains() -> impl Strategy<Value = Chains> {
    let form = || select(&FORMS[..]);
    // Brotli is rare, as its best quality takes longer than the rest of a case.
    let compression = prop_oneof![
        12 => Just([&[][..], &[]]),
        8 => Just([&[Zlib][..], &[Zlib]]),
        2 => Just([&[Zlib][..], &[]]),
        2 => Just([&[][..], &[Zlib]]),
        1 => Just([&[Brotli][..], &[Zlib]]),
        1 => Just([&[Zlib, Brotli][..], &[Brotli, Zlib]]),
    ];
    ([form(), form()], compression).prop_map(|(forms, compression)| Chains { forms, compression })
}

pub(super) struct Stage {
    pub(super) setup: Setup,
    formed: [Formed; 2],
    compression: [&'static [Compression]; 2],
}

impl Chains {
    pub(super) fn stage(
        self,
        scenario: Scenario,
        adjust_client: impl FnOnce(ConfigBuilder<ClientOptions>) -> ConfigBuilder<ClientOptions>,
        adjust_server: impl FnOnce(ConfigBuilder<ServerOptions>) -> ConfigBuilder<ServerOptions>,
    ) -> Stage {
        let (leaf, ca) = (scenario.leaf(), scenario.keys.signature);
        let (clients, servers) = (client_pki(leaf, ca), server_pki(leaf, ca));
        let ca = ca.parse().unwrap();
        let user_form = Some(self.forms[0]).filter(|_| scenario.mutual);
        let user = user_form.unwrap_or(Form::X509).of(&clients, ca);
        let site = self.forms[1].of(&servers, ca);

        let (client, server) = scenario.builders(&servers);
        let mut client = site.asked_by(client);
        let mut server = (site.extra.iter().cloned()).fold(server, |it, own| it.identity(own));
        if scenario.mutual {
            let identities = [&clients.leaf].into_iter().chain(&user.extra);
            client = identities.fold(client, |it, own| it.identity(own.clone()));
            server = user.asked_by(server.require_client_certificate(clients.trust_root()));
        }
        let stored = (scenario.stale && scenario.holds_chain())
            .then(|| sibling(&servers, servers.leaf.algorithm()));
        if scenario.holds_chain() {
            client = client.server_chain(stored.as_ref().unwrap_or(&site.expected).chain());
        }
        let client = adjust_client(client.compression(self.compression[0].to_vec()));
        let server = adjust_server(server.compression(self.compression[1].to_vec()));
        Stage {
            setup: Setup {
                stored,
                ..Setup::new(scenario, client, server, servers, clients)
            },
            formed: [user, site],
            compression: self.compression,
        }
    }
}

/// The extensions of the latest of `messages` that asks `sender` for a certificate.
fn request_to(sender: Side, messages: &[Vec<u8>]) -> Extensions {
    let read = |message: &Vec<u8>| match (sender, message[0]) {
        (Side::Server, kind::CLIENT_HELLO) => Some(Hello::parse(message).extensions),
        (Side::Client, kind::CERTIFICATE_REQUEST) => {
            Some(craft::take_extensions(&mut &message[5..]))
        }
        _ => None,
    };
    messages.iter().rev().find_map(read).unwrap_or_default()
}

/// The list in the extension `code` of `request`, whose length has `width` bytes.
fn list(request: &Extensions, code: u16, width: usize) -> &[u8] {
    let found = request.iter().find(|it| it.0 == code);
    found.map_or(&[], |it| craft::take_vector(&mut &it.1[..], width))
}

fn message_of(identity: &Identity, matched: bool) -> Vec<u8> {
    let chain = Vec::from_iter(identity.chain().iter().map(|it| it.der().to_vec()));
    certificate::message(&chain, matched)
}

impl Stage {
    /// Checks the Certificate or CompressedCertificate that was `sent` after the messages `before`.
    pub(super) fn check(&self, sender: Side, epoch: Epoch, sent: &[u8], before: &[Vec<u8>]) {
        let (formed, scenario) = (&self.formed[sender as usize], self.setup.scenario);
        let request = request_to(sender, before);
        let mut ids = list(&request, trust_anchors::EXTENSION, 2);
        let next = || (!ids.is_empty()).then(|| craft::take_vector(&mut ids, 1).to_vec());
        let requested = Vec::from_iter(std::iter::from_fn(next));
        let matched = (formed.expected.trust_anchor())
            .is_some_and(|id| trust_anchors::matches(&requested, id.as_bytes(), &formed.groups));

        let chain = Certificate::Chain(scenario.kind());
        let (content, expected) = if epoch == Epoch::EarlyHandshake {
            (chain, message_of(&self.setup.client_pki.leaf, false))
        } else if sender == Side::Server && scenario.outcome() == Mode::Tls13Cached {
            let hash = HashAlg::Sha256.digest(&message_of(&formed.expected, false));
            let message = transcript::message(kind::CERTIFICATE, &vector(1, &hash));
            (Certificate::Cached, message)
        } else {
            (chain, message_of(&formed.expected, matched))
        };

        let (offered, _) = list(&request, COMPRESS_CERTIFICATE, 1).as_chunks();
        let offered = Vec::from_iter(offered.iter().copied().map(u16::from_be_bytes));
        let is_in_both =
            |own: &&Compression| self.compression[sender.peer() as usize].contains(own);
        let shared = self.compression[sender as usize].iter().find(is_in_both);
        match shared.filter(|_| compression::may_send(true, epoch, content)) {
            Some(&algorithm) => {
                let limit = limits::MAX_CERTIFICATE_MESSAGE_LEN;
                let opened = certificate::open(&Libraries, &offered, limit, sent);
                assert_eq!(opened, Ok(expected));
                assert_eq!(sent[4..6], [0, if algorithm == Zlib { 1 } else { 2 }]);
            }
            None => assert_eq!(sent, expected),
        }
    }
}
