//! Where a side's own certificates come from, and how it may pack them.

use std::sync::Arc;

use kemlab_crypto::Registry;
use kemlab_pki::Identity;

use super::{Candidate, Request, Resolver};
use crate::{Compressor, Error, Staples};

#[derive(Default)]
pub(crate) struct Stock {
    pub(crate) resolvers: Vec<Box<dyn Resolver>>,
    /// Whether our order counts, and not the peer's.
    pub(crate) has_strict_order: bool,
    pub(crate) compressors: Vec<Arc<dyn Compressor>>,
}

impl Stock {
    /// Checks `identities` and makes them the last resolver.
    pub(crate) fn hold(
        &mut self,
        identities: impl IntoIterator<Item = (Identity, Staples)>,
        registry: &Registry,
    ) -> Result<(), Error> {
        let prepare = |(identity, staples)| {
            let candidate = Candidate::with(identity, staples, registry)?;
            candidate.pack_ahead(&self.compressors)?;
            Ok(candidate)
        };
        let candidates: Result<Vec<_>, Error> = identities.into_iter().map(prepare).collect();
        self.resolvers.push(Box::new(candidates?));
        Ok(())
    }

    /// Our certificates for `request`, from every resolver.
    pub(crate) fn candidates(&self, request: &Request<'_>) -> Vec<Candidate> {
        let resolvers = self.resolvers.iter();
        resolvers.flat_map(|it| it.resolve(request)).collect()
    }
}
