//! Where handshakes are made ready, and kept for later runs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::chains::Chains;
use super::{Keys, Own, own};
use crate::experiment::{Algorithms, Handshake, Plan, Resources};
use crate::observer::Observer;
use crate::results::Profile;
use crate::threads::with_large_stack;
use crate::{Error, Event, Result};

pub(crate) struct Workshop<'a> {
    chains: Chains,
    /// Each with the algorithms that gave its names their meaning, and whether it has the
    /// recordings that a slowdown needs.
    ready: HashMap<Handshake, (Algorithms, bool, Arc<dyn Own>)>,
    pub(crate) observer: Observer<'a>,
}

impl<'a> Workshop<'a> {
    pub(crate) fn new(cache: Option<PathBuf>, observer: Observer<'a>) -> Self {
        Self {
            chains: Chains::new(cache),
            ready: HashMap::new(),
            observer,
        }
    }

    pub(crate) fn keys(&mut self, handshake: &Handshake, resources: &Resources) -> Result<Keys> {
        with_large_stack(|| Keys::new(handshake, resources, &mut self.chains))
    }

    /// The handshake between kemlab's own client and server.
    pub(crate) fn own(
        &mut self,
        handshake: &Handshake,
        resources: &Resources,
    ) -> Result<Arc<dyn Own>> {
        let mut unlabelled = handshake.clone();
        unlabelled.label = None;
        if !handshake.is_own() {
            return Err(Error::Usage(format!(
                "{unlabelled}: another program's server runs only in `kemlab bench`, on the link"
            )));
        }
        let known = self.ready.get(&unlabelled);
        if let Some((theirs, is_for_slowdowns, own)) = known
            && theirs.is(&resources.algorithms)
            && (*is_for_slowdowns || !resources.has_slowdown)
        {
            return Ok(own.clone());
        }
        self.observer.tell(Event::Working(&unlabelled.to_string()));
        let own = (self.keys(&unlabelled, resources))
            .and_then(|keys| with_large_stack(|| own::make(&unlabelled, &keys, resources)))
            .map_err(|error| error.about(&unlabelled))?;
        let entry = (
            resources.algorithms.clone(),
            resources.has_slowdown,
            own.clone(),
        );
        self.ready.insert(unlabelled, entry);
        Ok(own)
    }

    pub(crate) fn profiles(&mut self, plan: &Plan) -> Result<Vec<(Handshake, Profile)>> {
        let handshakes = plan.handshakes();
        (self.observer).tell(Event::Stage("making keys", handshakes.len() as u64));
        let profile = |handshake: &Handshake| {
            let profile = self.own(handshake, &plan.resources)?.profile().clone();
            self.observer.tell(Event::Step);
            Ok((handshake.clone(), profile))
        };
        handshakes.into_iter().map(profile).collect()
    }
}
