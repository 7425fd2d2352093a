//! A root, an intermediate and a leaf in one step.

use kemlab_crypto::{KeyAlg, PrivateKey, Registry, SigAlg, fill_random};

use crate::{Error, Identity, Template, TrustStore};

/// A fresh root, an intermediate under it, and a leaf under that.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hierarchy {
    /// The self-signed root.
    pub root: Identity,
    /// The leaf's issuer.
    pub intermediate: Identity,
    /// The leaf, with the intermediate in its chain.
    pub leaf: Identity,
}

impl Hierarchy {
    /// Makes the three keys and certifies them.
    pub fn generate(
        template: &Template,
        leaf: impl Into<KeyAlg>,
        intermediate: SigAlg,
        root: SigAlg,
    ) -> Result<Self, Error> {
        // Names of their own keep the CAs of two hierarchies apart in a trust store.
        let mut tag = [0; 4];
        fill_random(&mut tag)?;
        let name = |role| format!("kemlab {role} {:08x}", u32::from_be_bytes(tag));
        let leaf = leaf.into();
        template.check_role(leaf)?;
        let root = Template::ca(&name("root"), Some(1)).self_signed(PrivateKey::generate(root)?)?;
        let intermediate =
            Template::ca(&name("CA"), Some(0)).issue(PrivateKey::generate(intermediate)?, &root)?;
        let leaf = template.issue(PrivateKey::generate(leaf)?, &intermediate)?;
        Ok(Self {
            root,
            intermediate,
            leaf,
        })
    }

    /// Trusts the root, for a peer that sends the leaf and the intermediate. The store knows
    /// the algorithms of the three, also if they were added to a registry.
    pub fn trust_root(&self) -> TrustStore {
        let algorithms = [&self.root, &self.intermediate, &self.leaf].map(Identity::algorithm);
        self.root
            .as_trust_store()
            .using(&Registry::holding(algorithms))
    }
}
