use crate::host::{require, version_in};
use kemlab_proofs::process::{self, Limits};
use kemlab_spec::hash::{Hash, hkdf_expand, hkdf_label};
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

/// Lean's library changes from one version to the next, so only that of `ci/install` counts.
fn lean() -> Option<PathBuf> {
    require("lean", "--version", |version| {
        version_in(version) == (4, 33)
    })?;
    process::find("lean")
}

#[test]
fn leans_encoder_is_the_specs() {
    let Some(lean) = lean() else { return };
    let mut cases = vec![
        (0, vec![0], vec![]),
        (65535, vec![255; 249], vec![255; 255]),
    ];
    cases.extend((0..200u8).map(|seed| {
        let random = hkdf_expand(Hash::Sha256, &[seed], b"", 600);
        let [high, low, label, context] = [0, 1, 2, 3].map(|i| usize::from(random[i]));
        (
            256 * high + low,
            random[4..5 + label % 249].to_vec(),
            random[300..300 + context].to_vec(),
        )
    }));
    // As strings, since Lean is slow to elaborate long lists.
    let quoted = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("\\x{byte:02x}"))
            .collect::<String>()
    };
    let mut script = include_str!("../../lean/Encoding.lean").to_owned();
    script += "def bytes (s : String) : Bytes := s.toList.map (.ofNat ·.toNat)\n";
    script += "def cases : List (Nat × String × String) := [\n";
    for (size, label, context) in &cases {
        script += &format!(
            "({size}, \"{}\", \"{}\"),\n",
            quoted(label),
            quoted(context)
        );
    }
    script += "]\n#eval cases.forM fun (n, l, c) => IO.println (hkdfLabel n (bytes l) (bytes c))\n";

    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("Cases.lean"), script).unwrap();
    let arguments = ["--threads=1", "--tstack=65536", "Cases.lean"].map(String::from);
    let limits = Limits {
        timeout: 600,
        memory: 2048,
    };
    let output = process::run(&lean, &arguments, folder.path(), limits).unwrap();
    let expected = cases
        .iter()
        .map(|(size, label, context)| format!("{:?}", hkdf_label(*size, label, context)));
    assert_eq!(
        output.lines().collect::<Vec<_>>(),
        expected.collect::<Vec<_>>()
    );
}

#[test]
fn sorry_and_added_axioms_prove_nothing() {
    if lean().is_none() {
        return;
    }
    let claims = r#"
        version = 1
        models.lean.toy.file = "Toy.lean"
        claims = [{ prover = "lean", lemma = "t", says = "s", source = "s", proved = ["toy"], support = true }]"#;
    for (proof, verdict, remark) in [
        ("theorem t : 1 = 1 := rfl", "proved", "checked by: Lean 4"),
        ("theorem t : 1 = 2 := sorry", "error", "sorry"),
        (
            "axiom cheat : 1 = 2\ntheorem t : 1 = 2 := cheat",
            "error",
            "the axiom cheat",
        ),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("claims.toml"), claims).unwrap();
        fs::write(folder.path().join("Toy.lean"), proof).unwrap();
        let report = crate::runner::prove(folder.path(), &std::env::var("PATH").unwrap(), &[]);
        assert!(
            report.verdicts == [verdict] && report.stderr.contains(remark),
            "{}",
            report.stderr
        );
    }
}
