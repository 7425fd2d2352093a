use std::path::PathBuf;

use kemlab_crypto::{KeyAlg, KeyKind};
use kemlab_pki::Contents;

use crate::failure::{Failure, Outcome};
use crate::terminal;

/// Prints what certificate and key files hold, without any secret
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Files in PEM or DER
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        for path in &self.files {
            let (contents, name) = (
                Contents::read_what_is_sound(path)?,
                terminal::inert(&path.display().to_string()),
            );
            for (number, certificate) in (1..).zip(contents.certificates()) {
                let fields = certificate
                    .describe()
                    .unwrap_or_else(|malformed| malformed.to_string());
                let len = certificate.der().len();
                terminal::print(format!(
                    "{name}: certificate {number}, {len} bytes\n  {}\n",
                    fields.replace('\n', "\n  ")
                ))?;
                if let Err(unusable) = certificate.public_key() {
                    terminal::note(&unusable.to_string());
                }
            }
            if !contents.faults().is_empty() {
                let faults = contents.faults().join("; ");
                return Err(Failure::failed(format!("{name}: {faults}")));
            }
            let show = |kind: &str, algorithm, key: &[u8]| {
                let (title, len) = (title(algorithm), key.len());
                terminal::print(format!(
                    "{name}: {kind} key\n  key        {title}, with a public key of {len} bytes\n"
                ))
            };
            let public_keys = contents.public_keys()?;
            for &(algorithm, key) in &public_keys {
                show("public", algorithm, key)?;
            }
            // With nothing to show, asking for a key says what the file holds instead.
            if contents.has_key() || (contents.certificates().is_empty() && public_keys.is_empty())
            {
                let key = contents.key(KeyKind::Signature)?;
                show("private", key.algorithm(), key.public_key())?;
            }
        }
        Ok(())
    }
}

/// Only a certificate says what a key on a NIST curve is for.
fn title(algorithm: KeyAlg) -> String {
    let title = algorithm.title();
    match title.strip_prefix("ECDSA ") {
        Some(curve) if !curve.contains('+') => format!("{curve}, for ECDSA or as a KEM"),
        _ => title,
    }
}
