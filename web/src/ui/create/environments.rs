//! The switch of environment.

use std::collections::BTreeSet;

use plimsoll_core::form::{environments_of, insert_all};
use plimsoll_core::render::environments;
use plimsoll_core::{Agent, Document, Profile, RenderOptions};
use yew::prelude::*;

use super::field::{Fields, edit_form};
use crate::form::Form;
use crate::form::fields::Field;
use crate::store::{Cause, Page};
use crate::ui::widgets::{Adder, button, on, prose};

/// The form's, and those that the profile adds.
pub fn names(form: &Form, profile: &Profile) -> BTreeSet<String> {
    let (any, options) = (Document::Agent(Agent::new("", "")), RenderOptions::default());
    let of_profile = environments(&any, profile, &options).into_iter().skip(1).map(|it| it.name.to_owned());
    let listed = environments_of(&Agent::new("", ""), profile);
    insert_all(of_profile.chain(listed).chain(form.environments.keys().cloned()))
}

pub fn banner(environment: &str) -> Html {
    html! {
        <div class="presets layer">
            <p>{prose(&format!("What you set applies only in `{environment}`."))}</p>
            {button("chip", "Back to shared", on(|_| Page::Create.show("")))}
        </div>
    }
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
        let onadd = on(|name: String| {
            edit_form(Cause::Action(&format!("Added the environment `{name}`.")), |form| _ = form.layer_mut(&name));
            Page::Create.show(&name);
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
                <Adder what="environment" placeholder="dev" {onadd} />
                {for (0..self.form.environments.len()).map(|row| self.remarks_in("", field.path, Some(row), ""))}
                {self.remarks_in("", field.path, None, field.why)}
            </fieldset>
        }
    }
}
