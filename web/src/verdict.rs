//! The verdict on files: made here as `plimsoll check --no-build` would, or read from a report of the command's.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use plimsoll_core::outline::Outline;
use plimsoll_core::outline::outlines_in;
use plimsoll_core::session::{Cache, Session, SessionOptions};
use plimsoll_core::store::{Layout, ProfileChoice, ProfileError, is_profile};
use plimsoll_core::verdict::Roster;
use plimsoll_core::{AgentName, PassedOver, Profile, Report};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::check_options;
use crate::files::{File, Files, Reading};
use crate::note::{Note, Notes};
use crate::ui::count;

/// Its first fields are those of the command's JSON.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    pub findings: Notes,
    pub agents: Vec<AgentName>,
    /// For each finding, the positions of the agents that it holds for.
    #[serde(default)]
    owners: Vec<Vec<usize>>,
    #[serde(default)]
    pub targets: Vec<Target>,
    #[serde(default)]
    pub waived: usize,
    #[serde(default)]
    pub baselined: usize,
    #[serde(default)]
    pub outlines: Vec<Outline>,
    #[serde(default)]
    pub remarks: Vec<String>,
    /// The files of which only a target's build could tell.
    #[serde(default)]
    pub unbuilt: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub status: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("it is from another version of plimsoll")]
    OtherVersion,
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
}

/// One agent in one place, with what was found of it.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub agent: AgentName,
    pub outline: Option<Outline>,
    pub notes: Vec<Rc<Note>>,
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

/// `profile` governs the files that have none above them, and the levels of `fixed_rules` are the standard's.
pub fn open(files: &Files, profile: &Profile, fixed_rules: &'static [&'static str]) -> Rc<Session> {
    let (profile, cache) = (ProfileChoice::Nearest(Arc::new(profile.clone())), CACHE.with(Cache::clone));
    let options = SessionOptions {
        check: check_options(),
        profile,
        fixed_rules,
        cache: cache.clone(),
        ..SessionOptions::default()
    };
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
    pub fn of(files: &Files, profile: &Profile, with_outlines: bool) -> Self {
        let session = open(files, profile, &[]);
        let verdict = match session.check() {
            Ok(verdict) => verdict,
            Err(error) => return Self { findings: notes_on(&error), ..Self::default() },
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
            outlines: if with_outlines { outlines_in(&session) } else { Vec::new() },
            remarks: remarks(&report, files),
            unbuilt: verdict.unbuilt(),
            waived: report.waived,
            baselined: 0,
            agents: report.agents,
        }
    }

    pub fn is_report(text: &str) -> bool {
        serde_json::from_str::<Value>(text).is_ok_and(|json| json["findings"].is_array() && json["version"].is_u64())
    }

    pub fn from_report(text: &str) -> Result<Self, ReportError> {
        let json: Value = serde_json::from_str(text)?;
        if json["version"] != 1 {
            return Err(ReportError::OtherVersion);
        }
        let checked: Self = Self::deserialize(&json)?;
        let roster = Roster::new(&checked.agents);
        let owners = |(note, stored): (&Rc<Note>, &Value)| {
            Vec::deserialize(&stored["agents"])
                .unwrap_or_else(|_| roster.owners(note.agent.as_deref().unwrap_or_default(), &note.file, &note.targets))
        };
        let owners =
            checked.findings.iter().zip(json["findings"].as_array().into_iter().flatten()).map(owners).collect();
        Ok(Self { owners, ..checked })
    }

    /// Whether an agent or a finding lies in one of these files.
    pub fn names_any(&self, files: &[File]) -> bool {
        let of_agents = self.agents.iter().map(|agent| agent.file.as_str());
        let named: HashSet<_> = of_agents.chain(self.findings.iter().map(|note| note.file.as_str())).collect();
        files.iter().any(|file| named.contains(file.name.as_str()) || named.contains(file.name_below_top()))
    }

    /// Such as "3 agents and 1 pipeline". A pipeline is no agent.
    /// One whose target was not built has not been checked, and does not count.
    pub fn census(&self) -> String {
        let agents: Vec<_> = self.agents.iter().filter(|agent| !self.unbuilt.contains(&agent.file)).collect();
        let pipelines = agents.iter().filter(|agent| agent.kind == "Pipeline").count();
        match (agents.len() - pipelines, pipelines) {
            (agents, 0) => count(agents, "agent"),
            (0, pipelines) => count(pipelines, "pipeline"),
            (agents, pipelines) => format!("{} and {}", count(agents, "agent"), count(pipelines, "pipeline")),
        }
    }

    pub fn rows(&self) -> Vec<Row> {
        let outlines: HashMap<_, _> =
            self.outlines.iter().map(|outline| ((&outline.file, &outline.name), outline)).collect();
        let row = |agent: &AgentName| Row {
            agent: agent.clone(),
            outline: outlines.get(&(&agent.file, &agent.name)).map(|&outline| outline.clone()),
            notes: Vec::new(),
            is_unbuilt: self.unbuilt.contains(&agent.file),
        };
        let mut rows: Vec<_> = self.agents.iter().map(row).collect();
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
fn remarks(report: &Report, files: &Files) -> Vec<String> {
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
        remarks.push(format!("Passed over {}{more} ({reason}): {}.", names.join(", "), reason.advice()));
    }
    remarks
}
