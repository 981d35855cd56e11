use super::prelude::*;
use crate::k8s::quantity;
use crate::spec::{Resources, SIZE, TraitValue};

pub(super) static RULE: Rule = Rule {
    id: "size-class",
    severity: Info,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check)],
    page: Page::new(
        Prose {
            summary: "The agent's requests and limits match one of the profile's sizes.",
            if_ignored: "Nothing breaks, but capacity is harder to plan.",
            remedy: "Use the size that the finding names, unless you have measured the agent's needs.",
            details: "",
        },
        Example::new("              memory: 1Gi\n", "              memory: 1500Mi\n"),
    ),
};

fn check<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if Resources::REQUIRED.iter().any(|(side, name)| super::resources::is_too_little(name, agent.resource(side, name)))
    {
        return;
    }
    let amounts = Resources::REQUIRED.map(|(side, name)| quantity::parse(agent.resource(side, name).text()));
    let sizes = agent.profile.traits.values(SIZE);
    let distances = sizes.iter().filter_map(|(name, size)| Some((distance(amounts, size, agent.profile)?, name, size)));
    if let Some((_, name, size)) =
        distances.min_by_key(|(distance, ..)| *distance).filter(|(distance, ..)| *distance > 0)
    {
        let [cpu, memory, most_cpu, most_memory] =
            Resources::REQUIRED.map(|(side, name)| size.resources.side(side).get(name).map_or("", |amount| &amount.0));
        let cpu = if agent.profile.cpu_limit { format!("{cpu} / {most_cpu}") } else { cpu.into() };
        let help = format!("the nearest is {}: CPU {cpu}, memory {memory} / {most_memory}", show(name));
        diagnostics.add(agent.container.get("resources"), "the agent's resources fit no size", help);
    }
}

/// How far the amounts lie outside a size, each in thousandths of the larger value. `None` if one is not known.
pub(crate) fn distance(amounts: [Option<i128>; 4], size: &TraitValue, profile: &Profile) -> Option<i128> {
    let mut total = 0;
    for ((side, name), amount) in Resources::REQUIRED.into_iter().zip(amounts) {
        if !profile.wants_amount(side, name) {
            continue;
        }
        let (amount, low) = (amount?.max(0), size.resources.side(side).get(name)?.value()?);
        let high = size.up_to.side(side).get(name).and_then(|high| high.value()).unwrap_or(low);
        let nearest = amount.min(high).max(low);
        total += (amount - nearest).abs() / (amount.max(nearest) / 1000).max(1) + i128::from(amount != nearest);
    }
    Some(total)
}
