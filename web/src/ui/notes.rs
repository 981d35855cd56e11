//! A list of findings, and its summary.

use std::rc::Rc;

use yew::prelude::*;

use super::widgets::{button, count, prose};
use crate::jobs::Note;

/// Drawing thousands at once would freeze the page.
const PAGE: usize = 50;

pub fn summary(notes: &[Note]) -> Html {
    let badge = |severity: &'static str| {
        let found = notes.iter().filter(|note| note.severity == severity).count();
        (found > 0).then(|| html!(<span class={classes!("badge", severity)}>{count(found, severity)}</span>))
    };
    html! {
        <>
            if notes.iter().all(|note| note.severity == "info") { <span class="badge ok">{"Meets the standard"}</span> }
            {for ["error", "warning", "info"].into_iter().filter_map(badge)}
        </>
    }
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notes: Rc<[Note]>,
    #[prop_or_default]
    pub onreveal: Option<Callback<Note>>,
    /// Gets the note's position.
    #[prop_or_default]
    pub onfix: Option<Callback<usize>>,
}

#[component]
pub fn Notes(props: &Props) -> Html {
    let shown = use_state(|| PAGE);
    let item = |(index, note): (usize, &Note)| {
        let (place, target) = (format!("{}:{}:{}", note.file, note.start.0, note.start.1), note.clone());
        html! {
            <li class={classes!("note", &note.severity)}>
                <div class="line">
                    <span class="severity">{&note.severity}</span>
                    if let Some(rule) = &note.rule {
                        <a class="rule" href={format!("docs/rules/{rule}.html")} target="_blank">{rule}</a>
                    }
                    if let Some(reveal) = &props.onreveal {
                        {button("place", &place, reveal.reform(move |_| target.clone()))}
                    }
                    if let (Some(is_safe), Some(fix)) = (note.fix, &props.onfix) {
                        {button("small", if is_safe { "Fix" } else { "Fix (unsafe)" }, fix.reform(move |_| index))}
                    }
                </div>
                <p class="message">{prose(&note.message)}</p>
                if !note.help.is_empty() { <p class="help">{prose(&note.help)}</p> }
            </li>
        }
    };
    let (left, more) = (props.notes.len().saturating_sub(*shown), shown.clone());
    html! {
        <>
            <ul class="notes" aria-label="Findings">{for props.notes.iter().enumerate().take(*shown).map(item)}</ul>
            if left > 0 {
                {button("more", &format!("Show more ({left} left)"), Callback::from(move |_| more.set(*more + 4 * PAGE)))}
            }
        </>
    }
}
