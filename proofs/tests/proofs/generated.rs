use std::collections::BTreeMap;
use std::fs;

#[test]
fn the_generated_models_are_what_the_spec_gives_now() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/generated");
    let on_disk: BTreeMap<_, _> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| {
            let entry = entry.unwrap();
            let text = fs::read_to_string(entry.path()).unwrap().replace('\r', "");
            (entry.file_name().into_string().unwrap(), text)
        })
        .collect();
    let current: BTreeMap<_, _> = kemlab_proofs::generate::files().into_iter().collect();
    assert!(
        on_disk == current,
        "models/generated is stale: run `cargo prove --generate`"
    );
}
