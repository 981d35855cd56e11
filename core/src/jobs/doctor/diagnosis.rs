//! One fault: from its symptom, to its cause, to what mends it.

use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::spec::Prerequisite;
use crate::syntax::one_line;

/// In JSON and in text, each is its name in kebab case. Those names are a public interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CauseId {
    SecretMount,
    SecretNotSynced,
    SecretMissing,
    KeyMissing,
    ConfigMissing,
    AccountMissing,
    FederationMissing,
    ImagePull,
    OutOfMemory,
    ProbeFailing,
    Crash,
    NoRoom,
    Quota,
    Evicted,
    Volume,
    PolicyDenied,
    PodSecurity,
    WebhookFailing,
    NoEndpoints,
    NotInjected,
    Unknown,
    CrdMissing,
    DriverMissing,
    StoreNotReady,
    ClassMissing,
    InstrumentationMissing,
    GatewayDown,
    PolicyInactive,
    NamespaceMissing,
}

impl fmt::Display for CauseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Every text in it is one line, with nothing that a terminal would act on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnosis {
    pub cause: CauseId,
    pub symptom: String,
    /// It names no pod, so agents with one cause have one explanation.
    pub explanation: String,
    pub advice: String,
    /// For a POSIX shell. What only the user knows is a variable.
    pub commands: Vec<String>,
    pub evidence: Vec<String>,
}

impl Diagnosis {
    pub(super) fn new(cause: CauseId, explanation: impl AsRef<str>, advice: impl AsRef<str>) -> Self {
        let (explanation, advice) = (one_line(explanation.as_ref()), one_line(advice.as_ref()));
        Self { cause, symptom: String::new(), explanation, advice, commands: Vec::new(), evidence: Vec::new() }
    }

    /// The first symptom that is given stands.
    pub(super) fn seen_as(mut self, symptom: impl AsRef<str>) -> Self {
        if self.symptom.is_empty() {
            self.symptom = one_line(symptom.as_ref());
        }
        self
    }

    pub(super) fn run(mut self, command: impl Into<Option<String>>) -> Self {
        self.commands.extend(command.into().map(|command| one_line(&command)));
        self
    }

    /// Adds the command that makes something, if the provider has one.
    pub(super) fn make(self, prerequisite: Option<&Prerequisite>) -> Self {
        self.run(prerequisite.and_then(|it| it.command.as_ref()).map(|lines| lines.replace(" \\\n  ", " ")))
    }

    pub(super) fn citing(mut self, evidence: impl Into<Option<String>>) -> Self {
        let evidence = evidence.into().map(|evidence| one_line(&evidence));
        self.evidence.extend(evidence.filter(|evidence| !self.evidence.contains(evidence)));
        self
    }

    /// The advice, and then each command.
    pub fn remedy(&self) -> String {
        match &self.commands[..] {
            [] => self.advice.clone(),
            commands => format!("{}: {}", self.advice, commands.join("; ")),
        }
    }

    pub(super) fn has_cause_of(&self, other: &Self) -> bool {
        (self.cause, &self.explanation) == (other.cause, &other.explanation)
    }
}

impl Serialize for Diagnosis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Diagnosis", 6)?;
        fields.serialize_field("cause", &self.cause)?;
        fields.serialize_field("symptom", &self.symptom)?;
        fields.serialize_field("explanation", &self.explanation)?;
        fields.serialize_field("remedy", &self.remedy())?;
        fields.serialize_field("commands", &self.commands)?;
        fields.serialize_field("evidence", &self.evidence)?;
        fields.end()
    }
}
