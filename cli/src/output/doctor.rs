//! The text of `plimsoll doctor`.

use clap::builder::styling::{AnsiColor, Style};
use plimsoll_core::doctor::{AgentCheckup, CauseId, Checkup, Diagnosis, SharedCause};

use super::count;
use super::table::{Cell, Table, Tone};

const FAULT: Style = AnsiColor::Red.on_default().bold();
const STRONG: Style = Style::new().bold();
/// How many agents a heading names. The table has them all.
const MAX_NAMED: usize = 5;

/// With `is_named`, the user asked for one agent.
pub fn text(checkup: &Checkup, is_named: bool) -> String {
    let mut blocks: Vec<_> = checkup.platform.iter().map(|diagnosis| block("the platform", diagnosis, None)).collect();
    if !checkup.platform_looked_at.is_empty() {
        blocks.push(list("Looked at, for the platform", &checkup.platform_looked_at));
    }
    blocks.extend(checkup.shared_causes().iter().map(shared_block));
    for agent in &checkup.agents {
        let is_unexplained = agent.diagnoses.iter().any(|diagnosis| diagnosis.cause == CauseId::Unknown);
        if is_named && (agent.healthy || is_unexplained) {
            blocks.push(list(&format!("Looked at, for {}", name(agent)), &agent.looked_at));
        }
    }
    if !is_named && !checkup.agents.is_empty() {
        let table = Table::new("Agents", ["agent", "kind", "state", "cause"], checkup.agents.iter().map(row));
        blocks.push(table.for_terminal().trim_start_matches('\n').into());
    }
    if !checkup.not_checked.is_empty() {
        let gaps: Vec<_> = checkup.not_checked.iter().map(|gap| format!("{}: {}", gap.resource, gap.reason)).collect();
        blocks.push(list("Not checked", &gaps));
    }
    blocks.push(summary(checkup, is_named));
    blocks.join("\n")
}

fn name(agent: &AgentCheckup) -> String {
    format!("{}/{}", agent.namespace, agent.name)
}

fn shared_block(SharedCause { diagnosis, agents, commands_differ }: &SharedCause<'_>) -> String {
    let mut names: Vec<_> = agents.iter().take(MAX_NAMED).map(|agent| name(agent)).collect();
    if let [agent] = agents[..] {
        return block(&format!("{} ({})", name(agent), agent.state), diagnosis, None);
    }
    names.extend((agents.len() > MAX_NAMED).then(|| format!("and {} more", agents.len() - MAX_NAMED)));
    let subject = format!("{}: {}", count(agents.len(), "agent"), names.join(", "));
    let note = format!("{:12}`plimsoll doctor NAME` has the commands for each of the others\n", "");
    block(&subject, diagnosis, Some(&names[0])) + if *commands_differ { &note } else { "" }
}

/// `example` is the agent that the symptom and the commands are of, if there are several.
fn block(subject: &str, diagnosis: &Diagnosis, example: Option<&str>) -> String {
    let Diagnosis { cause, symptom, explanation, advice, commands, evidence, .. } = diagnosis;
    let line = |label: &str, text: &str| format!("  {STRONG}{label:<9}{STRONG:#} {text}\n");
    let mut text = format!("{FAULT}{cause}{FAULT:#}: {STRONG}{subject}{STRONG:#}\n");
    text += &line("symptom", &example.map_or(symptom.clone(), |example| format!("in {example}, {symptom}")));
    text += &line("cause", explanation);
    text.extend(evidence.iter().map(|evidence| line("evidence", evidence)));
    text += &line("remedy", advice);
    text.extend(commands.iter().map(|command| format!("{:14}{command}\n", "")));
    text
}

fn list(title: &str, items: &[String]) -> String {
    let items = items.iter().map(|item| format!("  {item}\n"));
    [format!("{STRONG}{title}{STRONG:#}\n")].into_iter().chain(items).collect()
}

fn row(agent: &AgentCheckup) -> [Cell; 4] {
    let cause =
        agent.diagnoses.first().map_or_else(Cell::none, |root| Cell::words(root.cause.to_string(), Tone::Error));
    [Cell::text(name(agent)), Cell::text(&agent.kind), Cell::text(&agent.state), cause]
}

fn summary(checkup: &Checkup, is_named: bool) -> String {
    let (all, unwell) = (checkup.agents.len(), checkup.agents.iter().filter(|agent| !agent.healthy).count());
    let agents = match unwell {
        0 if all == 0 => "Found no agent".into(),
        0 => format!("Found nothing wrong with {}", count(all, "agent")),
        _ => format!("Something is wrong with {unwell} of {}", count(all, "agent")),
    };
    let platform = match checkup.platform.len() {
        _ if is_named => String::new(),
        0 if checkup.not_checked.is_empty() => "; the platform has no fault".into(),
        0 => String::new(),
        faults => format!("; the platform has {}", count(faults, "fault")),
    };
    let caveat = match checkup.not_checked.len() {
        0 => String::new(),
        gaps => format!(" {} could not be read, and may hide a fault.", count(gaps, "resource")),
    };
    let wait = match checkup.agents.iter().filter(|agent| agent.is_starting).count() {
        0 => String::new(),
        starting => format!(
            "Still starting: {}. A missing Secret or image shows only once a node runs the pod, so ask again in a few minutes.\n",
            count(starting, "agent")
        ),
    };
    format!("{wait}{agents}{platform}.{caveat}\n")
}

#[cfg(test)]
mod tests {
    use plimsoll_core::Profile;
    use plimsoll_core::doctor::{DoctorOptions, examine};
    use plimsoll_core::live::{ApiResource, Permission, Snapshot, WhyUnread};

    #[test]
    fn a_platform_that_was_not_read_is_not_called_faultless() {
        let profile = Profile::parse("{secrets: {provider: kubernetes}, telemetry: none, gatewayUrl: none}").unwrap();
        let needed =
            Permission { verb: "list", resource: "serviceaccounts".into(), group: String::new(), namespace: None };
        let snapshot =
            Snapshot::from_text("{apiVersion: v1, kind: Namespace, metadata: {name: agents}}", &profile).unwrap();
        let snapshot = snapshot.without(&ApiResource::SERVICE_ACCOUNTS, WhyUnread::Forbidden(needed));
        let checkup = examine(&snapshot, &profile, &DoctorOptions::default()).unwrap();

        assert!(checkup.is_healthy(), "{checkup:#?}");
        let last = "Found no agent. 1 resource could not be read, and may hide a fault.\n";
        assert_eq!(super::summary(&checkup, false), last);
    }

    #[test]
    fn a_cause_that_many_agents_share_is_told_once() {
        let agent = |number| {
            let pod = "{serviceAccountName: agents-sa, containers: [{name: a}]}";
            let metadata = format!("{{name: a{number}, namespace: agents}}");
            format!(
                "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {metadata}, spec: {{template: {{spec: {pod}}}}}}}\n"
            )
        };
        let profile = Profile::default();
        let snapshot = Snapshot::from_text(&(1..=7).map(agent).collect::<String>(), &profile).unwrap();
        let checkup = examine(&snapshot, &profile, &DoctorOptions::default()).unwrap();

        let text = anstream::adapter::strip_str(&super::text(&checkup, false)).to_string();
        let heading = "account-missing: 7 agents: agents/a1, agents/a2, agents/a3, agents/a4, agents/a5, and 2 more\n";
        assert!(text.contains(heading), "{text}");
        assert_eq!(text.matches("there is no ServiceAccount").count(), 1, "{text}");
    }
}
