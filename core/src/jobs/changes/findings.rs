//! The findings that come and go with a change.

use std::collections::BTreeMap;

use super::ChangedFindings;
use super::gaps::{Gaps, is_gap};
use super::pairing::{PairKey, pair};
use crate::engine::Finding;
use crate::verdict::Verdict;

/// A finding in one target, or in its plain file.
struct PlacedFinding<'a> {
    position: usize,
    finding: &'a Finding,
    place: &'a String,
}

/// A finding that has only moved, as with a renamed folder, is the same finding.
fn same_finding<'a>() -> [PairKey<PlacedFinding<'a>>; 2] {
    [
        |it| format!("{} {} {}", it.finding.fingerprint, it.finding.severity, it.place),
        |it| format!("{} {}", it.finding.fingerprint, it.finding.severity),
    ]
}

pub(super) fn compare(verdicts: &[Verdict; 2], gaps: &Gaps) -> ChangedFindings {
    let [before, after] = verdicts.each_ref().map(placed);
    let mut alone = [BTreeMap::new(), BTreeMap::new()];
    for both in pair(before, after, &same_finding()) {
        let (side, one) = match both {
            [Some(old), None] if !gaps.hides(old.place) => (0, old),
            [None, Some(new)] => (1, new),
            _ => continue,
        };
        // Positions among agents mean nothing here, and the fixes were not tried.
        let bare = || Finding { targets: Vec::new(), agents: Vec::new(), fix: None, ..one.finding.clone() };
        let listed = alone[side].entry(one.position).or_insert_with(bare);
        listed.targets.extend((!one.finding.targets.is_empty()).then(|| one.place.clone()));
    }
    let [resolved, new] = alone.map(|findings| findings.into_values().collect());
    ChangedFindings { new, resolved }
}

fn placed(verdict: &Verdict) -> Vec<PlacedFinding<'_>> {
    let findings =
        verdict.faults.iter().map(|fault| &fault.finding).enumerate().filter(|(_, finding)| !is_gap(finding));
    let in_each_place = findings.flat_map(|(position, finding)| {
        let places = finding.targets.iter().chain(finding.targets.is_empty().then_some(&finding.location.file));
        places.map(move |place| PlacedFinding { position, finding, place })
    });
    in_each_place.collect()
}
