//! Following a run, and stopping it.

use std::sync::{Arc, OnceLock, mpsc};
use std::thread;

use kemlab_lab::results::Timer;
use kemlab_lab::{Canceller, Event};

use super::*;

#[test]
fn a_run_on_another_thread_tells_of_each_sample_that_its_results_have() {
    for engine in engines() {
        let (sender, receiver) = mpsc::channel();
        let mut lab = Lab::with_observer(None, move |event| {
            if let Event::Sample(cell, sample) = event {
                sender.send((cell.clone(), sample.clone())).unwrap();
            }
        });
        let grid = plan("leaf=ed25519 kex=x25519,mlkem512 rtt=5 samples=4");
        let run = lab.prepare(&grid, &on(engine)).unwrap();
        drop(lab);
        let running = thread::spawn(move || run.execute());
        // The channel ends when the run, which has the last hold on the observer, does.
        let told = Vec::from_iter(receiver);
        let cells = running.join().unwrap().unwrap().cells;
        assert_eq!((told.len(), cells.len()), (8, 2));
        for result in &cells {
            let own = told.iter().filter(|it| it.0 == result.cell);
            assert!(own.map(|it| &it.1).eq(result.samples()));
            let mut indices = Vec::from_iter(result.samples().iter().map(|it| it.index()));
            indices.sort();
            assert_eq!(indices, [0, 1, 2, 3]);
            let sample = &result.samples()[0];
            assert!(sample.failure().is_none() && sample.time(Timer::ClientSent) > Some(10.0));
        }
    }
}

#[test]
fn a_sample_that_failed_has_its_cause() {
    let grid = plan("leaf=ed25519 rtt=100 timeout=0.1 samples=1");
    let cells = run(&grid, &on(Engine::Model)).unwrap().cells;
    let sample = &cells[0].samples()[0];
    assert_eq!(sample.failure(), Some("timeout"));
    assert_eq!(sample.time(Timer::ClientReceived), Some(f64::INFINITY));
}

#[test]
fn a_cancelled_run_has_its_samples_so_far_and_its_folder_can_be_finished() {
    for (engine, share) in engines().into_iter().flat_map(|it| [(it, 1), (it, 2)]) {
        let canceller = Arc::new(OnceLock::<Canceller>::new());
        let held = canceller.clone();
        let mut lab = Lab::with_observer(None, move |event| {
            if let Event::Sample(..) = event {
                held.get().unwrap().cancel();
            }
        });
        let grid = |samples| {
            plan(&format!(
                "leaf=ed25519 rtt=20 share={share} samples={samples}"
            ))
        };
        let (dir, mut options) = (tempfile::tempdir().unwrap(), on(engine));
        options.out = Some(dir.path().into());
        let run = lab.prepare(&grid(2000), &options).unwrap();
        assert!(!canceller.get_or_init(|| run.canceller()).is_cancelled());
        let cancelled = run.execute().unwrap();
        let (result, warnings) = (&cancelled.cells[0], cancelled.warnings());
        let kept = result.samples();
        assert!(kept.len() < 2000 && result.failures() == 0, "{engine}");
        assert!(
            warnings
                .iter()
                .any(|it| it.contains("1 cell does not have all its samples"))
        );

        let wanted = kept.iter().map(|it| it.index()).max().unwrap() + 3;
        let finished = super::run(&grid(wanted), &options).unwrap();
        let samples = finished.cells[0].samples();
        assert_eq!(samples.len(), wanted as usize);
        assert!(kept.iter().all(|it| samples.contains(it)));
    }
}

#[test]
fn a_run_that_is_cancelled_before_it_starts_takes_no_sample_and_says_so() {
    for engine in engines() {
        let grid = plan("leaf=ed25519 rtt=1,2");
        let run = lab().prepare(&grid, &on(engine)).unwrap();
        run.canceller().cancel();
        let results = run.execute().unwrap();
        assert!(results.cells.is_empty(), "{engine}");
        let warnings = results.warnings().concat();
        assert!(warnings.contains("cancelled before 2 cells"), "{warnings}");
    }
}
