//! What a form or a Pipeline comes to: the files of the download, and the commands to run next.

use std::rc::Rc;

use plimsoll_core::outline::{Outline, outlines};
use plimsoll_core::{
    Agent, Document, ExecutionMode, Invalid, NamespaceNotice, NoHelm, Pipeline, Profile, RenderOptions, Rendered,
    chart_request, render, to_yaml,
};

use crate::files::File;
use crate::note::{Note, Notes};

#[derive(Debug, Default, PartialEq)]
pub struct Output {
    pub name: String,
    pub manifests: Vec<File>,
    /// The document itself, and the values of any chart.
    pub others: Vec<File>,
    /// The chart that makes the manifests, which a browser cannot run.
    pub chart: Option<String>,
    pub notes: Notes,
    pub outlines: Vec<Outline>,
    pub notice: Option<NamespaceNotice>,
    /// The manifests make what the notice asks for.
    pub with_namespace: bool,
    /// Each has a title and commands.
    pub steps: Vec<(&'static str, String)>,
}

impl Output {
    pub fn of_agent(agent: &Agent, profile: &Profile, options: &RenderOptions) -> Result<Self, Invalid> {
        let mut output = Self::new(&agent.metadata.name, File::new("agent.yaml", &to_yaml(&agent.to_json())));
        if !output.add_values("values.yaml", agent, profile, options)? {
            output.add(render(agent, profile, options, &NoHelm)?, "k8s/", profile);
            output.with_namespace = options.with_namespace;
        }
        let (name, namespace) = (&agent.metadata.name, agent.metadata.namespace.as_ref().unwrap_or(&profile.namespace));
        let workload = output.outlines.first().map(|outline| outline.kind.to_ascii_lowercase());
        let environment = options.environment.as_ref().map(|name| format!(" --environment {name}"));
        output.add_steps(&format!("agent.yaml{}", environment.unwrap_or_default()), "k8s/", "kubectl apply -f k8s/");
        output.steps.push(match (agent.spec.execution_mode.unwrap_or_default(), workload) {
            (_, Some(kind)) if kind != "cronjob" => {
                ("Watch it start", format!("kubectl -n {namespace} rollout status {kind}/{name}"))
            }
            (ExecutionMode::Realtime, None) => ("Watch it start", format!("kubectl -n {namespace} get pods --watch")),
            _ => ("Start a run now", format!("kubectl -n {namespace} create job {name}-1 --from=cronjob/{name}")),
        });
        Ok(output)
    }

    pub fn of_pipeline(pipeline: &Pipeline, text: &str, profile: &Profile) -> Result<Self, Invalid> {
        let agents = pipeline.expand(profile, None)?.agents;
        let mut output = Self::new(&pipeline.metadata.name, File::new("pipeline.yaml", text));
        for agent in &agents {
            output.add_values(
                &format!("{}/values.yaml", agent.metadata.name),
                agent,
                profile,
                &RenderOptions::default(),
            )?;
        }
        if output.chart.is_none() {
            let rendered = Document::Pipeline(pipeline.clone()).render(profile, &RenderOptions::default(), &NoHelm)?;
            output.add(rendered, "deploy/", profile);
        }
        output.add_steps("pipeline.yaml", "deploy/", "kubectl apply --recursive -f deploy/");
        Ok(output)
    }

    fn new(name: &str, document: File) -> Self {
        Self { name: name.into(), others: vec![document], ..Self::default() }
    }

    /// Says whether the agent has a chart.
    fn add_values(
        &mut self,
        name: &str,
        agent: &Agent,
        profile: &Profile,
        options: &RenderOptions,
    ) -> Result<bool, Invalid> {
        let Some(request) = chart_request(agent, profile, options)? else { return Ok(false) };
        self.others.insert(self.others.len() - 1, File::new(name, &to_yaml(&request.values)));
        self.chart = Some(request.chart.name);
        Ok(true)
    }

    fn add(&mut self, rendered: Rendered, folder: &str, profile: &Profile) {
        self.manifests =
            rendered.files.iter().map(|file| File::new(format!("{folder}{}", file.name), &file.text)).collect();
        self.outlines = outlines(&self.manifests.iter().filter_map(File::source).collect::<Vec<_>>(), profile);
        let notes = rendered.findings.iter().map(Note::from);
        self.notes =
            notes.map(|note| Rc::new(Note { file: format!("{folder}{}", note.file), fix: None, ..note })).collect();
        self.notice = rendered.notice;
    }

    fn add_steps(&mut self, document: &str, folder: &str, apply: &str) {
        self.steps.push(("Unpack the download in your repository", format!("unzip {}.zip", self.name)));
        if self.chart.is_some() {
            self.steps
                .push(("Run the chart, with Helm installed", format!("plimsoll render {document} --out {folder}")));
        }
        self.steps.push(("Check it, here and in CI", format!("plimsoll check {folder}")));
        if let Some(notice) = &self.notice {
            self.steps.push(("Let the namespace's service account sign in to Azure", notice.az_command.clone()));
            let line = notice.governed_namespaces_line.clone();
            self.steps.extend(line.map(|line| ("Have the platform team put this in the profile", line)));
        }
        self.steps.push(("Deploy it", apply.into()));
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.manifests.iter().chain(&self.others)
    }
}
