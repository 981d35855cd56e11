//! What a form or a Pipeline comes to: the files of the download, and the commands to run next.

use std::rc::Rc;

use plimsoll_core::outline::{Outline, outlines};
use plimsoll_core::render::{Environment, Preview, environments};
use plimsoll_core::{Document, IdentityProvider, Invalid, Prerequisites, Profile, RenderOptions, Rendered, to_yaml};

use crate::files::File;
use crate::note::{Note, Notes};

/// A document to render.
pub struct Order<'a> {
    pub document: &'a Document,
    /// The document as it goes into the download.
    pub file: File,
    /// The one to show. Empty, or unknown, for the default one.
    pub environment: &'a str,
    pub with_namespace: bool,
    pub profile: &'a Profile,
}

/// What is wrong, in each environment in which something is.
pub type Refusals = Vec<(String, Invalid)>;

/// A title, and commands unless it is done elsewhere.
pub type Step = (String, Option<String>);

fn step(title: &str, command: String) -> Step {
    (title.into(), Some(command))
}

#[derive(Debug, Default, PartialEq)]
pub struct Output {
    pub name: String,
    /// The one in view. The rest of the fields are about it, unless they say otherwise.
    pub environment: String,
    pub environments: Vec<String>,
    pub manifests: Vec<File>,
    /// The values of any chart, and then the document itself.
    pub others: Vec<File>,
    /// The manifests and values of the other environments.
    pub elsewhere: Vec<File>,
    /// The chart that makes the manifests, which a browser cannot run.
    pub chart: Option<String>,
    /// Whether a chart makes those of any environment.
    pub has_chart: bool,
    /// Those of all environments.
    pub notes: Notes,
    pub outlines: Vec<Outline>,
    pub notice: Option<Prerequisites>,
    pub lacks_registry: bool,
    /// The manifests make what the notice asks for.
    pub with_namespace: bool,
    /// From the download to files that are checked.
    pub unpacking: Vec<Step>,
    /// From those to a running agent.
    pub deploying: Vec<Step>,
}

impl Order<'_> {
    /// Every environment, as `plimsoll render --all-environments` writes them. A single one gets no folder of its own.
    pub fn output(&self) -> Result<Output, Refusals> {
        self.output_of(true)
    }

    /// The environment in view, whatever may be wrong in the others.
    pub fn output_alone(&self) -> Option<Output> {
        self.output_of(false).ok()
    }

    fn output_of(&self, takes_all: bool) -> Result<Output, Refusals> {
        let mut options = RenderOptions::default();
        options.with_namespace = self.with_namespace;
        let mut all = environments(self.document, self.profile, &options);
        let (names, has_several): (Vec<_>, _) = (all.iter().map(|it| it.name.to_owned()).collect(), all.len() > 1);
        let shown = all.iter().position(|it| it.name == self.environment).unwrap_or(0);
        all[..=shown].rotate_right(1);
        all.truncate(if takes_all { all.len() } else { 1 });

        let (mut outputs, mut refusals) = (Vec::new(), Refusals::new());
        for environment in &all {
            match self.in_environment(environment, has_several) {
                Ok(output) => outputs.push(output),
                Err(invalid) => refusals.push((environment.name.into(), invalid)),
            }
        }
        if !refusals.is_empty() {
            return Err(refusals);
        }
        let mut output = Output { environments: names, ..outputs.remove(0) };
        outputs.into_iter().for_each(|other| output.add_other(other));
        output.others.push(self.file.clone());
        if takes_all {
            let sources: Vec<_> = output.manifests.iter().filter_map(File::source).collect();
            output.outlines = outlines(&sources, self.profile);
            (output.unpacking, output.deploying) = (self.unpacking(&output), self.deploying(&output));
        }
        Ok(output)
    }

    /// That of the manifests.
    fn folder(&self) -> &'static str {
        if matches!(self.document, Document::Pipeline(_)) { "deploy/" } else { "k8s/" }
    }

    fn in_environment(&self, environment: &Environment<'_>, has_several: bool) -> Result<Output, Invalid> {
        let preview = environment.preview(self.profile)?;
        let own_folder = if has_several { environment.folder()? } else { String::new() };
        let name = self.document.metadata().name.clone();
        let mut output = Output { name, environment: environment.name.into(), ..Output::default() };
        match preview {
            Preview::Rendered(rendered) => {
                output.add(rendered, &format!("{}{own_folder}", self.folder()));
                output.with_namespace = self.with_namespace;
            }
            Preview::Charts(requests) => {
                for request in requests {
                    let module = if request.release == output.name { String::new() } else { request.release + "/" };
                    output
                        .others
                        .push(File::new(format!("{own_folder}{module}values.yaml"), &to_yaml(&request.values)));
                    (output.chart, output.has_chart) = (Some(request.chart.name), true);
                }
            }
        }
        Ok(output)
    }

    fn unpacking(&self, output: &Output) -> Vec<Step> {
        let (folder, has_several) = (self.folder(), output.environments.len() > 1);
        let title = "Unpack the download. If your repository has a `plimsoll.yaml`, delete any that comes with it";
        let mut steps = vec![step(title, format!("unzip {0}.zip -d {0} && cd {0}", output.name))];
        if output.has_chart {
            let all = if has_several { " --all-environments" } else { "" };
            let command = format!("plimsoll render {}{all} --out {folder}", self.file.name);
            steps.push(step("Run the chart, with Helm installed", command));
        }
        steps.push(step("Check it, here and in CI", "plimsoll check".to_owned()));
        steps
    }

    fn deploying(&self, output: &Output) -> Vec<Step> {
        let (mut steps, folder, has_several) = (Vec::new(), self.folder(), output.environments.len() > 1);
        let is_home = output.notice.as_ref().is_none_or(|notice| notice.is_home);
        let (outline, written) = (output.outlines.first(), self.document.metadata().namespace.as_ref());
        let namespace = outline.and_then(|outline| outline.agent.split('/').next());
        let namespace = namespace.unwrap_or(written.unwrap_or(&self.profile.namespace));
        // With no cloud, there is seldom a platform team that has made it.
        if is_home && self.profile.in_namespace(namespace).identity.provider == IdentityProvider::None {
            steps.push(step(
                "Make the namespace, if the cluster is new",
                format!("kubectl create namespace {namespace}"),
            ));
        }
        if let Some(notice) = &output.notice {
            let items = notice.items.iter().skip(usize::from(!notice.is_home));
            steps.extend(items.map(|item| (format!("Provide {}", item.what), item.command.clone())));
        }
        let folder = if has_several { format!("{folder}{}/", output.environment) } else { folder.into() };
        if matches!(self.document, Document::Pipeline(_)) {
            steps.push(step("Deploy it", format!("kubectl apply --recursive -f {folder}")));
            return steps;
        }
        steps.push(step("Deploy it", format!("kubectl apply -f {folder}")));
        let name = &output.name;
        steps.push(match outline.map(|outline| outline.kind.to_ascii_lowercase()).as_deref() {
            Some("cronjob") => {
                step("Start a run now", format!("kubectl -n {namespace} create job {name}-1 --from=cronjob/{name}"))
            }
            Some(kind) => step("Watch it start", format!("kubectl -n {namespace} rollout status {kind}/{name}")),
            None => step("Watch it start", format!("kubectl -n {namespace} get pods --watch")),
        });
        steps
    }
}

impl Output {
    fn add(&mut self, rendered: Rendered, folder: &str) {
        self.manifests =
            rendered.files.iter().map(|file| File::new(format!("{folder}{}", file.name), &file.text)).collect();
        let notes = rendered.findings.iter().map(Note::from);
        self.notes =
            notes.map(|note| Rc::new(Note { file: format!("{folder}{}", note.file), fix: None, ..note })).collect();
        (self.notice, self.lacks_registry) = (rendered.notice, rendered.lacks_registry);
    }

    /// A finding that the environments share is given once.
    fn add_other(&mut self, other: Self) {
        let is_new = |note: &&Rc<Note>| self.notes.iter().all(|known| known.message != note.message);
        let named = |note: &Rc<Note>| Rc::new(Note { targets: vec![other.environment.clone()], ..Note::clone(note) });
        self.notes = self.notes.iter().cloned().chain(other.notes.iter().filter(is_new).map(named)).collect();
        self.has_chart |= other.has_chart;
        self.elsewhere.extend(other.manifests.into_iter().chain(other.others));
    }

    /// Those in view.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.manifests.iter().chain(&self.others)
    }

    pub fn all_files(&self) -> impl Iterator<Item = &File> {
        self.files().chain(&self.elsewhere)
    }
}
