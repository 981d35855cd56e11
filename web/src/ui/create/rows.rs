//! A field that is a list of names and values.

use yew::prelude::*;

use super::field::{Fields, edit_form, focus_soon, id, suggestions};
use crate::form::fields::{CONFIG, FILES, Field, SECRETS, TOOLS};
use crate::form::tool::ToolTexts;
use crate::form::{Form, Inherited};
use crate::store::{Cause, Page};
use crate::ui::widgets::{button, once, prose, typed};

impl Fields<'_> {
    /// A callback for a button that changes the rows of this environment.
    fn act(&self, label: &'static str, change: impl Fn(&mut Form) + 'static) -> Callback<MouseEvent> {
        let environment = self.environment.to_owned();
        once(move || edit_form(Cause::Action(label), |form| change(form.layer_mut(&environment))))
    }

    pub fn rows(&self, field: &Field, columns: [&'static str; 2]) -> Html {
        let (path, rows) = (field.path, self.layer().rows(field.path));
        let add = self.edit(path, move |form, _| {
            focus_soon(id(path, Some(form.rows(path).len())));
            form.rows_mut(path).push(Default::default());
        });
        let inherited = self.effective.inherited_rows(path);
        let is_used =
            |key: &String| rows.iter().chain(inherited.iter().map(|(.., row)| *row)).any(|(_, used)| used == key);
        let synced = if path == SECRETS { &self.profile.secret_keys[..] } else { &[] };
        let offer = |key: &String| {
            let row = (key.to_ascii_uppercase().replace(['-', '.'], "_"), key.clone());
            button(
                "chip",
                &format!("+ {key}"),
                self.act("Added the secret.", move |form| form.rows_mut(path).push(row.clone())),
            )
        };
        html! {
            <fieldset class="field" id={path} aria-describedby={format!("{path}:about")}>
                <legend>{field.label}</legend>
                {for inherited.iter().map(|&(from, position, row)| self.inherited_row(field, from, position, row))}
                {for (0..rows.len()).map(|row| self.row(field, columns, row))}
                <div class="chips">
                    <button type="button" class="chip" id={format!("{path}:add")} aria-label={format!("Add to {}", field.label)} onclick={add}>
                        {"+ Add"}
                    </button>
                    {for synced.iter().filter(|key| !is_used(key)).map(offer)}
                </div>
                if path == SECRETS { {suggestions("secret-keys".into(), synced)} }
                {self.remarks(path, None, field.why)}
            </fieldset>
        }
    }

    /// A row that holds here and is written elsewhere.
    fn inherited_row(&self, field: &Field, from: Inherited, position: usize, row: &(String, String)) -> Html {
        let (path, copy, (key, value)) = (field.path, row.clone(), row.clone());
        let value = if path == TOOLS { ToolTexts::of_row(&value).in_short() } else { value };
        let label = |column| format!("{} {}, inherited: {column}", field.label, position + 1);
        let set_here = self.act("Copied the row. Its value here is now independent.", move |form| {
            focus_soon(id(path, Some(form.rows(path).len())));
            form.rows_mut(path).push(copy.clone());
        });
        html! {
            <div class="row inherited">
                <input readonly=true value={key} aria-label={label("name")} /><textarea rows="1" readonly=true {value} aria-label={label("value")} />
                {button("quiet small", "Override", set_here)}
                <p class="origin">{prose(from.in_words())}</p>
                if from == Inherited::Shared { {self.remarks_in("", path, Some(position), "")}{self.move_button("", path, position)} }
            </div>
        }
    }

    /// For a row of config that holds a secret.
    fn move_button(&self, environment: &str, path: &str, row: usize) -> Option<Html> {
        let fault =
            self.faults_at(environment, path, Some(row)).into_iter().find(|it| self.form.belongs_in_store(it))?;
        let (environment, variable) = (environment.to_owned(), self.form.key_of(fault)?.to_owned());
        let onclick = once(move || {
            let mut place = Default::default();
            edit_form(Cause::Action("The value is gone from the form. Store it under the key shown."), |form| {
                place = form.move_to_store(&environment, &variable);
            });
            Page::Create.show(&place.0);
            focus_soon(id(SECRETS, Some(place.1)));
        });
        Some(button("primary small", &format!("Make it a {} reference", self.profile.secret_store_caption()), onclick))
    }

    fn row(&self, field: &Field, columns: [&'static str; 2], row: usize) -> Html {
        let path = field.path;
        let (key, value) = self.layer().rows(path)[row].clone();
        let store = self.profile.secret_store_caption();
        let columns = [columns[0].into(), if path == SECRETS { format!("{store} key") } else { columns[1].into() }];
        let [key_label, value_label] =
            columns.each_ref().map(|column| format!("{} {}: {column}", field.label, row + 1));
        let (invalid, about) = (self.is_invalid(path, Some(row)), format!("{}:about", id(path, Some(row))));
        let write = |is_key| {
            self.edit(&format!("{path}:{row}:{is_key}"), move |form, event: InputEvent| {
                if let Some((key, value)) = form.rows_mut(path).get_mut(row) {
                    *(if is_key { key } else { value }) = typed(&event);
                }
            })
        };
        let remove = self.act("Removed the row.", move |form| {
            let rows = form.rows_mut(path);
            rows.drain(row.min(rows.len())..rows.len().min(row + 1));
            focus_soon(format!("{path}:add"));
        });
        html! {
            <div class={classes!("row", (path == FILES).then_some("long"), (path == TOOLS).then_some("tool"))} onfocusin={self.focus(path, Some(row))}>
                <input id={id(path, Some(row))} value={key} placeholder={columns[0].clone()} spellcheck="false" autocomplete="off"
                    aria-label={key_label} aria-invalid={invalid.clone()} aria-describedby={about.clone()} oninput={write(true)} />
                if path == TOOLS {
                    {self.tool_inputs(row)}
                } else if [CONFIG, FILES, "spec.podAnnotations", "metadata.annotations"].contains(&path) {
                    <textarea rows="1" {value} placeholder={columns[1].clone()} spellcheck="false"
                        aria-label={value_label} aria-invalid={invalid} aria-describedby={about} oninput={write(false)} />
                } else {
                    <input {value} placeholder={columns[1].clone()} spellcheck="false" autocomplete="off"
                        list={(path == SECRETS).then_some("secret-keys")}
                        aria-label={value_label} aria-invalid={invalid} aria-describedby={about} oninput={write(false)} />
                }
                <button type="button" class="quiet" aria-label={format!("Remove {} {}", field.label, row + 1)} onclick={remove}>{"×"}</button>
                {self.remarks(path, Some(row), "")}
                {self.move_button(self.environment, path, row)}
            </div>
        }
    }
}
