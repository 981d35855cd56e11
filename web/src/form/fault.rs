//! Core's problems, each at a field of the form and in the form's words.

use plimsoll_core::{Invalid, Problem, holds_credential};

use super::Form;
use super::fields::{self, CONFIG, ENVIRONMENTS, Field, FieldType, SECRETS, TOOLS, TRAITS};
use super::tool::{self, ToolTexts};

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Empty for a field that all environments share.
    pub environment: String,
    pub path: String,
    /// The position in a list, or among the environments.
    pub row: Option<usize>,
    /// Which of a tool's inputs it is about. Empty for its name, and in any other field.
    pub input: &'static str,
    pub message: String,
    pub kind: FaultKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Invalid,
    Secret,
    /// It is valid, but unlikely to be what was meant.
    Doubt,
    /// A preset made it up.
    StandIn,
}

impl Fault {
    pub fn is_error(&self) -> bool {
        matches!(self.kind, FaultKind::Invalid | FaultKind::Secret)
    }

    pub(super) fn new(environment: &str, path: &str, row: Option<usize>, message: String) -> Self {
        Self { environment: environment.into(), path: path.into(), row, input: "", message, kind: FaultKind::Invalid }
    }

    pub fn is_at(&self, environment: &str, path: &str, row: Option<usize>) -> bool {
        (&*self.environment, &*self.path, self.row) == (environment, path, row)
    }

    /// Whether a later fault may only follow from leaving this one's field out.
    pub(super) fn explains(&self, later: &Self) -> bool {
        let is_same_row = self.row == later.row || self.row.is_none() || later.row.is_none();
        (self.environment.is_empty() || self.environment == later.environment)
            && group_of(&self.path) == group_of(&later.path)
            && is_same_row
    }
}

/// The same for fields that are held to one another, as a request is to its limit.
fn group_of(path: &str) -> String {
    if path.starts_with("spec.autoscale") { "spec.autoscale".into() } else { path.replace(".limits", ".requests") }
}

/// `[0].config.PORT` is "item 1, config, PORT".
fn way_in_words(way: &str) -> String {
    let word = |step: &str| {
        step.parse::<usize>().map_or_else(|_| step.trim_matches('"').into(), |at| format!("item {}", at + 1))
    };
    way.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(word).collect::<Vec<_>>().join(", ")
}

/// The field says where a finding is. The path in the manifests is of use only where no field sets that.
fn without_rendered_path(message: &str) -> &str {
    let Some(rest) = message.strip_prefix("in what it renders to, ") else { return message };
    let of_standard = || Some(rest.strip_prefix("at ")?.split_once(": ")?.1);
    let of_platform = || Some(rest.strip_prefix('`')?.split_once("` ")?.1);
    of_standard().or_else(of_platform).unwrap_or(rest)
}

/// The field at a path, or the first below it.
fn field_at(path: &str) -> Option<&'static Field> {
    let is_below = |field: &&Field| field.path.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
    fields::find(path).or_else(|| fields::all().find(is_below).filter(|_| path.contains('.')))
}

/// Puts the form's labels where a message names an Agent's keys, as in "use `spec.port`" or "set `type: stateful`".
fn in_form_words(message: &str) -> String {
    let label = |code: &str| match code.split_once(": ") {
        Some((key, value)) => Some(format!("{} to “{value}”", fields::find(&format!("spec.{key}"))?.label)),
        None if code == "autoscale" => Some("autoscaling".into()),
        None => Some(format!("the field {}", field_at(code)?.label)),
    };
    let piece = |(index, piece): (usize, &str)| match index % 2 {
        0 => piece.into(),
        _ => label(piece).unwrap_or_else(|| format!("`{piece}`")),
    };
    message.split('`').enumerate().map(piece).collect()
}

impl Form {
    /// The name in a fault's row.
    pub fn key_of(&self, fault: &Fault) -> Option<&str> {
        match &*fault.path {
            ENVIRONMENTS => self.environments.keys().nth(fault.row?).map(String::as_str),
            path => Some(&self.layer(&fault.environment).rows(path).get(fault.row?)?.0),
        }
    }

    /// What a fault's message is about: a row's name unless that is a secret, or else the field's label.
    pub fn subject<'a>(&'a self, fault: &'a Fault) -> &'a str {
        let own_trait = fault.path.strip_prefix(TRAITS).and_then(|rest| rest.strip_prefix('.'));
        let label = own_trait.or(fields::find(&fault.path).map(|field| field.label));
        self.key_of(fault).filter(|key| !key.is_empty() && !holds_credential(key)).or(label).unwrap_or("The agent")
    }

    /// Whether moving the fault's row to the secrets would mend it.
    pub fn belongs_in_store(&self, fault: &Fault) -> bool {
        let Some(variable) = self.key_of(fault).filter(|key| fault.path == CONFIG && !holds_credential(key)) else {
            return false;
        };
        let is_listed = self.layer(&fault.environment).rows(SECRETS).iter().any(|(name, _)| name == variable);
        fault.kind == FaultKind::Secret || is_listed
    }

    /// `cause` is the environment that the problems follow from, though they may name a shared field.
    pub(super) fn faults(&self, invalid: Invalid, cause: &str) -> Vec<Fault> {
        invalid.0.into_iter().map(|problem| self.fault(problem, cause)).collect()
    }

    fn fault(&self, problem: Problem, cause: &str) -> Fault {
        let (mut environment, problem) = problem.in_environment().unwrap_or((String::new(), problem));
        let (mut path, mut row, way) = self.layer(&environment).place_of(&problem);
        let message = if path == "spec" { &problem.message } else { without_rendered_path(&problem.message) };
        let input = row.filter(|_| path == TOOLS).map_or("", |row| self.layer(&environment).input_of_tool(row, way));
        let mut message = way.map(|way| way_in_words(way) + ": ").unwrap_or_default() + &in_form_words(message);
        if path == "spec" && !environment.is_empty() {
            (path, row) = (ENVIRONMENTS, self.environments.keys().position(|name| *name == environment));
            environment.clear();
        } else if environment.is_empty() && !cause.is_empty() {
            match row.is_none() && path.starts_with("spec.") {
                true => environment = cause.into(),
                false => message += &format!(" (in `{cause}`)"),
            }
        }
        let is_secret = matches!(problem.rule, Some("config-secret" | "literal-secret"));
        let kind = if is_secret { FaultKind::Secret } else { FaultKind::Invalid };
        Fault { kind, input, ..Fault::new(&environment, path, row, message) }
    }

    /// A problem with a tool as a whole is about its name, unless it has no address yet.
    fn input_of_tool(&self, row: usize, way: Option<&str>) -> &'static str {
        match way.and_then(|way| way.split(['.', '[']).next()) {
            Some(key) => tool::input_of(key),
            None if ToolTexts::of_row(&self.rows(TOOLS)[row].1).get(tool::ADDRESS).is_empty() => tool::ADDRESS,
            None => "",
        }
    }

    /// The field, the row in it, and the way to the problem within a tool, or within a field that is typed as YAML.
    fn place_of<'p>(&self, problem: &'p Problem) -> (&'p str, Option<usize>, Option<&'p str>) {
        let within = |&Field { path, r#type, .. }: &Field| {
            let row = problem.key_in(path).and_then(|wanted| self.rows(path).iter().position(|(key, _)| key == wanted));
            let rest = problem.path.strip_prefix(path).filter(|rest| rest.starts_with(['.', '[']));
            match r#type {
                FieldType::Tools if row.is_none() => {
                    let (name, way) = rest?.get(1..)?.split_once('.').unwrap_or_default();
                    let row = self.rows(path).iter().position(|(key, _)| key == name && !key.is_empty());
                    Some((path, row, row.and(Some(way)).or(rest)))
                }
                FieldType::Map(_) | FieldType::Ports | FieldType::Tools
                    if row.is_some() || fields::find(&problem.path).is_none() =>
                {
                    rest.map(|_| (path, row, None))
                }
                FieldType::Yaml | FieldType::Lines => rest.map(|rest| (path, None, Some(rest.trim_start_matches('.')))),
                _ => None,
            }
        };
        let at_field = || (field_at(&problem.path).map_or(&*problem.path, |field| field.path), None, None);
        fields::all().find_map(within).unwrap_or_else(at_field)
    }
}
