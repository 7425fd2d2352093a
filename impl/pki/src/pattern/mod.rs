//! Chains that are made to look like a user's own.

mod copy;
mod holders;
mod issued;
mod key;
mod scts;

use std::time::SystemTime;

use kemlab_crypto::{KeyAlg, Registry, SigAlg};

use crate::{
    Certificate, Check, Error, Identity, Invalid, ServerName, TrustStore, chain::as_chain,
    name::AltName, parse::Parsed,
};
use copy::{Changes, Copier};
use holders::{Holders, Role};
pub use issued::Issued;
use key::Key;

/// The name that a leaf gains if it has none. One letter keeps it within 16 bytes of its size.
const SHORT_NAME: &str = "a";

/// A real chain, after which others are made: with its own algorithms to measure it without its
/// private key, or with others to see it after a migration.
#[derive(Clone, Debug)]
pub struct Pattern {
    sent: Vec<Certificate>,
    holders: Holders,
    name: ServerName,
}

impl Pattern {
    /// Takes the certificates of a file, in any order, with or without repeats and roots. Their
    /// dates and signatures do not matter.
    pub fn new(certificates: &[Certificate]) -> Result<Self, Error> {
        for certificate in certificates {
            certificate.parse()?;
        }
        let sent = as_chain(certificates);
        let leaf = sent.first().ok_or(Invalid::Empty)?.parse()?;
        if sent.iter().any(Certificate::is_mtc) {
            return Err(Error::Input(
                "it has a Merkle Tree Certificate, but only an X.509 chain can be a pattern; both forms are made from one".into(),
            ));
        }
        if sent.len() > TrustStore::MAX_CHAIN_LEN {
            return Err(Error::Input(format!(
                "there are {} certificates to send, but a chain has {} at most",
                sent.len(),
                TrustStore::MAX_CHAIN_LEN
            )));
        }
        if leaf.extensions.is_ca()
            && (certificates.iter().any(|other| *other != sent[0]) || !leaf.is_self_signed())
        {
            return Err(Error::Input(format!(
                "there is no leaf: {} is a CA certificate; give the server's own certificate too",
                leaf.subject
            )));
        }
        Ok(Self {
            name: name_of(&leaf).map_or_else(|| SHORT_NAME.parse(), Ok)?,
            holders: Holders::new(&sent, certificates)?,
            sent,
        })
    }

    /// The certificates that a server sends: the leaf, its issuers in order, then any others. There
    /// is no repeat, and no root unless the leaf is one.
    pub fn certificates(&self) -> &[Certificate] {
        &self.sent
    }

    /// The algorithm of the leaf's key, unless kemlab cannot make such a key.
    pub fn leaf(&self) -> Option<KeyAlg> {
        self.holders.all[0].algorithm.clone().ok()
    }

    /// The algorithm of the key of the leaf's issuer, unless kemlab cannot make such a key. Where
    /// the issuer's certificate is absent, it is inferred from the signature.
    pub fn intermediate(&self) -> Option<SigAlg> {
        self.holders.all[self.holders.links[0].issuer].signs_with()
    }

    /// As [`Self::intermediate`], for the signer of the last certificate on the way up from the leaf.
    pub fn root(&self) -> Option<SigAlg> {
        self.holders.all[self.holders.links[self.holders.top].issuer].signs_with()
    }

    /// A name that the made leaves are valid for: one of the leaf's own, with `www` for a wildcard.
    /// For a leaf that lists no host, it is `a`.
    pub fn server_name(&self) -> ServerName {
        self.name.clone()
    }

    /// Makes fresh keys and a chain like this one, valid from now. Gives it with the root to trust.
    ///
    /// `leaf`, `intermediate` and `root` swap the keys of the leaf, of every CA that is sent, and of
    /// every other issuer; `None` keeps each one's own. If the leaf's issuer is not sent, it takes
    /// `intermediate`, or else `root`. With `intermediate`, the signatures of embedded SCTs become
    /// filler of that algorithm's size. A self-signed leaf is its own root.
    ///
    /// With its own algorithms, each certificate keeps its size, but for these cases:
    ///
    /// | The real one has | The made one has |
    /// |---|---|
    /// | RSA with an exponent of 3 | The exponent 65537, and 2 bytes more |
    /// | A signature with SHA-1, or another hash that kemlab's key lacks, such as P-384 with SHA-256 | That key's usual hash. Only ECDSA with SHA-1 changes in size, by 2 bytes |
    /// | An ECDSA signature that is short by rare chance | One that is a byte or two longer |
    /// | No host in `subjectAltName`, which kemlab's client needs | The name `a`, and up to 16 bytes more. One with no extensions at all makes room in its serial number, or has up to 23 more |
    ///
    /// It is an error to keep a key that kemlab cannot make: RSA of other than 2048, 3072 or 4096
    /// bits, a compressed point, or an algorithm that it lacks. So is a chain that kemlab's client
    /// would refuse whatever its keys and dates, such as one for clients only.
    pub fn issue(
        &self,
        leaf: Option<KeyAlg>,
        intermediate: Option<SigAlg>,
        root: Option<SigAlg>,
    ) -> Result<Issued, Error> {
        let Holders {
            all,
            links,
            top,
            is_self_signed,
        } = &self.holders;
        let mut algorithms = Vec::new();
        for (at, holder) in all.iter().enumerate() {
            algorithms.push(holder.algorithm_after(match holder.role {
                Role::Leaf => leaf,
                Role::Intermediate => intermediate.map(KeyAlg::from),
                Role::Root if at == links[0].issuer => match intermediate.or(root) {
                    None if *is_self_signed => {
                        leaf.filter(|leaf| matches!(leaf, KeyAlg::Signature(_)))
                    }
                    swap => swap.map(KeyAlg::from),
                },
                Role::Root => root.map(KeyAlg::from),
            })?);
        }
        algorithms[0].check_leaf()?;
        let mut links = links.clone();
        if *is_self_signed && algorithms[0] == algorithms[links[0].issuer] {
            links[0].issuer = 0;
        }
        let keys = all
            .iter()
            .zip(&algorithms)
            .map(|(holder, &alg)| Key::generate(holder, alg));
        let mut keys = keys.collect::<Result<Vec<_>, _>>()?;

        let copier = Copier::new()?;
        let mut chain = Vec::new();
        for (real, link) in self.sent.iter().zip(&links) {
            let is_leaf = chain.is_empty();
            let changes = Changes {
                name: Some(&self.name).filter(|name| is_leaf && !real.is_for(name)),
                scts: intermediate,
            };
            chain.push(copier.copy(
                &real.parse()?,
                &keys[link.subject],
                &keys[link.issuer],
                &changes,
            )?);
        }
        let root = match is_self_signed {
            true => chain[0].clone(),
            false => copier.root_above(&chain[*top].parse()?, &keys[links[*top].issuer])?,
        };
        TrustStore::with_algorithms([root.clone()], &Registry::holding(algorithms))?
            .verify(&chain, &Check::server(&self.name, SystemTime::now()))
            .map_err(|why| Error::Input(format!("a client would refuse such a chain: {why}")))?;
        let signer = Some(links[0].issuer).filter(|&at| at > 0);
        let signer = signer.map(|at| keys.remove(at).private.into());
        let identity = Identity::new(chain, keys.swap_remove(0).private)?;
        Ok(Issued {
            signer: signer.unwrap_or_else(|| identity.shared_key()),
            identity,
            root,
        })
    }
}

/// A name that `leaf` is valid for. A DNS name goes before an address, as most clients send one.
fn name_of(leaf: &Parsed<'_>) -> Option<ServerName> {
    let names = leaf.extensions.alt_names().filter_map(|listed| {
        let (rank, name) = match listed {
            AltName::Ip(address) => (2, address.into()),
            AltName::Dns(name) => match str::from_utf8(name).ok()?.split_once('*') {
                Some(("", parent)) => (1, format!("www{parent}").parse().ok()?),
                _ => (0, listed.to_string().parse::<ServerName>().ok()?),
            },
        };
        name.matches(listed).then_some((rank, name))
    });
    names.min_by_key(|named| named.0).map(|named| named.1)
}
