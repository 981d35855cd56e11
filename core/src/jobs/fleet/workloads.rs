//! The rows of agents whose workloads are at hand.

use std::collections::{BTreeSet, HashMap};

use super::pods::{self, Autoscalers};
use super::row::{OwnObject, WITHHELD, printable};
use super::view::UnitView;
use super::{Fact, Row, Running, Setting, amount, waivers};
use crate::engine::{ObjectName, RuleSet};
use crate::k8s::{Kind, quantity};
use crate::model::{AgentContext, Lookup, Object, Workload, attribute, keys_asked_by};
use crate::parallel::map_each;
use crate::rules::{not_checked, size_class};
use crate::secrets::{is_pasted_value, mentions_credential};
use crate::spec::standard::{Attribute, OTEL_ATTRIBUTES};
use crate::spec::{Resources, SIZE, TraitValue};
use crate::syntax::variables;
use crate::unit::FileResolver;

pub(super) fn rows(view: &UnitView<'_, '_>, rules: &RuleSet<'_>) -> Vec<Row> {
    let files = view.files;
    let (autoscalers, unreadable) = (Autoscalers::new(files), Unreadable::among(files));
    let shared_files = view.shared_with_others();
    let workloads =
        files.objects.iter().filter(|object| files.reason_to_skip(object).is_none()).filter_map(Workload::of);
    let rows = map_each(workloads, |workload| {
        let agent = files.discovery().agent(workload).filter(|agent| is_reported(files, agent))?;
        let mut row = row(view, &agent, &autoscalers, rules);
        if let Some(file) = unreadable.that_names(workload.object) {
            row.not_checked.push(format!("a document in {file} names it, and could not be read"));
            row.pods = Fact::Unknown;
        }
        row.running.iter_mut().for_each(|running| running.shared_files.clone_from(&shared_files));
        Some((workload.object, row))
    });

    // Of two definitions in one folder, the later one wins.
    let (mut in_force, mut positions) = (Vec::<Row>::new(), HashMap::new());
    for (object, row) in rows.into_iter().flatten().rev() {
        let generated = (!object.root.at("metadata.name").exists()).then_some(object.id);
        let identity = (ObjectName::of(object), row.environment.clone(), files.folder_of(object), generated);
        let position = *positions.entry(identity).or_insert(in_force.len());
        match in_force.get_mut(position) {
            Some(later) => later.agents.extend(row.agents),
            None => in_force.push(row),
        }
    }
    in_force
}

/// The file's name and the text of each document that does not parse, by folder.
struct Unreadable<'t> {
    files: &'t FileResolver<'t>,
    by_folder: HashMap<&'t str, Vec<(&'t str, &'t str)>>,
}

impl<'t> Unreadable<'t> {
    fn among(files: &'t FileResolver<'t>) -> Self {
        let mut by_folder: HashMap<_, Vec<_>> = HashMap::new();
        for (position, doc) in files.contents.manifests().filter(|(_, doc)| doc.loaded.is_err()) {
            let file = files.contents.file_of(position);
            by_folder.entry(file.folder).or_default().push((&*file.source.name, doc.text));
        }
        Self { files, by_folder }
    }

    /// The file of one beside the workload that has its name as a word, as its autoscaler would.
    fn that_names(&self, workload: &Object<'t>) -> Option<&'t str> {
        let is_in_name = |character: char| character.is_alphanumeric() || "-.".contains(character);
        let names_it = |text: &str| text.split(|character| !is_in_name(character)).any(|word| word == workload.name);
        let beside = self.by_folder.get(self.files.folder_of(workload))?;
        beside.iter().find(|(_, text)| names_it(text)).map(|(file, _)| *file)
    }
}

/// The objects that stand for an agent. A ServiceAccount serves every agent in its namespace.
fn is_reported<'t>(files: &FileResolver<'t>, agent: &AgentContext<'t>) -> bool {
    agent.objects().iter().any(|object| object.kind != Some(Kind::ServiceAccount) && files.is_reported(object))
}

fn row<'t>(
    view: &UnitView<'_, 't>,
    agent: &AgentContext<'t>,
    autoscalers: &Autoscalers<'t>,
    rules: &RuleSet<'_>,
) -> Row {
    let autoscaler = autoscalers.of(agent.object);
    let places = Resources::REQUIRED.map(|(side, name)| view.locate(agent.object, agent.resource(side, name)));
    let mut row = describe(agent, autoscaler, Setting::Amounts(places));
    (row.file, row.target) = (view.file_of(agent.object), view.target().map(Into::into));
    row.agents.push(view.id_of(agent.object));
    row.subject = Some(view.reach_subject(agent, agent.object));
    row.not_checked = gaps(view, agent, rules);
    for object in agent.objects().into_iter().chain(autoscaler) {
        waivers::add(&mut row.waivers, object, rules);
        let file = view.target().is_none().then(|| view.file_of(object));
        row.objects.push(OwnObject { id: view.id_of(object), kind: object.kind_name.into(), file });
    }
    row
}

/// What was not checked of an agent, where no finding on the agent says so.
fn gaps<'t>(view: &UnitView<'_, 't>, agent: &AgentContext<'t>, rules: &RuleSet<'_>) -> Vec<String> {
    let files = view.files;
    let mut gaps = Vec::new();
    let lacks_map = agent.config.layers.iter().any(|layer| matches!(layer.map, Lookup::Unknown));
    let lacks_service = agent.kind.serves() && matches!(agent.service, Lookup::Unknown);
    let is_silenced = rules.severity(not_checked::RULE.id).is_none();
    let unclear = files.unclear_beside(agent.object).filter(|file| file.is_reported() || is_silenced);
    if let Some(file) = unclear.filter(|_| lacks_map || lacks_service) {
        gaps.push(format!("its ConfigMap or Service may be in {}, which could not be read", file.source.name));
    }
    for object in agent.objects().into_iter().filter(|object| object.kind != Some(Kind::ServiceAccount)) {
        if !files.is_reported(object) || view.is_excluded(object) {
            gaps.push(format!("the file of its {} is not among those that were asked about", object.kind_name));
        }
    }
    gaps.dedup();
    if is_silenced {
        gaps.push("the profile turns `not-checked` off, so a gap may be hidden".into());
    }
    gaps
}

/// All that the objects themselves say. The row has no file yet.
pub(super) fn describe(agent: &AgentContext<'_>, autoscaler: Option<&Object<'_>>, setting: Setting) -> Row {
    let running = Running {
        workload: agent.object.name.into(),
        container: agent.container.name().into(),
        serves: agent.kind.serves(),
        amounts: Resources::REQUIRED.map(|(side, name)| amount(name, agent.resource(side, name).text())),
        has_no_cpu_limit: !agent.profile.cpu_limit && !agent.resource("limits", "cpu").exists(),
        sizes: agent.profile.traits.values(SIZE),
        setting,
        shared_files: Vec::new(),
    };
    Row {
        environment: telemetry(agent, Attribute::Environment),
        role: telemetry(agent, Attribute::Role),
        model: model(agent),
        image: image(agent),
        size: size_of(agent, &running.sizes),
        secret_keys: Fact::Known(secret_keys(agent)),
        pods: pods::count(agent, autoscaler).map_or(Fact::Unknown, Fact::Known),
        requests: pods::requests(agent.pod).map_or(Fact::Unknown, Fact::Known),
        running: Some(running),
        ..Row::unknown(agent.object.kind_name, agent.namespace(), agent.name, "")
    }
}

pub(in crate::jobs) fn telemetry(agent: &AgentContext<'_>, which: Attribute) -> Fact<String> {
    if let Some(annotation) = agent.annotated(which) {
        return text(annotation.key(), annotation.text());
    }
    let list = match agent.env.get(OTEL_ATTRIBUTES) {
        Some(entry) if entry.get("valueFrom").exists() => return Fact::Unknown,
        Some(entry) => agent.expand(entry),
        None => agent.config.get(OTEL_ATTRIBUTES).found().map_or("", |list| list.text()).into(),
    };
    match attribute(&list, which, &agent.profile.names) {
        Some(value) if value.contains(AgentContext::UNKNOWN) => Fact::Unknown,
        Some(value) => text(agent.profile.names.attribute(which), &value),
        None if list.contains(AgentContext::UNKNOWN) => Fact::Unknown,
        None => Fact::Absent,
    }
}

fn model(agent: &AgentContext<'_>) -> Fact<String> {
    let key = &agent.profile.model_name_key;
    match agent.variable(key) {
        Lookup::Found(value) => text(key, value.text()),
        Lookup::Absent => Fact::Absent,
        Lookup::Unknown => Fact::Unknown,
    }
}

pub(super) fn text(name: &str, value: &str) -> Fact<String> {
    match value {
        "" => Fact::Absent,
        _ if variables::is_unknown(value) => Fact::Unknown,
        _ => Fact::Known(printable(name, value)),
    }
}

/// A tag often looks random, and is no secret. One that a pipeline fills in is shown as it is written.
fn image(agent: &AgentContext<'_>) -> Fact<String> {
    match agent.container.get("image").text() {
        "" => Fact::Absent,
        image if mentions_credential(image) || (!image.contains([':', '/']) && is_pasted_value(image)) => {
            Fact::Known(WITHHELD.into())
        }
        image => Fact::Known(image.into()),
    }
}

pub(in crate::jobs) fn size_of(agent: &AgentContext<'_>, sizes: &[(String, TraitValue)]) -> Fact<String> {
    let written = Resources::REQUIRED.map(|(side, name)| agent.resource(side, name).text());
    if written.iter().all(|text| text.is_empty()) {
        return Fact::Absent;
    }
    if written.iter().any(|text| variables::is_unknown(text)) {
        return Fact::Unknown;
    }
    let amounts = written.map(quantity::parse);
    let fitting = sizes.iter().find(|(_, size)| size_class::distance(amounts, size, agent.profile) == Some(0));
    Fact::Known(fitting.map_or("custom", |(name, _)| name).into())
}

/// `*` is every key. A key of another Secret than the platform's has that Secret's name before it.
fn secret_keys(agent: &AgentContext<'_>) -> Vec<String> {
    let shown = |name| if is_pasted_value(name) { WITHHELD } else { name };
    let mut all = BTreeSet::new();
    for used in &agent.secret_uses {
        let mut keys: Vec<_> = keys_asked_by(used.reference).map(|key| key.text()).collect();
        if keys.is_empty() {
            keys.push("*");
        }
        let secret = used.name.text();
        let prefix = if agent.is_its_secret(secret) { String::new() } else { format!("{}/", shown(secret)) };
        all.extend(keys.into_iter().map(|key| format!("{prefix}{}", shown(key))));
    }
    all.into_iter().collect()
}
