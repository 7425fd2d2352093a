use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use kemlab_crypto::{KeyAlg, PrivateKey, SigAlg};
use kemlab_pki::{
    Certificate, Check, Hierarchy, Identity, Invalid, Output, ServerName, Template, TrustAnchorId,
    mtc,
};

use crate::failure::{Failure, Outcome};
use crate::flags::real;
use crate::terminal;

const ROOT: &str = "root.pem";
const CHAIN: &str = "chain.pem";
const KEY: &str = "key.pem";
const CA: &str = "ca.pem";
const CA_KEY: &str = "ca-key.pem";
const MTC: &str = "mtc.pem";
const MTC_LANDMARK: &str = "mtc-landmark.pem";
const MTC_CA: &str = "mtc-ca.pem";
const LANDMARKS: &str = "landmarks.txt";
const LEAF: &str = "leaf.pem";
const INTERMEDIATE: &str = "intermediate.pem";

/// A file's name, its text, and what it is for.
type Extra = (&'static str, String, String);

/// Issues a certificate: writes root.pem, chain.pem (leaf, then intermediate) and key.pem
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The leaf's key: a KEM for KEMTLS, a signature for TLS 1.3
    #[arg(long, value_name = "ALG", default_value = "mlkem768", value_parser = real::<KeyAlg>)]
    leaf: KeyAlg,
    /// The signature algorithm of both issuers
    #[arg(long, value_name = "ALG", default_value = "mldsa65", value_parser = real::<SigAlg>)]
    ca: SigAlg,
    /// The intermediate's algorithm, if it is not that of --ca
    #[arg(long, value_name = "ALG", value_parser = real::<SigAlg>)]
    intermediate: Option<SigAlg>,
    /// The root's algorithm, if it is not that of --ca
    #[arg(long, value_name = "ALG", value_parser = real::<SigAlg>)]
    root: Option<SigAlg>,
    /// DNS names and IP addresses; repeat the flag or use commas
    #[arg(
        long,
        value_name = "HOST",
        value_delimiter = ',',
        default_value = "localhost,127.0.0.1,::1"
    )]
    name: Vec<ServerName>,
    /// Issue a client's certificate, not a server's
    #[arg(long)]
    client: bool,
    /// How long the leaf is valid
    #[arg(long, default_value_t = 365, value_parser = clap::value_parser!(u32).range(1..=3650))]
    days: u32,
    /// Also write the intermediate as ca.pem and its key as ca-key.pem, to issue more under it
    #[arg(long)]
    keep_ca: bool,
    /// Issue under this existing CA, and write no root.pem
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ca", "intermediate", "root", "keep_ca"])]
    issuer_cert: Option<PathBuf>,
    /// The existing CA's private key [default: in the same file]
    #[arg(long, value_name = "FILE", requires = "issuer_cert")]
    issuer_key: Option<PathBuf>,
    /// Also issue Merkle Tree Certificates for the same key, cosigned with --ca: writes mtc.pem,
    /// mtc-landmark.pem, mtc-ca.pem and landmarks.txt
    #[arg(long, conflicts_with = "issuer_cert")]
    mtc: bool,
    /// The entries in the landmark's subtree, which set the lengths of both proofs
    #[arg(long, value_name = "N", requires = "mtc", default_value_t = mtc::Shape::default().tree_size())]
    tree_size: u64,
    /// The cosignatures in the standalone certificate, counting the CA's
    #[arg(long, value_name = "N", requires = "mtc", default_value_t = mtc::Shape::default().cosigners())]
    cosigners: usize,
    /// Give the leaf's issuer this trust anchor ID, such as 32473.1, and also write leaf.pem and
    /// intermediate.pem, so that a peer which names it is spared it
    #[arg(long, value_name = "ID")]
    intermediate_id: Option<TrustAnchorId>,
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "pki")]
    out: PathBuf,
    /// Replace files that exist, keys too
    #[arg(long)]
    force: bool,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let output = Output::new(&self.out, self.force);
        let files: &[&str] = match (&self.issuer_cert, self.keep_ca) {
            (Some(_), _) => &[KEY, CHAIN],
            (None, false) => &[KEY, CHAIN, ROOT],
            (None, true) => &[KEY, CHAIN, ROOT, CA_KEY, CA],
        };
        let shape = self.shape()?;
        output.check_free(files)?;
        if self.mtc {
            output.check_free(&[MTC, MTC_LANDMARK, MTC_CA, LANDMARKS])?;
        }
        if self.intermediate_id.is_some() {
            output.check_free(&[LEAF, INTERMEDIATE])?;
        }
        self.leaf
            .check_leaf()
            .map_err(|why| Failure::usage(why.to_string()))?;

        let (template, mut written) = (self.template(), Vec::new());
        let extras;
        let leaf = if let Some(chain) = &self.issuer_cert {
            let issuer = Identity::load(chain, self.issuer_key.as_ref().unwrap_or(chain))?;
            let key = PrivateKey::generate(self.leaf).map_err(Failure::failed)?;
            let leaf = template.issue(key, &issuer)?;
            let end = |identity: &Identity| Some(identity.certificate().info().ok()?.not_after);
            if end(&leaf) > end(&issuer) {
                terminal::warning(
                    "the CA expires before the leaf, which is of no use after that; lower --days, or issue it from a newer CA",
                );
            }
            self.warn_of_constraints(&leaf, &issuer);
            extras = self.extras(&leaf, issuer.certificate(), &shape)?;
            leaf
        } else {
            let [intermediate, root] =
                [self.intermediate, self.root].map(|own| own.unwrap_or(self.ca));
            let pki = Hierarchy::generate(&template, self.leaf, intermediate, root)?;
            extras = self.extras(&pki.leaf, pki.intermediate.certificate(), &shape)?;
            written.push((
                output.certificates(ROOT, pki.root.chain())?,
                "the root, for peers to trust",
            ));
            if self.keep_ca {
                written.push((
                    output.certificates(CA, pki.intermediate.chain())?,
                    "the intermediate",
                ));
                written.push((
                    output.key(CA_KEY, pki.intermediate.key())?,
                    "its private key",
                ));
                if intermediate.is_stateful() {
                    written.push((
                        self.out.join(format!("{CA_KEY}.index")),
                        "that key's state; never copy it, or restore it from a backup",
                    ));
                }
            } else if self.out.join(CA_KEY).exists() {
                terminal::warning(&format!(
                    "{CA} and {CA_KEY} are left as they were, and do not belong to the new root; move them away, or start again with --keep-ca and --force"
                ));
            }
            pki.leaf
        };
        written.push((
            output.certificates(CHAIN, leaf.chain())?,
            "the leaf and its issuers",
        ));
        written.push((output.key(KEY, leaf.key())?, "the leaf's private key"));
        for (name, text, what) in &extras {
            written.push((output.text(name, text)?, what));
        }
        self.warn_of_leftovers(&extras);

        let lines = written.iter().map(|(path, what)| {
            format!("{}: {what}\n", terminal::inert(&path.display().to_string()))
        });
        terminal::print(lines.collect::<String>())
    }

    fn shape(&self) -> Outcome<mtc::Shape> {
        let wrong = |flag, why| Failure::usage(format!("{flag}: {why}"));
        let shape = mtc::Shape::default().with_tree_size(self.tree_size);
        let shape = shape.map_err(|why| wrong("--tree-size", why))?;
        (shape.with_cosigners(self.cosigners)).map_err(|why| wrong("--cosigners", why))
    }

    /// The other forms in which the leaf's key can be sent, and what a peer needs to name each.
    fn extras(
        &self,
        leaf: &Identity,
        issuer: &Certificate,
        shape: &mtc::Shape,
    ) -> Outcome<Vec<Extra>> {
        let mut extras = Vec::new();
        let mut add = |name, text, what: &str| extras.push((name, text, what.to_string()));
        if self.mtc {
            let issued = mtc::issue(leaf, self.ca, shape)?;
            let standalone = format!("a standalone Merkle Tree Certificate, by {}", mtc::DRAFT);
            add(MTC, issued.standalone.chain_to_pem(), &standalone);
            add(
                MTC_LANDMARK,
                issued.landmark_relative.chain_to_pem(),
                "the landmark-relative one",
            );
            add(
                MTC_CA,
                issued.trust.to_pem(),
                "their CA and its cosigners, for peers to trust",
            );
            add(
                LANDMARKS,
                issued.trust.landmarks_text(),
                "that CA's landmarks, for peers that are up to date",
            );
        }
        if let Some(id) = &self.intermediate_id {
            let alone = leaf.without_issuers().under_anchor(id.clone());
            add(
                LEAF,
                alone.chain_to_pem(),
                &format!("the leaf alone, for peers that name {id}"),
            );
            add(
                INTERMEDIATE,
                issuer.to_pem_named(id),
                "its issuer under that ID, for those peers to trust",
            );
        }
        Ok(extras)
    }

    /// `--force` replaces the key that an earlier run's other forms are for.
    fn warn_of_leftovers(&self, extras: &[Extra]) {
        let is_left =
            |name: &&str| self.out.join(name).exists() && extras.iter().all(|it| it.0 != *name);
        let left = Vec::from_iter([MTC, MTC_LANDMARK, LEAF].into_iter().filter(is_left));
        if self.force && !left.is_empty() {
            terminal::warning(&format!(
                "the new key does not belong to {}; move what is left away, or start again with --mtc or --intermediate-id",
                left.join(" or ")
            ));
        }
    }

    /// The default names, above all, lie outside what a constrained CA may certify.
    fn warn_of_constraints(&self, leaf: &Identity, issuer: &Identity) {
        let now = SystemTime::now();
        let check = match self.name.first().filter(|_| !self.client) {
            Some(name) => Check::server(name, now),
            None => Check::client(now),
        };
        let verdict = issuer.as_trust_store().verify(leaf.chain(), &check);
        if let Err(fault @ Invalid::NameConstraint { .. }) = verdict {
            terminal::warning(&format!(
                "peers will refuse the leaf, because {fault}; choose another --name, or another CA"
            ));
        }
    }

    fn template(&self) -> Template {
        const HOUR: Duration = Duration::from_secs(3600);
        let (names, now) = (self.name.iter().cloned(), SystemTime::now());
        let template = if self.client {
            Template::client(names)
        } else {
            Template::server(names)
        };
        template.valid(now - HOUR, now + HOUR * 24 * self.days)
    }
}
