//! The page's state, and every way in which it changes.

use std::rc::Rc;

use gloo::utils::window;
use wasm_bindgen::JsValue;
use yew::Reducible;

use crate::draft::Draft;
use crate::share;
use crate::store::Slot;

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub draft: Rc<Draft>,
    /// While a link is open, the user's own draft waits here.
    pub visit: Option<Visit>,
    /// The position of the file in the editor.
    pub file: usize,
    pub toast: Option<Toast>,
    /// Stays until it is dismissed.
    pub alert: Option<String>,
    /// The last attempt to store the draft failed, and the user has been told.
    pub is_unsaved: bool,
}

#[derive(Clone, PartialEq)]
pub struct Visit {
    pub title: String,
    pub own: Rc<Draft>,
}

#[derive(Clone, PartialEq)]
pub struct Toast {
    pub text: String,
    /// The draft before the change that this reports.
    pub undo: Option<Rc<Draft>>,
}

impl Reducible for State {
    type Action = Box<dyn FnOnce(&mut Self)>;

    fn reduce(self: Rc<Self>, action: Self::Action) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        let before = (state.draft.clone(), state.visit.is_some());
        action(&mut state);
        state.file = state.file.min(state.draft.files.len().saturating_sub(1));
        // Here and not after rendering, which a closing tab may never reach. A tab in which nothing changed
        // never overwrites another's work.
        if before != (state.draft.clone(), state.visit.is_some()) {
            state.save();
        }
        state.into()
    }
}

impl State {
    pub fn restore() -> Self {
        let mut state = Self::default();
        match Slot::Own.load() {
            Ok(draft) => state.draft = draft.unwrap_or_default().into(),
            Err(message) => state.alert = Some(message),
        }
        if let Ok(Some(draft)) = Slot::Visit.load() {
            state.start_visit(draft, "what a link opened".into());
        }
        state.follow_link();
        state
    }

    fn save(&mut self) {
        let failure = if self.visit.is_some() { Slot::Visit } else { Slot::Own }.save(&self.draft).err();
        if !std::mem::replace(&mut self.is_unsaved, failure.is_some())
            && let Some(message) = failure
        {
            self.alert = Some(message.into());
        }
    }

    /// Opens what the address's fragment holds, and takes that out of the address so that a reload keeps later edits.
    pub fn follow_link(&mut self) {
        let location = window().location();
        let Some(opened) = share::open(&location.hash().unwrap_or_default()) else { return };
        let address = location.pathname().unwrap_or_default() + &location.search().unwrap_or_default();
        let _ =
            window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&address)));
        match opened {
            Ok((draft, title)) => {
                self.start_visit(draft, title);
                self.save();
            }
            Err(message) => self.alert = Some(message),
        }
    }

    fn start_visit(&mut self, draft: Draft, title: String) {
        let left = std::mem::replace(&mut self.draft, draft.into());
        self.visit = Some(Visit { title, own: self.visit.take().map_or(left, |visit| visit.own) });
        (self.file, self.toast) = (self.draft.files.len() - 1, None);
    }

    pub fn end_visit(&mut self, keep: bool) {
        let Some(visit) = self.visit.take() else { return };
        Slot::Visit.clear();
        let visited = std::mem::replace(&mut self.draft, visit.own);
        self.toast = None;
        if keep {
            let own = self.draft.clone();
            let brings_profile =
                visited.profile.as_ref().is_some_and(|text| !text.is_empty()) && visited.profile != own.profile;
            let with = if brings_profile { ", and its profile has replaced yours" } else { "" };
            self.replace(format!("This is now part of your draft{with}.")).take_from(&visited);
            self.file = if self.draft.files == own.files { 0 } else { self.draft.files.len() - 1 };
        }
    }

    /// For typing. An undo that is on offer would now lose that, so it is withdrawn.
    pub fn edit(&mut self) -> &mut Draft {
        self.toast.take_if(|toast| toast.undo.is_some());
        Rc::make_mut(&mut self.draft)
    }

    /// For a change that overwrites something, and so can be undone.
    pub fn replace(&mut self, text: impl Into<String>) -> &mut Draft {
        self.toast = Some(Toast { text: text.into(), undo: Some(self.draft.clone()) });
        Rc::make_mut(&mut self.draft)
    }

    pub fn undo(&mut self) {
        if let Some(draft) = self.toast.take().and_then(|toast| toast.undo) {
            self.draft = draft;
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.toast = Some(Toast { text: text.into(), undo: None });
    }
}
