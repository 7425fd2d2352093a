mod json;

use std::path::{Path, PathBuf};

use kemlab_crypto::{KeyAlg, KeyKind};
use kemlab_pki::Contents;
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::terminal;

/// Prints what certificate and key files hold, without any secret
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Files in PEM or DER
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

/// What has been found so far, for people and for programs.
#[derive(Default)]
struct Shown {
    text: String,
    items: Vec<Value>,
    notes: Vec<String>,
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let mut shown = Shown::default();
        // What is sound is shown even if something beside it is not.
        let mut failures =
            Vec::from_iter(self.files.iter().filter_map(|it| shown.add_file(it).err()));
        if !shown.items.is_empty() {
            (self.output).print_list("items", &shown.items, || shown.text)?;
        }
        shown.notes.iter().for_each(|note| terminal::note(note));
        let last = failures.pop();
        failures.into_iter().for_each(|it| _ = it.report());
        last.map_or(Ok(()), Err)
    }
}

impl Shown {
    fn add(&mut self, name: &str, heading: &str, fields: &str, mut item: Value) {
        self.text += &format!("{name}: {heading}\n  {}\n", fields.replace('\n', "\n  "));
        item["file"] = name.into();
        self.items.push(item);
    }

    fn add_file(&mut self, path: &Path) -> Outcome {
        let contents = Contents::read_what_is_sound(path)?;
        let name = terminal::inert(&path.display().to_string());
        for (place, certificate) in contents.certificates().iter().enumerate() {
            let described = certificate.describe();
            let mut fields = described.unwrap_or_else(|malformed| malformed.to_string());
            let properties = contents.properties(place);
            fields.extend(properties.map(|it| format!("\nanchor     {it}")));
            let heading = format!(
                "certificate {}, {} bytes",
                place + 1,
                certificate.der().len()
            );
            self.add(
                &name,
                &heading,
                &fields,
                json::certificate(certificate, properties),
            );
            let faults = [certificate.public_key().err(), certificate.mtc_info().err()];
            (self.notes).extend(faults.iter().flatten().map(ToString::to_string));
        }
        if !contents.faults().is_empty() {
            let faults = contents.faults().join("; ");
            return Err(Failure::failed(format!("{name}: {faults}")));
        }
        let policies = contents.mtc_policies()?;
        for policy in &policies {
            let heading = "policy for a Merkle Tree CA";
            self.add(&name, heading, &policy.to_string(), json::policy(policy));
        }
        let public_keys = contents.public_keys()?;
        for &(algorithm, key) in &public_keys {
            self.add_key(&name, "public key", algorithm, key.len());
        }
        // With nothing to show, asking for a key says what the file holds instead.
        let count = contents.certificates().len() + policies.len() + public_keys.len();
        if contents.has_key() || count == 0 {
            let key = contents.key(KeyKind::Signature)?;
            self.add_key(
                &name,
                "private key",
                key.algorithm(),
                key.public_key().len(),
            );
        }
        Ok(())
    }

    fn add_key(&mut self, name: &str, kind: &str, algorithm: KeyAlg, len: usize) {
        let fields = format!(
            "key        {}, with a public key of {len} bytes",
            title(algorithm)
        );
        let item = json!({ "kind": kind, "key": algorithm.to_string(), "key_bytes": len });
        self.add(name, kind, &fields, item);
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
