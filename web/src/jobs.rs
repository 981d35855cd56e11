//! Work on the user's files that may take long. It is done in a worker, and crosses over as JSON.

use std::rc::Rc;

use plimsoll_core::fix::{FixSelection, repair};
use plimsoll_core::import::{GAP_RULES, import_from, not_imported};
use plimsoll_core::session::Session;
use plimsoll_core::verdict::Verdict;
use plimsoll_core::{Finding, Imported, LeftOut};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::admission::Cluster;
use crate::files::{Files, folder_of};
use crate::form::Form;
use crate::host::CallError;
use crate::note::Note;
use crate::profile::parse_profile;
use crate::verdict::{self, Checked};
use crate::{diff, host};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub files: Files,
    pub profile: Rc<str>,
    pub task: Task,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Gives [`Checked`].
    Check { with_outlines: bool },
    /// Gives [`Proposal`].
    Fix { only: Option<Rc<Note>>, allow_unsafe: bool },
    /// Gives a list of [`Candidate`]: the agents in this folder, or else in any.
    Import { folder: String },
    /// Gives a list of [`Cluster`].
    Apply,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub applied: usize,
    pub changes: Vec<Change>,
    pub withheld: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub text: Rc<str>,
    pub hunks: Vec<Vec<diff::Line>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub form: Rc<Form>,
    pub file: String,
    pub left_out: Vec<String>,
    pub to_fill_in: Vec<String>,
}

impl Job {
    /// `None` if a later check made this one pointless.
    pub async fn run<T: DeserializeOwned>(&self) -> Result<Option<T>, CallError> {
        let job = serde_json::to_string(self)?;
        let answer = host::run_in_worker(&job, matches!(self.task, Task::Check { .. })).await?;
        Ok(answer.as_string().map(|json| serde_json::from_str(&json)).transpose()?)
    }
}

/// The worker's side of `Job::run`.
pub fn work(job: &str) -> Result<String, JsError> {
    let Job { files, profile, task } = serde_json::from_str(job)?;
    let profile = parse_profile(&profile)?;
    let open = |fixed_rules| {
        let session = verdict::open(&files, &profile, fixed_rules);
        let refuse = |file: &str| JsError::new(&format!("the profile {file} is not valid"));
        session.judge().map(|verdict| (session.clone(), verdict)).map_err(|error| refuse(error.file()))
    };
    let answer = match task {
        Task::Check { with_outlines } => serde_json::to_string(&Checked::of(&files, &profile, with_outlines)),
        Task::Fix { only, allow_unsafe } => {
            serde_json::to_string(&proposal(&open(&[])?.1, only.as_deref(), allow_unsafe)?)
        }
        Task::Import { folder } => {
            let (session, verdict) = open(GAP_RULES)?;
            serde_json::to_string(&candidates(&session, &verdict, &folder, &files))
        }
        Task::Apply => serde_json::to_string(&Cluster::all(&open(&[])?.0, &files)),
    };
    Ok(answer?)
}

fn proposal(verdict: &Verdict, only: Option<&Note>, allow_unsafe: bool) -> Result<Proposal, JsError> {
    // This verdict has not tried its fixes, so it may offer others than the note's did.
    let find = |note: &Note| {
        let is_it = |finding: &Finding| Note { fix: note.fix.clone(), ..Note::from(finding) } == *note;
        let found = verdict.report().findings.into_iter().find(is_it);
        found.ok_or_else(|| JsError::new("The files have changed, and no longer have that finding there."))
    };
    let fixed =
        repair(verdict, &FixSelection { allow_unsafe, only: only.map(find).transpose()?, ..FixSelection::default() });
    let changes = fixed.changed.iter().map(|file| Change {
        name: file.source.name.clone(),
        text: file.text.as_str().into(),
        hunks: diff::hunks(&file.source.text, &file.text),
    });
    let withheld = fixed.withheld.iter().map(|held| format!("`{}` was left: {}.", held.finding.rule, held.reason));
    Ok(Proposal { applied: fixed.applied, changes: changes.collect(), withheld: withheld.collect() })
}

fn candidates(session: &Session, verdict: &Verdict, folder: &str, files: &Files) -> Vec<Candidate> {
    let unread = not_imported(verdict).findings.into_iter().map(|finding| Rc::new(Note::from(&finding)));
    let unread: Vec<_> = verdict::unopened(files).chain(unread).collect();
    let in_folder = Some(import_from(session, &|name| folder_of(name) == folder)).filter(|found| !found.is_empty());
    let imported = in_folder.unwrap_or_else(|| import_from(session, &|_| true));
    imported.iter().map(|imported| candidate(imported, &unread)).collect()
}

fn candidate(imported: &Imported, unread: &[Rc<Note>]) -> Candidate {
    let fields = imported.left_out.iter().map(|LeftOut { kind, path, reason, location: at, .. }| {
        format!("{kind} `{path}`: {reason} ({}:{})", at.file, at.line)
    });
    let objects = imported.beside.iter().map(|(object, at)| {
        format!("{} `{}`: the form does not make this object ({}:{})", object.kind, object.name, at.file, at.line)
    });
    let unread = unread.iter().filter(|note| folder_of(&note.file) == folder_of(&imported.file));
    let unread = unread.map(|note| format!("What could not be read: {} ({}:{})", note.message, note.file, note.line));
    Candidate {
        form: Form::of(&imported.agent).into(),
        file: imported.file.clone(),
        left_out: fields.chain(objects).chain(unread).collect(),
        to_fill_in: imported.problems.iter().map(ToString::to_string).collect(),
    }
}
