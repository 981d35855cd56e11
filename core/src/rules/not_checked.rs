use super::prelude::*;
use crate::k8s::{env, image};
use crate::model::Workload;
use crate::secrets::is_sensitive_name;
use crate::syntax::variables;

pub(crate) static RULE: Rule = Rule {
    id: "not-checked",
    severity: Error,
    concern: Concern::Workload,
    fixable: Fixable::Never,
    checks: &[],
    page: Page::new(
        Prose {
            summary: "plimsoll could check everything that may belong to an agent.",
            if_ignored: "An agent that breaks any other rule can pass CI unnoticed.",
            remedy: "Follow the finding's help. Typical causes are a chart or kustomization that was not built, a \
                template, a workload of an unknown kind, a ConfigMap without its workload, an encrypted value or CI \
                variable, or a resource that `--live` cannot read.",
            details: "Unreadable text may belong to an agent if it names the platform's ServiceAccount, Secret, \
                SecretProviderClass or gateway, `AGENT_SELF_URL` or `agent.type`, or has both `component: agent` and \
                one of the profile's `governedNamespaces`. For a chart or kustomization, that namespace is \
                enough.\n\n\
                The finding is an error if a whole agent may be unchecked. It is a warning for a single value or \
                object, under `--no-build`, and in the browser. A level in the profile overrides both cases; unless \
                that is `error`, you can waive the finding. Admission never reports it.",
        },
        Example::new(
            "apiVersion: example.com/v1\nkind: Fleet\nmetadata: {name: cache}\nspec:\n  pod: {containers: [{name: redis, image: \"redis:7\"}]}\n",
            "apiVersion: example.com/v1\nkind: Fleet\nmetadata: {name: shop}\nspec:\n  pod: {serviceAccountName: agents-sa, containers: [{name: shop, image: \"shop:1\"}]}\n",
        )
        .in_new_file(),
    ),
};

/// Why something that may be an agent's was not judged.
#[derive(Clone, Copy)]
pub(crate) enum Gap<'a> {
    /// Helm values that nothing gives to a chart.
    Values,
    /// A chart that holds no agent with the values that are in sight.
    SwitchedOff,
    /// With whether it may be all of an agent, and not one object beside it.
    Template(bool),
    /// With what the parser said.
    Unreadable(&'a str),
    /// A patch with no kustomization in sight.
    Patch,
    BrokenLink,
    LinkedFolder,
    IgnoredFiles,
    UnknownKind(&'a str),
    /// A custom workload with no container at this path.
    NoPodTemplate(&'a str),
    /// An object of this kind, which has a chart installed.
    Release(&'a str),
    /// An object of this unknown kind, with a deployer's definition inside.
    Embedded(&'a str),
    /// An agent's ConfigMap.
    NoWorkload,
    GeneratedConfigMap(&'a str),
    OptionalConfigMap(&'a str),
    /// An object of this kind may be in that file, which is neither readable nor reported on.
    InUnreadableFile(Kind, &'a str),
    /// With the variable that needs it.
    UnknownVariable(&'a str),
    UnknownPort,
    /// With the name of a pipeline's variable, or none for a value that SOPS has encrypted.
    UnknownValue(Option<&'a str>),
    /// A placeholder that a secret takes the place of.
    VaultValue,
    Target(Obstacle),
    /// With whether an agent may be in what the build does not show.
    Doubt(Doubt, bool),
    /// With the name of a variable.
    Emptied(&'a str),
    /// With the name of a variable in a value that a chart decides by.
    UnknownCondition(&'a str),
    SkaffoldImage,
}

/// What a build that succeeds does not show.
#[derive(Clone, Copy)]
pub(crate) enum Doubt {
    Subchart,
    /// Flux's releases differ in how they lay one entry of `images` over another.
    MergedImage,
    /// A kustomization's `openapi`, which Flux adds to the built-in schema.
    OwnSchema,
    /// One that a script or a Skaffold profile gives to Helm.
    Argument,
    /// Applications take paths that are here from more than one repository.
    Repository,
    Lookup,
}

/// Why a target was not built.
#[derive(Clone, Copy)]
pub(crate) enum Obstacle {
    NoBuild,
    /// With its name.
    NoProgram(&'static str),
    Remote,
    OtherRepository,
    /// It refers to a file outside the repository.
    Outside,
    Plugin,
    /// One of an ApplicationSet that asks a cluster or a service.
    Generator,
    UnknownValues,
    /// Two sets of values give one key, and Flux picks by more than their order.
    RivalValues,
    /// A later source of the same Application has this object too.
    Overridden,
    Unsupported,
    UnknownField,
    /// One of an ApplicationSet's.
    Template,
    TooMany,
    Jsonnet,
    HelmfileCode,
    Lookup,
    RequiredValue,
    /// A pipeline's variable stands in a path.
    Variable,
    NoSuchPath,
    /// The build failed, and `build` does not say so.
    Failure,
}

const PIPE_IT: &str = "build it yourself, pipe the result into `plimsoll check -`, and `--exclude` it here";
const LIST_IT: &str = "list what it deploys in the profile's `targets`, and waive the rule here";

impl Obstacle {
    /// The cause, and what to do.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::NoBuild => {
                ("building is turned off", "run `plimsoll check` where it can build, as it does by default")
            }
            Self::NoProgram("helm") => ("helm is not on PATH", "install Helm: https://helm.sh/docs/intro/install/"),
            Self::NoProgram("helmfile") => {
                ("helmfile is not on PATH", "install Helmfile: https://helmfile.readthedocs.io/")
            }
            Self::NoProgram(_) => (
                "there is no kustomize on PATH that can build it",
                "install kustomize or kubectl: https://kubectl.docs.kubernetes.io/installation/kustomize/",
            ),
            Self::Remote => ("this is on the network", "pass `--allow-remote`, or keep a copy of it in the repository"),
            Self::OtherRepository => {
                ("its source is not in this repository", "check it where its source is, and waive the rule here")
            }
            Self::Outside => ("this leads outside the repository", "move it into the repository"),
            Self::Plugin => ("it needs a plugin, and none is run", PIPE_IT),
            Self::Jsonnet => ("its folder has Jsonnet, which is not run", PIPE_IT),
            Self::Unsupported => ("this changes what is deployed in a way that plimsoll does not follow", PIPE_IT),
            Self::UnknownField => {
                ("plimsoll does not know this field", "correct its spelling or, if it is new, update plimsoll")
            }
            Self::Template => ("plimsoll cannot fill in this template", LIST_IT),
            Self::TooMany => ("it generates more than 10,000 targets, or a chain of more than 8", LIST_IT),
            Self::HelmfileCode => (
                "this lets a Helmfile run programs or read secrets, so Helmfile was not run",
                "pipe `helmfile template` into `plimsoll check -`, and `--exclude` it here",
            ),
            Self::Lookup => (
                "its chart reads the cluster with `lookup`",
                "let a Helm value replace the lookup, and set it in the profile's `targets`",
            ),
            Self::RequiredValue => (
                "its chart requires a value that nothing here gives",
                "put a dummy value in a file, and list that with the chart in the profile's `targets`",
            ),
            Self::RivalValues => ("other values of the release set the same key", "set the key in one place only"),
            Self::Overridden => {
                ("a later source of its Application has this object too", "keep the object in one source only")
            }
            Self::Generator => ("only a cluster or a service knows what this generates", LIST_IT),
            Self::UnknownValues => (
                "these values are not in sight",
                "list the chart with such values in the profile's `targets`, and waive the rule here",
            ),
            Self::Variable => ("this path has a variable in it", "run the check once the pipeline has filled it in"),
            Self::NoSuchPath => ("there is no such folder", "correct its `path`"),
            Self::Failure => ("its build fails", "turn the rule `build` on to see why"),
        }
    }
}

impl<'a> Gap<'a> {
    pub fn unknown_value(value: Node<'a>) -> Self {
        match variables::all(value.text()).next() {
            None if variables::is_from_vault(value.text()) => Self::VaultValue,
            variable => Self::UnknownValue(variable.map(|variable| variable.name)),
        }
    }

    /// Whether a whole agent may have gone unjudged, rather than one value or one object of it.
    pub fn is_whole(self) -> bool {
        match self {
            Self::Target(obstacle) => !matches!(obstacle, Obstacle::NoBuild),
            Self::Template(may_hide_agent) | Self::Doubt(_, may_hide_agent) => may_hide_agent,
            Self::Unreadable(_) | Self::SwitchedOff | Self::Release(_) | Self::Embedded(_) => true,
            Self::UnknownKind(_) | Self::NoPodTemplate(_) | Self::NoWorkload => true,
            _ => false,
        }
    }

    /// On a whole file, this is part of the fingerprint that users have stored, so it must stay as it is. The help may change.
    pub fn message(self) -> String {
        match self {
            Self::Values => {
                "these Helm values may be an agent's, and what the chart makes of them was not checked".into()
            }
            Self::SwitchedOff => "this chart may hold an agent, but makes none with the values in sight".into(),
            Self::Template(_) => "this template may be an agent's, and was not checked".into(),
            Self::Unreadable(why) => format!("this document may be an agent's, and cannot be read: {why}"),
            Self::Patch => "this patch may change an agent, and the result was not checked".into(),
            Self::BrokenLink => "this link leads nowhere, so what it stands for was not checked".into(),
            Self::LinkedFolder => "this links to a folder whose manifests were not checked".into(),
            Self::IgnoredFiles => {
                "git could not list the files that it tracks although they are ignored, so none of them was checked"
                    .into()
            }
            Self::UnknownKind(kind) => format!("this may be an agent, but {} is no known kind of workload", show(kind)),
            Self::NoPodTemplate(path) => format!("this may be an agent, but it has no container under {}", show(path)),
            Self::Release(kind) | Self::Embedded(kind) => {
                format!("this {} may deploy an agent, and its result was not checked", Escaped(kind))
            }
            Self::NoWorkload => {
                "no workload in sight loads this agent's ConfigMap, so only its own keys were checked".into()
            }
            Self::GeneratedConfigMap(name) => {
                format!("a kustomization generates ConfigMap {}, so its keys were not checked", show(name))
            }
            Self::OptionalConfigMap(name) => {
                format!("the optional ConfigMap {} is not in sight, so its keys were not checked", show(name))
            }
            Self::InUnreadableFile(kind, file) => {
                format!("the agent's {} may be in {}, which cannot be read", kind.name(), show(file))
            }
            Self::UnknownVariable(name) => {
                format!("{name} depends on a `$(VAR)` whose value is not known, so it was not checked")
            }
            Self::UnknownPort => {
                "the agent port is not known, so the ports of its probes and Service were not checked".into()
            }
            Self::UnknownValue(Some(name)) => {
                format!("a rule needs this value, and its variable {} is not known", show(name))
            }
            Self::Target(obstacle) => {
                format!("this target may hold an agent, and was not built: {}", obstacle.words().0)
            }
            Self::UnknownValue(None) => "a rule needs this value, and SOPS has encrypted it".into(),
            Self::VaultValue => "a rule needs this value, and it comes from a vault".into(),
            Self::Doubt(Doubt::Subchart, true) => "this subchart may hold an agent, and was left out since it is on the network".into(),
            Self::Doubt(Doubt::Subchart, false) => "this subchart is on the network, so the chart was judged without it".into(),
            Self::Doubt(Doubt::MergedImage, _) => {
                "the kustomization sets this image too: Flux 2.9 merges the two, as was judged, and earlier releases do not".into()
            }
            Self::Doubt(Doubt::OwnSchema, _) => {
                "kustomize was run with this schema alone, and Flux adds it to the built-in one, so a patch may merge differently".into()
            }
            Self::Doubt(Doubt::Lookup, _) => "this reads the cluster, so what it finds there was not checked".into(),
            Self::Doubt(Doubt::Argument, _) => "plimsoll cannot tell what this gives to Helm, so the chart was judged without it".into(),
            Self::Doubt(Doubt::Repository, _) => {
                "this may be another repository with a folder of the same name; the folder here was judged in its place".into()
            }
            Self::UnknownCondition(name) => {
                format!("the chart decides by this value, and its variable {} is not known", show(name))
            }
            Self::Emptied(name) => {
                format!("the variable {} has no value: Flux 2.9 refuses the build, and earlier releases leave it empty", show(name))
            }
            Self::SkaffoldImage => "Skaffold gives this image its registry and its tag, so they were not checked".into(),
        }
    }

    pub fn help(self) -> &'static str {
        match self {
            Self::Release(_) => "run the command `plimsoll check` in the repository, which builds it",
            Self::Values => "list this file and its chart in the profile's `targets`, or `--exclude` the file",
            Self::SwitchedOff => {
                "list the chart and its real values files in the profile's `targets`, or `--exclude` it"
            }
            Self::Template(_) => "fill it in and pipe the result into `plimsoll check -`, and `--exclude` it here",
            Self::Unreadable(_) => "fix it, or `--exclude` the file",
            Self::Patch | Self::GeneratedConfigMap(_) => {
                "list this file in a kustomization, and run the command `plimsoll check`"
            }
            Self::BrokenLink => "fix the link, or `--exclude` it",
            Self::LinkedFolder => "name the link on the command line, or `--exclude` it",
            Self::IgnoredFiles => "make `git ls-files` work in this folder, or name the files",
            Self::UnknownKind(_) => "add the kind, with the path of its pod template, to the profile's `workloadKinds`",
            Self::NoPodTemplate(_) => "put the pod template there, or correct the profile's `workloadKinds`",
            Self::NoWorkload => "check it together with its workload",
            Self::OptionalConfigMap(_) => "check it together with the workload",
            Self::InUnreadableFile(..) => "check the whole folder, to see what is wrong with that file",
            Self::UnknownVariable(_) => {
                "write the value out, or define the variable further up in `env` or in the ConfigMap"
            }
            Self::UnknownPort => "give the agent container a `containerPort`",
            Self::Target(obstacle) => obstacle.words().1,
            Self::VaultValue => {
                "check the text once the secret is filled in, or write the value out if it is no secret"
            }
            Self::Doubt(Doubt::Subchart, _) => "run `helm dependency build` first, or pass `--allow-remote`",
            Self::Doubt(Doubt::MergedImage, _) => "give both the name and the version here",
            Self::Doubt(Doubt::OwnSchema, _) => {
                "see that the schema has every kind that is patched, and waive the rule here"
            }
            Self::Doubt(Doubt::Lookup, _) => {
                "give what it finds with `--var KEY=VALUE` if a rule needs that, or else a value in its place"
            }
            Self::Doubt(Doubt::Argument, _) => "name the chart with all its values in the profile's `targets`",
            Self::Doubt(Doubt::Repository, _) => "check that repository too, and waive the rule here",
            Self::UnknownCondition(_) => "write the value out, or give it with `--var NAME=VALUE` if Flux fills it in",
            Self::Embedded(_) => "check the definitions that it makes as files of their own, and waive the rule here",
            Self::Emptied(_) => "give it a value or a default, or write `$${` if it is not meant for Flux",
            Self::SkaffoldImage => "pipe `skaffold render` into `plimsoll check -`",
            Self::UnknownValue(Some(_)) => "give it with `--var NAME=VALUE`, or check the text once it is filled in",
            Self::UnknownValue(None) => "run `sops decrypt FILE | plimsoll check -`, or leave this field unencrypted",
        }
    }

    pub fn report<'t>(self, at: Node<'t>, diagnostics: &mut Diagnostics<'t>) {
        let ceiling = if self.is_whole() { Error } else { Warning };
        diagnostics.add(at, self.message(), self.help()).despite_variables().at_most(ceiling);
    }
}

/// Reports the values within an agent that its rules needed, and had to pass over.
pub(crate) fn check_values<'t>(agent: &AgentContext<'t>, diagnostics: &mut Diagnostics<'t>) {
    for name in OTEL_VARIABLES.into_iter().filter(|_| agent.profile.telemetry != Telemetry::None) {
        let Some(entry) = agent.env.get(name) else { continue };
        let written = entry.get("value");
        let awaits_pipeline = agent.object.may_await_pipeline && variables::awaits_pipeline(written.text());
        if !awaits_pipeline && env::variables(written.text()).next().is_none() {
            continue;
        }
        let value = agent.expand(entry);
        let is_unknown = match name {
            OTEL_ATTRIBUTES => super::otel_resource::needs_unknown_value(&value, &agent.profile.names),
            _ => value.contains(AgentContext::UNKNOWN),
        };
        if is_unknown && awaits_pipeline {
            needs(written, diagnostics);
        } else if is_unknown {
            Gap::UnknownVariable(name).report(written, diagnostics);
        }
    }
    let is_unknown = |value: &Node<'_>| agent.object.may_await_pipeline && variables::is_unknown(value.text());
    for value in values_that_pass_unread(agent).filter(is_unknown) {
        needs(value, diagnostics);
    }
    // Where PORT may be in a ConfigMap that is missing, that is the cause.
    let lacks_port =
        agent.port_entry().is_none() && (agent.env.get(PORT).is_some() || agent.config.get(PORT).is_absent());
    if agent.kind.serves()
        && lacks_port
        && agent.port().is_none()
        && PROBES.iter().any(|probe| agent.container.get(probe).exists())
    {
        Gap::UnknownPort.report(agent.container.get("ports"), diagnostics);
    }
}

/// The engine words this, once for each unknown value, as it does for what other rules say of one.
pub(crate) fn needs<'t>(value: Node<'t>, diagnostics: &mut Diagnostics<'t>) {
    diagnostics.add(value, "", "");
}

/// With no `agentSelector`, only its namespace makes a workload an agent, so a slip there would take it out of the check.
pub(crate) fn misspelt_namespace<'t>(object: &Object<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    if !profile.agent_selector.is_empty() || object.namespace_assumed || object.is_governed(profile) {
        return;
    }
    if let Some(meant) = profile.governed().find(|governed| is_misspelling(object.namespace, governed)) {
        let (name, namespace) = (show(object.name), show(object.namespace));
        diagnostics.add(
            object.root.at("metadata.name"),
            format!("{} {name} was skipped, since agents do not run in namespace {namespace}", object.kind_name),
            format!("did you mean {}? If not, add the workload to the profile's `exempt`", show(meant)),
        );
    }
}

/// An assumed namespace makes no agent, since other vendors' workloads have such labels too. One that also has the account and
/// the ConfigMap that the platform would give it is most likely meant to be one.
pub(crate) fn missing_namespace<'t>(workload: &Workload<'t>, profile: &Profile, diagnostics: &mut Diagnostics<'t>) {
    let object = workload.object;
    if !object.namespace_assumed || profile.agent_selector.is_empty() || !workload.is_labelled(profile) {
        return;
    }
    let config_map = profile.names.config_map_of(workload.placeholders());
    let loads_it = workload.container.get("envFrom").items().any(|it| it.get("configMapRef").name() == config_map);
    if loads_it && profile.service_account.has(workload.placeholders(), workload.service_account().text()) {
        diagnostics.add(
            object.root.at("metadata.name"),
            format!(
                "{} {} has an agent's label, but was skipped, since it names no namespace",
                object.kind_name,
                show(object.name)
            ),
            "set metadata.namespace or pass --namespace; if it is no agent, add `*/*/NAME` to the profile's `exempt`",
        );
    }
}

/// One slip of the finger, unless it makes the next of a series: `team-a` and `team-b`, or `prod` and `prod2`.
fn is_misspelling(found: &str, meant: &str) -> bool {
    let series = |name: &str| {
        name.split('-').filter(|part| part.len() > 1).collect::<Vec<_>>().join("-").replace(char::is_numeric, "")
    };
    strsim::osa_distance(found, meant) == 1 && series(found) != series(meant)
}

/// The values of which a rule says nothing unless it can read them.
fn values_that_pass_unread<'t>(agent: &AgentContext<'t>) -> impl Iterator<Item = Node<'t>> {
    let mut values = vec![agent.object.root.at("metadata.namespace"), agent.service_account()];
    values.extend(["requests", "limits"].map(|side| agent.resource(side, "memory")));
    values.extend(
        agent.containers().filter(|it| image::floats(it.get("image").text())).map(|it| it.get("imagePullPolicy")),
    );
    if agent.kind.serves() {
        values.extend(agent.port_node());
        values.extend(PROBES.map(|probe| agent.container.get(probe).get("failureThreshold")));
        values.extend(agent.service.found().map(|service| service.root.at("spec.type")));
    }
    // A pipeline may well put a secret there.
    let settings = agent.config.maps().flat_map(|map| map.root.get("data").entries());
    values.into_iter().chain(settings.filter(|entry| is_sensitive_name(entry.key())))
}
