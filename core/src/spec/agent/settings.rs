//! The parts of an Agent for which a trait may give defaults.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize};

use crate::k8s::{names, quantity};
use crate::spec::Profile;
use crate::syntax::{FieldErrors, Path, show};

/// The largest number that Kubernetes takes in a count or a number of seconds.
pub(crate) const MAX_COUNT: u32 = i32::MAX as u32;

/// An amount such as `250m` or `1Gi`. A whole number needs no quotes; a fraction does, as in any custom resource.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Quantity(pub String);

impl Quantity {
    pub(crate) fn value(&self) -> Option<i128> {
        quantity::parse(&self.0)
    }

    pub(super) fn check(&self, path: &Path, errors: &mut FieldErrors) {
        let plain = self.0.starts_with(|c: char| c.is_ascii_digit() || c == '.') && self.0.trim() == self.0;
        if !plain || self.value().is_none_or(|value| value <= 0) {
            errors.add(
                path,
                format!("{} is no quantity above zero", show(&self.0)),
                format!("use {}", quantity::ALLOWED),
            );
        }
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IntOrString)
    }
}

struct IntOrString;

impl Visitor<'_> for IntOrString {
    type Value = Quantity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number or a string such as `500m`")
    }

    fn visit_str<E>(self, text: &str) -> Result<Quantity, E> {
        Ok(Quantity(text.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Quantity, E> {
        Ok(Quantity(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Quantity, E> {
        Ok(Quantity(value.to_string()))
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for Quantity {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"x-kubernetes-int-or-string": true})
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Resources {
    /// What the scheduler reserves.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub requests: BTreeMap<String, Quantity>,
    /// The most that the container may use.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub limits: BTreeMap<String, Quantity>,
}

impl Resources {
    /// The four amounts that an agent states, unless the profile wants no CPU limit.
    pub(crate) const REQUIRED: [(&str, &str); 4] =
        [("requests", "cpu"), ("requests", "memory"), ("limits", "cpu"), ("limits", "memory")];

    /// From amounts in the order of [`Self::REQUIRED`].
    pub(crate) fn of(amounts: [&str; 4]) -> Self {
        let mut resources = Self::default();
        for ((side, name), amount) in Self::REQUIRED.into_iter().zip(amounts) {
            resources.side_mut(side).insert(name.into(), Quantity(amount.into()));
        }
        resources
    }

    pub(crate) fn side(&self, side: &str) -> &BTreeMap<String, Quantity> {
        if side == "requests" { &self.requests } else { &self.limits }
    }

    pub(crate) fn side_mut(&mut self, side: &str) -> &mut BTreeMap<String, Quantity> {
        if side == "requests" { &mut self.requests } else { &mut self.limits }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.limits.is_empty()
    }

    pub(crate) fn fill_from(&mut self, defaults: &Self, with_cpu_limit: bool) {
        for side in ["requests", "limits"] {
            for (name, amount) in defaults.side(side) {
                let is_wanted = with_cpu_limit || (side, name.as_str()) != ("limits", "cpu");
                if is_wanted && !self.side(side).contains_key(name) {
                    self.side_mut(side).insert(name.clone(), amount.clone());
                }
            }
        }
    }

    pub(crate) fn check(&self, path: &Path, errors: &mut FieldErrors) {
        for side in ["requests", "limits"] {
            for (name, amount) in self.side(side) {
                let path = path.key(side).key(name);
                let help = "use `cpu`, `memory`, `ephemeral-storage` or a name such as `nvidia.com/gpu`";
                errors.require(names::is_resource(name), &path, "is no resource", help);
                amount.check(&path, errors);
            }
        }
    }

    /// Reports at `path` if the request for a resource is above its limit.
    pub(crate) fn check_within_limit(&self, name: &str, path: Path, errors: &mut FieldErrors) {
        let (Some(request), Some(limit)) = (self.requests.get(name), self.limits.get(name)) else { return };
        if limit.value().is_some_and(|limit| limit > 0 && Some(limit) < request.value()) {
            let message = format!("the request, {}, is above the limit, {}", request.0, limit.0);
            errors.add(path, message, "lower the one or raise the other");
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Probes {
    /// Restarts a pod that hangs. Default: after 20 s, every 15 s, waiting 5 s.
    #[serde(skip_serializing_if = "ProbeTiming::is_empty")]
    pub liveness: ProbeTiming,
    /// Holds traffic until the agent answers. Default: after 10 s, every 10 s, waiting 3 s.
    #[serde(skip_serializing_if = "ProbeTiming::is_empty")]
    pub readiness: ProbeTiming,
    /// Delays the other probes during a slow start. `{}` enables it. Default: every 5 s, 60 times, waiting 3 s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub startup: Option<ProbeTiming>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProbeTiming {
    /// Seconds before the first probe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial_delay_seconds: Option<u32>,
    /// Seconds between probes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period_seconds: Option<u32>,
    /// Seconds to wait for an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<u32>,
    /// Consecutive failures before Kubernetes acts. Default and minimum: the profile's `failureThreshold`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_threshold: Option<u32>,
}

impl ProbeTiming {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn fields(&mut self) -> [(&'static str, &mut Option<u32>); 4] {
        [
            ("initialDelaySeconds", &mut self.initial_delay_seconds),
            ("periodSeconds", &mut self.period_seconds),
            ("timeoutSeconds", &mut self.timeout_seconds),
            ("failureThreshold", &mut self.failure_threshold),
        ]
    }

    fn fill_from(&mut self, mut defaults: Self) {
        for ((_, value), (_, default)) in self.fields().into_iter().zip(defaults.fields()) {
            *value = value.or(*default);
        }
    }
}

impl Probes {
    /// The timing that the standard suggests.
    pub(crate) fn standard(profile: &Profile) -> Self {
        let timing = |delay, period, timeout| ProbeTiming {
            initial_delay_seconds: Some(delay),
            period_seconds: Some(period),
            timeout_seconds: Some(timeout),
            failure_threshold: Some(profile.failure_threshold),
        };
        Self { liveness: timing(20, 15, 5), readiness: timing(10, 10, 3), startup: None }
    }

    pub fn is_empty(&self) -> bool {
        self.liveness.is_empty() && self.readiness.is_empty() && self.startup.is_none()
    }

    pub(crate) fn fill_from(&mut self, defaults: &Self) {
        self.liveness.fill_from(defaults.liveness);
        self.readiness.fill_from(defaults.readiness);
        defaults.startup.into_iter().for_each(|timing| self.startup.get_or_insert_default().fill_from(timing));
    }

    /// Fills in a startup probe that was asked for.
    pub(crate) fn complete_startup(&mut self) {
        let (period_seconds, timeout_seconds, failure_threshold) = (Some(5), Some(3), Some(60));
        let standard = ProbeTiming { initial_delay_seconds: None, period_seconds, timeout_seconds, failure_threshold };
        self.startup.iter_mut().for_each(|timing| timing.fill_from(standard));
    }

    pub(crate) fn check(&self, path: &Path, profile: &Profile, errors: &mut FieldErrors) {
        let least = profile.failure_threshold;
        let startup = self.startup.unwrap_or_default();
        for (probe, mut timing, failures) in
            [("liveness", self.liveness, least), ("readiness", self.readiness, least), ("startup", startup, 1)]
        {
            for ((key, value), least) in timing.fields().into_iter().zip([0, 1, 1, failures]) {
                if value.is_some_and(|value| !(least..=MAX_COUNT).contains(&value)) {
                    errors.add(path.key(probe).key(key), format!("must be from {least} to {MAX_COUNT}"), "");
                }
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Storage {
    /// The size of each replica's volume. Default: `1Gi`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Quantity>,
    /// The StorageClass. Default: the cluster's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_name: Option<String>,
    /// Where the volume is mounted. Default: `/data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mount_path: Option<String>,
    /// Whether the volumes outlive the agent. Default: `keep`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when_deleted: Option<Retention>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Retention {
    Keep,
    Delete,
}

impl Storage {
    pub(crate) fn standard() -> Self {
        let (size, mount_path) = (Some(Quantity("1Gi".into())), Some("/data".into()));
        Self { size, class_name: None, mount_path, when_deleted: Some(Retention::Keep) }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn fill_from(&mut self, defaults: &Self) {
        let (own, defaults) = (std::mem::take(self), defaults.clone());
        *self = Self {
            size: own.size.or(defaults.size),
            class_name: own.class_name.or(defaults.class_name),
            mount_path: own.mount_path.or(defaults.mount_path),
            when_deleted: own.when_deleted.or(defaults.when_deleted),
        };
    }

    pub(crate) fn check(&self, path: &Path, profile: &Profile, errors: &mut FieldErrors) {
        if let Some(size) = &self.size {
            size.check(&path.key("size"), errors);
        }
        if let Some(class) = &self.class_name {
            errors.require_format(path.key("className"), class, names::SUBDOMAIN);
        }
        if let Some(mount) = &self.mount_path {
            let path = path.key("mountPath");
            errors.require_format(&path, mount, names::ABSOLUTE_PATH);
            let taken = profile.csi_driver().is_some()
                && mount.trim_end_matches('/') == profile.secret_mount_path.trim_end_matches('/');
            errors.require(
                !taken,
                &path,
                &format!("is where {} is mounted", profile.secret_store()),
                "use another path",
            );
        }
    }
}
