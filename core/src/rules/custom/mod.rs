//! A platform's own rules. One implementation of [`Lint`] runs whatever the profile's `customRules` say.

mod message;
mod page;
mod select;
mod unknowns;

pub use page::CustomPage;

use self::select::select;
use super::{Lint, RuleInput};
use crate::k8s::StoredField;
use crate::spec::custom::{CustomRule, Root, RuleId, Selector, Test};
use crate::spec::{Level, Profile};
use crate::syntax::Safety::Unsafe;
use crate::syntax::{Diagnostic, Diagnostics, Edit, Path, Step};

/// Whether a rule's `when` holds.
#[derive(Clone, Copy, PartialEq)]
enum Applicability<'t> {
    Yes,
    No,
    /// It turns on this text, which a pipeline fills in.
    Perhaps(&'t str),
}

impl Lint for (RuleId, CustomRule) {
    fn id(&self) -> &'static str {
        self.0.as_str()
    }

    fn default_level(&self) -> Level {
        self.1.level.unwrap_or(Level::Error)
    }

    fn run<'t>(&self, scope: RuleInput<'_, 't>, _: &Profile, diagnostics: &mut Diagnostics<'t>) {
        let rule = &self.1;
        let applies = applies(rule, scope);
        if applies == Applicability::No {
            return;
        }
        for (selector, test) in rule.require.iter() {
            for field in select(scope, selector).into_iter().chain(select::overridden(scope, selector)).flatten() {
                let unknown = unknowns::in_field(scope, test, &field);
                if unknown.is_none() && test.passes(&field) {
                    continue;
                }
                let diagnostic = report(scope, rule, selector, test, &field, diagnostics);
                // The engine turns what rests on an unknown value into `not-checked`.
                match (unknown, applies) {
                    (Some(text), _) | (None, Applicability::Perhaps(text)) => diagnostic.given(text),
                    (None, _) => diagnostic.despite_variables(),
                };
            }
        }
    }
}

/// A condition on an object that is not at hand does not hold. The rule is judged when the objects are seen together.
fn applies<'t>(rule: &CustomRule, scope: RuleInput<'_, 't>) -> Applicability<'t> {
    let mut applies = Applicability::Yes;
    for (selector, test) in rule.when.iter() {
        let Some(fields) = select(scope, selector) else { return Applicability::No };
        for field in fields {
            match unknowns::in_field(scope, test, &field) {
                Some(text) => applies = Applicability::Perhaps(text),
                None if test.passes(&field) => {}
                None => return Applicability::No,
            }
        }
    }
    applies
}

fn report<'d, 't>(
    scope: RuleInput<'_, 't>,
    rule: &CustomRule,
    selector: &Selector,
    test: &Test,
    field: &StoredField<'t, '_>,
    diagnostics: &'d mut Diagnostics<'t>,
) -> &'d mut Diagnostic<'t> {
    let (node, below) = select::place(scope, selector, field);
    let message = message::of_failure(selector, test, field, &below);
    let diagnostic = diagnostics.add(node, message, message::one_paragraph(&rule.why));
    diagnostic.part(&message::offending_part(selector, test, field));
    if let Some(value) = test.fix.as_ref().or(test.r#const.as_ref()) {
        diagnostic.fix_or_withhold(Unsafe, || match obstacle_to_fix(selector, &below) {
            Some(reason) => Err(reason),
            None => Ok(vec![Edit { below: below.clone(), ..Edit::set(node, value.clone()) }]),
        });
    }
    diagnostic.below = below;
    diagnostic
}

fn obstacle_to_fix(selector: &Selector, below: &Path) -> Option<&'static str> {
    let keys: Vec<_> = selector.steps.iter().map(|step| step.key().unwrap_or_default()).collect();
    let names_object = matches!(selector.root, Root::Workload | Root::Service)
        && matches!(keys[..], ["apiVersion" | "kind" | "metadata"] | ["metadata", "name" | "namespace"]);
    if selector.root.is_plain() || names_object {
        Some("it says which agent or object this is, and other places would have to change with it")
    } else if below.0.iter().any(|step| !matches!(step, Step::Key(_))) {
        Some("the list has no such item, and only you know what else it needs")
    } else {
        None
    }
}
