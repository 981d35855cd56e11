//! Asks Prometheus, and says whether its answers are enough to go by.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::queries::{CLUSTER, Measure, Queries, STEP_MINUTES, WORKLOAD};
use super::{SizingOptions, Window};
use crate::jobs::fleet::{Amounts, Running};
use crate::syntax::one_of;

/// How many workloads one query is about. A job has a new pod for every run, and each is a series.
const SERVERS_PER_QUERY: usize = 100;
const JOBS_PER_QUERY: usize = 20;
const READINGS_PER_HOUR: u32 = 60 / STEP_MINUTES;

/// The result of an instant query.
#[derive(Debug, Default)]
pub struct Answer {
    pub samples: Vec<Sample>,
    /// With any, some of the data may be missing.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Sample {
    pub labels: BTreeMap<String, String>,
    pub value: f64,
}

/// An agent container, as a cluster knows it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub namespace: &'a str,
    pub kind: &'a str,
    pub running: &'a Running,
}

/// A kind, a namespace and a name.
type WorkloadKey<'a> = (&'a str, &'a str, &'a str);

/// Of the busiest pod at each reading.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// For how long there are readings.
    pub hours: u32,
    pub p95: Amounts<u64>,
    pub peak: Amounts<u64>,
    /// Of the scheduler's periods in which it ran. Here and below, `None` is not known.
    pub throttled_percent: Option<f64>,
    pub oom_kills: Option<u64>,
}

#[derive(Default)]
pub(super) struct Readings {
    figures: HashMap<Measure, f64>,
    clusters: BTreeSet<String>,
    may_be_partial: bool,
}

pub(super) struct Gathered<'a> {
    /// It has every subject.
    pub by_workload: HashMap<WorkloadKey<'a>, Readings>,
    pub warnings: Vec<String>,
}

impl<'a> Subject<'a> {
    pub fn workload(&self) -> WorkloadKey<'a> {
        (self.kind, self.namespace, &self.running.workload)
    }

    /// A query's patterns also match one workload's name in another's namespace, or with another's container.
    fn is_meant_by(&self, sample: &Sample) -> bool {
        let label = |name| sample.labels.get(name).map(String::as_str);
        label("namespace") == Some(self.namespace)
            && label(WORKLOAD) == Some(&self.running.workload)
            && label("container").is_none_or(|container| container == self.running.container)
    }
}

pub(super) fn gather<'a, E>(
    mut subjects: Vec<Subject<'a>>,
    options: &SizingOptions,
    ask: &mut dyn FnMut(&str) -> Result<Answer, E>,
) -> Result<Gathered<'a>, E> {
    let (mut by_workload, mut warnings) = (HashMap::<_, Readings>::new(), BTreeSet::new());
    subjects.sort_by_key(Subject::workload);
    let kinds = subjects.chunk_by(|a, b| a.kind == b.kind);
    let batches =
        kinds.flat_map(|all| all.chunks(if all[0].running.serves { SERVERS_PER_QUERY } else { JOBS_PER_QUERY }));
    for batch in batches {
        let queries = Queries::new(batch, options);
        for measure in Measure::ALL {
            let answer = ask(&queries.text(measure))?;
            for subject in batch {
                by_workload.entry(subject.workload()).or_default().add(measure, subject, &answer);
            }
            warnings.extend(answer.warnings);
        }
    }
    Ok(Gathered { by_workload, warnings: warnings.into_iter().collect() })
}

/// What an agent's figures lack.
#[derive(Debug, thiserror::Error)]
pub(super) enum Lack {
    #[error("kube-state-metrics knows of no pod of it in the last {0}")]
    Pods(Window),
    #[error("its pods are known, but cAdvisor's series of CPU or memory for its container are not")]
    Series,
    #[error("it was measured for {} of the last {window}, and {} are needed", span(*.readings), span(*.needed))]
    Readings { readings: u32, needed: u32, window: Window },
}

impl Readings {
    fn add(&mut self, measure: Measure, subject: &Subject<'_>, answer: &Answer) {
        self.may_be_partial |= !answer.warnings.is_empty();
        for sample in answer.samples.iter().filter(|sample| subject.is_meant_by(sample)) {
            self.clusters.insert(sample.labels.get(CLUSTER).cloned().unwrap_or_default());
            if sample.value.is_finite() && sample.value >= 0.0 {
                self.figures.insert(measure, sample.value);
            }
        }
    }

    pub fn amount(&self, measure: Measure) -> Option<u64> {
        self.figures.get(&measure).map(|figure| figure.round() as u64)
    }

    /// Why the figures cannot be trusted.
    pub fn doubt(&self) -> Option<String> {
        if self.may_be_partial {
            return Some("Prometheus gave a warning, so some of its data may be missing".into());
        }
        let clusters: Vec<_> = self.clusters.iter().collect();
        (clusters.len() > 1)
            .then(|| format!("it runs in several clusters; choose {} with `--label {CLUSTER}=NAME`", one_of(&clusters)))
    }

    /// An agent that runs all the time must have been seen for half of the window, and any other for an hour.
    ///
    /// # Errors
    /// What is lacking.
    pub fn usage(&self, window: Window, may_be_idle: bool) -> Result<Usage, Lack> {
        if self.amount(Measure::Owned).is_none() {
            return Err(Lack::Pods(window));
        }
        let pair = |cpu, memory| Some(Amounts { cpu: self.amount(cpu)?, memory: self.amount(memory)? });
        let (usual, peak) =
            (pair(Measure::UsualCpu, Measure::UsualMemory), pair(Measure::PeakCpu, Measure::PeakMemory));
        let (Some(readings), Some(p95), Some(peak)) = (self.amount(Measure::Readings), usual, peak) else {
            return Err(Lack::Series);
        };
        let readings = u32::try_from(readings).unwrap_or(u32::MAX);
        let needed = READINGS_PER_HOUR * if may_be_idle { 1 } else { window.hours() / 2 };
        if readings < needed {
            return Err(Lack::Readings { readings, needed, window });
        }
        Ok(Usage {
            hours: readings / READINGS_PER_HOUR,
            p95,
            peak,
            throttled_percent: self
                .figures
                .get(&Measure::ThrottledPercent)
                .map(|percent| (percent * 10.0).round() / 10.0),
            oom_kills: self.amount(Measure::OomKills),
        })
    }
}

fn span(readings: u32) -> String {
    match readings / READINGS_PER_HOUR {
        0 | 1 => format!("{} minutes", readings * STEP_MINUTES),
        hours => format!("{hours} hours"),
    }
}
