//! Experiment files and results folders.

use std::fs;

use kemlab_lab::{
    Lab, RunOptions,
    experiment::{Experiment, Settings},
    papers::{self, Paper},
    report::Report,
    results::{self, Engine},
};
use tempfile::TempDir;

use crate::{SEPARATOR, Target, parts};

pub(crate) const EXPERIMENTS: Target = Target {
    name: "experiments",
    run: plan,
    seeds: experiments,
};

/// An input is a results folder's two files.
pub(crate) const RESULTS: Target = Target {
    name: "results",
    run: report,
    seeds: folders,
};

const FILES: [&str; 2] = ["experiment.json", "samples.jsonl"];

const SMALL_EXPERIMENTS: [&str; 4] = [
    "samples = 2\n[[figures]]\nwhere = { loss = 0 }\ncpu-time = { at = { rtt = 2 }, called = 'a' }\n\
     csv = '''\nrtt,bytes,client_sent_ms_p95\n2,,9\n30.9,1,7\n'''\n",
    "protocol = 'kemtls'\nrtt = '31ms'\nsamples = 2\n",
    "kex = 'x25519'\nleaf = 'ed25519'\nloss = [0, '5%']\nrate = '1gbit'\nsamples = 2\n",
    "samples = 1\n[[handshake]]\nlabel = 'a'\nprotocol = 'kemtls-pdk'\nclient-leaf = 'mlkem512'\n\
     [[network]]\nrtt = 10\n[[network]]\nrtt = 20\nshare = 2\n",
];

fn experiments() -> Vec<Vec<u8>> {
    let built_in = Paper::ALL.iter().flat_map(|paper| paper.experiments());
    let built_in = built_in.filter_map(|name| papers::built_in(name).ok());
    let utf16 = "\u{feff}rtt = 5\r\n".encode_utf16();
    built_in
        .map(|file| file.text.as_bytes().into())
        .chain(SMALL_EXPERIMENTS.map(Vec::from))
        .chain([utf16.flat_map(u16::to_le_bytes).collect()])
        .collect()
}

fn plan(input: &[u8]) -> bool {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("input.toml");
    fs::write(&path, input).unwrap();
    let found = Experiment::find(path.to_str(), &Settings::default());
    let Ok(plan) = found.and_then(|experiment| experiment.plan()) else {
        return false;
    };
    assert!(!plan.cells.is_empty() && !plan.settings.timeout().is_zero());
    for (cell, samples) in plan.cells.iter().take(20) {
        assert!(*samples > 0, "{} on {}", cell.handshake, cell.conditions);
        assert!(cell.conditions.network().tcp.window_bytes() > 0);
    }
    true
}

fn folders() -> Vec<Vec<u8>> {
    let mut lab = Lab::new(None, &|_| {});
    let measure = |text| {
        let (folder, mut options) = (TempDir::new().unwrap(), RunOptions::default());
        (options.engine, options.out) = (Some(Engine::Model), Some(folder.path().into()));
        let plan = Experiment::parse("kemtls", text).unwrap().plan().unwrap();
        lab.prepare(&plan, &options).unwrap().execute().unwrap();
        FILES
            .map(|name| fs::read(folder.path().join(name)).unwrap())
            .join(SEPARATOR)
    };
    SMALL_EXPERIMENTS.map(measure).into()
}

fn report(input: &[u8]) -> bool {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in FILES.iter().zip(parts(input)) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    // Twice, so that folders are merged too.
    let Ok(all) = results::load(&[folder.path().into(), folder.path().into()]) else {
        return false;
    };
    for results in &all {
        assert_eq!(
            results.to_json()["cells"].as_array().map(Vec::len),
            Some(results.cells.len())
        );
    }
    let Ok(Report { html, .. }) = Report::new(&all) else {
        return false;
    };
    let (page, _script) = html.split_once("<script>").unwrap();
    let (_style, body) = page.split_once("<body>").unwrap();
    let [opened, closed] = ['<', '>'].map(|bracket| body.matches(bracket).count());
    assert_eq!(opened, closed, "text has become markup");
    true
}
