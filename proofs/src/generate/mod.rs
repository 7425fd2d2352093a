//! Prints `models/generated`: the spec's key schedule in the syntax of each prover.

mod macros;
mod term;

use anyhow::{Context, Result};
use macros::Macro;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use term::{Symbolic, Term};

const PARAMETERS: &str = "\
   A secret's macro takes all that a role has when it first needs that secret: the KEM secrets so
   far, then the transcript through each point so far. The spec decides which of them it uses.";

fn tamarin(macros: &[Macro], header: &str) -> String {
    let macros: Vec<_> = macros
        .iter()
        .map(|item| {
            let (parameters, body) = (item.parameters.join(", "), item.body.print(true));
            format!("  {}({parameters}) =\n    {body}", item.name)
        })
        .collect();
    format!(
        "/* {header} */\n\nfunctions: extract/2, expand/3, hmac/2, hash/1\n\nmacros:\n{}\n",
        macros.join(",\n")
    )
}

fn proverif(macros: &[Macro], header: &str) -> String {
    let mut text = format!(
        "(* {header} *)\n\n\
         fun extract(bitstring, bitstring): bitstring.\n\
         fun expand_label(bitstring, bitstring, bitstring): bitstring.\n\
         fun hmac(bitstring, bitstring): bitstring.\n\
         fun hash(bitstring): bitstring.\n\
         fun concat(bitstring, bitstring): bitstring [data].\n\n"
    );
    let constants: BTreeSet<_> = macros
        .iter()
        .flat_map(|item| item.body.leaves())
        .filter(|leaf| matches!(leaf, Term::Constant(_)))
        .map(|leaf| leaf.print(false))
        .collect();
    for constant in constants {
        let _ = writeln!(text, "const {constant}: bitstring.");
    }
    for item in macros {
        let typed: Vec<_> = item
            .parameters
            .iter()
            .map(|name| format!("{name}: bitstring"))
            .collect();
        let (parameters, body) = (typed.join(", "), item.body.print(false));
        let _ = writeln!(text, "\nletfun {}({parameters}) =\n  {body}.", item.name);
    }
    text
}

/// The path and text of each file in `models/generated`. Tamarin takes no `_` in a path.
pub fn files() -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for (o, name, what) in [
        (
            Symbolic::Sound,
            "schedule",
            "The key schedules of kemlab-spec.",
        ),
        (
            Symbolic::WithoutPq,
            "without/pq",
            "BROKEN on purpose: the combiner leaves out the post-quantum secret.",
        ),
        (
            Symbolic::WithoutTranscript,
            "without/transcript",
            "BROKEN on purpose: no secret covers the transcript or a ciphertext.",
        ),
    ] {
        let header = format!(
            "{what}\n   Written by `cargo prove --generate`: do not edit.\n\n   {PARAMETERS}"
        );
        let macros = macros::all(o)?;
        files.push((format!("{name}.spthy"), tamarin(&macros, &header)));
        files.push((format!("{name}.pvl"), proverif(&macros, &header)));
    }
    Ok(files)
}

/// Writes [`files`] into `folder`.
pub fn write(folder: &Path) -> Result<()> {
    for (name, text) in files()? {
        let file = folder.join(name);
        std::fs::create_dir_all(file.with_file_name(""))
            .and_then(|()| std::fs::write(&file, text))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}
