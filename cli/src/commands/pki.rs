use std::{
    path::PathBuf,
    time::{Duration, SystemTime},
};

use kemlab_crypto::{KeyAlg, PrivateKey, SigAlg};
use kemlab_pki::{Check, Hierarchy, Identity, Invalid, Output, ServerName, Template};

use crate::failure::{Failure, Outcome};
use crate::flags::real;
use crate::terminal;

const ROOT: &str = "root.pem";
const CHAIN: &str = "chain.pem";
const KEY: &str = "key.pem";
const CA: &str = "ca.pem";
const CA_KEY: &str = "ca-key.pem";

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
        output.check_free(files)?;
        self.leaf
            .check_leaf()
            .map_err(|why| Failure::usage(why.to_string()))?;

        let (template, mut written) = (self.template(), Vec::new());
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
            leaf
        } else {
            let [intermediate, root] =
                [self.intermediate, self.root].map(|own| own.unwrap_or(self.ca));
            let pki = Hierarchy::generate(&template, self.leaf, intermediate, root)?;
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

        let lines = written.iter().map(|(path, what)| {
            format!("{}: {what}\n", terminal::inert(&path.display().to_string()))
        });
        terminal::print(lines.collect::<String>())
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
