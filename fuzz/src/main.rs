//! libFuzzer's entry point. `fuzz/run` builds it, and names the target and its corpus.

#![cfg_attr(not(test), no_main)]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use kemlab_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("KEMLAB_FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.iter().find(|target| target.name == name);
    found.unwrap_or_else(|| {
        let names = TARGETS.map(|target| target.name).join(", ");
        eprintln!("{name:?} is no target; choose one of {names}");
        std::process::exit(2)
    })
});

fn write_seeds() {
    let seeds = (TARGET.seeds)();
    let corpus = PathBuf::from(env::var_os("KEMLAB_FUZZ_CORPUS").expect("fuzz/run names a corpus"));
    fs::create_dir_all(&corpus).expect("the corpus can be made");
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("a seed can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.run)(input);
});
