//! Which profile is in force.

use serde_json::Value;

use super::Notice;
use crate::engine;
use crate::spec::Profile;

#[derive(Clone, Debug, PartialEq)]
pub struct ProfileInForce {
    /// With its text, which is to be kept as the last good one.
    pub profile: Option<(Profile, String)>,
    /// Why the ConfigMap's own is not in force.
    pub complaint: Option<Notice>,
}

impl ProfileInForce {
    /// The key of the ConfigMap that holds the profile.
    pub const KEY: &str = "plimsoll.yaml";
}

/// The profile in `config_map`, or else the last good one. Never the defaults: they would rewrite every agent.
pub fn choose_profile(config_map: Option<&Value>, last_good: Option<&str>) -> ProfileInForce {
    let read = |text: &str| engine::profile::parse(text).map(|profile| (profile, text.to_owned()));
    let fault = match config_map.map(|map| map["data"][ProfileInForce::KEY].as_str().map(read)) {
        Some(Some(Ok(profile))) => return ProfileInForce { profile: Some(profile), complaint: None },
        Some(Some(Err(invalid))) => invalid.to_string(),
        Some(None) => format!("the ConfigMap has no key `{}`", ProfileInForce::KEY),
        None => "the ConfigMap does not exist".into(),
    };
    let profile = last_good.and_then(|text| read(text).ok());
    let outcome = if profile.is_some() { "the last good profile stays in force" } else { "no agent is changed" };
    ProfileInForce { profile, complaint: Some(Notice::new(true, "InvalidProfile", &format!("{outcome}: {fault}"))) }
}
