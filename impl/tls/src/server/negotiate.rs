//! What a server picks from a ClientHello.

use kemlab_crypto::{KemAlg, KeyKind};
use kemlab_pki::ServerName;

use crate::{
    Alert, CipherSuite, Error,
    config::{Server, ServerIdentity},
    handshake::Credential,
    messages::ClientHello,
    schemes,
    tickets::Session,
};

pub(super) struct Choice<'a> {
    pub(super) suite: CipherSuite,
    pub(super) group: KemAlg,
    pub(super) server_name: Option<ServerName>,
    pub(super) alpn: Option<&'a [u8]>,
    pub(super) route: Route<'a>,
}

/// How the server will authenticate.
pub(super) enum Route<'a> {
    /// By the client's ticket number `index`, whose binder is still to be checked.
    Ticket { index: usize, session: Session },
    /// KEMTLS-PDK.
    StoredKey(&'a ServerIdentity),
    Certificate {
        identity: &'a ServerIdentity,
        credential: Credential<'a>,
    },
}

impl Route<'_> {
    pub(super) fn resumed(&self) -> Option<&Session> {
        match self {
            Self::Ticket { session, .. } => Some(session),
            _ => None,
        }
    }
}

impl<'a> Choice<'a> {
    /// KEMTLS-PDK is possible only for the `first` ClientHello. A second one may repeat the offer,
    /// since RFC 8446 has it repeat the first, and is then declined.
    pub(super) fn new(
        config: &'a Server,
        hello: &ClientHello<'_>,
        first: bool,
    ) -> Result<Self, Error> {
        let group = choose_group(config, hello)?;
        let alpn = choose_alpn(config, hello)?;
        // A name that is no host name selects nothing, just like an absent one.
        let server_name = hello
            .server_name
            .and_then(|name| str::from_utf8(name).ok()?.parse().ok());
        if first
            && hello.key_share(group).is_some()
            && let Some((identity, suite)) = stored_key(config, hello)
        {
            return Ok(Self {
                suite,
                group,
                server_name,
                alpn,
                route: Route::StoredKey(identity),
            });
        }
        let mut offered = hello.cipher_suites.iter();
        let suite = offered.find_map(|code_point| config.settings.cipher_suite(code_point));
        let suite = suite.ok_or_else(|| {
            Alert::HANDSHAKE_FAILURE.because("the client offers none of our cipher suites")
        })?;
        let ticket = config.ticketer.as_ref().and_then(|ticketer| {
            ticketer.find(
                hello,
                suite,
                server_name.as_ref(),
                (config.settings.clock)(),
            )
        });
        let route = match ticket {
            Some((index, session)) => Route::Ticket { index, session },
            None => choose_certificate(config, hello, server_name.as_ref())?,
        };
        Ok(Self {
            suite,
            group,
            server_name,
            alpn,
            route,
        })
    }

    /// The choice for a `second` ClientHello, which may differ from the `first` only as RFC 8446
    /// allows in section 4.1.2.
    pub(super) fn after_retry(
        self,
        config: &'a Server,
        first: &ClientHello<'_>,
        second: &ClientHello<'_>,
    ) -> Result<Self, Error> {
        let illegal = Alert::ILLEGAL_PARAMETER;
        let has_one_share = second.key_shares.len() == 1 && second.key_share(self.group).is_some();
        illegal.unless(
            has_one_share,
            "the second ClientHello does not have just the key share that we asked for",
        )?;
        Alert::MISSING_EXTENSION.unless(
            second.psk.is_some() || self.route.resumed().is_none(),
            "the second ClientHello drops a ticket that fits the cipher suite",
        )?;
        let is_same = (first.random, first.session_id, first.server_name)
            == (second.random, second.session_id, second.server_name)
            && (first.cipher_suites, first.groups, first.schemes)
                == (second.cipher_suites, second.groups, second.schemes)
            && first.alpn == second.alpn
            && (first.psk.is_some() || second.psk.is_none());
        illegal.unless(
            is_same,
            "the second ClientHello offers other things than the first",
        )?;
        // With the same offers and the one key share, the suite and the group come out the same.
        Self::new(config, second, false)
    }
}

/// A post-quantum group if there is one in common; of those, one with a key share; of those, our
/// first. A private number may mean another group to the client, so it comes after the assigned
/// ones, unless both ends have shown that they want this group rather than a curve.
fn choose_group(config: &Server, hello: &ClientHello<'_>) -> Result<KemAlg, Error> {
    let mut shared = (config.settings.groups.iter().copied())
        .filter(|group| hello.groups.contains(group.code_point()));
    let rank = |group: &KemAlg| {
        let share = hello.key_share(*group);
        let is_private = schemes::is_private(group.code_point());
        let is_meant = !is_private
            || (config.settings.groups_are_named
                && share.is_some_and(|share| share.len() == group.public_key_len()));
        (
            !is_meant,
            group.post_quantum_part().is_none(),
            is_private,
            share.is_none_or(|share| is_private && share.len() != group.public_key_len()),
        )
    };
    let chosen = match config.strict_group_order {
        true => shared.next(),
        false => shared.min_by_key(rank),
    };
    chosen.ok_or_else(|| {
        Alert::HANDSHAKE_FAILURE.because("the client offers none of our key exchanges")
    })
}

fn choose_alpn<'a>(config: &'a Server, hello: &ClientHello<'_>) -> Result<Option<&'a [u8]>, Error> {
    let ours = &config.settings.alpn;
    let Some(offered) = hello.alpn.as_ref().filter(|_| !ours.is_empty()) else {
        return Ok(None);
    };
    let shared = ours
        .iter()
        .map(Vec::as_slice)
        .find(|protocol| offered.contains(protocol));
    shared.map(Some).ok_or_else(|| {
        Alert::NO_APPLICATION_PROTOCOL.because("the client offers none of our ALPN protocols")
    })
}

/// The identity and suite for KEMTLS-PDK: we must know the key and the client's first suite, the
/// client must list the key's KEM, and it must authenticate early exactly if we want it to
/// authenticate.
fn stored_key<'a>(
    config: &'a Server,
    hello: &ClientHello<'_>,
) -> Option<(&'a ServerIdentity, CipherSuite)> {
    let identity = config
        .identities
        .iter()
        .find(|identity| identity.kind() == KeyKind::Kem && identity.is_held_by(hello))?;
    identity.own.needs.fit(hello.schemes?)?;
    let suite = config
        .settings
        .cipher_suite(hello.cipher_suites.iter().next()?)?;
    (hello.early_auth == config.clients.is_some()).then_some((identity, suite))
}

fn choose_certificate<'a>(
    config: &'a Server,
    hello: &ClientHello<'_>,
    name: Option<&ServerName>,
) -> Result<Route<'a>, Error> {
    let name = name.filter(|_| config.identities.len() > 1);
    let precedence = |identity: &ServerIdentity| {
        let is_named = name.is_some_and(|name| identity.own.identity.certificate().is_for(name));
        (!is_named, !identity.is_held_by(hello))
    };
    let offered = hello.required_schemes()?;
    let chosen = Credential::choose(
        &config.settings,
        config.identities.iter(),
        offered,
        precedence,
    );
    let (identity, credential) = chosen.ok_or_else(|| {
        let keys: Vec<_> = config
            .identities
            .iter()
            .map(|identity| identity.own.identity.algorithm().title())
            .collect();
        let only_kems = config
            .identities
            .iter()
            .all(|identity| identity.kind() == KeyKind::Kem);
        let hint = if only_kems {
            ", and so needs a client that speaks KEMTLS"
        } else {
            ""
        };
        Alert::HANDSHAKE_FAILURE.because(format!(
            "the client does not accept our key, which is {}{hint}",
            keys.join(" or ")
        ))
    })?;
    Ok(Route::Certificate {
        identity,
        credential,
    })
}
