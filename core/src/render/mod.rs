//! From an Agent or a Pipeline to objects and files that have passed the rules.

mod environment;
mod folder;
mod prerequisites;
mod stream;

use std::cell::RefCell;

use serde_json::Value;

pub use environment::{Environment, Preview, environments};
pub use folder::{FolderError, FolderPlan, ObjectChange, is_earlier_copy, is_rendered_path, plan_folder};
pub use prerequisites::Prerequisites;
pub use stream::{ByEnvironment, is_resource_list, render_every_environment, render_stream, run_function};

use crate::engine::{Finding, RuleSet};
use crate::judge::document::{self, AgentOutput, Built, ChartStep, Depth};
use crate::k8s::image;
use crate::spec::standard::NO_REGISTRY;
use crate::spec::{Agent, Destination, Document, Profile, ResolvedAgent};
use crate::syntax::{Cause, FieldErrors, Invalid, Node};
use crate::templates::files::NETWORK_FILE;
use crate::templates::platform::{self, SharedObjects};
use crate::templates::{self, ChartRequest, File, Helm, NoHelm};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RenderOptions {
    /// The namespace of a document that names none, in place of the home namespace.
    pub namespace: Option<String>,
    /// Outside a home namespace, also makes the Namespace and the objects that its agents share.
    pub with_namespace: bool,
    /// The environment, in place of the one that the document or the profile names.
    pub environment: Option<String>,
}

impl RenderOptions {
    /// An environment that has a home namespace goes there, unless another is given.
    fn destination<'a>(&'a self, profile: &'a Profile) -> Destination<'a> {
        let environment = self.environment.as_deref();
        Destination { namespace: self.namespace.as_deref().or_else(|| profile.home_of(environment?)), environment }
    }
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rendered {
    /// In the order in which to apply them.
    pub objects: Vec<Value>,
    /// The same objects as YAML. For an Agent the names are those within `k8s/`; a Pipeline has a folder for each module.
    pub files: Vec<File>,
    /// The warnings and infos on those files. Errors are never rendered.
    pub findings: Vec<Finding>,
    /// What must exist besides these objects, unless the platform team provides it all.
    pub notice: Option<Prerequisites>,
    /// Neither the document nor the profile says where an image is, so it is in a registry that cannot exist.
    pub lacks_registry: bool,
}

/// Renders an Agent. `helm` is called only if the profile gives the Agent's type a chart.
///
/// # Errors
/// Names each field that is wrong and what is allowed, or each rule that a chart's or an overlay's output breaks.
pub fn render(agent: &Agent, profile: &Profile, options: &RenderOptions, helm: &dyn Helm) -> Result<Rendered, Invalid> {
    Ok(render_document(&Document::Agent(agent.clone()), profile, options, helm)?)
}

/// What [`render`] would ask of Helm, or `None` if the Agent's type has no chart.
///
/// # Errors
/// Names each field of the Agent that is wrong.
pub fn chart_request(
    agent: &Agent,
    profile: &Profile,
    options: &RenderOptions,
) -> Result<Option<ChartRequest>, Invalid> {
    let destination = options.destination(profile);
    let document = Document::Agent(agent.clone());
    let profile = profile.in_namespace(document.namespace(destination.namespace, profile));
    document::accept(&document, &RuleSet::new(profile), destination, Depth::Fields)?;
    let agent = agent.flatten(profile, destination.environment)?.agent;
    Ok(ChartRequest::of(&ResolvedAgent::new(&agent, profile, destination.namespace).0))
}

pub(crate) fn render_document(
    document: &Document,
    profile: &Profile,
    options: &RenderOptions,
    helm: &dyn Helm,
) -> Result<Rendered, FieldErrors> {
    render_with(document, profile, options, &|request, agent| {
        let objects = request.run(helm)?;
        templates::check_nothing_dropped(&objects, agent)?;
        Ok(templates::with_own_objects(objects, agent))
    })
}

/// What Helm would be asked for is given too. Each such request has an error, whose cause is [`Cause::Helm`].
pub(crate) fn render_without_helm(
    document: &Document,
    profile: &Profile,
    options: &RenderOptions,
) -> (Result<Rendered, FieldErrors>, Vec<ChartRequest>) {
    let requests = RefCell::new(Vec::new());
    let rendered = render_with(document, profile, options, &|request, _| {
        requests.borrow_mut().push(request);
        Err(FieldErrors::one("spec.type", "has a chart, which was not run", "").because(Cause::Helm))
    });
    (rendered, requests.into_inner())
}

fn render_with(
    document: &Document,
    profile: &Profile,
    options: &RenderOptions,
    run_chart: ChartStep<'_>,
) -> Result<Rendered, FieldErrors> {
    let destination = options.destination(profile);
    let namespace = document.namespace(destination.namespace, profile);
    let profile = profile.in_namespace(namespace);
    destination.environment.map_or(Ok(()), |asked| document.check_environment(asked, profile))?;
    let Built { expansion, outputs, .. } =
        document::accept(document, &RuleSet::new(profile), destination, Depth::Charts(run_chart))?;
    let mut rendered = Rendered::default();

    let flatten = |agent: &Agent| Some(agent.flatten(profile, destination.environment).ok()?.agent);
    let flattened: Vec<_> = expansion.agents.iter().filter_map(flatten).collect();
    let resolved: Vec<_> =
        flattened.iter().map(|agent| ResolvedAgent::unchecked(agent, profile, Some(namespace))).collect();
    rendered.notice = Prerequisites::of(&resolved, namespace, profile);
    if options.with_namespace && !profile.is_home(namespace) {
        rendered.objects = shared_objects(document, &flattened, &SharedObjects::new(namespace, profile)?)?;
        rendered.files.push(platform::shared_file(&rendered.objects));
    }
    for (agent, output) in expansion.agents.iter().zip(outputs) {
        rendered.lacks_registry |= output.sketch.as_ref().is_some_and(|it| image::is_from(&it.image, NO_REGISTRY));
        let is_module = matches!(document, Document::Pipeline(_));
        rendered.add(output, &if is_module { format!("{}/k8s/", agent.metadata.name) } else { String::new() });
    }
    if !expansion.network_policies.is_empty() {
        let heading = "Each module can be called by the gateway and by the modules that link to it.";
        rendered.files.push(File::new(NETWORK_FILE, heading, &expansion.network_policies));
        rendered.objects.extend(expansion.network_policies);
    }
    Ok(rendered)
}

/// `agents` are those of the document, flattened.
fn shared_objects<'a>(
    document: &Document,
    agents: &'a [Agent],
    shared: &SharedObjects<'a>,
) -> Result<Vec<Value>, FieldErrors> {
    let mut asked = Vec::new();
    for (index, agent) in agents.iter().enumerate() {
        let holder = document.path_of_agent(index);
        asked.extend(agent.spec.secret_keys().into_iter().map(|(path, key)| (holder.join(&path), key)));
    }
    Ok([shared.namespace()].into_iter().chain(shared.account()).chain(shared.secret_maker(&asked)?).collect())
}

/// The objects of a document that kustomize would have plimsoll expand, if it renders without Helm.
pub(crate) fn as_generator(root: Node<'_>, profile: &Profile) -> Option<Vec<Value>> {
    let document = Document::from_node(root).ok()?;
    Some(render_document(&document, profile, &RenderOptions::default(), &NoHelm).ok()?.objects)
}

impl Rendered {
    /// What to tell the user of [`lacks_registry`](Self::lacks_registry).
    pub const NO_REGISTRY_ADVICE: &str = "the image is in `registry.invalid`, so it cannot be pulled; give the Agent an \
                                          `image`, or the profile an `imageRegistry`";

    fn add(&mut self, AgentOutput { objects, mut files, mut findings, .. }: AgentOutput, folder: &str) {
        files.iter_mut().for_each(|file| file.name.insert_str(0, folder));
        for finding in &mut findings {
            finding.location.file.insert_str(0, folder);
            finding.related.iter_mut().for_each(|related| related.location.file.insert_str(0, folder));
        }
        self.objects.extend(objects);
        self.files.extend(files);
        self.findings.extend(findings);
    }
}
