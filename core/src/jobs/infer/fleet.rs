//! Which of the workloads at hand are agents, where no profile says so yet.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::json;

use super::habits::{self, APP_LABELS, Habits};
use crate::jobs::admission::SYSTEM_NAMESPACES;
use crate::k8s::image;
use crate::model::{AgentContext, Discovery, Workload};
use crate::targets::{Recipe, Target};
use crate::unit::{FileResolver, Origin, Unit};
use crate::verdict::Verdict;

/// The values of a label that says that a workload is an agent.
const AGENT_WORDS: [&str; 4] = ["agent", "agents", "ai-agent", "ai"];

/// Words in the name of an image that is no agent, whatever namespace it is in.
const BACKING_SERVICES: &str = "postgres postgresql pgvector mysql mariadb mongo mongodb redis valkey memcached dynamodb \
    elasticsearch opensearch qdrant weaviate milvus chroma minio rabbitmq activemq kafka nats db";

/// What is kept of one workload.
pub(super) struct Sighting {
    kind: String,
    pub name: String,
    /// `None` if it names none.
    pub namespace: Option<String>,
    labels: BTreeSet<(String, String)>,
    /// The profile in force takes it for an agent.
    is_marked: bool,
    pub is_backing_service: bool,
    pub habits: Habits,
}

pub(super) struct Survey {
    pub agents: Vec<Sighting>,
    /// The other workloads in the agents' namespaces.
    pub bystanders: Vec<Sighting>,
}

impl Sighting {
    fn of<'t>(agent: &AgentContext<'t>, discovery: Discovery<'t>) -> Self {
        let (object, repository) = (agent.object, image::repository(agent.container.get("image").text()));
        let mut words = repository.rsplit('/').next().unwrap_or_default().split(['-', '_']);
        let is_marked =
            Workload::of(object).is_some_and(|it| Discovery { all: false, ..discovery }.agent(it).is_some());
        // `redis-agent` is an agent, and `dynamodb-local` is not.
        let is_known = words.clone().any(|word| BACKING_SERVICES.split(' ').any(|known| known == word))
            && !words.any(|word| AGENT_WORDS.contains(&word));
        // A chart often puts the label that marks an agent on the pods alone.
        let labels = agent.labels().entries().chain(agent.pod_labels.entries());
        Self {
            kind: object.kind_name.into(),
            name: object.name.into(),
            namespace: (!object.namespace_assumed).then(|| object.namespace.into()),
            labels: labels.map(|label| (label.key().into(), label.text().into())).collect(),
            is_marked,
            is_backing_service: object.is_exempt(agent.profile) || (is_known && !is_marked),
            habits: habits::of(agent),
        }
    }

    /// As the profile's `exempt` takes it.
    pub fn exemption(&self) -> String {
        format!("{}/{}/{}", self.kind, self.namespace.as_deref().unwrap_or("*"), self.name)
    }

    fn says_agent(&self) -> bool {
        self.labels.iter().any(is_agent_label)
    }
}

impl Survey {
    pub fn of(verdict: &Verdict, all: bool) -> Option<Self> {
        // An agent has a vote for each target that deploys it, since its environments may differ.
        let (mut seen, mut workloads) = (HashSet::new(), Vec::new());
        for unit in &verdict.units {
            let target = if let Origin::Target(position) = unit.origin { Some(position) } else { None };
            let found = sightings_in(unit, &verdict.targets).into_iter();
            workloads.extend(found.filter(|workload| seen.insert((workload.exemption(), target))));
        }

        let signs: [fn(&Sighting) -> bool; 3] = [|it| it.is_marked, Sighting::says_agent, |_| true];
        let is_seen = |sign: &&fn(&Sighting) -> bool| workloads.iter().any(|it| !it.is_backing_service && sign(it));
        let sign = signs[if all { 2 } else { 0 }..].iter().find(is_seen)?;
        let (mut agents, mut bystanders): (Vec<_>, Vec<_>) =
            workloads.into_iter().partition(|workload| !workload.is_backing_service && sign(workload));
        let namespaces: HashSet<_> = agents.iter().map(|agent| agent.namespace.clone()).collect();
        bystanders.retain(|other| namespaces.contains(&other.namespace));

        // A label selects agents if it says so, and no other workload has it.
        let of_others: HashSet<_> = bystanders.iter().flat_map(|other| &other.labels).collect();
        for agent in &mut agents {
            let selects = |label: &&(String, String)| is_agent_label(label) && !of_others.contains(label);
            let selectors = agent.labels.iter().filter(selects).map(|(key, value)| json!({key: value}));
            agent.habits.insert("agentSelector", selectors.collect());
            agent.habits.extend(agent.namespace.as_ref().map(|namespace| ("namespace", vec![json!(namespace)])));
        }
        Some(Self { agents, bystanders })
    }

    pub fn by_namespace(&self) -> BTreeMap<&str, Vec<&Sighting>> {
        let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (namespace, agent) in self.agents.iter().filter_map(|agent| Some((agent.namespace.as_deref()?, agent))) {
            all.entry(namespace).or_default().push(agent);
        }
        all
    }
}

/// A workload that is merely named `agent` says nothing of the others.
fn is_agent_label((key, value): &(String, String)) -> bool {
    AGENT_WORDS.contains(&value.as_str()) && !APP_LABELS.contains(&key.as_str())
}

fn sightings_in(unit: &Unit, targets: &[Target]) -> Vec<Sighting> {
    let mut found = unit.with_objects(sightings);
    // Helm must be given a namespace, and gets the home namespace where nothing names one. That is no evidence.
    if let Origin::Target(position) = unit.origin
        && matches!(targets[position], Target { recipe: Recipe::Helm(_), namespace: None, .. })
        && unit.options.namespace.is_none()
    {
        found.iter_mut().for_each(|it| drop(it.namespace.take_if(|namespace| *namespace == unit.profile.namespace)));
    }
    found
}

fn sightings(files: &FileResolver<'_>) -> Vec<Sighting> {
    let discovery = Discovery { all: true, ..files.discovery() };
    let objects = files.objects.iter().filter(|object| {
        files.is_reported(object)
            && !object.claims_controller()
            && !object.is_hook(files.profile)
            && !SYSTEM_NAMESPACES.contains(&object.namespace)
    });
    let agents = objects.filter_map(Workload::of).filter_map(|workload| discovery.agent(workload));
    agents.map(|agent| Sighting::of(&agent, discovery)).collect()
}
