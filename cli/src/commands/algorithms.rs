use kemlab_crypto::{KemAlg, KeyAlg, SigAlg};
use kemlab_lab::table::Table;
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::output::{Output, render};

/// Lists the algorithms of this build
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show only these; any hybrid can be named, as in p256_mlkem512
    #[arg(value_delimiter = ',')]
    names: Vec<String>,
    /// List every hybrid too
    #[arg(long, conflicts_with = "names")]
    hybrids: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    kind: &'static str,
    level: u8,
    public_key_bytes: usize,
    ciphertext_bytes: Option<usize>,
    signature_bytes: Option<usize>,
    code_point: String,
    status: String,
    specification: &'static str,
    backend: String,
}

impl From<KeyAlg> for Entry {
    fn from(alg: KeyAlg) -> Self {
        // These are the same for both kinds, which share no trait.
        macro_rules! entry {
            ($alg:ident, $kind:literal, $ciphertext:expr, $signature:expr) => {
                Self {
                    name: $alg.to_string(),
                    kind: $kind,
                    level: $alg.level(),
                    public_key_bytes: $alg.public_key_len(),
                    ciphertext_bytes: $ciphertext,
                    signature_bytes: $signature,
                    code_point: format!("{:#06x}", $alg.code_point()),
                    status: $alg.status().to_string(),
                    specification: $alg.version(),
                    backend: $alg.backend(),
                }
            };
        }
        match alg {
            KeyAlg::Kem(alg) => entry!(alg, "kem", Some(alg.ciphertext_len()), None),
            KeyAlg::Signature(alg) => entry!(alg, "signature", None, Some(alg.signature_len())),
        }
    }
}

impl Args {
    pub(crate) fn run(self) -> Outcome {
        let algorithms: Vec<KeyAlg> = if self.hybrids {
            KeyAlg::all().collect()
        } else if self.names.is_empty() {
            KemAlg::all()
                .map(KeyAlg::Kem)
                .chain(SigAlg::all().map(KeyAlg::Signature))
                .collect()
        } else {
            self.names
                .iter()
                .map(|name| name.parse())
                .collect::<Result<_, _>>()
                .map_err(Failure::usage)?
        };
        let entries: Vec<Entry> = algorithms.into_iter().map(Entry::from).collect();
        self.output
            .print_list("algorithms", &entries, || text(&entries))
    }
}

fn text(entries: &[Entry]) -> String {
    let mut text = String::new();
    for (kind, title, output) in [
        ("kem", "KEM", ">ciphertext"),
        ("signature", "signature", ">signature"),
    ] {
        let mut table = Table::new(
            "",
            &[
                title, ">level", ">key", output, "code", "status", "version", "backend",
            ],
        );
        for e in entries.iter().filter(|entry| entry.kind == kind) {
            let sizes = [
                e.level.into(),
                e.public_key_bytes,
                e.ciphertext_bytes.or(e.signature_bytes).unwrap_or(0),
            ];
            let words = [&e.code_point, &e.status, e.specification, &e.backend].map(str::to_owned);
            table.push(
                [e.name.clone()]
                    .into_iter()
                    .chain(sizes.map(|size| size.to_string()))
                    .chain(words),
            );
        }
        if !table.rows.is_empty() {
            text += &(render(&table) + "\n");
        }
    }
    text + "Sizes are in bytes. A classical and a post-quantum algorithm of one kind make a hybrid, as in\n\
        p256_mlkem512 or p256_mldsa44. A classical algorithm's level is against classical attackers.\n"
}
