pub(crate) mod tools;

use super::prelude::*;
use crate::k8s::url;
use crate::model::{Inventory, PromisedObject};
use crate::spec::standard::files_name;

pub(crate) static RULE: Rule = Rule {
    id: "dangling-reference",
    severity: Warning,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[Check::Agent(check_config_maps), Check::Agent(check_files), Check::Agent(check_renamed_makers)],
    page: Page::new(
        Prose {
            summary: "References to and from an agent name objects that exist.",
            if_ignored: "Kubernetes accepts the manifest, but the autoscaler never scales, the route fails, or the pod never \
                starts.",
            remedy: "Correct the name or add the object. If another repository has it, waive the rule.",
            details: "The rule follows:\n\n\
                - ConfigMaps that any container or volume uses, unless `optional`;\n\
                - an entry of an Agent's `files` that holds a file's name, in place of its text;\n\
                - autoscalers' targets, PodDisruptionBudgets' selectors, and Ingress and HTTPRoute backends in an \
                agent's folder;\n\
                - a SecretProviderClass or ExternalSecret that kustomize renames, while the pod keeps the old \
                name;\n\
                - a tool whose Service lacks the port, or exists only under a similar name or in another \
                namespace;\n\
                - with `--live`, the ExternalSecret behind the agent's Secret.\n\n\
                What Agents, Pipelines and Flagger generate counts as existing.",
        },
        Example::new(
            "        - {name: prompts, configMap: {name: decomposer-prompts, optional: true}}\n",
            "        - {name: prompts, configMap: {name: decomposer-prompts}}\n",
        )
        .before("        - name: secrets-store\n          csi:"),
    ),
};

/// Those that the agent container loads are left to `config-missing`.
fn check_config_maps<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for used in agent.config_maps().iter().filter(|used| used.map.is_absent() && !used.is_config && !used.is_optional())
    {
        report_missing(used.reference.get("name"), "ConfigMap", agent.object, "the pod cannot start", diagnostics);
    }
}

/// Nothing reads the file that `prompt.txt: prompts/system.txt` names, so the agent would get that name for its prompt.
fn check_files<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if !cfg!(feature = "files") {
        return;
    }
    let name = files_name(agent.name);
    let own = agent.config_maps().iter().filter_map(|used| used.map.found()).find(|map| map.name == name);
    for entry in own.iter().flat_map(|map| map.root.get("data").entries()) {
        let (key, text) = (entry.key(), entry.text());
        let is_path = text.contains('.') && !text.contains(|c: char| c.is_whitespace() || c == '=' || c == ':');
        if is_path && key.rsplit('.').next() == text.rsplit('.').next() {
            let help = "`files` takes the text itself, so paste that under a `|`";
            diagnostics.add(entry, format!("{} will hold a file's name", show(key)), help);
        }
    }
}

/// kustomize puts a prefix or a suffix on every name, but knows of no reference to a class or to an ExternalSecret's Secret.
fn check_renamed_makers<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    if !cfg!(feature = "files") || !agent.resolver.is_listable() {
        return;
    }
    let (kind, names): (_, Vec<_>) = match agent.profile.secrets.source().kind() {
        Some(kind @ Kind::SecretProviderClass) => {
            let volumes = agent.secret_volumes(agent.profile);
            (kind, volumes.map(|volume| volume.at("csi.volumeAttributes.secretProviderClass")).collect())
        }
        Some(kind) => {
            let first_use = |secret| agent.secret_uses.iter().map(|used| used.name).find(|name| name.text() == secret);
            (kind, agent.secrets_in_use().into_iter().filter_map(first_use).collect())
        }
        None => return,
    };
    for name in names.into_iter().filter(|name| !name.is_empty() && agent.find(kind, name.text()).found().is_none()) {
        if !agent.object.may_await_pipeline {
            // A class that a cluster lacks is left to `secret-mount`.
            if kind == Kind::ExternalSecret && agent.find(kind, name.text()).is_absent() {
                report_missing(name, "ExternalSecret for", agent.object, "nothing syncs that Secret", diagnostics);
            }
            continue;
        }
        let Some(renamed) = agent.resolver.renamed(agent.object, kind, name.text()) else { continue };
        let (asked, found) = (show(name.text()), show(renamed.answers_to()));
        let message = format!("the pod asks for {asked}, but the {} here is for {found}", kind.name());
        let help =
            "keep that object out of the kustomization that renames it, or the pod may wait for a secret for ever";
        diagnostics.add(name, message, help).part(name.text());
    }
}

/// An object that is there for a workload's sake, and names it or its Service.
#[derive(Clone, Copy)]
pub(crate) enum Companion {
    /// With the path of its target.
    Autoscaler(&'static str),
    DisruptionBudget,
    Ingress,
    Route,
}

impl Companion {
    pub fn of(object: &Object<'_>) -> Option<Self> {
        Some(match (object.group, object.kind_name) {
            ("autoscaling", "HorizontalPodAutoscaler") | ("keda.sh", "ScaledObject") => {
                Self::Autoscaler("spec.scaleTargetRef")
            }
            ("autoscaling.k8s.io", "VerticalPodAutoscaler") => Self::Autoscaler("spec.targetRef"),
            ("policy", "PodDisruptionBudget") => Self::DisruptionBudget,
            ("networking.k8s.io", "Ingress") => Self::Ingress,
            ("gateway.networking.k8s.io", "HTTPRoute") => Self::Route,
            _ => return None,
        })
    }
}

/// Follows the references of one companion.
pub(crate) struct References<'a, 't> {
    pub object: &'t Object<'t>,
    pub inventory: &'a Inventory<'t>,
    pub profile: &'a Profile,
}

impl<'t> References<'_, 't> {
    pub fn check(&self, companion: Companion, diagnostics: &mut Diagnostics<'t>) {
        let spec = self.object.root.get("spec");
        match companion {
            Companion::Autoscaler(path) => self.check_target(self.object.root.at(path), diagnostics),
            Companion::DisruptionBudget => self.check_selector(spec.get("selector"), diagnostics),
            Companion::Ingress => {
                let paths = spec.get("rules").items().flat_map(|rule| rule.at("http.paths").items());
                for backend in paths.map(|path| path.get("backend")).chain([spec.get("defaultBackend")]) {
                    let port = backend.at("service.port.number").present().unwrap_or(backend.at("service.port.name"));
                    self.check_service(backend.at("service.name"), port, diagnostics);
                }
            }
            Companion::Route => {
                let backends = spec.get("rules").items().flat_map(|rule| rule.get("backendRefs").items());
                for backend in backends.filter(|backend| self.is_local_service(*backend)) {
                    self.check_service(backend.get("name"), backend.get("port"), diagnostics);
                }
            }
        }
    }

    fn is_local_service(&self, backend: Node<'t>) -> bool {
        backend.get("group").is_empty()
            && backend.get("kind").text_or("Service") == "Service"
            && backend.get("namespace").text_or(self.object.namespace) == self.object.namespace
    }

    /// The objects of this kind and name that an Agent or a Pipeline makes. `None` if one may make anything.
    fn promised(&self, kind: &str, name: &'t str) -> Option<Vec<&PromisedObject>> {
        let agents: Vec<_> =
            self.inventory.promised(self.object, name.strip_suffix("-headless").unwrap_or(name)).collect();
        if agents.is_empty() && self.inventory.named(self.object, "Agent", name).next().is_some() {
            return None;
        }
        let made: Option<Vec<_>> = agents.iter().map(|agent| agent.objects.as_ref()).collect();
        Some(made?.into_iter().flatten().filter(|object| object.kind == kind && object.name == name).collect())
    }

    fn is_promised_agent(&self, name: &'t str) -> bool {
        self.inventory.promised(self.object, name).next().is_some()
            || self.inventory.named(self.object, "Agent", name).next().is_some()
    }

    fn check_target(&self, target: Node<'t>, diagnostics: &mut Diagnostics<'t>) {
        let (kind, name) = (target.get("kind").text_or("Deployment"), target.get("name"));
        let is_found = self.inventory.named(self.object, kind, name.text()).next().is_some();
        if !name.is_empty() && !is_found && self.promised(kind, name.text()).is_some_and(|made| made.is_empty()) {
            report_missing(name, kind, self.object, "nothing is scaled", diagnostics);
        }
    }

    fn check_selector(&self, selector: Node<'t>, diagnostics: &mut Diagnostics<'t>) {
        let app = selector.at("matchLabels.app").text();
        if selector.exists() && !self.inventory.has_pods_for(self.object, selector) && !self.is_promised_agent(app) {
            let message = format!("the selector picks no workload's pods in namespace {}", show(self.object.namespace));
            diagnostics
                .add(selector, message, "select the labels of the pod template, or the budget protects nothing")
                .given(app);
        }
    }

    fn check_service(&self, name: Node<'t>, port: Node<'t>, diagnostics: &mut Diagnostics<'t>) {
        let is_gateway = url::host(self.profile.gateway_url.first()).split('.').next() == Some(name.text());
        if name.is_empty() || is_gateway || self.inventory.has_canary_for(self.object, name.text()) {
            return;
        }
        let has_port = |service: &Object<'t>| {
            let mut ports = service.root.at("spec.ports").items();
            service.root.at("spec.type").text() == "ExternalName"
                || ports
                    .any(|entry| entry.get(if port.key() == "name" { "name" } else { "port" }).text() == port.text())
        };
        let mut services = self.inventory.named(self.object, "Service", name.text()).peekable();
        let Some(promised) = self.promised("Service", name.text()) else { return };
        let is_promised = || promised.iter().any(|service| service.ports.iter().any(|own| own == port.text()));
        if services.peek().is_none() && promised.is_empty() {
            report_missing(name, "Service", self.object, "the route leads nowhere", diagnostics);
        } else if port.exists() && !services.any(has_port) && !is_promised() {
            let message = format!("Service {} has no port {}", show(name.text()), show(port.text()));
            let help = "name a port of the Service rather than the container's, or the route leads nowhere";
            diagnostics.add(port, message, help).part(port.text());
        }
    }
}

fn report_missing<'t>(
    name: Node<'t>,
    kind: &str,
    from: &Object<'t>,
    otherwise: &str,
    diagnostics: &mut Diagnostics<'t>,
) {
    let message = format!("there is no {} {} in namespace {}", Escaped(kind), show(name.text()), show(from.namespace));
    diagnostics
        .add(name, message, format!("add it or correct the name, or {otherwise}"))
        .part(name.text())
        .given(from.namespace);
}
