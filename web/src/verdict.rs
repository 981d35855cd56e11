//! The verdict on files: made here as `plimsoll check --no-build` would, or read from a report of the command's.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use plimsoll_core::outline::{Outline, outlines_of};
use plimsoll_core::session::{Cache, Session, SessionOptions};
use plimsoll_core::store::{Layout, ProfileChoice, ProfileError, is_profile};
use plimsoll_core::verdict::census;
use plimsoll_core::{AgentName, PassedOver, Profile, Reason, Report};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::api::check_options;
use crate::files::{Files, Reading, folder_of};
use crate::note::{Note, Notes};
use crate::report::is_report;

/// Its first fields are those of the command's JSON.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    pub findings: Notes,
    pub agents: Vec<AgentName>,
    /// For each finding, the positions of the agents that it holds for.
    #[serde(default)]
    pub owners: Vec<Vec<usize>>,
    #[serde(default)]
    pub targets: Vec<Target>,
    #[serde(default)]
    pub waived: usize,
    #[serde(default)]
    pub baselined: usize,
    /// For each agent, if they were asked for.
    #[serde(default)]
    pub outlines: Vec<Vec<Outline>>,
    #[serde(default)]
    pub remarks: Vec<String>,
    /// The files of which only a target's build could tell.
    #[serde(default)]
    pub unbuilt: Vec<String>,
    /// The files that are reports of the command's.
    #[serde(default)]
    pub reports: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub status: String,
}

/// How much is worked out. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// With the fixes that the rules propose, untried.
    Findings,
    /// Only those that hold when they are tried.
    Fixes,
    Outlines,
}

/// One agent in one place, with what was found of it.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub agent: AgentName,
    /// Several for a Pipeline, and none where no workload is in sight.
    pub outlines: Vec<Outline>,
    pub notes: Vec<Rc<Note>>,
    /// Those in its folder that are no agent's. What could not be read there may be this one's.
    pub beside: Vec<Rc<Note>>,
    /// Its target was not built, so having no findings means nothing.
    pub is_unbuilt: bool,
}

impl Row {
    /// What tells it from an agent of the same name.
    pub fn place(&self) -> &str {
        self.agent.target.as_ref().unwrap_or(&self.agent.file)
    }
}

thread_local! {
    static CACHE: Cache = Cache::default();
    /// While it lives, the next session finds the trees of the files that have not changed.
    static LAST_SESSION: RefCell<Option<Rc<Session>>> = const { RefCell::new(None) };
}

/// The page's profile governs the files that have none above them.
pub fn options_under(profile: &Profile) -> SessionOptions {
    let profile = ProfileChoice::Nearest(Arc::new(profile.clone()));
    SessionOptions { check: check_options(), profile, cache: CACHE.with(Cache::clone), ..SessionOptions::default() }
}

pub fn open(files: &Files, options: SessionOptions) -> Rc<Session> {
    let cache = options.cache.clone();
    let sources = files.iter().filter_map(|file| file.source()).collect();
    let session = Rc::new(Session::in_memory(sources, Layout::Repositories, options));
    LAST_SESSION.set(Some(session.clone()));
    cache.forget_unused();
    session
}

/// An error for each file that the browser could not read.
pub fn unopened(files: &Files) -> impl Iterator<Item = Rc<Note>> {
    files.iter().filter_map(|file| {
        let Some(Reading::Failed(reason)) = &file.reading else { return None };
        let help = "open it again, close it, or run `plimsoll check`".into();
        Some(Rc::new(Note {
            help,
            ..Note::error(&file.name, format!("this could not be opened, so it was not checked: {reason}"))
        }))
    })
}

impl Checked {
    pub fn of(files: &Files, options: SessionOptions, detail: Detail) -> Self {
        let session = open(files, options);
        let verdict = match if detail == Detail::Findings { session.judge() } else { session.check() } {
            Ok(verdict) => verdict,
            Err(error) => {
                let findings = notes_on(&error);
                return Self { owners: vec![Vec::new(); findings.len()], findings, ..Self::default() };
            }
        };
        let (report, unopened): (_, Vec<_>) = (verdict.report(), unopened(files).collect());
        Self {
            owners: unopened
                .iter()
                .map(|_| Vec::new())
                .chain(report.findings.iter().map(|it| it.agents.clone()))
                .collect(),
            findings: unopened
                .into_iter()
                .chain(report.findings.iter().map(|finding| Rc::new(finding.into())))
                .collect(),
            targets: serde_json::from_value(json!(report.targets)).unwrap_or_default(),
            outlines: if detail == Detail::Outlines { outlines_of(&verdict) } else { Vec::new() },
            remarks: remarks(&verdict, &report, files),
            unbuilt: verdict.unbuilt(),
            reports: files
                .iter()
                .filter(|it| it.name.ends_with(".json") && is_report(&it.text))
                .map(|it| it.name.clone())
                .collect(),
            waived: report.waived,
            baselined: 0,
            agents: report.agents,
        }
    }

    /// The words before "checked". An agent whose target was not built does not count, as in "3 agents found, 2".
    pub fn census(&self) -> String {
        let checked = self.agents.iter().filter(|agent| !self.unbuilt.contains(&agent.file)).count();
        if checked == self.agents.len() {
            census(&self.agents)
        } else {
            format!("{} found, {checked}", census(&self.agents))
        }
    }

    /// The errors and warnings that are no agent's, such as a file that cannot be read. An agent may be missing for them.
    pub fn unowned(&self) -> Notes {
        let notes = self
            .findings
            .iter()
            .zip(&self.owners)
            .filter(|(note, owners)| owners.is_empty() && note.severity != "info");
        notes.map(|(note, _)| note.clone()).collect()
    }

    pub fn rows(&self) -> Vec<Row> {
        let unowned = self.unowned();
        let row = |(position, agent): (usize, &AgentName)| Row {
            agent: agent.clone(),
            outlines: self.outlines.get(position).cloned().unwrap_or_default(),
            notes: Vec::new(),
            beside: unowned.iter().filter(|note| folder_of(&note.file) == folder_of(&agent.file)).cloned().collect(),
            is_unbuilt: self.unbuilt.contains(&agent.file),
        };
        let mut rows: Vec<_> = self.agents.iter().enumerate().map(row).collect();
        for (note, owners) in self.findings.iter().zip(&self.owners) {
            for &owner in owners.iter().filter(|owner| **owner < self.agents.len()) {
                rows[owner].notes.push(note.clone());
            }
        }
        rows
    }
}

fn notes_on(error: &ProfileError) -> Notes {
    match error {
        ProfileError::Invalid { file, problems } => Note::of_problems(problems, &file.name),
        ProfileError::Unreadable { name, .. } => [Rc::new(Note::error(name, error.to_string()))].into(),
    }
}

/// One sentence for each profile among the files, and for each reason to pass something over.
fn remarks(verdict: &plimsoll_core::verdict::Verdict, report: &Report, files: &Files) -> Vec<String> {
    const NAMED: usize = 3;
    let is_written = |passed: &&PassedOver| files.get(&passed.file).is_some_and(|file| !file.text.trim().is_empty());
    let (mut remarks, mut by_reason) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for PassedOver { file, object, reason, .. } in report.passed_over.iter().filter(is_written) {
        if is_profile(file) {
            remarks.push(format!("`{file}` is the profile of the files in and below its folder."));
        } else {
            let what = object.as_ref().map_or(file.clone(), |object| format!("{} {}", object.kind, object.name));
            by_reason.entry(*reason).or_default().push(what);
        }
    }
    for (reason, mut names) in by_reason {
        let rest = names.split_off(NAMED.min(names.len()));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        // The page has no `--all`.
        let advice = match verdict.how_to_mark_agents() {
            Some(marking) if reason == Reason::NotAnAgent => format!("to have workloads checked, {marking}"),
            _ => reason.advice().into(),
        };
        remarks.push(format!("Skipped {}{more} ({reason}): {advice}.", names.join(", ")));
    }
    remarks
}
