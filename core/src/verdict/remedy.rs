//! The edits that mend a finding, in the text that a person would change, if they may be made at all.

use serde_json::Value;

use super::spelling;
use crate::engine::{Finding, NEVER_FIXED};
use crate::judge::{Plan, PlannedEdit, Syntax};
use crate::store::node_ref::{NodeRef, ReadFrom};
use crate::store::{Source, Store};
use crate::syntax::variables::{awaits_pipeline, is_sops_file};
use crate::syntax::{Change, Path, Step};
use crate::targets::Target;
use crate::trace::{Handle, SourceField, Tracer};

const NOT_NAMED: &str = "it would change a file that was not named";
const NO_HANDLE: &str = "the value is put together from several places, or by a template's logic";
const NO_LINE: &str = "the value cannot be written as a generator's line";
const ONE_RELEASE: &str = "it would write this release's name into a template that serves any release";
const READ_ONLY: &str = "it would change a file that is read-only";

pub(crate) enum Remedy {
    None,
    Withheld(&'static str),
    Edits(Vec<TracedEdit>),
}

pub(crate) struct TracedEdit {
    /// What should become of the unit.
    pub intent: PlannedEdit,
    /// The edit to the user's file that should do that.
    pub edit: PlannedEdit,
}

impl Remedy {
    /// For a unit that is the user's own text.
    pub(super) fn in_place(plan: Plan, store: &Store) -> Self {
        Self::of(plan, store, |intent| Ok(intent.clone()))
    }

    /// `trace` gives the place where the field of an edit is written.
    pub(super) fn traced(
        mut plan: Plan,
        tracer: &Tracer<'_>,
        target: &Target,
        trace: impl Fn(&PlannedEdit) -> Option<SourceField>,
    ) -> Self {
        if let Plan::Edits(edits) = &mut plan {
            spelling::restore(edits, &trace);
        }
        Self::of(plan, tracer.store, |intent| {
            let place = trace(intent).ok_or(NO_HANDLE)?;
            if is_filled_in_later(intent, &place) {
                return Err(NEVER_FIXED);
            }
            if adds_to_template(intent, &place) && spells_release(intent, tracer, target) {
                return Err(ONE_RELEASE);
            }
            at_source(&intent.change, &place, tracer.store)
        })
    }

    fn of(plan: Plan, store: &Store, to_source: impl Fn(&PlannedEdit) -> Result<PlannedEdit, &'static str>) -> Self {
        let trace = |intent: PlannedEdit| match to_source(&intent)? {
            edit if !store.is_named(&edit.file.source) => Err(NOT_NAMED),
            edit if edit.file.source.is_read_only => Err(READ_ONLY),
            edit => Ok(TracedEdit { intent, edit }),
        };
        match plan {
            Plan::Nothing => Self::None,
            Plan::Withheld(reason) => Self::Withheld(reason),
            Plan::Edits(edits) => {
                edits.into_iter().map(trace).collect::<Result<_, _>>().map_or_else(Self::Withheld, Self::Edits)
            }
        }
    }

    pub fn edits(&self) -> &[TracedEdit] {
        if let Self::Edits(edits) = self { edits } else { &[] }
    }

    /// The finding, which offers a fix only if there are edits.
    pub(super) fn offered_with(&self, finding: Finding) -> Finding {
        Finding { fix: finding.fix.filter(|_| !self.edits().is_empty()), ..finding }
    }

    /// Whether it is right only if a release's name was guessed rightly.
    pub(super) fn rests_on_guess(&self, tracer: &Tracer<'_>, target: &Target) -> bool {
        target.is_guessed_release() && self.edits().iter().any(|traced| spells_release(&traced.intent, tracer, target))
    }
}

/// A change to a built field, as an edit to the text that it came from.
fn at_source(change: &Change, place: &SourceField, store: &Store) -> Result<PlannedEdit, &'static str> {
    let file = |source: &Source| source.path.as_ref().and_then(|path| store.get(path)).ok_or(NO_HANDLE);
    let value = || match change {
        Change::Set(Value::String(value)) if !value.contains(['\n', '\r']) => Ok(value),
        _ => Err(NO_LINE),
    };
    let in_yaml = |node: &NodeRef, missing: &[Step], change| {
        let document = &node.document;
        let syntax = if matches!(document.read_from, ReadFrom::Template) { Syntax::Template } else { Syntax::Yaml };
        let at = node.node().address().join(&Path(missing.into()));
        Ok(PlannedEdit { file: file(&document.source)?, document: document.range.clone(), syntax, at, change })
    };
    let in_env_file = |source: &Source, key: &str| {
        let (at, change) = (Path::default().key(key), Change::Set(value()?.as_str().into()));
        Ok(PlannedEdit { file: file(source)?, document: 0..source.text.len(), syntax: Syntax::Dotenv, at, change })
    };
    match place.handle.as_ref().ok_or(NO_HANDLE)? {
        Handle::Node(node, missing) => in_yaml(node, missing, change.clone()),
        Handle::Line => in_env_file(&place.source, &place.source.text[place.key.clone()]),
        Handle::NewLine(source, key) => in_env_file(source, key),
        Handle::Literal(literal) => {
            let key = literal.text().split('=').next().unwrap_or_default();
            in_yaml(literal, &[], Change::Set(format!("{key}={}", value()?).into()))
        }
        Handle::NewLiteral(generator, key) => {
            in_yaml(generator, &[Step::Key("literals".into())], Change::Push(format!("{key}={}", value()?).into()))
        }
        Handle::File(_) => Err(NO_LINE),
    }
}

/// The built text has a variable's value, so only the written one shows that there was a variable.
fn is_filled_in_later(edit: &PlannedEdit, place: &SourceField) -> bool {
    let has_variable = match &place.handle {
        _ if !matches!(edit.change, Change::Set(_) | Change::Remove) => false,
        Some(Handle::Node(site, missing)) if missing.is_empty() => {
            site.node().descendants().chain([site.node()]).any(|node| awaits_pipeline(node.text()))
        }
        Some(Handle::Node(..) | Handle::NewLine(..) | Handle::NewLiteral(..)) => false,
        _ => place.source.text.get(place.value.clone()).is_some_and(awaits_pipeline),
    };
    let edited = if let Some(Handle::NewLine(file, _)) = &place.handle { file } else { &place.source };
    has_variable || is_sops_file(&edited.text)
}

fn adds_to_template(edit: &PlannedEdit, place: &SourceField) -> bool {
    let Some(Handle::Node(site, missing)) = &place.handle else { return false };
    let is_new = !missing.is_empty() || matches!(edit.change, Change::Push(_) | Change::AddDocument(_));
    is_new && matches!(site.document.read_from, ReadFrom::Template)
}

/// Whether an edit writes out the name of a release whose chart depends on that name.
fn spells_release(edit: &PlannedEdit, tracer: &Tracer<'_>, target: &Target) -> bool {
    let (Change::Set(value) | Change::Push(value) | Change::AddDocument(value)) = &edit.change else { return false };
    let Some((release, chart)) = target.local_release() else { return false };
    let mut templates = chart.all_templates().into_iter().filter_map(|(_, path)| tracer.store.get(path));
    value.to_string().contains(release.helm_name()) && templates.any(|file| file.source.text.contains(".Release.Name"))
}
