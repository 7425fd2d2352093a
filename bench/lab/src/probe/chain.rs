//! What a server's certificates are, what is wrong with them, and the file that they are saved to.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kemlab_crypto::Error::UnsupportedAlgorithm;
use kemlab_crypto::SigAlg;
use kemlab_pki::{Certificate, Check, Contents, Invalid, Output, Pattern, TrustStore};
use kemlab_tls::scout::Flight;
use serde::Serialize;

use super::hellos::FOREIGN_LEAVES;
use crate::results::refuse_results;
use crate::{Error, Remote, Result};

/// A certificate that the server sends. A field is `None` where kemlab cannot read it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Sent {
    /// Its subject's distinguished name, escaped.
    pub subject: Option<String>,
    /// The algorithm of its key.
    pub key: Option<String>,
    /// The algorithm of its issuer's signature, for people to read.
    pub signature: Option<String>,
    /// Its length.
    pub bytes: usize,
    #[serde(skip)]
    certificate: Certificate,
}

impl Sent {
    pub(super) fn new(certificate: &Certificate) -> Self {
        let (subject, key, signature) = match certificate.info() {
            Ok(info) => (
                Some(info.subject),
                Some(info.algorithm.to_string()),
                Some(info.signature_algorithm),
            ),
            Err(Invalid::BadKey { subject, .. }) => (Some(subject), None, None),
            Err(_) => (None, None, None),
        };
        Self {
            subject,
            key,
            signature,
            bytes: certificate.der().len(),
            certificate: certificate.clone(),
        }
    }
}

/// The algorithm of the leaf's key. For a key that kemlab lacks, the scheme that it signs with tells.
pub(super) fn leaf_name(flight: &Flight) -> String {
    let scheme = flight.scheme.unwrap_or_default();
    let foreign = || {
        FOREIGN_LEAVES
            .iter()
            .find(|it| it.0 == scheme)
            .map(|it| it.1.into())
    };
    let is_rsa = |alg: SigAlg| {
        let mut schemes = kemlab_crypto::KeyAlg::from(alg).peer_schemes();
        alg.to_string().starts_with("rsa") && schemes.any(|it| it == scheme)
    };
    let own = flight.chain.first().and_then(|leaf| Sent::new(leaf).key);
    own.or_else(foreign)
        .unwrap_or_else(|| match SigAlg::all().any(is_rsa) {
            true => "rsa".into(),
            false => format!("scheme-0x{scheme:04x}"),
        })
}

/// Whether `fault` is only that kemlab lacks an algorithm, so that the chain may well be valid.
pub(super) fn is_beyond_kemlab(fault: &Invalid) -> bool {
    matches!(
        fault,
        Invalid::UnsupportedSignature { .. }
            | Invalid::BadKey {
                cause: UnsupportedAlgorithm(_),
                ..
            }
    )
}

/// What is wrong with `chain`. Validation stops at its first fault, so the leaf is also checked by
/// itself: an untrusted chain may have expired as well.
pub(super) fn faults(chain: &[Certificate], remote: &Remote) -> Vec<Invalid> {
    let check = Check::server(&remote.name, SystemTime::now());
    let alone = TrustStore::new(chain.first().cloned()).and_then(|it| it.verify(chain, &check));
    let verdicts = [remote.trust.verify(chain, &check), alone];
    let mut faults = Vec::from_iter(verdicts.into_iter().filter_map(Result::err));
    faults.dedup();
    faults
}

/// The bytes of the roots and repeats in `chain`, which `--like` leaves out.
pub(super) fn needless_bytes(chain: &[Certificate]) -> usize {
    let bytes = |chain: &[Certificate]| chain.iter().map(|it| it.der().len()).sum::<usize>();
    Pattern::new(chain).map_or(0, |pattern| bytes(chain) - bytes(pattern.certificates()))
}

/// A file that a chain may be saved to.
#[derive(Debug)]
pub struct ChainFile(PathBuf);

impl ChainFile {
    /// Takes `path` if nothing is there, or a file that is empty or has certificates and no key.
    /// It must not be the file `trust`, which has the user's roots.
    pub fn new(path: &Path, trust: Option<&Path>) -> Result<Self> {
        refuse_results(path)?;
        let refuse = |what: &str| {
            let path = path.display();
            Err(Error::Usage(format!(
                "--save: {path} {what}; choose another name"
            )))
        };
        if path.file_name().and_then(|name| name.to_str()).is_none() {
            return refuse("is not a name for a file");
        }
        let Ok(found) = path.metadata() else {
            return Ok(Self(path.into()));
        };
        // Reading from a pipe or a terminal would wait for ever.
        if !found.is_file() {
            return refuse("is not a file");
        }
        if trust.is_some_and(|trust| trust.canonicalize().ok() == path.canonicalize().ok()) {
            return refuse("has the roots of --trust");
        }
        match Contents::read(path) {
            Ok(old) if old.has_key() => refuse("holds a private key"),
            Ok(old) if !old.certificates().is_empty() => Ok(Self(path.into())),
            _ if found.len() == 0 => Ok(Self(path.into())),
            _ => refuse("holds something other than certificates"),
        }
    }

    /// Writes `chain` as PEM, in the order in which it was sent.
    pub fn write(&self, chain: &[Sent]) -> Result<()> {
        let folder = Path::new(".").join(self.0.parent().unwrap_or(Path::new("")));
        let name = self.0.file_name().unwrap_or_default().to_string_lossy();
        let chain = Vec::from_iter(chain.iter().map(|it| it.certificate.clone()));
        let written = Output::new(folder, true).certificates(&name, &chain);
        written.map(drop).map_err(Error::failed)
    }
}
