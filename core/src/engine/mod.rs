//! The one way from a diagnostic to a finding.
//!
//! A [`RuleSet`] is built once from a profile. Every diagnostic goes through one of its [`Evaluation`]s, which gives it
//! its level, applies waivers and lets root causes supersede the rest. Nothing else can make a [`Assessments`] or a [`Finding`].

mod evaluation;
mod finding;
pub(crate) mod profile;
mod rule_set;
mod unknowns;
mod waivers;

pub(crate) use evaluation::{Assessment, Assessments, Disposition, Evaluation};
pub(crate) use finding::Unplaced;
pub use finding::{Finding, ObjectName, Related};
pub(crate) use rule_set::{RuleSet, severity_under};
pub(crate) use unknowns::NEVER_FIXED;
