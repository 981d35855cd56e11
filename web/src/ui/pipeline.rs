//! Pipeline: its YAML in an editor, and its graph and files.

use std::rc::Rc;

use plimsoll_core::samples::fit_sample;
use plimsoll_core::{Document, Invalid, Problem, Profile, credentials, to_yaml};
use yew::prelude::*;

use super::editor::Editor;
use super::graph::graph;
use super::island::DeskView;
use super::notes::{NoteList, badges};
use super::results;
use super::widgets::{Pick, Select, button, empty, on, picker, scroller, switch};
use crate::files::File;
use crate::note::{Note, Notes};
use crate::output::{Order, Output, Refusals};
use crate::profile::InForce;
use crate::store::{self, Cause, Page};

const EXAMPLE: &str = include_str!("../../../examples/pipeline.yaml");
const NAME: &str = "pipeline.yaml";

#[derive(Default)]
struct Outcome {
    document: Option<Document>,
    output: Option<Rc<Output>>,
    problems: Invalid,
    notes: Notes,
}

fn evaluate(text: &str, environment: &str, profile: &Profile) -> Outcome {
    let mut outcome = Outcome::default();
    let document = Document::parse(text).map(Some).unwrap_or_else(|invalid| {
        outcome.problems = invalid;
        Document::parse_in_part(text)
    });
    match document {
        Some(document @ Document::Pipeline(_)) => {
            let file = File::new(NAME, text);
            match (Order { document: &document, file, environment, with_namespace: false, profile }).output() {
                Ok(output) => outcome.output = Some(output.into()),
                Err(refusals) => {
                    let mut more = joined(refusals).located_in(text).0;
                    more.retain(|new| outcome.problems.0.iter().all(|known| known.path != new.path));
                    outcome.problems.0.extend(more);
                }
            }
            outcome.document = Some(document);
        }
        Some(_) => {
            let message = "this page takes `kind: Pipeline`; make an Agent under Create".into();
            return Outcome { notes: [Note::error(NAME, message).into()].into(), ..outcome };
        }
        None => {}
    }
    // The text goes into the download as it is, with its comments.
    let line = |problem: &Problem| problem.position.map(|(line, _)| line);
    let mut pasted = credentials(text).0;
    pasted.retain(|one| outcome.problems.0.iter().all(|known| line(known) != line(one)));
    outcome.problems.0.extend(pasted);
    let output = outcome.output.filter(|_| outcome.problems.0.is_empty());
    let notes =
        output.as_ref().map_or_else(|| Note::of_problems(&outcome.problems, NAME), |output| output.notes.clone());
    Outcome { notes, output, ..outcome }
}

/// A problem that several environments share is given once.
fn joined(refusals: Refusals) -> Invalid {
    let mut all = Vec::new();
    for problem in refusals.into_iter().flat_map(|(_, invalid)| invalid.0) {
        all.extend((!all.contains(&problem)).then_some(problem));
    }
    Invalid(all)
}

/// The example, with a model and secrets that the platform has.
fn example(profile: &Profile) -> Rc<str> {
    let Ok(Document::Pipeline(written)) = Document::parse(EXAMPLE) else { return EXAMPLE.into() };
    let mut fitted = written.clone();
    for module in &mut fitted.spec.modules {
        fit_sample(&format!("{}-{}", written.metadata.name, module.name), &mut module.spec, profile);
    }
    if fitted == written { EXAMPLE.into() } else { to_yaml(&fitted.to_json()).into() }
}

fn environment_picker(output: &Output) -> Option<Html> {
    let names = Some(output.environments.clone()).filter(|names| names.len() > 1)?;
    let (options, chosen) = (names.clone(), names.iter().position(|name| *name == output.environment)?);
    let onchange = on(move |at: usize| Page::Pipeline.show(&names[at]));
    Some(html!(<><Select label="Environment" {options} {chosen} {onchange} />{results::in_view(output)}</>))
}

#[derive(PartialEq, Properties)]
pub struct Props {
    /// `None` is the example.
    pub text: Option<Rc<str>>,
    /// The one that was chosen, which may be gone.
    pub environment: String,
    pub in_force: InForce,
}

#[component]
pub fn PipelinePage(Props { text, environment, in_force }: &Props) -> Html {
    let (view, reveal) = (use_state(|| "Graph"), use_state(|| None::<Rc<Note>>));
    let text = Rc::clone(&*use_memo((text.clone(), in_force.clone()), |(text, in_force)| {
        text.clone().unwrap_or_else(|| example(&in_force.profile))
    }));
    let outcome = use_memo((text.clone(), environment.clone(), in_force.clone()), |(text, environment, in_force)| {
        evaluate(text, environment, &in_force.profile)
    });
    let reset = on(|_| store::edit(Cause::Action("Loaded the example."), |draft| draft.pipeline = None));
    let body = match (*view, &outcome.document, &outcome.output) {
        ("Graph", Some(Document::Pipeline(pipeline)), _) => {
            let shown = outcome.output.as_ref().map_or("", |output| &output.environment);
            graph(pipeline, shown, &outcome.problems, &in_force.profile)
        }
        ("Files", _, Some(output)) => results::files(output, &Default::default()),
        ("Admission", _, Some(output)) => results::of_manifests(output, DeskView::Admission),
        (_, _, Some(output)) => results::steps(output),
        _ => empty("The pipeline has errors", "They are listed below, and marked in the editor."),
    };
    let verdict = outcome
        .output
        .as_ref()
        .map_or_else(|| badges(&outcome.notes), |output| results::verdict(output, &[], in_force));
    let revealed = (*reveal).clone();
    let onreveal = outcome.output.is_none().then(|| on(move |note| reveal.set(Some(note))));
    html! {
        <div class="split">
            <section class="pane" aria-label="Pipeline">
                <div class="bar">
                    <h2>{NAME}</h2>
                    <div class="actions">{picker("Open file", Pick::One)}{button("", "Load the example", reset)}</div>
                </div>
                <Editor name={NAME} {text} notes={outcome.notes.clone()} reveal={revealed}
                    onchange={on(|text| store::edit(Cause::Typing(NAME), |draft| draft.pipeline = Some(text)))} />
            </section>
            <section class="pane" aria-label="Result">
                <div class="bar">
                    {switch(&["Graph", "Files", "Admission", "Next steps"], &view)}{results::actions(outcome.output.as_ref(), in_force)}
                </div>
                {scroller(*view, false, body)}
                <div class="verdict">
                    <div class="status" role="status">{verdict}{outcome.output.as_deref().and_then(environment_picker)}</div>
                    <NoteList notes={outcome.notes.clone()} {onreveal} />
                </div>
            </section>
        </div>
    }
}
