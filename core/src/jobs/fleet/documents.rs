//! The rows of Agents and Pipelines: what each agent in them renders to, in each environment.

use std::collections::{HashMap, HashSet};

use super::pods::Autoscalers;
use super::row::Origin;
use super::workloads::{describe, text};
use super::{Row, Setting, waivers};
use crate::engine::{ObjectName, RuleSet};
use crate::judge::document::{self, Depth, Output};
use crate::model::Object;
use crate::parallel::map_each;
use crate::spec::standard::{ENVIRONMENT_ATTRIBUTE, ROLE_ATTRIBUTE};
use crate::spec::{Agent, Destination, Document, Resources, SIZE};
use crate::store::{Source, paths};
use crate::syntax::{FieldError, Node, Path};
use crate::unit::{CheckOptions, with_objects};
use crate::verdict::Part;

const NOT_RENDERED: &str = "what it renders to is not known";

pub(super) fn rows<'t>(part: &Part<'_, 't>, rules: &RuleSet<'_>) -> Vec<Row> {
    let is_document = |object: &&Object<'t>| object.is_document() && part.files.is_reported(object);
    // Of two definitions in one folder, the later one wins.
    let mut seen = HashSet::new();
    let is_in_force = |object: &&Object<'t>| seen.insert((ObjectName::of(object), part.files.folder_of(object)));
    let documents: Vec<_> = part.files.objects.iter().rev().filter(is_document).filter(is_in_force).collect();
    let autoscalers = Autoscalers::new(part.files);
    let rows = map_each(documents, |object| {
        let mut rows = Written { part, object, rules, autoscalers: &autoscalers }.rows();
        for row in &mut rows {
            (row.file, row.target) = (part.file_of(object), part.target().map(Into::into));
            waivers::add(&mut row.waivers, object, rules);
        }
        rows
    });
    rows.into_iter().flatten().collect()
}

/// A document in the user's files.
struct Written<'a, 't> {
    part: &'a Part<'a, 't>,
    object: &'t Object<'t>,
    rules: &'a RuleSet<'a>,
    /// Those among the user's files.
    autoscalers: &'a Autoscalers<'t>,
}

impl<'t> Written<'_, 't> {
    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        if let Ok(document) = Document::from_node(self.object.root) {
            let mut environments = document.environments(self.rules.profile);
            if self.is_live() {
                environments.truncate(1);
            }
            rows.extend(environments.into_iter().flat_map(|environment| self.rows_in(&document, environment)));
        }
        if rows.is_empty() {
            rows.push(Row { origins: vec![self.origin(Vec::new())], ..self.not_rendered(self.object.name) });
        }
        rows
    }

    fn is_live(&self) -> bool {
        self.object.root.at("metadata.uid").exists()
    }

    /// `environment` is `None` for the default one.
    fn rows_in(&self, document: &Document, environment: Option<&str>) -> Vec<Row> {
        let destination = Destination { namespace: Some(self.object.namespace), environment };
        let built = document::build(document, self.rules, destination, Depth::Templates);
        let row = |(index, agent): (usize, &Agent)| {
            let module = document.path_of_agent(index);
            let environment_name = environment.unwrap_or(agent.spec.default_environment(self.rules.profile));
            let setting = self.setting(&module, environment_name, environment.is_none());
            let mut outputs = built.outputs.iter().filter(|output| has_object(output, &agent.metadata.name));
            let mut row = outputs
                .find_map(|output| self.rendered(output, &agent.metadata.name, &setting))
                .unwrap_or_else(|| Row {
                    environment: text(ENVIRONMENT_ATTRIBUTE, environment_name),
                    role: text(ROLE_ATTRIBUTE, &agent.spec.role),
                    ..self.not_rendered(&agent.metadata.name)
                });
            let own = built.errors.0.iter().filter(|error| module.starts_with(&document::agent_of(&error.path)));
            let faults = own.map(FieldError::headline).collect();
            row.origins.push(self.origin(faults));
            row
        };
        built.expansion.agents.iter().enumerate().map(row).collect()
    }

    fn rendered(&self, output: &Output, name: &str, setting: &Setting) -> Option<Row> {
        let sources: Vec<_> = output.files.iter().map(|file| Source::stream(&file.name, &file.text)).collect();
        with_objects(&sources, self.rules.profile, &CheckOptions::default(), |files| {
            let agent = files.agents().find(|agent| agent.name == name)?;
            Some(match Autoscalers::new(files).of(agent.object) {
                Some(own) => describe(&agent, Some(own), setting.clone()),
                None => describe(&agent, self.autoscalers.of_rendered(agent.object, self.object), setting.clone()),
            })
        })
    }

    fn not_rendered(&self, name: &str) -> Row {
        let row = Row::unknown(self.object.kind_name, self.object.namespace, name, "");
        Row { not_checked: vec![NOT_RENDERED.into()], ..row }
    }

    fn origin(&self, faults: Vec<String>) -> Origin {
        Origin {
            document: ObjectName::of(self.object),
            file: self.part.file_of(self.object),
            is_live: self.is_live(),
            faults,
        }
    }

    /// The size of another environment than the default one is set in its own entry, so that the others keep theirs.
    fn setting(&self, module: &Path, environment: &str, is_default: bool) -> Setting {
        let (spec_path, root) = (module.key("spec"), self.object.root);
        let spec = root.nearest(&spec_path);
        let entry = spec.get("environments").entry(environment);
        let has_own_size = entry.is_some_and(|entry| entry.get(SIZE).exists());
        let parent =
            if is_default && !has_own_size { spec_path } else { spec_path.key("environments").key(environment) };
        let sets_amounts = |layer: Node<'t>| {
            Resources::REQUIRED.iter().any(|(side, name)| layer.get("resources").get(side).get(name).exists())
        };
        let own = root.nearest(&parent.key(SIZE));
        Setting::Size {
            location: self.part.locate(self.object, own),
            source: self
                .part
                .locate(self.object, if has_own_size { own } else { root.nearest(&module.key("spec").key(SIZE)) }),
            parent: parent.to_string(),
            is_overridden: [spec].into_iter().chain(entry).any(sets_amounts)
                || self.rules.profile.defaults.contains_key("resources"),
        }
    }
}

fn has_object(output: &Output, name: &str) -> bool {
    output.objects.iter().any(|object| object["metadata"]["name"] == name)
}

/// A document and what was made of it are one agent. The row of what was made stays, since that is what gets deployed.
pub(super) fn without_rendered(rows: Vec<Row>) -> Vec<Row> {
    let (documents, mut kept): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| !row.origins.is_empty());
    // In a cluster, a Pipeline makes Agents, which make workloads.
    let (agents, modules): (Vec<_>, Vec<_>) =
        documents.into_iter().partition(|row| row.origins[0].document.kind == "Agent");
    for documents in [agents, modules] {
        let index = Index::of(&kept);
        let names: HashSet<_> = documents.iter().map(|row| row.name.clone()).collect();
        let mut unrendered = Vec::new();
        for environments in group_by_agent(documents) {
            let mut is_rendered = vec![false; environments.len()];
            for position in index.candidates(&environments[0]) {
                let made = &mut kept[position];
                let is_anothers = made.name != environments[0].name && names.contains(&made.name);
                if let Some(which) = environment_behind(made, &environments).filter(|_| !is_anothers) {
                    is_rendered[which] = true;
                    adopt(made, &environments[which]);
                }
            }
            unrendered.extend(environments.into_iter().zip(is_rendered).filter(|(_, is)| !is).map(|(row, _)| row));
        }
        kept.extend(unrendered);
    }
    kept
}

/// For each agent of each document, its row in every environment. The default one is the first.
fn group_by_agent(mut rows: Vec<Row>) -> Vec<Vec<Row>> {
    let identity = |row: &Row| (row.file.clone(), row.target.clone(), row.agent());
    rows.sort_by_cached_key(identity);
    rows.chunk_by(|a, b| identity(a) == identity(b)).map(<[_]>::to_vec).collect()
}

/// The positions of rows, by their name and, for those of targets, by their file.
struct Index(HashMap<String, Vec<usize>>);

impl Index {
    fn of(rows: &[Row]) -> Self {
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (position, row) in rows.iter().enumerate() {
            for key in [&row.name].into_iter().chain(row.target.as_ref().map(|_| &row.file)) {
                positions.entry(key.clone()).or_default().push(position);
            }
        }
        Self(positions)
    }

    /// The rows that may have been made of a document. A target may have given the agent another name.
    fn candidates(&self, document: &Row) -> Vec<usize> {
        let keys = [&document.name, &document.file, &rendered_file(document)];
        let mut positions: Vec<_> = keys.into_iter().filter_map(|key| self.0.get(key)).flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

/// Which of an agent's environments `made` was rendered from, if any.
fn environment_behind(made: &Row, environments: &[Row]) -> Option<usize> {
    let document = &environments[0];
    let in_same_environment = environments.iter().position(|row| row.environment == made.environment);
    let has_same_address = made.agent() == document.agent();
    if document.origins[0].is_live {
        return (has_same_address && made.file == document.file).then_some(0);
    }
    let is_rendered_beside =
        made.file == rendered_file(document) || (made.target.is_some() && made.file == document.file);
    if is_rendered_beside && made.name.contains(&document.name) {
        return in_same_environment.or(Some(0));
    }
    // What is kept elsewhere may be a rival of the document, so more than the name must agree. A target may patch all but the image.
    let agrees = |written: &Row| match made.target {
        Some(_) => made.image == written.image,
        None if paths::is_beside_or_below(&made.file, &document.file) => true,
        None => (&made.image, &made.size, &made.pods) == (&written.image, &written.size, &written.pods),
    };
    in_same_environment.filter(|&which| has_same_address && agrees(&environments[which]))
}

/// Where `render --out k8s` puts the workload.
fn rendered_file(document: &Row) -> String {
    let folder = document.file.strip_suffix(paths::name(&document.file)).unwrap_or_default();
    format!("{folder}k8s/deployment.yaml")
}

/// The document's findings and waivers are the row's too, and its size is changed there unless a patch sets it.
fn adopt(made: &mut Row, document: &Row) {
    made.origins.extend(document.origins.iter().cloned());
    made.waivers.extend(document.waivers.iter().cloned());
    made.waivers.sort();
    made.waivers.dedup();
    let (Some(own), Some(written)) = (&mut made.running, &document.running) else { return };
    let is_patched = match &own.setting {
        Setting::Amounts(places) => places.iter().flatten().any(|place| place.file != made.file),
        Setting::Size { .. } => false,
    };
    if !is_patched {
        own.setting = written.setting.clone();
    }
}
