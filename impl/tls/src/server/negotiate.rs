//! What a server picks from a ClientHello.

use std::cell::LazyCell;

use kemlab_crypto::{KemAlg, KeyKind};
use kemlab_pki::{ServerName, TrustAnchorId};

use crate::{
    Alert, Candidate, CipherSuite, Error, Request,
    certificates::{Credential, Ranking},
    config::Server,
    messages::ClientHello,
    schemes::{self, Offered},
    tickets::Session,
};

pub(super) struct Choice<'a> {
    pub(super) suite: CipherSuite,
    pub(super) group: KemAlg,
    pub(super) server_name: Option<ServerName>,
    pub(super) alpn: Option<&'a [u8]>,
    pub(super) route: Route,
}

/// How the server will authenticate.
pub(super) enum Route {
    /// By the client's ticket number `index`, whose binder is still to be checked.
    Ticket { index: usize, session: Session },
    /// KEMTLS-PDK.
    StoredKey(Candidate),
    Certificate {
        credential: Credential,
        /// The trust anchors to tell the client of.
        available: Vec<TrustAnchorId>,
    },
}

impl Route {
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
            .server_name()
            .and_then(|name| str::from_utf8(name).ok()?.parse().ok());
        let request = Request {
            server_name: server_name.as_ref(),
            extensions: &hello.extensions,
        };
        // The resolvers are asked once, and not at all for a session that is resumed.
        let candidates = LazyCell::new(|| {
            let mut candidates = config.settings.stock.candidates(&request);
            let must_sign = hello.extensions.quic_parameters.is_some() && config.clients.is_some();
            candidates.retain(|own| !must_sign || own.kind() == KeyKind::Signature);
            candidates
        });
        if first
            && hello.extensions.stored_key.is_some()
            && hello.key_share(group).is_some()
            && let Some((own, suite)) = stored_key(config, hello, &candidates)
        {
            return Ok(Self {
                suite,
                group,
                server_name: server_name.clone(),
                alpn,
                route: Route::StoredKey(own),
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
            None => choose_certificate(config, hello, &request, &candidates)?,
        };
        Ok(Self {
            suite,
            group,
            server_name: server_name.clone(),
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
        let has_one_share =
            second.key_shares().len() == 1 && second.key_share(self.group).is_some();
        illegal.unless(
            has_one_share,
            "the second ClientHello does not have just the key share that we asked for",
        )?;
        let (was, is) = (&first.extensions, &second.extensions);
        Alert::MISSING_EXTENSION.unless(
            is.psks.is_some() || self.route.resumed().is_none(),
            "the second ClientHello drops a ticket that fits the cipher suite",
        )?;
        let is_same = (first.random, first.session_id, first.server_name())
            == (second.random, second.session_id, second.server_name())
            && (first.cipher_suites, was.groups, Offered::of(was))
                == (second.cipher_suites, is.groups, Offered::of(is))
            && (&was.protocols, was.compression, &was.named_anchors)
                == (&is.protocols, is.compression, &is.named_anchors)
            && was.quic_parameters.map(|it| it.0) == is.quic_parameters.map(|it| it.0)
            && (was.psks.is_some() || is.psks.is_none());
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
    let mut shared =
        (config.settings.groups.iter().copied()).filter(|group| hello.offers_group(*group));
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
    let Some(offered) = (hello.extensions.protocols.as_ref()).filter(|_| !ours.is_empty()) else {
        return Ok(None);
    };
    let shared = ours
        .iter()
        .map(Vec::as_slice)
        .find(|protocol| offered.iter().any(|it| it.0 == *protocol));
    shared.map(Some).ok_or_else(|| {
        Alert::NO_APPLICATION_PROTOCOL.because("the client offers none of our ALPN protocols")
    })
}

/// The identity and suite for KEMTLS-PDK: we must know the key and the client's first suite, the
/// client must list the key's KEM, and it must authenticate early exactly if we want it to
/// authenticate.
fn stored_key(
    config: &Server,
    hello: &ClientHello<'_>,
    candidates: &[Candidate],
) -> Option<(Candidate, CipherSuite)> {
    let own =
        (candidates.iter()).find(|own| own.kind() == KeyKind::Kem && own.is_held_by(hello))?;
    own.needs().fit(Offered::of(&hello.extensions)?)?;
    let suite = config
        .settings
        .cipher_suite(hello.cipher_suites.iter().next()?)?;
    (hello.extensions.early_auth.is_some() == config.clients.is_some())
        .then(|| (own.clone(), suite))
}

fn choose_certificate(
    config: &Server,
    hello: &ClientHello<'_>,
    request: &Request<'_>,
    candidates: &[Candidate],
) -> Result<Route, Error> {
    hello.extensions.require_schemes()?;
    let name = request.server_name.filter(|_| candidates.len() > 1);
    let standing = |own: &Candidate| {
        let is_named = name.is_some_and(|name| own.identity().certificate().is_for(name));
        (is_named, own.is_held_by(hello))
    };
    let ranking = Ranking::new(
        &config.settings.stock,
        candidates.to_vec(),
        request,
        standing,
    );
    Ok(Route::Certificate {
        credential: (ranking.best()).ok_or_else(|| none_suits(candidates, &ranking))?,
        available: match hello.extensions.named_anchors {
            Some(_) => ranking.anchors(),
            None => Vec::new(),
        },
    })
}

fn none_suits(candidates: &[Candidate], ranking: &Ranking) -> Error {
    let anchors = Vec::from_iter(ranking.anchors().iter().map(ToString::to_string));
    let keys = candidates
        .iter()
        .map(|it| it.identity().algorithm().title());
    let keys = schemes::distinct(keys).join(" or ");
    Alert::HANDSHAKE_FAILURE.because(if candidates.is_empty() {
        "we have no certificate for this client".into()
    } else if !anchors.is_empty() {
        format!(
            "the client does not name our trust anchor, {}, and we have no certificate for \
             clients that do not",
            anchors.join(" or ")
        )
    } else if candidates.iter().all(|own| own.kind() == KeyKind::Kem) {
        format!(
            "the client does not accept our key, which is {keys}, and so needs a client that \
             speaks KEMTLS"
        )
    } else {
        format!("the client does not accept our key, which is {keys}")
    })
}
