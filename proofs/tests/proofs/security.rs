use kemlab_proofs::security::{COPY, table};
use std::fs;
use std::path::Path;

#[test]
fn the_labs_table_of_security_is_what_the_claims_give_now() {
    let proofs = Path::new(env!("CARGO_MANIFEST_DIR"));
    let copy = fs::read_to_string(proofs.join(COPY)).unwrap();
    assert!(
        copy.replace('\r', "") == table(&proofs.join("claims.toml")).unwrap(),
        "{COPY} is stale: run `cargo prove --generate`"
    );
}

#[test]
fn a_cell_that_its_claims_do_not_bear_is_refused() {
    const CLAIMS: &str = r#"
        version = 1
        models.proverif = { sound.file = "m.pv", broken.file = "m.pv" }
        claims = [{ prover = "proverif", lemma = "safe", says = "", source = "", proved = ["sound"], refuted = ["broken"] }]
    "#;
    const MODES: &str = r#"
        modes = [{ name = "m", model = "sound", family = "sound" }, { name = "lone", model = "sound" }]
    "#;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.pv"), "(* lemma safe *)\n").unwrap();
    let with = |cell: &str| {
        let property = format!(
            r#"{{ name = "p", topic = "", asks = "", cells = [{{ says = "", {cell} }}] }}"#
        );
        let text = format!("{MODES}\nproperties = [{property}]");
        fs::write(folder.path().join("security.toml"), text).unwrap();
        let file = folder.path().join("claims.toml");
        fs::write(&file, CLAIMS).unwrap();
        table(&file).unwrap_or_else(|error| format!("{error:#}"))
    };
    for (cell, said) in [
        (
            r#"holds = true, claims = ["proverif/{model}/safe"]"#,
            r#"["proverif/sound/safe"]"#,
        ),
        (
            r#"holds = true, claims = ["proverif/broken/safe"]"#,
            "opposite verdict",
        ),
        (
            r#"holds = false, claims = ["proverif/sound/safe"]"#,
            "opposite verdict",
        ),
        (
            r#"holds = true, claims = ["proverif/sound/safer"]"#,
            "no claim",
        ),
        ("holds = true", "or neither"),
    ] {
        let text = with(&format!(r#"modes = ["m"], {cell}"#));
        assert!(text.contains(said), "{cell}: {text}");
    }
    assert!(with(r#"modes = ["n"]"#).contains("unknown mode n"));
    let by_family = r#"holds = true, claims = ["proverif/{family}/safe"]"#;
    assert!(with(&format!(r#"modes = ["m"], {by_family}"#)).contains("sound/safe"));
    assert!(with(&format!(r#"modes = ["lone"], {by_family}"#)).contains("or neither"));
}
