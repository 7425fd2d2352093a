use crate::runner::{CLAIMS, FAKE};
use kemlab_proofs::faults::list::{self, Expected};
use kemlab_proofs::model::{Kind, Verdict};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

#[test]
fn every_real_fault_still_applies_and_names_what_is_claimed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let models = kemlab_proofs::claims::load(&root.join("proofs/claims.toml")).unwrap();
    let mut counts = [0; 3];
    for fault in list::load(&root.join("proofs/faults")).unwrap() {
        fault.edited(&root).unwrap();
        let is_statement = |id: &String| {
            let mut claims = models.iter().flat_map(|model| &model.claims);
            claims.any(|c| c.id == *id && c.expected == Verdict::Proved && c.kind == Kind::Variant)
        };
        let is_model = |id: &String| models.iter().any(|model| model.id == *id);
        let (kind, known) = match &fault.expected {
            Expected::Refutes(claims) => (0, claims.iter().all(is_statement)),
            Expected::Harmless { models, .. } => (1, models.iter().all(is_model)),
            Expected::Refused(_) => (2, true),
        };
        assert!(known, "{}", fault.id);
        counts[kind] += 1;
    }
    let manual = fs::read_to_string(root.join("docs/proofs.md")).unwrap();
    for (end, count) in ["refuted", "harmless", "refused"].iter().zip(counts) {
        let row = format!("| `{end}` | {count} |");
        assert!(manual.contains(&row), "docs/proofs.md must say {row}");
    }
}

const MODEL: &str = "(* lemma safe *)\n(* lemma strong *)\nidle
! echo RESULT safe is true.\n! echo RESULT strong is false.\n";

#[test]
fn a_fault_passes_only_if_it_ends_as_listed() {
    let claims = CLAIMS.replace("model.pv", "../models/toy.pv");
    let breaks = "in = ['toy']\nedits = [['safe is true', 'safe is false']]";
    let opens = "in = ['toy']\nedits = [['safe is true', 'safe cannot be proved']]";
    let idles = "in = ['toy']\nedits = [['idle', 'busy']]";
    let elsewhere = "in = ['unused']\nedits = [['idle', 'busy']]";
    let refutes = "refutes = ['proverif/toy/safe']";
    let attack = "refutes = ['proverif/toy/strong']";
    let harmless = "harmless = 'Why.'\nmodels = ['proverif/toy']";
    for (edits, expected, passes, words) in [
        (breaks, refutes, true, "1 refuted, 0 harmless"),
        (idles, harmless, true, "toy/kind/name: Why."),
        (idles, refutes, false, "found a proof"),
        (opens, refutes, false, "left it open"),
        (breaks, harmless, false, "proverif/toy/safe fails"),
        (elsewhere, harmless, false, "does not reach"),
        (idles, attack, false, "is no statement"),
        (idles, "refused = 'No.'", false, "the generator took it"),
        (idles, "harmless = 'Why.'", false, "needs one of"),
        (
            "in = ['toy']\nedits = [['gone', '']]",
            refutes,
            false,
            "is stale",
        ),
    ] {
        let root = TempDir::new().unwrap();
        let list = format!(
            "files = {{ toy = 'models/toy.pv', unused = 'models/unused.pv' }}\n[faults.kind.name]\n{edits}\n{expected}"
        );
        let files = [
            ("models/toy.pv", MODEL),
            ("models/unused.pv", MODEL),
            ("proofs/claims.toml", &claims),
            ("proofs/faults/toy.toml", &list),
        ]
        .map(|(file, text)| (root.path().join(file), text));
        for (file, text) in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let output = crate::host::command(env!("CARGO_BIN_EXE_kemlab-faults"))
            .arg("--root")
            .arg(root.path())
            .env("PATH", format!("{FAKE}:{}", std::env::var("PATH").unwrap()))
            .output()
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(words), "{said}");
        assert_eq!(output.status.success(), passes, "{said}");
        assert_eq!(fs::read_to_string(&files[0].0).unwrap(), MODEL);
    }
}
