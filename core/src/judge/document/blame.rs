//! Traces a finding on rendered objects back to the field of the Agent that brought it about.

use std::cell::LazyCell;
use std::collections::HashSet;

use serde_json::Value;

use super::field::field_behind;
use super::output::judge;
use crate::engine::{Finding, RuleSet};
use crate::judge::Found;
use crate::spec::{ResolvedAgent, custom};
use crate::syntax::{Cause, FieldErrors, Severity};
use crate::templates;

/// Adds the warnings and errors among `found` to `errors`, unless a rule has said the same of the Agent's own field.
///
/// `plain` are the objects before any overlay. The overlays are laid on again one at a time, to see which brings a finding.
pub(super) fn report(
    found: &[Found],
    plain: &[Value],
    agent: &ResolvedAgent<'_>,
    rules: &RuleSet<'_>,
    errors: &mut FieldErrors,
) {
    let fingerprints = |objects: &[Value]| -> HashSet<String> {
        judge(objects, agent, rules).1.found.into_iter().map(|found| found.finding.fingerprint).collect()
    };
    let before_each_overlay = LazyCell::new(|| {
        let overlaid = agent.traits.iter().enumerate().filter(|(_, chosen)| chosen.meaning.overlay.is_some());
        let before = |index| templates::with_overlays(plain.to_vec(), agent, &agent.traits[..index]);
        overlaid.map(|(index, chosen)| (chosen, fingerprints(&before(index)))).collect::<Vec<_>>()
    });
    let from_own_fields = LazyCell::new(|| fingerprints(&templates::built_in(agent)));
    let broken_by_fields: HashSet<_> = errors.0.iter().filter_map(|error| error.cause.rule()).collect();

    for found in found.iter().filter(|found| !found.is_waived && found.finding.severity > Severity::Info) {
        let Found { finding, path, .. } = found;
        let Finding { rule, message, help, fingerprint, .. } = finding;
        if broken_by_fields.contains(rule) && from_own_fields.contains(fingerprint) {
            continue;
        }
        let overlay = before_each_overlay.iter().rfind(|(_, before)| !before.contains(fingerprint));
        let (mut help, is_custom) = (help.clone(), rule.starts_with(custom::PREFIX));
        let (field, origin) = match overlay {
            Some((chosen, _)) => (chosen.field(), format!("with the profile's {}", chosen.definition().key("overlay"))),
            None if agent.chart.is_some() && !from_own_fields.contains(fingerprint) => {
                ("spec.type".into(), "in the chart's output".into())
            }
            None => {
                let field = field_behind(found, agent);
                if field.is_none() && is_custom {
                    help += " (No field of an Agent sets this, so the profile's traits must supply it: choose one under \
                             `spec.traits` whose `overlay` does, or have one added.)";
                }
                (field.unwrap_or("spec".into()), "in what it renders to".into())
            }
        };
        let kind = finding.object.as_ref().map_or("", |object| &object.kind);
        // The message of a platform's own rule starts with the path already.
        let place = if is_custom { String::new() } else { format!(" at {kind} {path}:") };
        let error = errors.add(field, format!("{origin},{place} {message}"), help);
        (error.cause, error.ceiling) = (Cause::Output(rule), finding.severity);
    }
}
