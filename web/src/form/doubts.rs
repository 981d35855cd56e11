//! What the form takes and warns of, because it is unlikely to be what was meant.

use plimsoll_core::Profile;
use plimsoll_core::form::Schedule;
use plimsoll_core::samples::is_stand_in;

use super::fields::{FILES, FieldType, MODE, SCHEDULE};
use super::{Fault, FaultKind, Form};

/// A text of several lines may well end in a line break.
fn stray_blank(text: &str) -> Option<String> {
    let body = if text.trim().contains('\n') { text.strip_suffix('\n').unwrap_or(text) } else { text };
    let ends = [("starts", body.chars().next()), ("ends", body.chars().next_back())];
    let (verb, blank) = ends.into_iter().find_map(|(verb, end)| Some((verb, end.filter(|c| c.is_whitespace())?)))?;
    Some(format!("{verb} with a {}, which is part of the value", if blank == '\n' { "line break" } else { "space" }))
}

fn doubt_about(text: &str, profile: &Profile) -> Option<(FaultKind, String)> {
    if is_stand_in(text, profile) {
        return Some((
            FaultKind::StandIn,
            format!("`{text}` is made up, since this platform wants a value here. Put in your own"),
        ));
    }
    stray_blank(text).map(|message| (FaultKind::Doubt, message))
}

impl Form {
    pub fn doubts(&self, profile: &Profile) -> Vec<Fault> {
        let mut doubts = Vec::new();
        for (environment, layer) in self.layers() {
            let effective = self.effective(environment, profile);
            for field in effective.fields() {
                let (path, text) = (field.path, layer.get(field.path));
                let mut add = |row, doubt: Option<(FaultKind, String)>| {
                    doubts.extend(doubt.map(|(kind, text)| Fault { kind, ..Fault::new(environment, path, row, text) }));
                };
                match field.r#type {
                    _ if path == SCHEDULE && effective.get(MODE) == "manual" => {}
                    _ if path == SCHEDULE => {
                        let doubt = Schedule::parse(text).ok().and_then(|schedule| schedule.doubt());
                        add(None, doubt.map(|message| (FaultKind::Doubt, message)));
                    }
                    FieldType::Text | FieldType::Name => add(None, doubt_about(text, profile)),
                    FieldType::Map(_) if path != FILES => {
                        for (row, (_, value)) in layer.rows(path).iter().enumerate() {
                            add(Some(row), doubt_about(value, profile));
                        }
                    }
                    _ => {}
                }
            }
        }
        doubts
    }
}
