//! The agents among the files: as a table, and one at a time as a diagram.

use std::rc::Rc;

use yew::prelude::*;

use crate::files::folder_of;
use crate::form::fields::ENVIRONMENT;
use crate::note::{Note, Notes, worst};
use crate::ui::diagram::diagrams;
use crate::ui::notes::{NoteList, badges};
use crate::ui::widgets::{Select, button, count, empty, matches, on, search_box, show_more};
use crate::verdict::{Checked, Row};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub checked: Rc<Checked>,
    pub onreveal: Callback<Rc<Note>>,
    /// That of the file in the editor.
    #[prop_or_default]
    pub folder: String,
}

fn environment(row: &Row) -> &str {
    row.outlines.first().and_then(|outline| outline.values.get(ENVIRONMENT)).map_or("", String::as_str)
}

/// What no agent's row or diagram shows, so that a clean one is not taken for a pass.
fn unowned(Props { checked, onreveal, .. }: &Props) -> Html {
    let notes = checked.unowned();
    html! {
        if !notes.is_empty() {
            <details class={classes!("callout", "unowned", worst(notes.iter()))} open={notes.len() <= 3}>
                <summary>{count(notes.len(), "finding")}{" outside any agent. An agent, or a part of one, may be missing here."}</summary>
                <NoteList {notes} onreveal={onreveal.clone()} />
            </details>
        }
    }
}

#[component]
pub fn Agents(props: &Props) -> Html {
    let (query, shown) = (use_state(String::new), use_state(|| 100));
    let rows = use_memo(props.checked.clone(), |checked| checked.rows());
    if rows.is_empty() {
        return html!(<>{unowned(props)}{empty("No agent found", "Findings lists what was skipped, and why.")}</>);
    }
    let is_wanted =
        |row: &&Row| matches(&[&row.agent.name, &row.agent.namespace, environment(row), row.place()].join(" "), &query);
    let wanted: Vec<_> = rows.iter().filter(is_wanted).collect();
    let has_environments = rows.iter().any(|row| !environment(row).is_empty());
    let line = |row: &&Row| {
        let start = Rc::new(Note::error(&row.agent.file, String::new()));
        html! {
            <tr>
                <th scope="row">
                    {&row.agent.name}<span class="help">{format!(" {} in {}", row.agent.kind, row.agent.namespace)}</span>
                    {button("place", row.place(), props.onreveal.reform(move |_| start.clone()))}
                </th>
                if has_environments { <td>{environment(row)}</td> }
                <td><div class="chips">
                    if row.is_unbuilt { <span class="badge warning">{"not checked"}</span> } else if !row.beside.is_empty() { <span class="badge warning">{"not all checked"}</span> } else if row.notes.is_empty() { {"none"} }
                    {badges(&row.notes)}
                </div></td>
            </tr>
        }
    };
    html! {
        <>
            {unowned(props)}
            <div class="filter">{search_box("Find an agent", &query)}</div>
            <table class="agents">
                <thead><tr><th>{"Agent"}</th>if has_environments { <th>{"Environment"}</th> }<th>{"Findings"}</th></tr></thead>
                <tbody>{for wanted.iter().take(*shown).map(line)}</tbody>
            </table>
            {show_more(wanted.len(), &shown)}
        </>
    }
}

/// Draws the agent that was picked, or else one beside the file in the editor.
#[component]
pub fn Diagrams(props: &Props) -> Html {
    let (rows, folder) = (use_memo(props.checked.clone(), |checked| checked.rows()), props.folder.clone());
    // By name, since an edit may move it in the list.
    let picked = use_state(|| None::<(String, String)>);
    let options: Vec<_> = rows.iter().map(|row| format!("{} in {}", row.agent.name, row.place())).collect();
    let here = picked
        .as_ref()
        .filter(|(then, _)| *then == folder)
        .and_then(|(_, name)| options.iter().position(|it| it == name));
    let chosen = here.or_else(|| rows.iter().position(|row| folder_of(&row.agent.file) == folder)).unwrap_or(0);
    let Some(row) = rows.get(chosen) else {
        return html!(<>{unowned(props)}{empty("No agent to draw", "Findings lists what was skipped, and why.")}</>);
    };
    let names = options.clone();
    let onchange = on(move |at: usize| picked.set(Some((folder.clone(), names[at].clone()))));
    html! {
        <>
            {unowned(props)}
            <div class="padded">
                if rows.len() > 1 { <Select label="Agent to draw" {options} {chosen} {onchange} /> }
                if row.is_unbuilt { <p class="callout warning">{"This is the agent as it is written. A target changes it, and was not checked."}</p> }
                if row.outlines.is_empty() { {empty("Nothing to draw", "Its workload is not in these files, or its Agent has errors.")} }
                {for diagrams(row)}
            </div>
            <NoteList notes={Notes::from(&row.notes[..])} onreveal={props.onreveal.clone()} />
        </>
    }
}
