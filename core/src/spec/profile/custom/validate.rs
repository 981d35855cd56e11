//! What a rule may say, as far as that can be told without Kubernetes' field table. The policy checks this much too.

use serde_json::Value;

use super::test::amount;
use super::{CustomRule, RuleId, Selector, Test};
use crate::k8s::StoredField;
use crate::spec::Profile;
use crate::syntax::{FieldErrors, Path, Tree};

impl Profile {
    pub(in crate::spec::profile) fn check_custom_rules(&self, errors: &mut FieldErrors) {
        for (id, rule) in self.custom_rules.iter() {
            let path = id.path();
            let help = "say why the rule exists; each finding repeats it";
            errors.require(!rule.why.trim().is_empty(), path.key("why"), "is required", help);
            let help = "give a path and its test, such as `workload.spec.replicas: {minimum: 2}`";
            errors.require(
                !rule.require.is_empty(),
                path.key("require"),
                "is empty, so nothing would be checked",
                help,
            );
            rule.for_each_test(*id, &mut |selector, test, is_condition, path| {
                let mut faults = FieldErrors::default();
                check_values(test, path, &mut faults);
                if faults.is_empty() {
                    check_sense(selector, test, is_condition, path, &mut faults);
                }
                errors.append(faults);
            });
        }
    }
}

impl RuleId {
    /// Where the profile states the rule.
    pub fn path(self) -> Path {
        Path::from("customRules").key(self.name())
    }
}

impl CustomRule {
    /// Each comes with whether it stands in `when`, and with its place in the profile.
    pub(super) fn for_each_test(&self, id: RuleId, visit: &mut dyn FnMut(&Selector, &Test, bool, &Path)) {
        for (key, entries) in [("when", &self.when), ("require", &self.require)] {
            for (selector, test) in entries.iter() {
                visit(selector, test, key == "when", &id.path().key(key).key(&selector.text));
            }
        }
    }
}

/// Each key by itself.
fn check_values(test: &Test, path: &Path, errors: &mut FieldErrors) {
    if let Some(fault) = test.pattern.as_ref().and_then(|pattern| pattern.fault()) {
        errors.add(path.key("pattern"), format!("is not valid: {fault}"), "");
    }
    let has_values = test.r#enum.as_ref().is_none_or(|values| !values.is_empty());
    errors.require(has_values, path.key("enum"), "is empty", "list the values");
    for (key, bound) in [("minimum", &test.minimum), ("maximum", &test.maximum)] {
        let is_amount = bound.as_ref().is_none_or(|bound| amount(bound).is_some());
        errors.require(is_amount, path.key(key), "is no number", "use one such as `2`, `500m` or `1Gi`");
    }
    let [least, most] = [&test.minimum, &test.maximum].map(|bound| amount(bound.as_ref()?));
    errors.require(most.is_none() || least <= most, path.key("minimum"), "is above `maximum`", "");
    if let Some(inner) = &test.not {
        let is_plain = inner.reads_value() && !inner.optional && !inner.absent && inner.fix.is_none();
        let message = "takes `const`, `enum`, `pattern`, `minimum`, `maximum` or `not`";
        errors.require(is_plain, path.key("not"), message, "put any other key beside it");
        check_values(inner, &path.key("not"), errors);
    }
}

/// The keys together.
fn check_sense(selector: &Selector, test: &Test, is_condition: bool, path: &Path, errors: &mut FieldErrors) {
    let passes = |value: &Value| passes(selector, test, value);
    let (key, message, help) = if test.absent && (test.optional || test.reads_value() || test.fix.is_some()) {
        ("absent", "leaves no value for the keys beside it", "to allow some values, use `optional: true`")
    } else if test.optional && !test.reads_value() {
        ("optional", "lets anything pass", "add a test, such as `const`")
    } else if test.fix.is_some() && (is_condition || selector.root.is_plain()) {
        ("fix", "is not for `when` or for a plain value", "take it out")
    } else if !test.fix.iter().all(passes) {
        ("fix", "does not pass its own test", "")
    } else if test.allowed().next().is_some() && !test.allowed().any(passes) {
        (if test.r#const.is_some() { "const" } else { "enum" }, "is ruled out by the keys beside it", "")
    } else {
        return;
    };
    errors.add(path.key(key), message, help);
}

/// Whether a field that is set to `value` passes.
fn passes(selector: &Selector, test: &Test, value: &Value) -> bool {
    let mut keys = selector.steps.iter().rev().map(|step| step.key().unwrap_or("item"));
    let (key, holder) = (keys.next().unwrap_or("item"), keys.next().unwrap_or("data"));
    let [key_json, value_json] = [&key.into(), value].map(|part| serde_json::to_string(part).unwrap_or_default());
    let json = ["{", &key_json, ":", &value_json, "}"].concat();
    let Ok(tree) = Tree::from_json(json.as_bytes()) else { return false };
    test.passes(&StoredField::new(tree.root(), holder).get(key))
}
