//! What supplies our certificates.

use std::fmt;

use kemlab_pki::ServerName;

use super::Candidate;
use crate::messages::Extensions;

/// Supplies the certificates that may answer a peer's request: by its name, from a store that is
/// renewed while the server runs, or in any other way. See
/// [`ConfigBuilder::resolver`](crate::ConfigBuilder::resolver).
///
/// The handshake takes the best of those that the peer can use, so a resolver need not know the
/// rules of negotiation. A fixed list of candidates is the simplest one.
pub trait Resolver: Send + Sync {
    /// The candidates for `request`, best first. It should not block, and should hand out clones of
    /// candidates that it keeps, since each remembers its compressed forms.
    fn resolve(&self, request: &Request<'_>) -> Vec<Candidate>;
}

impl Resolver for Vec<Candidate> {
    fn resolve(&self, _: &Request<'_>) -> Vec<Candidate> {
        self.clone()
    }
}

/// What a ClientHello or a CertificateRequest says of the certificate that it wants.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(crate) server_name: Option<&'a ServerName>,
    pub(crate) extensions: &'a Extensions<'a>,
}

impl<'a> Request<'a> {
    /// The server that the connection is for. A server knows that only from SNI.
    pub fn server_name(&self) -> Option<&'a ServerName> {
        self.server_name
    }

    /// The entries of `signature_algorithms`. KEMTLS-PDK's early Certificate precedes any.
    pub fn schemes(&self) -> impl Iterator<Item = u16> + use<'a> {
        let list = self.extensions.key_schemes;
        list.into_iter().flat_map(|list| list.0.iter())
    }

    /// The IDs in `trust_anchors`, as they are on the wire.
    pub fn trust_anchors(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let named = self.extensions.named_anchors.as_deref();
        named.unwrap_or_default().iter().map(|id| id.0)
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("server_name", &self.server_name)
            .finish_non_exhaustive()
    }
}
