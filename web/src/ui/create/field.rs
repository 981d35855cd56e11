//! One field of the form: its label, its input, why it matters, and what is wrong with it.

use std::collections::BTreeSet;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use plimsoll_core::Profile;
use plimsoll_core::form::{Section, insert_all};
use yew::prelude::*;

use crate::form::choices::{self, Choice};
use crate::form::fields::{
    self, AUTOSCALE_MAX, ENVIRONMENTS, Field, FieldType, IMAGE, LOG_LEVEL, MODEL, NAMESPACE, REPLICAS, SCHEDULE, TRAITS,
};
use crate::form::highlight::Focus;
use crate::form::{Effective, Fault, Form, Inherited};
use crate::host;
use crate::output::Output;
use crate::store::{self, Cause};
use crate::ui::widgets::{on, prose, typed};

pub struct Fields<'a> {
    pub form: &'a Form,
    /// The one whose fields are shown.
    pub environment: &'a str,
    pub profile: &'a Profile,
    pub effective: Effective<'a>,
    pub faults: &'a [Fault],
    /// Defaults are read off this, so they follow the size and the profile.
    pub output: Option<&'a Output>,
    pub onfocus: &'a Callback<Option<Focus>>,
}

pub fn id(path: &str, row: Option<usize>) -> String {
    row.map_or_else(|| path.into(), |row| format!("{path}:{row}"))
}

/// Once the field has been drawn.
pub fn focus_soon(id: String) {
    Timeout::new(0, move || host::focus_field(&id)).forget();
}

pub fn edit_form(cause: Cause<'_>, change: impl FnOnce(&mut Form)) {
    let mut form = store::current().form().clone();
    change(Rc::make_mut(&mut form));
    store::edit(cause, |draft| draft.form = Some(form));
}

pub fn suggestions(id: String, values: &[String]) -> Html {
    html!(<datalist {id}>{for values.iter().map(|value| html!(<option value={value.clone()} />))}</datalist>)
}

fn is_amount(path: &str) -> bool {
    fields::find(path).is_some_and(|field| matches!(field.r#type, FieldType::Number { .. } | FieldType::Quantity))
}

impl Fields<'_> {
    /// What is set in this environment.
    pub fn layer(&self) -> &Form {
        self.form.layer(self.environment)
    }

    pub fn shows(&self, field: &Field) -> bool {
        self.effective.shows(field)
    }

    pub fn view(&self, field: &Field) -> Html {
        match field.r#type {
            _ if !self.shows(field) => html!(),
            _ if field.path == ENVIRONMENTS => self.environments(field),
            _ if field.path == TRAITS => {
                // One that the profile has dropped stays until it is cleared.
                let own = self.profile.traits.names().skip(2).chain(self.layer().traits().map(|(name, _)| name));
                let view = |name| self.choice(&format!("{TRAITS}.{name}"), name, field.why);
                insert_all::<BTreeSet<_>, _>(own).into_iter().map(view).collect()
            }
            FieldType::Choice(_) | FieldType::Trait(_) => self.choice(field.path, field.label, field.why),
            _ if let Some(columns) = field.r#type.columns() => self.rows(field, columns),
            FieldType::Yaml | FieldType::Lines => self.lines(field),
            _ => self.text(field),
        }
    }

    pub fn is_set(&self, field: &Field) -> bool {
        match field.path {
            TRAITS => self.layer().traits().count() > 0,
            ENVIRONMENTS => !self.form.environments.is_empty(),
            path => self.shows(field) && !(self.layer().get(path).is_empty() && self.layer().rows(path).is_empty()),
        }
    }

    /// A callback for typing in one field of this environment.
    pub fn edit<E: 'static>(&self, field: &str, edit: impl Fn(&mut Form, E) + 'static) -> Callback<E> {
        let (environment, topic) = (self.environment.to_owned(), format!("{}/{field}", self.environment));
        on(move |event| edit_form(Cause::Typing(&topic), |form| edit(form.layer_mut(&environment), event)))
    }

    pub fn focus(&self, path: &str, row: Option<usize>) -> Callback<FocusEvent> {
        let focus = (path.to_owned(), row);
        self.onfocus.reform(move |_| Some(focus.clone()))
    }

    /// A shared field's are shown in an environment too, as long as its value holds there.
    pub fn faults_at(&self, environment: &str, path: &str, row: Option<usize>) -> Vec<&Fault> {
        let inherits = row.is_none() && self.form.layer(environment).get(path).is_empty();
        let is_here = |fault: &&Fault| fault.is_at(environment, path, row) || (inherits && fault.is_at("", path, row));
        self.faults.iter().filter(is_here).collect()
    }

    /// For `aria-invalid`.
    pub fn is_invalid(&self, path: &str, row: Option<usize>) -> String {
        let is_error = |fault: &&Fault| fault.is_error() && fault.input.is_empty();
        self.faults_at(self.environment, path, row).iter().any(is_error).to_string()
    }

    /// What `aria-describedby` points at.
    pub fn remarks(&self, path: &str, row: Option<usize>, why: &str) -> Html {
        self.remarks_in(self.environment, path, row, why)
    }

    pub fn remarks_in(&self, environment: &str, path: &str, row: Option<usize>, why: &str) -> Html {
        let is_own = environment == self.environment || path == ENVIRONMENTS;
        let remark = |fault: &Fault| {
            let class = if fault.is_error() { "fault" } else { "doubt" };
            html!(<p {class}>{self.form.subject(fault)}{": "}{prose(&fault.message)}</p>)
        };
        html! {
            <div id={is_own.then(|| format!("{}:about", id(path, row)))} class="about">
                {for self.faults_at(environment, path, row).into_iter().map(remark)}
                if !why.is_empty() { <p class="why">{prose(why)}</p> }
            </div>
        }
    }

    fn rendered(&self, path: &str) -> Option<&str> {
        self.output?.outlines.first()?.values.get(path).map(String::as_str)
    }

    /// A trait's `config` may give the level that an Agent does not set.
    fn log_level_of_a_trait(&self, path: &str) -> Option<&str> {
        let is_set = |layer: &Form| !layer.get(path).is_empty();
        let is_open = path == LOG_LEVEL && !is_set(self.form) && !self.form.environments.values().any(is_set);
        let otherwise = self.effective.inherited(path).map_or("INFO", |(_, text)| text);
        self.rendered(path).filter(|level| is_open && *level != otherwise)
    }

    /// What applies while the field is empty.
    fn placeholder(&self, field: &Field) -> Option<String> {
        let rendered = self.rendered(field.path).filter(|_| field.path == IMAGE || is_amount(field.path));
        let inherited = self.effective.inherited(field.path).map(|(_, text)| text);
        let home = (field.path == NAMESPACE).then_some(&*self.profile.namespace);
        rendered.or(inherited).or(home).or(Some(field.hint).filter(|hint| !hint.is_empty())).map(Into::into)
    }

    /// Where the value of an empty field comes from.
    fn origin(&self, path: &str) -> Html {
        let is_overruled = |text: &str| self.rendered(path).is_some_and(|rendered| is_amount(path) && rendered != text);
        let words = match self.effective.inherited(path) {
            _ if !self.layer().get(path).is_empty() => return html!(),
            _ if path == REPLICAS && !self.effective.get(AUTOSCALE_MAX).is_empty() => "Autoscaling decides this.",
            _ if self.log_level_of_a_trait(path).is_some() => "From a trait of the profile.",
            Some((Inherited::Defaults, text)) if is_overruled(text) => "From a trait of the profile.",
            Some((from, _)) => from.in_words(),
            None => return html!(),
        };
        html!(<p class="origin">{prose(words)}</p>)
    }

    fn text(&self, field: &Field) -> Html {
        let Field { path, label, why, section, r#type, .. } = *field;
        let (value, profile, placeholder) = (self.layer().get(path), self.profile, self.placeholder(field));
        let is_half =
            section == Section::Probes || (section == Section::Sizing && matches!(r#type, FieldType::Quantity));
        let words = if path == SCHEDULE { self.effective.schedule_in_words() } else { Vec::new() };
        let toggle = self.edit("with-namespace", |form, _: Event| form.with_namespace = !form.with_namespace);
        html! {
            <div class={classes!("field", is_half.then_some("half"))}>
                <label for={path}>{label}</label>
                <input id={path} value={value.to_owned()} {placeholder} spellcheck="false" autocomplete="off" autocapitalize="off"
                    inputmode={matches!(r#type, FieldType::Number { .. }).then_some("numeric")}
                    list={(path == MODEL).then_some("models")}
                    aria-invalid={self.is_invalid(path, None)}
                    aria-describedby={format!("{path}:about")}
                    onfocusin={self.focus(path, None)}
                    oninput={self.edit(path, move |form, event: InputEvent| form.set(path, &typed(&event)))} />
                if path == MODEL { {suggestions("models".into(), &profile.allowed_models)} }
                {for words.iter().zip(["words", "next-runs"]).map(|(text, class)| html!(<p {class}>{text}</p>))}
                {self.origin(path)}{self.remarks(path, None, why)}
                if path == NAMESPACE && self.form.is_away(profile) {
                    <label class="tick">
                        <input type="checkbox" checked={self.form.with_namespace} onchange={toggle} />
                        {"Also write its Namespace, and what its agents share"}
                    </label>
                }
            </div>
        }
    }

    fn lines(&self, field: &Field) -> Html {
        let Field { path, label, why, examples, .. } = *field;
        // The box shows what it inherits only while it is empty.
        let below = self.effective.inherited(path).filter(|_| !self.layer().get(path).is_empty());
        let relation =
            if matches!(field.r#type, FieldType::Lines) { "It replaces this. " } else { "It is laid over this. " };
        html! {
            <div class="field">
                <label for={path}>{label}</label>
                <textarea id={path} rows="2" value={self.layer().get(path).to_owned()} placeholder={self.placeholder(field).unwrap_or(examples[0].into())} spellcheck="false"
                    aria-invalid={self.is_invalid(path, None)} aria-describedby={format!("{path}:about")}
                    onfocusin={self.focus(path, None)}
                    oninput={self.edit(path, move |form, event: InputEvent| form.set(path, &typed(&event)))} />
                if let Some((from, text)) = below {
                    <p class="origin">{relation}{prose(from.in_words())}</p><pre class="inherited">{text}</pre>
                }
                {self.origin(path)}{self.remarks(path, None, why)}
            </div>
        }
    }

    fn choice(&self, path: &str, label: &str, why: &str) -> Html {
        let choices = choices::of(path, &self.effective, self.log_level_of_a_trait(path));
        let has_details = choices.iter().any(|choice| !choice.details.is_empty());
        let option = |choice: &Choice| {
            let (at, text) = (path.to_owned(), choice.text().to_owned());
            html! {
                <label class="choice">
                    <input type="radio" name={path.to_owned()} checked={choice.is_chosen(self.layer().get(path))}
                        onchange={self.edit(path, move |form, _| form.set(&at, &text))} />
                    <b>{&choice.name}</b>
                    {for choice.details.iter().map(|detail| html!(<span>{detail}</span>))}
                </label>
            }
        };
        html! {
            <fieldset class="field" id={path.to_owned()} aria-describedby={format!("{path}:about")} onfocusin={self.focus(path, None)}>
                <legend>{label}</legend>
                <div class={if has_details { "cards" } else { "chips" }}>{for choices.iter().map(option)}</div>
                {self.origin(path)}{self.remarks(path, None, why)}
            </fieldset>
        }
    }
}
