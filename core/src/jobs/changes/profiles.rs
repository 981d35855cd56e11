//! What a change does to the profiles in force, and whether that lets more pass.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::ProfileChange;
use super::delta::{FieldDelta, FieldStep, deltas, path_text};
use super::secrecy::Withholding;
use super::shown;
use crate::engine::RuleSet;
use crate::jobs::fleet::items;
use crate::k8s::defaults::is_among;
use crate::k8s::network::host;
use crate::spec::Profile;
use crate::store::{Store, nearest_profile, paths};
use crate::verdict::Verdict;

/// Each entry of these lets something pass.
const ALLOWING: &str = "exempt waivable harmlessKeys inlineEnv injectedImages injectedSecrets trustedControllers";
/// Likewise, but with no entry at all everything passes.
const ALLOWING_ALL_IF_EMPTY: &str = "allowedRegistries allowedModels secretKeys";
/// One name or port, or several, all of which pass.
const NAMES: &str = "serviceAccount secret secretProviderClass instrumentation gatewayUrl servicePort";
/// Each entry of these has something judged.
const JUDGING: &str = "governedNamespaces workloadKinds targets";
/// For `allowedHosts: []`, which would else look the same as no list at all.
const NO_HOSTS: &str = "none";

pub(super) fn compare([before, after]: &[Verdict; 2]) -> Vec<ProfileChange> {
    let stores = [before, after].map(|verdict| &verdict.checkout.store);
    let (mut seen, mut all) = (HashSet::new(), Vec::new());
    for folder in folders(before).chain(folders(after)).collect::<BTreeSet<_>>() {
        let [Ok(old), Ok(new)] = stores.map(|store| store.profile(folder)) else { continue };
        if seen.insert([&old, &new].map(Arc::as_ptr)) && old != new {
            all.extend(changes(&old, &new, &file_of(folder, stores)));
        }
    }
    all
}

/// Those of all that was asked about.
fn folders(verdict: &Verdict) -> impl Iterator<Item = &str> {
    let members = verdict.checkout.listing.members().filter(|member| member.is_reported());
    let targets = verdict.targets.iter().filter(|target| target.is_named).map(|target| &*target.folder);
    members.filter_map(|member| member.file.source.path.as_deref()).map(paths::parent).chain(targets)
}

fn file_of(folder: &str, [before, after]: [&Store; 2]) -> String {
    let nearest = nearest_profile(folder, |path| before.is_file(path) || after.is_file(path));
    let named = after.profiles().named_file().map(|source| source.name.clone());
    named.or(nearest.map(|path| after.label(&path))).unwrap_or_default()
}

fn changes(old: &Profile, new: &Profile, file: &str) -> Vec<ProfileChange> {
    let [before, after] = [old, new].map(in_full);
    let none = BTreeSet::new();
    let withholding = Withholding::new(&none, [].into_iter());
    let change = |delta: FieldDelta| {
        let [before, after] = shown::values("", &delta, &withholding);
        ProfileChange { file: file.into(), field: path_text(&delta.path), before, after, weaker: is_weaker(&delta) }
    };
    let mut found = deltas(&before, &after);
    found.retain(|delta| !is_only_reordered(delta));
    found.into_iter().map(change).collect()
}

/// With the level of every rule, and with what a missing key means.
fn in_full(profile: &Profile) -> Value {
    let (mut json, rules) = (json!(profile), RuleSet::new(profile));
    let level = |id: &str| rules.severity(id).map_or("off".into(), |level| level.to_string());
    let ids = profile.rules.keys().cloned().chain(rules.in_force().map(String::from));
    json["rules"] = ids.map(|id| (id.clone(), Value::from(level(&id)))).collect();
    json["governedNamespaces"] = profile.governed().collect();
    json["identity"]["provider"] = json!(profile.identity.provider);
    json["secrets"]["provider"] = json!(profile.secrets.provider);
    if profile.network.as_ref().is_some_and(|network| network.allowed_hosts.as_ref().is_some_and(Vec::is_empty)) {
        json["network"]["allowedHosts"] = NO_HOSTS.into();
    }
    json
}

fn entries(value: &Value) -> BTreeSet<String> {
    match value {
        Value::Null => BTreeSet::new(),
        Value::Array(items) => items.iter().map(Value::to_string).collect(),
        one => [one.to_string()].into(),
    }
}

fn is_only_reordered(delta: &FieldDelta) -> bool {
    let key = delta.path.last().map_or("", FieldStep::text);
    [ALLOWING, JUDGING, "allowedModels secretKeys"].iter().any(|keys| is_among(keys, key))
        && entries(&delta.before) == entries(&delta.after)
}

/// Where that cannot be told, as of a rule of the platform's own that is rewritten, it is taken to be so.
fn is_weaker(delta: &FieldDelta) -> bool {
    let path: Vec<_> = delta.path.iter().map(FieldStep::text).collect();
    let (before, after) = (entries(&delta.before), entries(&delta.after));
    let (gains, loses) = (!after.is_subset(&before), !before.is_subset(&after));
    // `registry.example/team` is a part of `registry.example`.
    let is_within = |new: &String| {
        before.iter().any(|old| new == old || new.starts_with(&format!("{}/", old.trim_end_matches('"'))))
    };
    let is_wider = !after.iter().all(is_within);
    let rank = |level: &Value| ["info", "warning", "error"].iter().position(|known| level == known);
    let is_in_home = matches!(path[..], ["namespaces", _, _, ..]);
    match path[if is_in_home { 2 } else { 0 }..] {
        ["rules", _] => rank(&delta.after) < rank(&delta.before),
        ["customRules", _, key, ..] => !matches!(key, "level" | "why" | "message") && (loses || key == "when"),
        [key, ..] if is_among(ALLOWING, key) => gains,
        // A home namespace has the profile's own list until it is given one.
        [key, ..] if is_among(ALLOWING_ALL_IF_EMPTY, key) => {
            after.is_empty() || (is_wider && (is_in_home || !before.is_empty()))
        }
        ["gatewayUrl" | "telemetry"] | ["identity", "provider"] if delta.after == "none" => true,
        [key] if is_among(NAMES, key) => gains,
        ["secrets", "path"] => after.is_empty() || (gains && (is_in_home || !before.is_empty())),
        ["healthPath", ..] => gains && lists_several(&delta.after),
        ["secrets"] if is_in_home => !delta.after["path"].is_null() || delta.after["provider"] == "kubernetes",
        ["secrets", "provider"] => delta.after == "kubernetes",
        [key, ..] if is_among(JUDGING, key) => loses,
        ["identity", "role" | "clientId" | "tenantId"] | ["secrets", "store"] => after.is_empty(),
        ["agentSelector", ..] => gains,
        ["telemetry"] => delta.after == "sdk" && delta.before != "none",
        ["network", "provider"] => delta.after.is_null() || delta.before == "cilium",
        ["network", "allowedHosts"] => !delta.before.is_null() && allows_more_hosts(&delta.before, &delta.after),
        ["network", "identityHosts"] => gains,
        ["network", "clusterRanges"] => loses || before.is_empty(),
        ["strictHooks" | "cpuLimit"] => delta.after == false,
        ["failureThreshold"] => delta.after.as_u64() < delta.before.as_u64(),
        _ => false,
    }
}

fn lists_several(paths: &Value) -> bool {
    match paths {
        Value::Object(by_probe) => by_probe.values().any(lists_several),
        _ => entries(paths).len() > 1,
    }
}

fn allows_more_hosts(before: &Value, after: &Value) -> bool {
    let was_allowed = |new: &str| items(before).filter_map(Value::as_str).any(|old| host::covers(old, new));
    after.is_null() || !items(after).filter_map(Value::as_str).all(was_allowed)
}
