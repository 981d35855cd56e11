//! How a target ends: before a builder is asked, and with what the builder said.

use std::collections::HashSet;
use std::sync::Arc;

use super::cache::BuildResult;
use super::{
    BuildFailure, BuildOptions, BuildState, ChartSource, Output, Recipe, Release, Target, Values, flux, substitution,
};
use crate::rules::not_checked::{Doubt, Obstacle};
use crate::store::node_ref::{NodeRef, ReadFrom};
use crate::store::selection::is_kustomization;
use crate::store::{Store, StoredFile, paths};
use crate::syntax::template::TemplateAction;
use crate::syntax::yaml::{SyntaxError, pasted};
use crate::syntax::{Location, variables};

/// `None` if it can be given to a builder.
pub(super) fn before_building(target: &Target, store: &Store, options: &BuildOptions) -> Option<BuildState> {
    let inputs = &target.inputs;
    let is_remote_chart = matches!(&target.recipe, Recipe::Helm(Release { chart: ChartSource::Remote { .. }, .. }));
    let remote = inputs.remote.as_ref().filter(|_| !options.allow_remote);
    let remote = remote.map(|at| BuildState::NotBuilt(Obstacle::Remote, Some(at.clone())));
    let refusal = || inputs.refusal.as_ref().map(|(message, _)| message.clone());
    match &inputs.obstacle {
        _ if is_remote_chart && remote.is_some() => remote,
        Some((obstacle, at)) => Some(BuildState::NotBuilt(*obstacle, at.clone())),
        None if let Some(failure) = pasted_input(target, store) => Some(failure),
        None if options.no_build && !matches!(target.recipe, Recipe::Files(_)) => {
            Some(BuildState::NotBuilt(Obstacle::NoBuild, None))
        }
        None => remote.or_else(|| refusal().or_else(|| unreadable(target, store)).map(BuildState::Failed)),
    }
}

/// What is wrong with a file that must be read before anything can be built.
fn unreadable(target: &Target, store: &Store) -> Option<String> {
    let fault = |path: &str| {
        let file = store.get(path)?;
        file.documents().iter().find_map(|document| Some(format!("{path}: {}", document.error()?.message)))
    };
    match (&target.recipe, &target.inputs.unreadable) {
        (_, Some(path)) => fault(path).or_else(|| Some(format!("{path} is empty"))),
        (Recipe::Files(paths), _) => paths.iter().find_map(|path| fault(path)),
        (Recipe::Helm(release), _) => {
            let missing = release.values.iter().filter_map(Values::path).find(|path| !store.is_file(path));
            let mut defaults =
                release.values.iter().filter(|values| values.replaces_defaults()).filter_map(Values::path);
            missing.map(|path| format!("there is no values file {path}")).or_else(|| defaults.find_map(fault))
        }
        _ => None,
    }
}

/// A builder does not name a no-break space or a fence, and Helm takes a key that starts with one for just another value.
fn pasted_input(target: &Target, store: &Store) -> Option<BuildState> {
    let is_read_as_yaml = |path: &str, text: &str| match &target.recipe {
        Recipe::Helm(release) => {
            matches!(paths::name(path), "Chart.yaml" | "values.yaml")
                || release.values.iter().any(|values| values.path() == Some(path))
        }
        _ => is_kustomization(path.as_ref()) || (paths::is_yaml(path) && text.contains("apiVersion")),
    };
    target.inputs.used.iter().find_map(|path| {
        let file = store.get(path).filter(|file| is_read_as_yaml(path, &file.source.text))?;
        pasted_in(path, &file, &file.source.text)
    })
}

/// An outline is only a guess at what a template prints, so this is asked once Helm has shown that something is wrong.
fn pasted_template(target: &Target, said: &str, store: &Store) -> Option<BuildState> {
    let (_, chart) = target.local_release()?;
    chart.all_templates().into_iter().filter(|(name, _)| said.contains(name)).find_map(|(_, path)| {
        let file = store.get(path)?;
        pasted_in(path, &file, &file.template().outline)
    })
}

fn pasted_in(path: &str, file: &StoredFile, text: &str) -> Option<BuildState> {
    let SyntaxError { span, message, help } = pasted::first_fault(text)?;
    let Location { line, column, .. } = file.locate(span.range());
    Some(BuildState::Failed(format!("{path}:{line}:{column}: {message}; {help}")))
}

/// `result` is `None` for files that are deployed as they are.
pub(super) fn after_building(
    position: usize,
    target: &Target,
    result: Option<BuildResult>,
    store: &Store,
    options: &BuildOptions,
) -> BuildState {
    let with_variables = |file| substitution::with_variables(file, &options.variables, store);
    let printed = match result {
        Some(Ok(printed)) => {
            let text = &printed.source.text;
            match pasted::first_fault(text).and_then(|_| pasted_template(target, text, store)) {
                Some(failure) => return failure,
                None => printed,
            }
        }
        Some(Err(BuildFailure::NotInstalled(program))) => {
            return BuildState::NotBuilt(Obstacle::NoProgram(program), None);
        }
        Some(Err(BuildFailure::Failed(message))) => {
            let pasted = message.contains("YAML parse error").then(|| pasted_template(target, &message, store));
            return pasted.flatten().or_else(|| excuse(target, &message, store)).unwrap_or(BuildState::Failed(message));
        }
        None => {
            let Recipe::Files(paths) = &target.recipe else { return BuildState::Unasked };
            let files: Vec<_> = paths.iter().filter_map(|path| store.get(path)).map(with_variables).collect();
            let documents = files.iter().flat_map(|file| file.roots()).cloned().collect();
            return BuildState::Built(Output { files, documents, emptied: Vec::new() });
        }
    };
    let (file, emptied) =
        match target.post_build.as_ref().map(|post_build| post_build.apply(&printed, &options.variables)) {
            Some(Ok((text, emptied))) => (store.with_text(&printed, text), emptied),
            Some(Err(message)) => return BuildState::Failed(message),
            None => (printed, Vec::new()),
        };
    let file = match &target.common_metadata {
        Some(settings) => store.with_text(&file, flux::with_common_metadata(&file, settings)),
        None => file,
    };
    BuildState::Built(Output { emptied, ..Output::printed(with_variables(file), position) })
}

impl Output {
    fn printed(file: Arc<StoredFile>, position: usize) -> Self {
        let documents = NodeRef::roots(&file.source, file.documents(), &ReadFrom::Output(position));
        Self { files: vec![file], documents, emptied: Vec::new() }
    }
}

/// For a build that failed only for lack of what the real deployment has.
pub(super) fn excuse(target: &Target, said: &str, store: &Store) -> Option<BuildState> {
    if let Some(reference) = target.inputs.missing.clone().filter(|site| variables::awaits_pipeline(site.text())) {
        return Some(BuildState::NotBuilt(Obstacle::Variable, Some(reference)));
    }
    let (_, chart) = target.local_release()?;
    let named = chart.all_templates().into_iter().filter(|(name, _)| said.contains(&format!("{name}:")));
    let named: Vec<_> = named.filter_map(|(name, path)| Some((name, store.get(path)?))).collect();
    let lacks_value = ["nil pointer", "untyped nil", "invalid value"].iter().any(|words| said.contains(words));
    let is_required = said.contains("execution error at");

    let lookup = named.iter().find_map(|(_, file)| Some(place_of(file, file.lookups().next()?)));
    let subchart = target.inputs.doubts.iter().find(|(doubt, _)| matches!(doubt, Doubt::Subchart));
    if let Some(at) = lookup.filter(|_| lacks_value || is_required) {
        Some(BuildState::NotBuilt(Obstacle::Lookup, at))
    } else if let Some((_, dependency)) = subchart.filter(|_| lacks_value || said.contains("no template")) {
        Some(BuildState::NotBuilt(Obstacle::Remote, Some(dependency.clone())))
    } else {
        // Argo CD and Flux have all the values that there are. A script may pass more.
        let has_script = target.definition.is_none() || target.is_in_profile();
        let is_asked_for = is_required || said.contains("don't meet the specifications");
        let at = named.iter().find_map(|(name, file)| {
            let is_named = |action: &&TemplateAction| {
                said.contains(&format!("{name}:{}:", file.locate(action.range.clone()).line))
            };
            place_of(file, file.template().actions.iter().find(is_named)?)
        });
        (has_script && is_asked_for).then_some(BuildState::NotBuilt(Obstacle::RequiredValue, at))
    }
}

fn place_of(template: &StoredFile, action: &TemplateAction) -> Option<NodeRef> {
    NodeRef::place(&template.source, action.range.start)
}

/// Of an object that several sources of one Application have, Argo CD applies the last. `start` is the first one's position.
pub(super) fn drop_overridden(sources: &mut [Target], start: usize, store: &Store) {
    let mut later = HashSet::new();
    for (index, source) in sources.iter_mut().enumerate().rev() {
        let Some(output) = source.output() else { continue };
        let identity = |root: &NodeRef| {
            let namespace =
                root.node().at("metadata.namespace").text_or(source.namespace.as_deref().unwrap_or_default());
            [root.text_at("kind"), namespace, root.text_at("metadata.name")].map(String::from)
        };
        let (overridden, kept): (Vec<_>, Vec<_>) =
            output.documents.iter().partition(|root| later.contains(&identity(root)));
        later.extend(kept.iter().filter(|root| root.at("metadata.name").is_some()).map(|root| identity(root)));
        source.state = match overridden.first() {
            None => continue,
            Some(root) if source.is_deployed_as_written() => {
                BuildState::NotBuilt(Obstacle::Overridden, root.at("metadata.name"))
            }
            Some(_) => {
                let text = kept.iter().map(|root| root.document_text()).collect::<Vec<_>>().join("---\n");
                BuildState::Built(Output::printed(store.with_text(&output.files[0], text), start + index))
            }
        };
    }
}
