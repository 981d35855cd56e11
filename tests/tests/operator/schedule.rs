//! Runs scenarios as tests with their own names, on control planes that start only if a chosen test needs them.

use std::process::ExitCode;
use std::sync::{Arc, LazyLock, Mutex};

use libtest_mimic::{Arguments, Trial};
use plimsoll_tests::has_programs;

use crate::install::Operator;
use crate::stage::Stage;

pub const CONTROL_PLANE: &[&str] = &["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"];

/// A test's name, and its function.
pub type Named<F> = (&'static str, F);
/// A stage with one operator that runs throughout.
pub type Running = (Operator, Stage);
type Scenario = fn(&Stage);
type Turn = fn(&mut Stage);

pub struct Schedule {
    arguments: Arguments,
    failures: u64,
}

impl Schedule {
    pub fn from_arguments() -> Self {
        Self { arguments: Arguments::from_args(), failures: 0 }
    }

    /// Tests that set up what they need, one after another.
    pub fn alone(&mut self, programs: &[&str], tests: &[Named<fn()>]) {
        self.run(programs, 1, tests.iter().map(|&(name, test)| trial(name, test)).collect());
    }

    /// The scenarios of a batch run all at once, since they mostly wait. The batches follow each other on one stage.
    pub fn side_by_side(&mut self, start: fn() -> Running, batches: &[&[Named<Scenario>]]) {
        let (running, failures_before) = (Arc::new(LazyLock::new(start)), self.failures);
        for batch in batches {
            let trials = batch.iter().map(|&(name, scenario)| {
                let running = running.clone();
                trial(name, move || scenario(&running.1))
            });
            self.run(CONTROL_PLANE, batch.len(), trials.collect());
        }
        if self.failures > failures_before
            && let Some((operator, _)) = LazyLock::get(&running)
        {
            operator.print_warnings();
        }
    }

    /// Each scenario hands its stage to the next. One that fails takes it down, and the next starts another.
    pub fn in_turn(&mut self, start: fn() -> Stage, scenarios: &[Named<Turn>]) {
        let handed_on = Arc::new(Mutex::new(None));
        let trials = scenarios.iter().map(|&(name, scenario)| {
            let handed_on = handed_on.clone();
            trial(name, move || {
                let used = handed_on.lock().unwrap().take();
                let mut stage = used.unwrap_or_else(start);
                scenario(&mut stage);
                *handed_on.lock().unwrap() = Some(stage);
            })
        });
        self.run(CONTROL_PLANE, 1, trials.collect());
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn run(&mut self, programs: &[&str], threads: usize, trials: Vec<Trial>) {
        if trials.iter().all(|trial| self.arguments.is_filtered_out(trial)) {
            return;
        }
        let is_skipped = !has_programs(programs);
        let trials = trials.into_iter().map(|trial| trial.with_ignored_flag(is_skipped)).collect();
        let arguments = Arguments { test_threads: Some(threads), ..self.arguments.clone() };
        self.failures += libtest_mimic::run(&arguments, trials).num_failed;
    }
}

/// A scenario fails by panicking.
fn trial(name: &str, scenario: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        scenario();
        Ok(())
    })
}
