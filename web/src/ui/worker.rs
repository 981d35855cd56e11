//! Answers from the worker, for components.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use serde::de::DeserializeOwned;
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::host::CallError;
use crate::jobs::Job;

pub struct Answer<T> {
    pub job: Job,
    pub result: Result<Rc<T>, CallError>,
}

/// The latest answer, which may be to an earlier job. A job starts once it has stood for `patience` milliseconds.
#[hook]
pub fn use_job<T: DeserializeOwned + 'static>(job: Option<Job>, patience: u32) -> Option<Rc<Answer<T>>> {
    let answer = use_state(|| None);
    let setter = answer.setter();
    use_effect_with(job, move |job| {
        let run = |job: Job| async move {
            if let Some(result) = job.run().await.transpose() {
                setter.set(Some(Rc::new(Answer { job, result })));
            }
        };
        let timer = job.clone().map(|job| Timeout::new(patience, move || spawn_local(run(job))));
        move || drop(timer)
    });
    (*answer).clone()
}
