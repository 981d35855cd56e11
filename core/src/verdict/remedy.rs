//! Where the edits that mend a built object are to be made, if they may be made at all.

use crate::engine::NEVER_FIXED;
use crate::judge::{NOT_NAMED, Plan, PlannedEdit};
use crate::store::Interest;
use crate::store::node_ref::ReadFrom;
use crate::syntax::Change;
use crate::syntax::variables::{awaits_pipeline, is_sops_file};
use crate::targets::Target;
use crate::trace::{Handle, SourceField, Tracer};

const NO_HANDLE: &str = "the value is put together from several places, or by a template's logic";
const ONE_RELEASE: &str = "it would write this release's name into a template that serves any release";

pub(crate) enum Remedy {
    None,
    Withheld(&'static str),
    /// Each edit to the built text, and where its field is written.
    Edits(Vec<(PlannedEdit, SourceField)>),
}

impl Remedy {
    pub fn of(
        plan: Plan,
        tracer: &Tracer<'_>,
        target: &Target,
        trace: impl Fn(&PlannedEdit) -> Option<SourceField>,
    ) -> Self {
        let place = |edit: PlannedEdit| {
            let place = trace(&edit).ok_or(NO_HANDLE)?;
            if is_filled_in_later(&edit, &place) {
                return Err(NEVER_FIXED);
            }
            if place.handle.is_none() {
                return Err(NO_HANDLE);
            }
            if tracer.interest(&place) != Interest::Named {
                return Err(NOT_NAMED);
            }
            if adds_to_template(&edit, &place) && spells_release(&edit, tracer, target) {
                return Err(ONE_RELEASE);
            }
            Ok((edit, place))
        };
        match plan {
            Plan::Nothing => Self::None,
            Plan::Withheld(reason) => Self::Withheld(reason),
            Plan::Edits(edits) => {
                edits.into_iter().map(place).collect::<Result<_, _>>().map_or_else(Self::Withheld, Self::Edits)
            }
        }
    }

    /// Whether it is right only if a release's name was guessed rightly.
    pub fn rests_on_guess(&self, tracer: &Tracer<'_>, target: &Target) -> bool {
        let Self::Edits(edits) = self else { return false };
        target.is_guessed_release() && edits.iter().any(|(edit, _)| spells_release(edit, tracer, target))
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
    let mut templates = chart.all_templates().into_iter().filter_map(|(_, path)| tracer.files.get(path));
    value.to_string().contains(release.helm_name()) && templates.any(|file| file.source.text.contains(".Release.Name"))
}
