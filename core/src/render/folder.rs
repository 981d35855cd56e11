//! What it takes to bring a folder to what a document renders.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::judge::rendered::{identity, is_still_needed, was_rendered_for};
use crate::k8s::items;
use crate::render::Rendered;
use crate::spec::{Document, Profile, to_yaml};
use crate::store::{Source, paths};
use crate::syntax::{Lines, one_line, yaml};
use crate::templates::File;
use crate::templates::files::{AGENT_FILES, COMMON_NOTE, NETWORK_FILE};

#[derive(Debug, Default)]
pub struct FolderPlan {
    /// Each with what was rendered, and then the objects of the user's own that it had.
    pub writes: Vec<File>,
    /// The files that held only what is no longer rendered.
    pub removals: Vec<String>,
    /// Those objects of the user's own, in words.
    pub kept: Vec<String>,
    /// Likewise, those that are no longer rendered.
    pub dropped: Vec<String>,
    /// Empty if the folder has the very objects already, however they are laid out.
    pub changes: Vec<ObjectChange>,
}

/// Both sides are written alike, and one is empty if the object is new or is to go.
#[derive(Debug)]
pub struct ObjectChange {
    pub file: String,
    pub old: String,
    pub new: String,
}

/// What a file that would be written has in it that could not be kept.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{} is not text", one_line(.file))]
    NotText { file: String },
    #[error("{}:{line}:{column}: {message}; fix or delete it", one_line(.file))]
    NotYaml { file: String, line: usize, column: usize, message: String },
    /// With the user's own objects, in words.
    #[error("{} shares a List with rendered objects; move it to a file of its own", .0.join(", "))]
    SharedList(Vec<String>),
}

/// One document of a file.
struct Written<'a> {
    file: &'a str,
    text: &'a str,
    objects: Vec<Value>,
}

/// Whether a file at this path in the folder may hold what the document renders to, or rendered to earlier.
pub fn is_rendered_path(document: &Document, path: &str) -> bool {
    !path.contains('/') || module_of(document, path).is_some()
}

/// Whether a file has only objects that are rendered, under the same kind and name, so that deleting it loses nothing else.
pub fn is_earlier_copy(source: &Source, rendered: &Rendered) -> bool {
    let (wanted, present) = (documents_of(rendered), read(&source.name, &source.text).unwrap_or_default());
    let is_rendered = |old: &Value| objects(&wanted).any(|(_, new)| identity(new) == identity(old));
    objects(&present).next().is_some() && objects(&present).all(|(_, old)| is_rendered(old))
}

fn documents_of(rendered: &Rendered) -> Vec<Written<'_>> {
    rendered.files.iter().flat_map(|file| read(&file.name, &file.text).unwrap_or_default()).collect()
}

/// For `module/k8s/file` of a Pipeline, the name of the module's Agent.
fn module_of<'a>(document: &Document, path: &'a str) -> Option<&'a str> {
    let (folder, name) = path.split_once("/k8s/")?;
    (is_module(document, folder) && !name.contains('/')).then_some(folder)
}

/// What a module that has gone left behind cannot be told from another agent's files, so only the present ones count.
fn is_module(document: &Document, agent: &str) -> bool {
    let Document::Pipeline(pipeline) = document else { return false };
    pipeline.spec.modules.iter().any(|module| pipeline.agent_name(&module.name) == agent)
}

/// `existing` are the folder's files, named by their paths within it.
///
/// # Errors
/// A file that would be written has something in it that could not be kept.
pub fn plan_folder(
    document: &Document,
    profile: &Profile,
    rendered: &Rendered,
    existing: &[Source],
) -> Result<FolderPlan, FolderError> {
    let wanted = documents_of(rendered);
    let is_written = |name: &str| rendered.files.iter().any(|file| file.name == name);
    let mut present = Vec::new();
    for source in existing {
        match read(&source.name, &source.text) {
            Ok(documents) if source.is_text() => present.extend(documents),
            _ if !is_written(&source.name) => {}
            Ok(_) => return Err(FolderError::NotText { file: source.name.clone() }),
            Err(reason) => return Err(reason),
        }
    }
    let replacement = Replacement::new(&wanted, &present);
    let is_wanted = |object: &Value| objects(&wanted).any(|(_, new)| replacement.replaces(new, object));
    let is_outdated = |at: &Written<'_>, object: &Value| {
        let is_still_rendered = objects(&wanted).any(|(_, new)| identity(new) == identity(object));
        replacement.is_near(object)
            && !is_still_rendered
            && was_rendered(document, profile, at, object)
            && !is_still_needed(object, objects(&wanted).map(|(_, new)| new))
    };

    let mut plan = FolderPlan { writes: rendered.files.clone(), ..FolderPlan::default() };
    for (at, object) in objects(&wanted) {
        let twins = objects(&present).filter(|(_, other)| replacement.replaces(object, other));
        let twin = twins.min_by_key(|(other, _)| other.file != at.file);
        if twin.is_none_or(|(_, twin)| twin != object) {
            let (file, old) = twin.map_or((at.file, String::new()), |(at, twin)| (at.file, to_yaml(twin)));
            plan.changes.push(ObjectChange { file: file.into(), old, new: to_yaml(object) });
        }
    }
    for source in existing {
        let documents = || present.iter().filter(|at| at.file == source.name);
        let outdated = objects(&present).filter(|(at, object)| at.file == source.name && is_outdated(at, object));
        let count = plan.changes.len();
        for (at, object) in outdated {
            plan.changes.push(ObjectChange { file: at.file.into(), old: to_yaml(object), new: String::new() });
            plan.dropped.push(describe(object, at.file));
        }
        if is_written(&source.name) || plan.changes.len() > count {
            let is_replaced = |at: &Written<'_>, object: &Value| is_wanted(object) || is_outdated(at, object);
            plan.keep_the_rest(&source.name, documents(), &is_replaced)?;
        }
    }
    Ok(plan)
}

impl FolderPlan {
    /// Carries the documents of the user's own over into the file's new text, as they are written.
    fn keep_the_rest<'a>(
        &mut self,
        file: &str,
        documents: impl Iterator<Item = &'a Written<'a>>,
        is_replaced: &dyn Fn(&Written<'_>, &Value) -> bool,
    ) -> Result<(), FolderError> {
        let position = self.writes.iter().position(|write| write.name == file);
        let mut texts: Vec<_> = position.iter().map(|&at| self.writes[at].text.clone()).collect();
        for document in documents {
            let (replaced, own): (Vec<_>, Vec<_>) =
                document.objects.iter().partition(|object| is_replaced(document, object));
            let names: Vec<_> = own.iter().map(|object| describe(object, file)).collect();
            if replaced.is_empty() {
                texts.push(format!(
                    "{}\n",
                    document.text.trim_start_matches(['\r', '\n']).trim_end_matches(['\r', '\n'])
                ));
                self.kept.extend(names);
            } else if !own.is_empty() {
                return Err(FolderError::SharedList(names));
            }
        }
        match (position, texts.join("---\n")) {
            (Some(at), text) => self.writes[at].text = text,
            (None, text) if text.is_empty() => self.removals.push(file.into()),
            (None, text) => self.writes.push(File { name: file.into(), text }),
        }
        Ok(())
    }
}

/// Only the files that rendering writes are ever changed.
fn was_rendered(document: &Document, profile: &Profile, at: &Written<'_>, object: &Value) -> bool {
    let (name, file) = (document.metadata().name.as_str(), paths::name(at.file));
    match (document, module_of(document, at.file)) {
        (Document::Pipeline(_), None) => {
            let (_, kind, own) = identity(object);
            file == NETWORK_FILE && kind == "NetworkPolicy" && is_module(document, own)
        }
        (_, module) => {
            AGENT_FILES.contains(&file) && was_rendered_for(module.unwrap_or(name), object, at.text, profile)
        }
    }
}

/// Says which of the folder's objects a rendered one stands in for. One of the same name elsewhere is another object.
struct Replacement<'a> {
    present: &'a [Written<'a>],
    /// Where the objects are to be.
    namespaces: BTreeSet<&'a str>,
    /// Where an earlier rendering put them, if the document has moved since.
    moved_from: Option<&'a str>,
}

impl<'a> Replacement<'a> {
    fn new(wanted: &'a [Written<'a>], present: &'a [Written<'a>]) -> Self {
        let namespaces = objects(wanted).filter_map(|(_, object)| namespace(object)).collect();
        Self { present, namespaces, moved_from: moved_from(wanted, present) }
    }

    fn replaces(&self, new: &Value, old: &Value) -> bool {
        let is_in_place = |other: &Value| identity(other) == identity(new) && namespace(other) == namespace(new);
        if identity(old) != identity(new) || is_in_place(old) {
            return is_in_place(old);
        }
        let may_be_the_same = match (namespace(new), namespace(old)) {
            (Some(_), Some(old)) => self.moved_from == Some(old),
            _ => self.is_near(old),
        };
        may_be_the_same && !objects(self.present).any(|(_, other)| is_in_place(other))
    }

    fn is_near(&self, object: &Value) -> bool {
        namespace(object).is_none_or(|own| self.namespaces.contains(own) || self.moved_from == Some(own))
    }
}

/// The one namespace that has the agent's ConfigMap as rendering writes it, if the agent is not yet where it is to be.
fn moved_from<'a>(wanted: &'a [Written<'a>], present: &'a [Written<'a>]) -> Option<&'a str> {
    let mut earlier = BTreeSet::new();
    for (_, new) in objects(wanted).filter(|(at, _)| AGENT_FILES.contains(&paths::name(at.file))) {
        for (at, old) in objects(present).filter(|(_, old)| identity(old) == identity(new)) {
            if namespace(old) == namespace(new) {
                return None;
            }
            earlier.extend(namespace(old).filter(|_| at.text.contains(COMMON_NOTE)));
        }
    }
    earlier.pop_first().filter(|_| earlier.is_empty())
}

fn namespace(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str()
}

fn describe(object: &Value, file: &str) -> String {
    match identity(object) {
        (_, "", _) => one_line(&format!("a document in {file}")),
        (_, kind, name) => one_line(&format!("{kind} {name} in {file}")),
    }
}

fn objects<'a>(documents: &'a [Written<'a>]) -> impl Iterator<Item = (&'a Written<'a>, &'a Value)> {
    documents.iter().flat_map(|document| document.objects.iter().map(move |object| (document, object)))
}

fn read<'a>(file: &'a str, text: &'a str) -> Result<Vec<Written<'a>>, FolderError> {
    let mut documents = Vec::new();
    for piece in yaml::split(text).into_iter().filter(|piece| !piece.text.trim().is_empty()) {
        let unreadable = |error: &yaml::SyntaxError| {
            let (line, column) = Lines::new(text).position(piece.start + error.span.start as usize);
            FolderError::NotYaml { file: file.into(), line, column, message: error.message.to_string() }
        };
        let loaded = yaml::load(piece).map_err(|error| unreadable(&error))?;
        loaded.dropped.as_ref().map_or(Ok(()), |error| Err(unreadable(error)))?;
        let root = loaded.tree.root().present();
        let objects = root.into_iter().flat_map(items).map(|item| item.root.to_json()).collect();
        let text = piece.text.strip_prefix("---\n").or(piece.text.strip_prefix("---\r\n")).unwrap_or(piece.text);
        documents.push(Written { file, text, objects });
    }
    Ok(documents)
}
