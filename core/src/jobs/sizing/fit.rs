//! What an agent needs, and the smallest size that has it.

use serde::Serialize;

use super::evidence::Usage;
use crate::jobs::fleet::{Amounts, MEBIBYTE, Row, Running, amount, cpu_text, memory_text};
use crate::spec::{Resources, TraitValue};

/// The quantile of its use that a request must cover.
pub(super) const USUAL: f64 = 0.95;
/// How far a limit must be above the peak.
const MARGIN_PERCENT: u64 = 20;
/// Throttled in more of its periods than this, an agent wanted more than its limit.
pub(super) const THROTTLED_PERCENT: f64 = 10.0;
/// What amounts within a size's range are rounded up to.
const ROUND: Four = [50, 64 * MEBIBYTE, 50, 64 * MEBIBYTE];

/// The requests of CPU and memory, and then their limits, as in [`Resources::REQUIRED`].
pub(super) type Four = [u64; 4];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fit {
    pub size: String,
    pub requests: Amounts<u64>,
    /// No CPU limit is advised where the profile wants none.
    pub limits: Amounts<Option<u64>>,
    /// The part of each limit that the peak leaves unused.
    pub cpu_headroom_percent: Option<u64>,
    pub memory_headroom_percent: u64,
    /// Whether it needs more than the size renders to, though no more than the size's range allows.
    #[serde(skip)]
    pub(super) is_raised: bool,
}

/// With notes on what, other than its use, they rest on. `hit` are the limits at which it was throttled and killed.
pub(super) fn needs(usage: &Usage, running: &Running, [cpu_hit, memory_hit]: [Option<u64>; 2]) -> (Four, Vec<String>) {
    let [.., own_cpu, own_memory] = running.amounts;
    let (mut cpu, mut memory) = (with_margin(usage.peak.cpu), with_margin(usage.peak.memory));
    let mut notes = Vec::new();

    // A limit hides how much was wanted, so it stands in for the peak.
    if usage.throttled_percent.is_some_and(|percent| percent > THROTTLED_PERCENT) {
        let limit = cpu_hit.or(own_cpu).unwrap_or(usage.peak.cpu);
        cpu = cpu.max(with_margin(limit));
        notes.push(format!(
            "it was throttled at a limit of {}, so it may need more CPU than was measured",
            cpu_text(limit)
        ));
    }
    if usage.oom_kills.is_some_and(|kills| kills > 0) {
        let limit = memory_hit.or(own_memory).unwrap_or(usage.peak.memory);
        memory = memory.max(with_margin(limit));
        notes.push(format!(
            "it was killed at a limit of {}, so it may need more memory than was measured",
            memory_text(limit)
        ));
    }
    ([usage.p95.cpu, usage.p95.memory, if running.has_no_cpu_limit { 0 } else { cpu }, memory], notes)
}

/// A CPU limit that is neither there nor wanted counts as 0, which is also what the agent [`needs`] of it.
fn own_amounts(running: &Running) -> [Option<u64>; 4] {
    let [cpu, memory, most_cpu, most_memory] = running.amounts;
    [cpu, memory, if running.has_no_cpu_limit { Some(0) } else { most_cpu }, most_memory]
}

fn with_margin(peak: u64) -> u64 {
    peak.saturating_mul(100 + MARGIN_PERCENT).div_ceil(100)
}

/// Whether the amounts that it has are enough.
pub(super) fn covers(running: &Running, needs: Four) -> bool {
    own_amounts(running).iter().zip(needs).all(|(own, need)| own.is_some_and(|own| own >= need))
}

/// What it needs, and no less of anything than it has. `None` unless it needs more of something, or if an amount is not set:
/// any size would then limit what has no limit.
pub(super) fn only_growth(running: &Running, needs: Four) -> Option<Four> {
    let mut raised = needs;
    for (need, own) in raised.iter_mut().zip(own_amounts(running)) {
        *need = own?.max(*need);
    }
    (!covers(running, needs)).then_some(raised)
}

/// The smallest is the one that sets the least memory aside, and then the least CPU.
pub(super) fn smallest(needs: Four, usage: &Usage, row: &Row, running: &Running) -> Option<Fit> {
    let own = running.sizes.iter().find(|(name, _)| row.size.known() == Some(name));
    let own_extras = own.map(|(_, size)| extras(size)).unwrap_or_default();
    let rivals = running.sizes.iter().filter(|(_, size)| extras(size) == own_extras);
    let fitting = rivals
        .filter_map(|(name, size)| Some((name, range(size)?)))
        .filter_map(|(name, (low, high))| Some((name, least_within(needs, low, high)?, low)));
    let (name, amounts, low) = fitting.min_by_key(|&(name, [cpu, memory, most_cpu, most_memory], _)| {
        (memory, cpu, most_memory, most_cpu, row.size.known() != Some(name))
    })?;
    Some(Fit { is_raised: amounts != low, ..Fit::new(name.clone(), amounts, running, usage) })
}

/// What a size brings beside CPU and memory, such as a GPU. That is neither given nor taken away.
fn extras(size: &TraitValue) -> Vec<&String> {
    let names = size.resources.requests.keys().chain(size.resources.limits.keys());
    names.filter(|name| !["cpu", "memory", "ephemeral-storage"].contains(&name.as_str())).collect()
}

/// The low and the high end. `None` for a size that leaves an amount open.
fn range(size: &TraitValue) -> Option<(Four, Four)> {
    let (mut low, mut high) = (Four::default(), Four::default());
    for (position, (side, name)) in Resources::REQUIRED.into_iter().enumerate() {
        let read = |resources: &Resources| amount(name, &resources.side(side).get(name)?.0);
        low[position] = read(&size.resources)?;
        high[position] = read(&size.up_to).unwrap_or(0).max(low[position]);
    }
    Some((low, high))
}

fn least_within(needs: Four, low: Four, high: Four) -> Option<Four> {
    let mut amounts = low;
    for position in 0..amounts.len() {
        // No limit may be below its request.
        let request = position.checked_sub(2).map_or(0, |request| amounts[request]);
        let need = needs[position].max(request);
        if need > high[position] {
            return None;
        }
        if need > low[position] {
            amounts[position] = need.checked_next_multiple_of(ROUND[position])?.min(high[position]);
        }
    }
    Some(amounts)
}

/// "requests of 250m and 512Mi, and limits of 500m and 1Gi"
pub(super) fn describe([cpu, memory, most_cpu, most_memory]: Four) -> String {
    let pair = |cpu, memory| format!("{} and {}", cpu_text(cpu), memory_text(memory));
    match most_cpu {
        0 => format!("requests of {}, and a limit of {}", pair(cpu, memory), memory_text(most_memory)),
        _ => format!("requests of {}, and limits of {}", pair(cpu, memory), pair(most_cpu, most_memory)),
    }
}

impl Fit {
    fn new(size: String, [cpu, memory, most_cpu, most_memory]: Four, running: &Running, usage: &Usage) -> Self {
        let most_cpu = (!running.has_no_cpu_limit).then_some(most_cpu);
        let headroom = |peak: u64, limit: u64| limit.saturating_sub(peak).saturating_mul(100) / limit.max(1);
        Self {
            size,
            requests: Amounts { cpu, memory },
            limits: Amounts { cpu: most_cpu, memory: Some(most_memory) },
            cpu_headroom_percent: most_cpu.map(|limit| headroom(usage.peak.cpu, limit)),
            memory_headroom_percent: headroom(usage.peak.memory, most_memory),
            is_raised: false,
        }
    }

    pub(super) fn with_own_amounts(self, running: &Running, usage: &Usage) -> Self {
        Self::new(self.size, running.amounts.map(Option::unwrap_or_default), running, usage)
    }

    pub(super) fn amounts(&self) -> [Option<u64>; 4] {
        [Some(self.requests.cpu), Some(self.requests.memory), self.limits.cpu, self.limits.memory]
    }
}
