use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path());
    let within = |path: PathBuf| match path.is_dir() {
        true => files_under(&path),
        false => vec![path],
    };
    paths.flat_map(within).collect()
}

#[test]
fn the_generated_models_are_what_the_spec_gives_now() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../models/generated"));
    let on_disk: BTreeMap<_, _> = files_under(folder)
        .into_iter()
        .map(|file| {
            let text = fs::read_to_string(&file).unwrap().replace('\r', "");
            (file, text)
        })
        .collect();
    let current: BTreeMap<_, _> = kemlab_proofs::generate::files()
        .unwrap()
        .into_iter()
        .map(|(name, text)| (folder.join(name), text))
        .collect();
    assert!(
        on_disk == current,
        "models/generated is stale: run `cargo prove --generate`"
    );
}
