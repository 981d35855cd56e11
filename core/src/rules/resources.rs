use super::prelude::*;
use crate::k8s::quantity;
use crate::spec::Resources;

pub(super) static RULE: Rule = Rule {
    id: "resources",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Unsafe,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The agent container has CPU and memory requests and limits, with memory at least 1Mi.",
            if_ignored: "The scheduler overfills nodes, and one agent can starve its neighbours. `512m` of memory is half a \
                byte, in which nothing starts.",
            remedy: "`plimsoll fix --unsafe` adds the default size's amounts, and turns that `m` into `Mi`.",
            details: "With `cpuLimit: false` in the profile, an agent needs no CPU limit.",
        },
        Example::new(
            "            limits:\n              memory: 1Gi\n              cpu: 500m\n",
            "            limits:\n              cpu: 500m\n",
        ),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for (side, name) in Resources::REQUIRED {
        let field = agent.resource(side, name);
        if !field.exists() && agent.profile.wants_amount(side, name) {
            let (noun, otherwise) = match side {
                "requests" => ("request", "the scheduler may overfill its node"),
                _ => ("limit", "it can starve its neighbours"),
            };
            let mut help = format!("set resources.{side}.{name}, or {otherwise}");
            if (side, name) == ("limits", "cpu") {
                help += "; a platform without CPU limits has `cpuLimit: false` in its profile";
            }
            diagnostics
                .add(field, format!("the agent container has no {name} {noun}"), help)
                .fix(Unsafe, || fill(agent, side, name));
        } else if is_too_little(name, field) {
            let meant = field.text().strip_suffix('m').map(|number| format!("{number}Mi"));
            let help = match &meant {
                Some(meant) => format!("`m` is a thousandth of a byte; did you mean {}?", show(meant)),
                None => "give the unit, as in `512Mi`; no container runs in so little".into(),
            };
            diagnostics
                .add(field, format!("memory of {} is less than 1Mi", show(field.text())), help)
                .part("too little")
                .fix(Unsafe, || meant.map(|meant| Edit::set(field, meant)));
        }
    }
}

/// A negative amount is the schema's business.
pub(super) fn is_too_little(resource: &str, amount: Node<'_>) -> bool {
    const MEBIBYTE: i128 = quantity::UNIT << 20;
    resource == "memory" && quantity::parse(amount.text()).is_some_and(|amount| (0..MEBIBYTE).contains(&amount))
}

fn fill<'t>(agent: &AgentContext<'t>, side: &'static str, name: &'static str) -> Option<Edit<'t>> {
    let defaults = agent.profile.traits.default_resources();
    let default = defaults.side(side).get(name)?;
    let other = agent.resource(if side == "requests" { "limits" } else { "requests" }, name).text();
    let clashes = quantity::parse(other)
        .zip(default.value())
        .is_some_and(|(other, default)| (other < default) == (side == "requests"));
    Some(Edit::set(agent.resource(side, name), if clashes { other } else { &default.0 }))
}
