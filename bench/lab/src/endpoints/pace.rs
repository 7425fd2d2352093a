//! Slow devices and stand-ins on real TCP: an end waits for as long as its work is said to take.
//!
//! The times come from a handshake that was recorded beforehand, as the model's do. Timing the work
//! on the spot would multiply each cold cache and each interrupt by the slowdown.

use std::thread;
use std::time::{Duration, Instant};

use kemlab_link::Side;
use kemlab_link::model::{Script, Step};

use crate::experiment::Conditions;

/// A flight may be this much shorter than the recorded one, since ECDSA's signatures vary.
const SLACK_BYTES: usize = 64;
/// No thread sleeps for less.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);

/// The flights of one handshake, and what each part of them gives its receiver to do.
#[derive(Debug, Clone)]
pub(crate) struct Work {
    pub(crate) script: Script,
    /// What the server spends on its response in the step that ends its handshake.
    pub(super) responding: Duration,
    /// The CPU time that it all takes here, where a stand-in takes next to none.
    pub(crate) burnt: Duration,
}

impl Work {
    pub(super) fn flights(&self) -> Vec<usize> {
        Vec::from_iter((0..self.script.flights.len()).map(|at| self.script.flight_bytes(at)))
    }

    /// See [`Stack::durations`](super::Stack::durations).
    pub(super) fn durations(&self, conditions: &Conditions) -> Vec<Duration> {
        let (script, clients) = (
            self.slowed(conditions.slowdowns()).script,
            conditions.share as usize,
        );
        let outcomes = conditions.model().run_shared(&script, 0, clients, clients);
        let ends = outcomes.iter().flatten();
        Vec::from_iter(ends.map(|it| it.flight_done(script.flights.len() - 1)))
    }

    /// With the client's and the server's times multiplied.
    pub(crate) fn slowed(&self, [client, server]: [f64; 2]) -> Self {
        let mut script = self.script.clone();
        script.opening_cpu = script.opening_cpu.mul_f64(client);
        // The server receives the first flight.
        let factors = [server, client].into_iter().cycle();
        for (steps, factor) in script.flights.iter_mut().zip(factors) {
            steps
                .iter_mut()
                .for_each(|step| step.cpu = step.cpu.mul_f64(factor));
        }
        Self {
            script,
            responding: self.responding.mul_f64(server),
            burnt: self.burnt,
        }
    }
}

/// Follows one end through a [`Work`]. The default waits for nothing.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// The time that is due before anything more is read.
    owed: Duration,
    /// The flights that it has yet to work through, and the steps of each, last first.
    flights: Vec<Vec<Step>>,
    /// Bytes that do not yet make a step.
    held: usize,
    pub(super) responding: Duration,
}

impl Pace {
    /// For one side of `work` under `slowdowns`. Real algorithms at this machine's speed need none.
    pub(super) fn new(work: &Work, side: Side, slowdowns: [f64; 2], has_stand_in: bool) -> Self {
        if slowdowns[side as usize] == 1.0 && !has_stand_in {
            return Self::default();
        }
        let Work {
            script, responding, ..
        } = work.slowed(slowdowns);
        let received = script
            .flights
            .into_iter()
            .skip(side.peer() as usize)
            .step_by(2);
        let reversed = |steps: Vec<Step>| steps.into_iter().rev().collect();
        let (owed, responding) = match side {
            Side::Client => (script.opening_cpu, Duration::ZERO),
            Side::Server => (Duration::ZERO, responding),
        };
        Self {
            owed,
            flights: received.rev().map(reversed).collect(),
            held: 0,
            responding,
        }
    }

    /// The time for the steps that `bytes` more complete. An end that `answers` has had its flight.
    fn due(&mut self, bytes: usize, answers: bool) -> Duration {
        self.held += bytes;
        let mut slack = if answers { SLACK_BYTES } else { 0 };
        while let Some(steps) = self.flights.last_mut() {
            while let Some(step) = steps.pop_if(|step| step.bytes <= self.held + slack) {
                slack -= step.bytes.saturating_sub(self.held);
                self.held = self.held.saturating_sub(step.bytes);
                self.owed += step.cpu;
            }
            if !steps.is_empty() {
                break;
            }
            self.flights.pop();
            slack = 0;
        }
        std::mem::take(&mut self.owed)
    }

    /// Sleeps until the work on `bytes` that came at `since` would be done, or until `deadline`.
    /// Returns how long that was.
    pub(super) fn wait(
        &mut self,
        (since, bytes): (Instant, usize),
        answers: bool,
        deadline: Instant,
    ) -> Duration {
        let until = deadline.min(since + self.due(bytes, answers && bytes > 0));
        let left = until.saturating_duration_since(Instant::now());
        if left < SHORTEST_SLEEP {
            self.owed = left;
            return Duration::ZERO;
        }
        thread::sleep(left);
        left
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    fn client_ten_times_slower() -> Pace {
        let step = |bytes, ms| Step {
            bytes,
            cpu: MS * ms,
        };
        let script = Script {
            opening_cpu: MS,
            flights: vec![
                vec![step(300, 50)],
                vec![step(1000, 2), step(500, 3)],
                vec![step(60, 50)],
                vec![step(40, 4)],
            ],
        };
        let (responding, burnt) = Default::default();
        let work = Work {
            script,
            responding,
            burnt,
        };
        Pace::new(&work, Side::Client, [10.0, 1.0], false)
    }

    #[test]
    fn each_step_is_due_once_its_bytes_are_in() {
        let mut pace = client_ten_times_slower();
        let reads = [
            (0, false),
            (999, false),
            (1, false),
            (500, true),
            (40, true),
        ];
        let due = reads.map(|(bytes, answers)| pace.due(bytes, answers).as_millis());
        assert_eq!(due, [10, 0, 20, 30, 40]);
    }

    #[test]
    fn a_flight_that_is_a_few_bytes_short_ends_when_it_is_answered() {
        let mut pace = client_ten_times_slower();
        let reads = [(0, false), (1000, true), (498, true), (40, true)];
        let due = reads.map(|(bytes, answers)| pace.due(bytes, answers).as_millis());
        assert_eq!(due, [10, 20, 30, 40]);
    }
}
