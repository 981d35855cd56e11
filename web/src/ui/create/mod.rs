//! Create: the form on one side, and what it makes on the other.

mod environments;
mod field;
mod rows;
mod tool;

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use plimsoll_core::holds_secret;
use yew::prelude::*;

use self::field::{Fields, focus_soon, id};
use super::island::DeskView;
use super::notes::NoteList;
use super::results;
use super::widgets::{Unfolded, button, count, empty, on, prose, scroller, section_badge, switch, use_unfolded};
use crate::form::fields::{ENVIRONMENTS, Field, sections};
use crate::form::highlight::{self, Focus, Lines};
use crate::form::{Fault, FaultKind, Form, PRESETS};
use crate::host;
use crate::output::Output;
use crate::profile::{InForce, Origin};
use crate::store::{self, Cause, Page};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub form: Rc<Form>,
    /// The one that was chosen, which may be gone. Empty for the fields that all share.
    pub environment: String,
    pub in_force: InForce,
}

#[component]
pub fn Create(Props { form, environment, in_force }: &Props) -> Html {
    let (view, focus, profile) = (use_state(|| "Files"), use_state_eq(|| None::<Focus>), &*in_force.profile);
    let environment = if environments::names(form, profile).contains(environment) { environment.as_str() } else { "" };
    let outcome = use_memo((form.clone(), environment.to_owned(), in_force.clone()), |_| {
        form.output(environment, profile).map(Rc::new)
    });
    let (fresh, errors) = match &*outcome {
        Ok(output) => (Some(output), &[][..]),
        Err(faults) => (None, &faults[..]),
    };
    // While a field is wrong, the last good output stays in view, unless it may hold what has turned out to be a secret.
    let last = use_mut_ref(|| None::<Rc<Output>>);
    if fresh.is_some() || errors.iter().any(|fault| fault.kind == FaultKind::Secret) || holds_secret(&form.as_yaml()) {
        last.replace(fresh.cloned());
    }
    let shown = last.borrow().clone();
    let mut doubts = form.doubts(profile);
    doubts.retain(|doubt| !errors.iter().any(|error| (&error.path, error.row) == (&doubt.path, doubt.row)));
    let faults = [errors, &doubts].concat();

    let marked = use_marks(form, environment, &focus, fresh, in_force);
    let opened = use_unfolded();

    let onfocus = on(move |now| focus.set(now));
    let effective = form.effective(environment, profile);
    let fields =
        Fields { form, environment, profile, effective, faults: &faults, output: shown.as_deref(), onfocus: &onfocus };
    let body = match (&shown, *view) {
        (None, _) => empty("Nothing to show yet", "The files appear as soon as the form has no errors."),
        (Some(output), "Files") => results::files(output, &marked),
        (Some(output), "Diagram") => results::of_manifests(output, DeskView::Diagram),
        (Some(output), "Admission") => results::of_manifests(output, DeskView::Admission),
        (Some(output), _) => results::steps(output),
    };
    html! {
        <div class="split create">
            <form class="pane form" aria-label="Agent" onsubmit={|event: SubmitEvent| event.prevent_default()}
                onfocusout={onfocus.reform(|_| None)}>
                if environment.is_empty() {
                    if in_force.origin == Origin::Standard {
                        <div class="presets">
                            <span>{"These files are for AKS, the default."}</span>
                            {button("chip", "Choose your platform", on(|_| Page::Profile.show("")))}
                        </div>
                    }
                    <div class="presets" role="group" aria-label="Presets"><span>{"Start from"}</span>{for PRESETS.map(preset)}</div>
                } else {
                    {environments::banner(environment)}
                }
                {for sections().enumerate().map(|(index, one)| section(index, one, &fields, &opened))}
            </form>
            <section class="pane" aria-label="Result">
                <div class="bar">
                    {switch(&["Files", "Diagram", "Admission", "Next steps"], &view)}{results::actions(fresh, in_force)}
                </div>
                {scroller(*view, fresh.is_none(), body)}
                <div class="verdict">
                    <div class="status" role="status">
                        if let Some(output) = fresh {
                            {results::verdict(output, &doubts, in_force)}{results::in_view(output)}
                        } else {
                            <span class="badge error">{count(errors.len(), "error")}</span>
                            if shown.is_some() { {"Showing the last valid version."} }
                        }
                    </div>
                    if let Some(output) = fresh { <NoteList notes={output.notes.clone()} /> }
                    <ul class="notes">{for faults.iter().map(|one| fault(form.subject(one), one))}</ul>
                </div>
            </section>
        </div>
    }
}

/// The lines that the focused field produces. Finding them takes a second render, which waits for a pause in the typing.
#[hook]
fn use_marks(
    form: &Rc<Form>,
    environment: &str,
    focus: &Option<Focus>,
    output: Option<&Rc<Output>>,
    in_force: &InForce,
) -> Rc<Lines> {
    const PAUSE: u32 = 120;
    let marked = use_state_eq(|| (None::<Focus>, Rc::<Lines>::default()));
    let (setter, is_same_field) = (marked.setter(), marked.0 == *focus);
    let (form, environment, profile) = (form.clone(), environment.to_owned(), in_force.profile.clone());
    use_effect_with((focus.clone(), output.cloned()), move |(focus, output)| {
        let (focus, output) = (focus.clone(), output.clone());
        let timer = Timeout::new(if is_same_field { PAUSE } else { 0 }, move || {
            let find =
                |(focus, output): (_, Rc<Output>)| highlight::lines(&form, &environment, focus, &output, &profile);
            let lines = focus.as_ref().zip(output).map(find).unwrap_or_default();
            setter.set((focus, lines.into()));
        });
        move || drop(timer)
    });
    use_effect_with((marked.0.clone(), marked.1.is_empty()), |_| host::scroll_to(".marked"));
    marked.1.clone()
}

fn preset(name: &'static str) -> Html {
    let load = on(move |_| {
        let form = Form::preset(name, &store::current().in_force.profile);
        store::edit(Cause::Action(&format!("Loaded the preset “{name}”.")), |draft| draft.form = Some(form.into()));
    });
    button("chip", name, load)
}

/// Its fields are drawn once it has been unfolded, or has an error.
fn section(index: usize, section: &[&Field], fields: &Fields<'_>, opened: &Unfolded) -> Html {
    let body = || html!(<div class="fields">{for section.iter().map(|field| fields.view(field))}</div>);
    if index == 0 {
        return body();
    }
    let is_here = |fault: &&Fault| section.iter().any(|field| fault.path.starts_with(field.path));
    let is_drawn = opened.has(index) || fields.faults.iter().any(|fault| is_here(&fault));
    let is_in_view = |fault: &&Fault| [fields.environment, ""].contains(&&*fault.environment);
    let wrong = fields.faults.iter().filter(|fault| fault.is_error()).filter(is_in_view).filter(is_here).count();
    let set: usize = section.iter().filter(|field| fields.is_set(field)).count();
    html! {
        <details hidden={!section.iter().any(|field| fields.shows(field))} ontoggle={opened.listener(index)}>
            <summary>
                {section[0].section.title()}
                {section_badge(wrong, set)}
            </summary>
            if is_drawn { {body()} }
        </details>
    }
}

fn fault(label: &str, fault: &Fault) -> Html {
    let (row, environment) = (fault.row.filter(|_| fault.path != ENVIRONMENTS), fault.environment.clone());
    let target = id(&fault.path, row);
    let label = if environment.is_empty() { label.into() } else { format!("{label} in {environment}") };
    let go = on(move |_| {
        Page::Create.show(&environment);
        focus_soon(target.clone());
    });
    html! {
        <li class={classes!("note", if fault.is_error() { "error" } else { "warning" })}>
            <p class="message">{button("place", &label, go)}{": "}{prose(&fault.message)}</p>
        </li>
    }
}
