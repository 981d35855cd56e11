//! The fields in which two values differ. Order counts only in the lists in which it means something.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::k8s::defaults::{holds_quantities, is_among};
use crate::k8s::{Kind, quantity};
use crate::syntax::json_text;

/// The lists whose order means nothing, in any object.
const UNORDERED: &str = "accessModes containers env finalizers hostAliases imagePullSecrets matchExpressions ports tolerations \
    topologySpreadConstraints volumeMounts volumes";
/// Likewise in Kubernetes' own kinds and in those of the standard. Another kind's `egress` may be rules of which the first wins.
const UNORDERED_IN_KNOWN_KINDS: &str = "add apiGroups data drop egress from hostnames hosts ingress items metrics policyTypes \
    resources secretObjects subjects to triggers values verbs";
const KNOWN_GROUPS: &str = "networking.k8s.io rbac.authorization.k8s.io gateway.networking.k8s.io secrets-store.csi.x-k8s.io \
    external-secrets.io keda.sh";
/// The keys that tell the items of a list apart, with the best first.
pub(super) const ITEM_KEYS: [&str; 5] = ["mountPath", "name", "secretKey", "secretName", "key"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum FieldStep {
    Key(String),
    /// The name or the position of an item. Empty for one that has only its value to go by.
    Item(String),
    /// The order of the named items of a list.
    Order,
}

/// Null stands for a field that is not there.
#[derive(Debug)]
pub(super) struct FieldDelta {
    pub path: Vec<FieldStep>,
    pub before: Value,
    pub after: Value,
}

impl FieldStep {
    pub fn text(&self) -> &str {
        match self {
            Self::Key(text) | Self::Item(text) => text,
            Self::Order => "",
        }
    }
}

/// Such as `spec.ports[http].port`.
pub(super) fn path_text(path: &[FieldStep]) -> String {
    let mut text = String::new();
    for step in path {
        match step {
            FieldStep::Key(key) => text.extend([if text.is_empty() { "" } else { "." }, key]),
            FieldStep::Item(name) if name.is_empty() => {}
            FieldStep::Item(name) => text.extend(["[", name, "]"]),
            FieldStep::Order => text += " order",
        }
    }
    text
}

pub(super) fn deltas(before: &Value, after: &Value) -> Vec<FieldDelta> {
    let group = Kind::group_of(after["apiVersion"].as_str().unwrap_or_default());
    let mut walk =
        DeltaWalk { is_known_kind: !group.contains('.') || is_among(KNOWN_GROUPS, group), ..DeltaWalk::default() };
    walk.values(before, after);
    walk.found
}

#[derive(Default)]
struct DeltaWalk {
    is_known_kind: bool,
    path: Vec<FieldStep>,
    found: Vec<FieldDelta>,
}

impl DeltaWalk {
    fn values(&mut self, before: &Value, after: &Value) {
        let both_are = |is_so: fn(&Value) -> bool| [before, after].iter().all(|it| it.is_null() || is_so(it));
        if before == after || self.is_same_quantity(before, after) {
            return;
        }
        if both_are(Value::is_object) && !self.is_told_whole(before, after) {
            let keys: BTreeSet<_> =
                [before, after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
            keys.into_iter().for_each(|key| self.below(FieldStep::Key(key.clone()), &before[key], &after[key]));
        } else if both_are(Value::is_array) {
            self.lists(items(before), items(after));
        } else {
            self.add(before.clone(), after.clone());
        }
    }

    fn below(&mut self, step: FieldStep, before: &Value, after: &Value) {
        self.path.push(step);
        self.values(before, after);
        self.path.pop();
    }

    fn add(&mut self, before: Value, after: Value) {
        self.found.push(FieldDelta { path: self.path.clone(), before, after });
    }

    /// The key of the value at hand or, with `up`, of one that holds it.
    fn key(&self, up: usize) -> &str {
        self.path.iter().rev().nth(up).map_or("", FieldStep::text)
    }

    fn is_unordered(&self, key: &str) -> bool {
        is_among(UNORDERED, key) || (self.is_known_kind && is_among(UNORDERED_IN_KNOWN_KINDS, key))
    }

    /// The same value, with each of its unordered lists in one order.
    fn sorted(&self, value: &Value) -> Value {
        let field = |(key, value): (&String, &Value)| {
            let mut value = self.sorted(value);
            if let Some(items) = value.as_array_mut().filter(|_| self.is_unordered(key)) {
                items.sort_by_cached_key(Value::to_string);
            }
            (key.clone(), value)
        };
        match value {
            Value::Object(fields) => fields.iter().map(field).collect(),
            Value::Array(items) => items.iter().map(|item| self.sorted(item)).collect(),
            other => other.clone(),
        }
    }

    fn is_same_quantity(&self, before: &Value, after: &Value) -> bool {
        let [before, after] = [before, after].map(|value| quantity::parse_number(&json_text(value)));
        (holds_quantities(self.key(1)) || self.key(0) == "sizeLimit") && before.is_some() && before == after
    }

    /// A variable is one thing, and so is any new item but a container.
    fn is_told_whole(&self, before: &Value, after: &Value) -> bool {
        let is_item = matches!(self.path.last(), Some(FieldStep::Item(_)));
        let is_new_or_gone = before.is_null() || after.is_null();
        let is_empty = [before, after].iter().any(|value| value.as_object().is_some_and(|map| map.is_empty()));
        match is_item {
            true => self.key(1) == "env" || (is_new_or_gone && !self.key(1).ends_with("ontainers")),
            false => is_new_or_gone && is_empty && self.may_be_empty_on_purpose(),
        }
    }

    /// An empty selector selects all, and in a kind that is not known `{}` may well switch something on.
    fn may_be_empty_on_purpose(&self) -> bool {
        let is_metadata = self.path.iter().any(|step| step.text() == "metadata");
        self.key(0) == "emptyDir" || self.key(0).ends_with("elector") || (!self.is_known_kind && !is_metadata)
    }

    fn lists(&mut self, before: &[Value], after: &[Value]) {
        let is_unordered = self.is_unordered(self.key(0));
        let may_repeat = self.key(0) == "env";
        let named =
            ITEM_KEYS.iter().find_map(|key| by_name(before, key, may_repeat).zip(by_name(after, key, may_repeat)));
        match named {
            Some((before, after)) => self.named_items(&before, &after, is_unordered),
            None if is_unordered => self.members(before, after),
            None if before.iter().chain(after).all(Value::is_object) => self.positions(before, after),
            None => self.add(list(before), list(after)),
        }
    }

    fn named_items(&mut self, before: &[(&str, &Value)], after: &[(&str, &Value)], is_unordered: bool) {
        let [old, new] = [before, after].map(|items| items.iter().copied().collect::<BTreeMap<_, _>>());
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let [before, after] = [&old, &new].map(|items| items.get(name).copied().unwrap_or(&Value::Null));
            self.below(FieldStep::Item((*name).into()), before, after);
        }
        let stays = |name: &&str| old.contains_key(name) && new.contains_key(name);
        let [before, after] = [before, after].map(|items| items.iter().map(|it| it.0).filter(stays).collect::<Value>());
        if !is_unordered {
            self.below(FieldStep::Order, &before, &after);
        }
    }

    /// One item that gives way to one other is told field by field.
    fn members(&mut self, before: &[Value], after: &[Value]) {
        let only_in = |own: &[Value], other: &[Value]| -> Vec<Value> {
            let other: BTreeSet<_> = other.iter().map(|item| self.sorted(item).to_string()).collect();
            own.iter().filter(|item| !other.contains(&self.sorted(item).to_string())).cloned().collect()
        };
        let (gone, new, member) = (only_in(before, after), only_in(after, before), FieldStep::Item(String::new()));
        if let ([gone], [new]) = (&gone[..], &new[..]) {
            return self.below(member, gone, new);
        }
        gone.iter().for_each(|item| self.below(member.clone(), item, &Value::Null));
        new.iter().for_each(|item| self.below(member.clone(), &Value::Null, item));
    }

    /// An item that is put in or taken out does not change those after it.
    fn positions(&mut self, before: &[Value], after: &[Value]) {
        let same_end = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
        let (before, after) = (&before[..before.len() - same_end], &after[..after.len() - same_end]);
        for position in 0..before.len().max(after.len()) {
            let [before, after] = [before, after].map(|items| items.get(position).unwrap_or(&Value::Null));
            self.below(FieldStep::Item(position.to_string()), before, after);
        }
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn list(items: &[Value]) -> Value {
    if items.is_empty() { Value::Null } else { items.into() }
}

/// `None` unless every item has a name of its own under this key. Where names may repeat, the last counts.
fn by_name<'a>(items: &'a [Value], key: &str, may_repeat: bool) -> Option<Vec<(&'a str, &'a Value)>> {
    let named: Vec<_> = items.iter().map(|item| Some((item[key].as_str()?, item))).collect::<Option<_>>()?;
    let names: BTreeSet<_> = named.iter().map(|(name, _)| name).collect();
    (may_repeat || names.len() == named.len()).then_some(named)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(before: Value, after: Value) -> Vec<String> {
        deltas(&before, &after).iter().map(|delta| path_text(&delta.path)).collect()
    }

    #[test]
    fn order_counts_only_where_it_means_something() {
        let [a, b] = ["a", "b"].map(|name| json!({"name": name}));
        for (key, expected) in [("env", &[][..]), ("volumes", &[]), ("initContainers", &["initContainers order"])] {
            assert_eq!(paths(json!({key: [a, b]}), json!({key: [b, a]})), expected);
        }
        assert_eq!(paths(json!({"args": ["a", "b"]}), json!({"args": ["b", "a"]})), ["args"]);
        let rule = |ports: [u16; 2]| json!({"egress": [{"ports": ports.map(|port| json!({"port": port}))}]});
        assert!(paths(rule([53, 80]), rule([80, 53])).is_empty());
        let calico = |actions: [&str; 2]| json!({"apiVersion": "projectcalico.org/v3", "egress": actions.map(|it| json!({"action": it}))});
        assert_eq!(
            paths(calico(["Allow", "Deny"]), calico(["Deny", "Allow"])),
            ["egress[0].action", "egress[1].action"]
        );
    }

    #[test]
    fn a_new_item_changes_no_other() {
        let [a, b, c] = [1, 2, 3].map(|weight| json!({"weight": weight}));
        assert_eq!(paths(json!({"steps": [a, c]}), json!({"steps": [a, b, c]})), ["steps[1]"]);
        assert_eq!(paths(json!({"tolerations": [a, c]}), json!({"tolerations": [b, c, a]})), ["tolerations"]);
    }

    #[test]
    fn spelling_and_emptiness_are_no_change() {
        let limits = |memory: &str| json!({"limits": {"memory": memory}, "data": {"SIZE": memory}});
        assert_eq!(paths(limits("1Gi"), limits("1024Mi")), ["data.SIZE"]);
        assert!(paths(json!({"labels": {}, "env": [], "a": null}), json!({})).is_empty());
        let issuer = |spec: Value| json!({"apiVersion": "cert-manager.io/v1", "spec": spec});
        assert_eq!(paths(issuer(json!({})), issuer(json!({"selfSigned": {}}))), ["spec.selfSigned"]);
        assert_eq!(paths(json!({}), json!({"namespaceSelector": {}})), ["namespaceSelector"]);
    }
}
