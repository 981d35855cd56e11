//! The page. Components show state and report events; what either means is decided elsewhere.

mod admission;
mod app;
mod check;
mod code;
mod create;
mod diagram;
mod editor;
mod field;
mod files;
mod graph;
mod notes;
mod pipeline;
mod profile;
mod results;
mod review;
mod rows;
mod share;
mod widgets;

use std::rc::Rc;

pub use app::{App, AppProps};
use plimsoll_core::Profile;
use yew::prelude::*;

use crate::state::State;

/// What every component may need.
#[derive(Clone, PartialEq)]
struct Env {
    dispatcher: UseReducerDispatcher<State>,
    /// The profile in force, which is always valid.
    profile: Rc<Profile>,
    profile_text: Rc<str>,
}

impl Env {
    fn change(&self, change: impl FnOnce(&mut State) + 'static) {
        self.dispatcher.dispatch(Box::new(change));
    }

    /// A callback that changes the state.
    fn on<E: 'static>(&self, change: impl Fn(&mut State, E) + 'static) -> Callback<E> {
        let (env, change) = (self.clone(), Rc::new(change));
        Callback::from(move |event| {
            let change = change.clone();
            env.change(move |state| change(state, event));
        })
    }
}

#[hook]
fn use_env() -> Env {
    use_context().expect("App provides it")
}
