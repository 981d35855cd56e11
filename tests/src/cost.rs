//! The time and the memory that a command takes, for the benchmarks.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{array, fmt, fs};

use tempfile::NamedTempFile;

use crate::{Ran, median, run};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The peak of its largest process.
    pub mib: f64,
}

impl Cost {
    /// Runs a command in a folder.
    pub fn of(command: &Command, folder: &Path) -> (Self, Ran) {
        let (gauge, start) = (MemoryGauge::default(), Instant::now());
        let ran = run(gauge.around(command).current_dir(folder), "");
        (Self { seconds: start.elapsed().as_secs_f64(), mib: gauge.peak_mib() }, ran)
    }

    /// The median of each measurement. They take turns, so that the machine's moods fall on all alike.
    pub fn medians<const N: usize>(rounds: usize, round: impl Fn() -> [Self; N]) -> [Self; N] {
        let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();
        array::from_fn(|index| {
            let (seconds, mib) = rounds.iter().map(|round| (round[index].seconds, round[index].mib)).unzip();
            Self { seconds: median(seconds), mib: median(mib) }
        })
    }
}

/// Two cells of a table.
impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.0} ms | {:.0} MiB", self.seconds * 1000.0, self.mib)
    }
}

/// Prints the head of a table whose rows come from [`print_growth`].
pub fn print_growth_head(what: &str) {
    println!("| {what} | time | peak memory | ten times as many | peak memory | time ratio | memory ratio |");
    println!("| --- | --: | --: | --: | --: | --: | --: |");
}

pub fn print_growth(what: &str, [small, large]: [Cost; 2]) {
    println!("| {what} | {small} | {large} | {:.1} | {:.1} |", large.seconds / small.seconds, large.mib / small.mib);
}

/// The file in which GNU time leaves a command's peak memory.
pub struct MemoryGauge(NamedTempFile);

impl Default for MemoryGauge {
    fn default() -> Self {
        Self(NamedTempFile::new().expect("a temporary file"))
    }
}

impl MemoryGauge {
    /// The same program and arguments, under GNU time.
    pub fn around(&self, command: &Command) -> Command {
        let mut timed = Command::new("time");
        timed.args(["--quiet", "--format=%M", "--output"]).arg(self.0.path());
        timed.arg("--").arg(command.get_program()).args(command.get_args());
        timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        timed
    }

    /// Known once the command has ended.
    pub fn peak_mib(&self) -> f64 {
        let kib = fs::read_to_string(self.0.path()).ok().and_then(|text| text.trim().parse::<f64>().ok());
        kib.expect("GNU time's figure") / 1024.0
    }
}
