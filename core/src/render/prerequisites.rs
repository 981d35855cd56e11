//! What must exist before rendered agents can run, and is not among their objects.

use std::fmt;

use serde_json::Value;

use crate::spec::{Prerequisite, Profile, ResolvedAgent, order};
use crate::syntax::yaml::emit;
use crate::templates::platform;

/// `Display` gives all of it as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prerequisites {
    pub namespace: String,
    /// If not, the first item is the Namespace with what its agents share, which `with_namespace` renders.
    pub is_home: bool,
    pub items: Vec<Prerequisite>,
}

impl Prerequisites {
    /// `None` where the platform team provides everything.
    pub(super) fn of(agents: &[ResolvedAgent<'_>], namespace: &str, profile: &Profile) -> Option<Self> {
        let is_home = profile.is_home(namespace);
        let mut items = Vec::from_iter(agents.first().filter(|_| !is_home).map(shared_objects));
        for item in
            agents.iter().flat_map(|agent| of_identity(agent, is_home).into_iter().chain(of_secrets(agent, is_home)))
        {
            if !items.contains(&item) {
                items.push(item);
            }
        }
        if !is_home && !profile.governs(namespace) {
            let governed: Value = profile.governed().chain([namespace]).collect();
            let line = format!("governedNamespaces: {}", emit::flow(&governed, &order::rank, false));
            let what = "this line in the profile, so that the policy watches it".into();
            items.push(Prerequisite { what, command: Some(line) });
        }
        (!items.is_empty()).then(|| Self { namespace: namespace.into(), is_home, items })
    }

    /// The sentence before the items.
    pub fn heading(&self) -> String {
        if self.is_home {
            "these must exist too:".into()
        } else {
            format!("`{}` is not the shared namespace, so these must exist for it:", self.namespace)
        }
    }
}

impl fmt::Display for Prerequisites {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading())?;
        for Prerequisite { what, command } in &self.items {
            write!(f, "\n- {what}")?;
            command.iter().try_for_each(|command| write!(f, ":\n    {}", command.replace('\n', "\n    ")))?;
        }
        Ok(())
    }
}

fn shared_objects(agent: &ResolvedAgent<'_>) -> Prerequisite {
    let (profile, source) = (agent.profile, agent.profile.secrets.source());
    let kinds = [("ServiceAccount", &profile.service_account)].into_iter();
    let kinds = kinds.chain(source.kind().map(|kind| (kind.name(), source.object_names(profile))));
    let shared = kinds.filter(|(_, names)| !names.is_per_agent());
    let shared: Vec<_> = shared.map(|(kind, names)| format!("{kind} `{}`", names.of(agent.placeholders()))).collect();
    Prerequisite::new(match &shared[..] {
        [] => "the Namespace".into(),
        [one] => format!("the Namespace and {one}"),
        all => format!("the Namespace, {}", all.join(" and ")),
    })
}

fn of_identity(agent: &ResolvedAgent<'_>, is_home: bool) -> Vec<Prerequisite> {
    let (profile, placeholders) = (agent.profile, agent.placeholders());
    let (name, is_own) = (profile.service_account.of(placeholders), profile.service_account.is_per_agent());
    if is_home && !is_own {
        return Vec::new();
    }
    let reason = platform::account(profile, placeholders).err().filter(|_| is_own);
    let account = reason
        .map(|reason| Prerequisite::new(format!("ServiceAccount `{name}`, which is not rendered since {reason}")));
    account.into_iter().chain(profile.identity.trust(&name, placeholders)).collect()
}

fn of_secrets(agent: &ResolvedAgent<'_>, is_home: bool) -> Vec<Prerequisite> {
    let (profile, source, request) = (agent.profile, agent.profile.secrets.source(), agent.secret_request());
    let is_own = profile.secret.is_per_agent() || source.object_names(profile).is_per_agent();
    // What a namespace shares is in the store already. A plain Secret is kept nowhere but in its namespace.
    let is_provided = !is_own && (is_home || source.kind().is_some());
    if request.keys.is_empty() || is_provided {
        return Vec::new();
    }
    let maker = source.kind().zip(platform::secret_maker(&request).and_then(Result::err)).map(|(kind, reason)| {
        let (name, secret) = (source.object_names(profile).of(request.agent), request.secret());
        Prerequisite::new(format!(
            "{} `{name}` for Secret `{secret}`, which is not rendered since {reason}",
            kind.name()
        ))
    });
    maker.into_iter().chain(source.prerequisites(&request)).collect()
}
