//! One flight of the spec changes, and both the proof and the tests of the stack notice.

use kemlab_proofs::faults::{self, list};
use kemlab_proofs::{claims, process};
use std::fs;
use std::path::Path;
use std::process::Command;

/// The KEMTLS client sends its Certificate under `c hs`, and the server reads it there.
const FAULT: &str = "spec/flight/client-certificate-under-c_hs";
const MODEL: &str = "tamarin/kemtls-mutual";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn fault() -> list::Fault {
    let all = list::load(&root().join("proofs/faults")).unwrap();
    let fault = all.into_iter().find(|it| it.id == FAULT).unwrap();
    let edited = fault.edited(root()).unwrap();
    assert!(edited.iter().all(|(file, _)| file.starts_with("spec")));
    fault
}

fn run(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), said)
}

#[test]
#[ignore = "it builds the generator again; ci/proofs runs it"]
fn a_changed_flight_changes_the_proof() {
    let (_folder, changed) = faults::models_with(&fault(), root()).unwrap();
    let sound = claims::load(&root().join("proofs/claims.toml")).unwrap();
    for (models, flight) in [
        (&sound, "-> {c_hs: KEMEncapsulation} {c_ahs: Certificate}"),
        (&changed, "-> {c_hs: KEMEncapsulation, Certificate}"),
    ] {
        let model = models.iter().find(|it| it.id == MODEL).unwrap();
        assert!(model.text().contains(flight), "{flight}");
    }

    let provers = ["tamarin-prover", "tamarin-rs"];
    if provers.iter().all(|name| process::find(name).is_none()) {
        eprintln!("SKIPPED: the changed model is not refuted, since Tamarin is not on PATH");
        return;
    }
    let (passed, said) = run(Command::new(env!("CARGO_BIN_EXE_kemlab-faults")).arg(FAULT));
    let refuted = format!("refuted   {FAULT}: {MODEL}/client_identity");
    assert!(passed && said.contains(&refuted), "{said}");
}

#[test]
#[ignore = "it builds the stack's tests again; ci/proofs runs it"]
fn a_changed_flight_fails_the_differential_tests() {
    // The place is fixed, and the files keep their times, so that cargo builds little again.
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let copy = scratch.join("tie");
    _ = fs::remove_dir_all(&copy);
    fs::create_dir_all(&copy).unwrap();
    let script = "git ls-files -z | xargs -0 cp -p --parents -t \"$0\"";
    let mut shell = Command::new("sh");
    let (copied, said) = run(shell.args(["-c", script]).arg(&copy).current_dir(root()));
    assert!(copied, "{said}");
    for (file, text) in fault().edited(root()).unwrap() {
        fs::write(copy.join(file), text).unwrap();
    }
    let (passed, said) = run(Command::new(env!("CARGO"))
        .args(["test", "--workspace", "--test=tls"])
        // The copy shares the builds of all other crates. This keeps its spec's apart from the real one's.
        .args(["--config", "profile.dev.package.kemlab-spec.opt-level=0"])
        .args(["--", "differential::"])
        .env("PROPTEST_MAX_SHRINK_ITERS", "0")
        .env("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1")
        .env("CARGO_TARGET_DIR", scratch.parent().unwrap())
        .current_dir(&copy));
    let failed = |line: &str| line.starts_with("test differential::") && line.ends_with("FAILED");
    assert!(!passed && said.lines().any(failed), "{said}");
}
