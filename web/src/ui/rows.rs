//! A field that is a list of names and values.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use yew::prelude::*;

use super::field::{Fields, id, suggestions};
use super::widgets::{button, typed};
use crate::form::fields::{CONFIG, Field, SECRETS};
use crate::host;

/// Once the row has been drawn.
fn focus_soon(id: String) {
    Timeout::new(0, move || host::focus_field(&id)).forget();
}

impl Fields<'_> {
    pub fn rows(&self, field: &Field, columns: [&'static str; 2]) -> Html {
        let (path, rows) = (field.path, self.form.rows(field.path));
        let add = self.edit(move |form, _| {
            focus_soon(id(path, Some(form.rows(path).len())));
            form.rows_mut(path).push(Default::default());
        });
        let synced = if path == SECRETS { &self.env.profile.secret_keys[..] } else { &[] };
        let offer = |key: &String| {
            let row = (key.to_ascii_uppercase().replace(['-', '.'], "_"), key.clone());
            button("chip", &format!("+ {key}"), self.edit(move |form, _| form.rows_mut(path).push(row.clone())))
        };
        html! {
            <fieldset class="field" id={path} aria-describedby={format!("{path}:about")}>
                <legend>{field.label}</legend>
                {for (0..rows.len()).map(|row| self.row(field, columns, row))}
                <div class="chips">
                    <button type="button" class="chip" id={format!("{path}:add")} aria-label={format!("Add to {}", field.label)} onclick={add}>
                        {"+ Add"}
                    </button>
                    {for synced.iter().filter(|key| rows.iter().all(|(_, used)| used != *key)).map(offer)}
                </div>
                if path == SECRETS { {suggestions("secret-keys".into(), synced)} }
                {self.remarks(path, None, field.why)}
            </fieldset>
        }
    }

    fn row(&self, field: &Field, columns: [&'static str; 2], row: usize) -> Html {
        let (path, faults) = (field.path, self.faults_at(field.path, Some(row)));
        let (key, value) = self.form.rows(path)[row].clone();
        let [key_label, value_label] = columns.map(|column| format!("{} {}: {column}", field.label, row + 1));
        let (invalid, about) = ((!faults.is_empty()).to_string(), format!("{}:about", id(path, Some(row))));
        let write = |is_key| {
            self.edit(move |form, event: InputEvent| {
                if let Some((key, value)) = form.rows_mut(path).get_mut(row) {
                    *(if is_key { key } else { value }) = typed(&event);
                }
            })
        };
        let remove = self.env.on(move |state, _| {
            let rows = Rc::make_mut(&mut state.replace("Removed the row.").form).rows_mut(path);
            rows.drain(row.min(rows.len())..rows.len().min(row + 1));
            focus_soon(format!("{path}:add"));
        });
        let to_vault = self.env.on(move |state, _| {
            let text = "The value is gone from the form. Store it in Key Vault under the key shown.";
            let form = Rc::make_mut(&mut state.replace(text).form);
            form.move_to_vault(row);
            focus_soon(id(SECRETS, form.rows(SECRETS).len().checked_sub(1)));
        });
        html! {
            <div class="row" onfocusin={self.focus(path, Some(row))}>
                <input id={id(path, Some(row))} value={key} placeholder={columns[0]} spellcheck="false" autocomplete="off"
                    aria-label={key_label} aria-invalid={invalid.clone()} aria-describedby={about.clone()} oninput={write(true)} />
                if path == CONFIG || path == "metadata.annotations" {
                    <textarea rows="1" {value} placeholder={columns[1]} spellcheck="false"
                        aria-label={value_label} aria-invalid={invalid} aria-describedby={about} oninput={write(false)} />
                } else {
                    <input {value} placeholder={columns[1]} spellcheck="false" autocomplete="off"
                        list={(path == SECRETS).then_some("secret-keys")}
                        aria-label={value_label} aria-invalid={invalid} aria-describedby={about} oninput={write(false)} />
                }
                <button type="button" class="quiet" aria-label={format!("Remove {} {}", field.label, row + 1)} onclick={remove}>{"×"}</button>
                {self.remarks(path, Some(row), "")}
                if faults.iter().any(|fault| fault.is_secret) { {button("primary small", "Make it a Key Vault reference", to_vault)} }
            </div>
        }
    }
}
