//! The certificates that benchmarks use. Slow chains are kept in the user's cache folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use kemlab_crypto::{KeyAlg, PrivateKey, SigAlg};
use kemlab_link::Side;
use kemlab_pki::{
    Certificate, Check, Identity, Issued, Output, ServerName, Template, TrustStore, mtc,
};

use crate::experiment::{Handshake, Like};
use crate::{Error, Result};

/// A chain that takes longer than this to make is cached.
const SLOW: Duration = Duration::from_millis(400);
/// A cached chain must outlast any run that starts with it.
const MARGIN: Duration = Duration::from_secs(7 * 24 * 60 * 60);

const ROOT_FILE: &str = "root.pem";
const CHAIN_FILE: &str = "chain.pem";
const KEY_FILE: &str = "key.pem";

fn server_name() -> ServerName {
    "kemlab.test".parse().expect("this is a DNS name")
}

/// Whose chain it is, and its keys from the leaf up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ChainSpec {
    pub(super) side: Side,
    pub(super) leaf: KeyAlg,
    pub(super) intermediate: SigAlg,
    pub(super) root: SigAlg,
}

/// A leaf with its key and its intermediate, and the root.
#[derive(Debug, Clone)]
pub(super) struct Credentials {
    pub(super) identity: Identity,
    pub(super) root: Certificate,
    /// A name that the leaf is for.
    pub(super) name: ServerName,
}

impl Credentials {
    fn of(issued: Issued, name: ServerName) -> Self {
        Self {
            identity: issued.identity,
            root: issued.root,
            name,
        }
    }

    fn save(&self, dir: &Path) -> Result<(), kemlab_pki::Error> {
        let output = Output::new(dir, true);
        output.certificates(ROOT_FILE, std::slice::from_ref(&self.root))?;
        output.certificates(CHAIN_FILE, self.identity.chain())?;
        output.key(KEY_FILE, self.identity.key()).map(drop)
    }

    /// The cached chain, if it is whole, is what `spec` asks for and is not about to expire.
    fn load(dir: &Path, spec: &ChainSpec) -> Option<Self> {
        let identity = Identity::load(dir.join(CHAIN_FILE), dir.join(KEY_FILE)).ok()?;
        let root = Certificate::load(dir.join(ROOT_FILE)).ok()?.pop()?;
        let keys: Option<Vec<_>> = identity
            .chain()
            .iter()
            .chain([&root])
            .map(|c| Some(c.info().ok()?.algorithm))
            .collect();
        let (name, trust) = (server_name(), TrustStore::new([root.clone()]).ok()?);
        let valid_at = |time| {
            let check = if spec.side == Side::Server {
                Check::server(&name, time)
            } else {
                Check::client(time)
            };
            trust.verify(identity.chain(), &check).is_ok()
        };
        let now = SystemTime::now();
        (keys? == [spec.leaf, spec.intermediate.into(), spec.root.into()]
            && valid_at(now)
            && valid_at(now + MARGIN))
        .then_some(Self {
            identity,
            root,
            name,
        })
    }
}

/// The user's chain with the algorithms of `spec`. What has its own already stays as it is, so that
/// a chain of more than two algorithms keeps them all.
fn imitate(like: &Like, spec: &ChainSpec) -> Result<Issued, kemlab_pki::Error> {
    let pattern = &like.pattern;
    let leaf = Some(spec.leaf).filter(|&leaf| pattern.leaf() != Some(leaf));
    match (Some(spec.intermediate), Some(spec.root)) {
        own if own == (pattern.intermediate(), pattern.root()) => pattern.issue(leaf, None, None),
        (intermediate, root) => pattern.issue(leaf, intermediate, root),
    }
}

/// Makes each key once per run. Issuers' keys never reach the disk, so a stateful one cannot be
/// used twice by two processes.
#[derive(Debug, Default)]
pub(super) struct Chains {
    cache: Option<PathBuf>,
    /// By the issuer's algorithm and that of its own issuer, with the time that it took to make.
    issuers: HashMap<(SigAlg, Option<SigAlg>), (Identity, Duration)>,
    made: HashMap<ChainSpec, Credentials>,
    /// Chains whose leaves can be signed again, by the digest of the chain that they are like.
    issued: HashMap<(ChainSpec, Option<String>), Issued>,
    /// By the X.509 leaf that they are like, their CA's algorithm, the tree's size and the cosigners.
    mtcs: HashMap<(Certificate, SigAlg, Option<u64>, Option<u32>), mtc::Issued>,
}

impl Chains {
    pub(super) fn new(cache: Option<PathBuf>) -> Self {
        Self {
            cache,
            ..Self::default()
        }
    }

    /// A server's chain, perhaps like the user's, with `pad` bytes more in its leaf.
    pub(super) fn padded(
        &mut self,
        spec: ChainSpec,
        like: Option<&Like>,
        pad: usize,
    ) -> Result<Credentials> {
        if like.is_none() && pad == 0 {
            return self.get(spec);
        }
        let key = (spec, like.map(|like| like.sha256.clone()));
        if !self.issued.contains_key(&key) {
            let issued = match like {
                Some(like) => imitate(like, &spec),
                None => self.make(&spec).map(|(issued, _)| issued),
            };
            self.issued
                .insert(key.clone(), issued.map_err(Error::failed)?);
        }
        let name = like.map_or_else(server_name, |like| like.pattern.server_name());
        let padded = self.issued[&key].padded(pad).map_err(Error::failed)?;
        Ok(Credentials::of(padded, name))
    }

    /// Merkle Tree Certificates for the key and the names of `like`, as `handshake` wants them.
    pub(super) fn mtc(
        &mut self,
        like: &Identity,
        ca: SigAlg,
        handshake: &Handshake,
    ) -> Result<mtc::Issued> {
        let (tree_size, cosigners) = (handshake.tree_size, handshake.cosigners);
        let key = (like.certificate().clone(), ca, tree_size, cosigners);
        if let Some(known) = self.mtcs.get(&key) {
            return Ok(known.clone());
        }
        let mut shape = mtc::Shape::default();
        if let Some(size) = tree_size {
            shape = shape.with_tree_size(size).map_err(Error::failed)?;
        }
        if let Some(count) = cosigners {
            shape = shape
                .with_cosigners(count as usize)
                .map_err(Error::failed)?;
        }
        let issued = mtc::issue(like, ca, &shape).map_err(Error::failed)?;
        self.mtcs.insert(key, issued.clone());
        Ok(issued)
    }

    pub(super) fn get(&mut self, spec: ChainSpec) -> Result<Credentials> {
        if let Some(known) = self.made.get(&spec) {
            return Ok(known.clone());
        }
        let ChainSpec {
            side,
            leaf,
            intermediate,
            root,
        } = spec;
        let name = format!("{side:?}+{leaf}+{intermediate}+{root}").to_lowercase();
        // A later run may mean another algorithm by an added one's name.
        let is_built_in = ![leaf, intermediate.into(), root.into()]
            .iter()
            .any(|it| it.is_added());
        let dir = (self.cache.as_ref().filter(|_| is_built_in))
            .map(|cache| cache.join("chains-1").join(name));
        let credentials = match dir.as_ref().and_then(|dir| Credentials::load(dir, &spec)) {
            Some(cached) => cached,
            None => {
                let (fresh, cost) = self.make(&spec).map_err(Error::failed)?;
                let fresh = Credentials::of(fresh, server_name());
                if let Some(dir) = dir.filter(|dir| cost > SLOW || dir.exists()) {
                    // Without a cache the next run is slower, and no worse.
                    let _ = fresh.save(&dir);
                }
                fresh
            }
        };
        self.made.insert(spec, credentials.clone());
        Ok(credentials)
    }

    fn make(&mut self, spec: &ChainSpec) -> Result<(Issued, Duration), kemlab_pki::Error> {
        let root = self.issuer(spec.root, None)?.0.certificate().clone();
        let (intermediate, cost) = self.issuer(spec.intermediate, Some(spec.root))?;
        let start = Instant::now();
        let template = if spec.side == Side::Server {
            Template::server([server_name()])
        } else {
            Template::client([server_name()])
        };
        let identity = template.issue(PrivateKey::generate(spec.leaf)?, &intermediate)?;
        Ok((
            Issued::new(identity, &intermediate, root),
            cost + start.elapsed(),
        ))
    }

    fn issuer(
        &mut self,
        alg: SigAlg,
        under: Option<SigAlg>,
    ) -> Result<(Identity, Duration), kemlab_pki::Error> {
        if let Some(known) = self.issuers.get(&(alg, under)) {
            return Ok(known.clone());
        }
        let parent = under.map(|root| self.issuer(root, None)).transpose()?;
        let start = Instant::now();
        let key = PrivateKey::generate(alg)?;
        let (identity, inherited) = match parent {
            Some((root, cost)) => (
                Template::ca("kemlab benchmark CA", Some(0)).issue(key, &root)?,
                cost,
            ),
            None => (
                Template::ca("kemlab benchmark root", Some(1)).self_signed(key)?,
                Duration::ZERO,
            ),
        };
        let made = (identity, inherited + start.elapsed());
        self.issuers.insert((alg, under), made.clone());
        Ok(made)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: ChainSpec = ChainSpec {
        side: Side::Server,
        leaf: KeyAlg::Signature(SigAlg::ECDSA_P256),
        intermediate: SigAlg::MLDSA44,
        root: SigAlg::MLDSA44,
    };

    #[test]
    fn a_cached_chain_is_reused_until_it_is_damaged_or_expired() {
        let cache = tempfile::tempdir().unwrap();
        let dir = cache
            .path()
            .join("chains-1/server+ecdsa-p256+mldsa44+mldsa44");
        let next_run = || {
            Chains::new(Some(cache.path().into()))
                .get(SPEC)
                .unwrap()
                .root
        };

        let mut chains = Chains::default();
        let first = chains.get(SPEC).unwrap();
        first.save(&dir).unwrap();
        assert_eq!(next_run(), first.root);

        std::fs::write(dir.join(KEY_FILE), "-----BEGIN PRIVATE KEY-----\nMIG").unwrap();
        let remade = next_run();
        assert_ne!(remade, first.root);
        assert_eq!(next_run(), remade);

        let (now, intermediate) = (
            SystemTime::now(),
            chains.issuer(SPEC.intermediate, Some(SPEC.root)).unwrap().0,
        );
        let expiring = Template::server([server_name()]).valid(now - MARGIN, now + MARGIN / 2);
        let identity = expiring
            .issue(PrivateKey::generate(SPEC.leaf).unwrap(), &intermediate)
            .unwrap();
        Credentials {
            identity,
            ..first.clone()
        }
        .save(&dir)
        .unwrap();
        assert_ne!(next_run(), first.root);
    }
}
