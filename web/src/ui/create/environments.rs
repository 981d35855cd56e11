//! The switch of environment.

use std::collections::BTreeSet;

use plimsoll_core::form::environments_of;
use plimsoll_core::{Agent, Profile};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::field::{Fields, edit_form};
use crate::form::Form;
use crate::form::fields::{ENVIRONMENT, Field};
use crate::output::Output;
use crate::store::{Cause, Page};
use crate::ui::widgets::{button, on, prose};

/// The form's, and those in which the profile's defaults differ.
pub fn names(form: &Form, profile: &Profile) -> BTreeSet<String> {
    let mut names = environments_of(&Agent::new("", ""), profile);
    names.extend(form.environments.keys().cloned());
    names
}

pub fn banner(environment: &str) -> Html {
    html! {
        <div class="presets layer">
            <p>{prose(&format!("What you set holds only in `{environment}`."))}</p>
            {button("chip", "Back to shared", on(|_| Page::Create.show("")))}
        </div>
    }
}

/// Which environment the files are for, where that makes a difference.
pub fn in_view(form: &Form, output: &Output) -> Option<Html> {
    let name = output.outlines.first()?.values.get(ENVIRONMENT).filter(|_| !form.environments.is_empty())?;
    Some(html!(<span>{prose(&format!("These are the files for `{name}`."))}</span>))
}

impl Fields<'_> {
    pub fn environments(&self, field: &Field) -> Html {
        let chip = |name: String| {
            let (label, pressed) =
                (if name.is_empty() { "Shared".into() } else { name.clone() }, name == self.environment);
            html!(<button type="button" class="chip" aria-pressed={pressed.to_string()} onclick={on(move |_| Page::Create.show(&name))}>{label}</button>)
        };
        let chosen = self.environment.to_owned();
        let remove = on(move |_| {
            edit_form(Cause::Action(&format!("Removed the environment `{chosen}`.")), |form| {
                form.environments.remove(&chosen);
            });
        });
        html! {
            <fieldset class="field" id={field.path} aria-describedby={format!("{}:about", field.path)}>
                <legend class="unseen-text">{field.label}</legend>
                <div class="chips">
                    {for [String::new()].into_iter().chain(names(self.form, self.profile)).map(chip)}
                    if self.form.environments.contains_key(self.environment) {
                        {button("chip quiet", &format!("Remove {}", self.environment), remove)}
                    }
                </div>
                <NewEnvironment />
                {self.remarks(field.path, None, field.why)}
            </fieldset>
        }
    }
}

#[component]
fn NewEnvironment() -> Html {
    let node = use_node_ref();
    let add = on({
        let node = node.clone();
        move |()| {
            let Some(input) = node.cast::<HtmlInputElement>() else { return };
            let name = input.value().trim().to_owned();
            if !name.is_empty() {
                edit_form(Cause::Action(&format!("Added the environment `{name}`.")), |form| _ = form.layer_mut(&name));
                Page::Create.show(&name);
                input.set_value("");
            }
        }
    });
    let on_enter = add.filter_reform(|event: KeyboardEvent| (event.key() == "Enter").then_some(()));
    let onkeydown = on(move |event| _ = on_enter.emit(event));
    html! {
        <div class="line">
            <input ref={node} aria-label="New environment" placeholder="dev" spellcheck="false" autocomplete="off" data-own-undo=""
                {onkeydown} />
            {button("", "Add environment", add.reform(drop))}
        </div>
    }
}
