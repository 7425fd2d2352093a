use kemlab_crypto::{KemAlg, KeyAlg, SigAlg};
use kemlab_lab::experiment::StandIn;
use kemlab_lab::table::Table;
use serde::Serialize;

use crate::failure::Outcome;
use crate::flags::AlgorithmFiles;
use crate::output::{Output, document, render};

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
    algorithm_files: AlgorithmFiles,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    kind: &'static str,
    #[serde(skip)]
    is_composite: bool,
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
        let key = alg;
        // These are the same for both kinds, which share no trait.
        macro_rules! entry {
            ($alg:ident, $kind:literal, $ciphertext:expr, $signature:expr) => {
                Self {
                    name: $alg.to_string(),
                    kind: $kind,
                    is_composite: key.is_composite(),
                    level: $alg.level(),
                    public_key_bytes: $alg.public_key_len(),
                    ciphertext_bytes: $ciphertext,
                    signature_bytes: $signature,
                    code_point: format!("{:#06x}", $alg.code_point()),
                    status: match StandIn::is_in(key) {
                        true => "stand-in".into(),
                        false => $alg.status().to_string(),
                    },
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
        let known = self.algorithm_files.read()?;
        let algorithms: Vec<KeyAlg> = if self.hybrids {
            KeyAlg::all().collect()
        } else if self.names.is_empty() {
            KemAlg::all()
                .map(KeyAlg::Kem)
                .chain(SigAlg::all().map(KeyAlg::Signature))
                .chain(KeyAlg::all().filter(|alg| alg.is_composite()))
                .collect()
        } else {
            let named = self.names.iter().map(|name| known.find(name));
            named.collect::<Result<_, _>>()?
        };
        let entries: Vec<Entry> = algorithms.into_iter().map(Entry::from).collect();
        // Apart from the others, each of which `pki` and `server` take.
        let stand_ins = Vec::from_iter(known.stand_ins().filter(|_| self.names.is_empty()));
        let json = || {
            let mut json = document("algorithms", &entries);
            json["stand_ins"] = stand_ins.iter().map(|it| serde_json::json!(it.1)).collect();
            json
        };
        (self.output).print(json, "algorithms", || {
            text(&entries) + &of_stand_ins(&stand_ins)
        })
    }
}

fn of_stand_ins(stand_ins: &[(KeyAlg, &StandIn)]) -> String {
    let mut table = Table::new("", &["stand-in", ">level", "sizes and times", "source"]);
    for &(algorithm, stand_in) in stand_ins {
        let entry = Entry::from(algorithm);
        table.push([
            entry.name,
            entry.level.to_string(),
            stand_in.to_string(),
            entry.specification.into(),
        ]);
    }
    match stand_ins {
        [] => String::new(),
        _ => format!(
            "\n{}\nA stand-in has a scheme's sizes and times and no security. It is for measuring only.\n",
            render(&table)
        ),
    }
}

fn text(entries: &[Entry]) -> String {
    let mut text = String::new();
    for (kind, title, output) in [
        (("kem", false), "KEM", ">ciphertext"),
        (("signature", false), "signature", ">signature"),
        (("kem", true), "composite KEM", ">ciphertext"),
        (("signature", true), "composite signature", ">signature"),
    ] {
        let mut table = Table::new(
            "",
            &[
                title, ">level", ">key", output, "code", "status", "version", "backend",
            ],
        );
        for e in entries.iter().filter(|e| (e.kind, e.is_composite) == kind) {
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
