//! Finds the agents among objects and runs the rules on them. Files and admission both come through here.

mod config;
pub(crate) mod env;
mod flag;
pub(crate) mod injected;
mod object;
mod subject;
mod workload;

pub(crate) use config::Config;
pub(crate) use flag::{Change, Edit, Flag, Flags, Status};
pub(crate) use object::{Lookup, Nowhere, Object, World};
pub(crate) use subject::Subject;
pub(crate) use workload::Workload;

use crate::k8s::Kind;
use crate::rules::{Check, RULES, placeholder, waiver};
use crate::standard::{REGISTRY_URL, SELF_URL};
use crate::{Profile, Severity};

pub(crate) struct Judge<'t> {
    pub profile: &'t Profile,
    pub world: &'t dyn World<'t>,
    /// Takes every workload for an agent.
    pub all: bool,
    /// Rules below this level are not run.
    pub least: Severity,
}

/// What became of one object.
pub(crate) struct Verdict<'t> {
    /// The agent's name, if the object is an agent's workload.
    pub agent: Option<&'t str>,
    /// The objects that were judged together. Each flag stands in one of them.
    pub objects: Vec<&'t Object<'t>>,
    pub flags: Vec<Flag<'t>>,
}

impl<'t> Verdict<'t> {
    pub fn object_of(&self, node: &crate::tree::Node<'t>) -> Option<&'t Object<'t>> {
        self.objects.iter().copied().find(|object| object.root.contains(node))
    }
}

impl<'t> Judge<'t> {
    /// Judges a workload, with its ConfigMaps and Service if it is an agent.
    pub fn workload(&self, workload: Workload<'t>) -> Verdict<'t> {
        self.workload_with(workload, None)
    }

    /// Likewise, with a Service that is about to replace the one in the world.
    pub fn workload_with(&self, workload: Workload<'t>, service: Option<&'t Object<'t>>) -> Verdict<'t> {
        let Some(subject) = Subject::discover(workload, service, self) else {
            return self.run(None, vec![workload.object], &|check, flags| {
                if let Check::Bystander(check) = check {
                    check(&workload, self.profile, flags);
                }
            });
        };
        let (objects, serves) = (subject.objects(), workload.kind.serves());
        self.run(Some(workload.name), objects.clone(), &|check, flags| match check {
            Check::Agent(check) => check(&subject, flags),
            Check::Server(check) if serves => check(&subject, flags),
            Check::Object(check) => objects.iter().for_each(|object| check(object, self.profile, flags)),
            Check::ConfigMap(check) => subject.config.maps().for_each(|map| check(map, self.profile, flags)),
            _ => {}
        })
    }

    /// Whether a ConfigMap that no known workload loads is an agent's all the same.
    pub fn claims(&self, object: &Object<'t>) -> bool {
        let holds = |key| object.root.get("data").get(key).is_written();
        object.kind == Some(Kind::ConfigMap)
            && (holds(SELF_URL) || (holds(REGISTRY_URL) && object.is_governed(self.profile)))
            && !object.is_exempt(self.profile)
    }

    /// Judges such a ConfigMap, on the keys that it has.
    pub fn lone_config_map(&self, map: &'t Object<'t>) -> Verdict<'t> {
        self.run(None, vec![map], &|check, flags| {
            if let Check::Object(check) | Check::ConfigMap(check) | Check::LoneConfigMap(check) = check {
                check(map, self.profile, flags);
            }
        })
    }

    fn run(
        &self,
        agent: Option<&'t str>,
        objects: Vec<&'t Object<'t>>,
        apply: &dyn Fn(&Check, &mut Flags<'t>),
    ) -> Verdict<'t> {
        let mut found = Vec::new();
        for rule in RULES {
            if let Some(severity) = self.profile.severity(rule).filter(|severity| *severity >= self.least) {
                let mut flags = Flags { rule, severity, found };
                rule.checks.iter().for_each(|check| apply(check, &mut flags));
                found = flags.found;
            }
        }
        if found.iter().any(|flag| flag.rule.id == placeholder::RULE.id) {
            placeholder::supersede(&mut found);
        }
        for object in &objects {
            waiver::apply(object, self.profile, &mut found);
        }
        Verdict { agent, objects, flags: found }
    }
}
