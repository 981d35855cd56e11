//! An agent as it is found among objects, and the resolver that says whether a related object is there.

mod agent;
mod attributes;
mod config;
mod config_maps;
pub(crate) mod flagger;
pub(crate) mod injected;
pub(crate) mod instrumentation;
mod inventory;
mod mentions;
pub(crate) mod network;
mod object;
mod secrets;
mod workload;

pub(crate) use agent::{AgentContext, Discovery};
pub(crate) use attributes::{attribute, named_attribute};
pub(crate) use config::{Config, ConfigEntry, without_hash};
pub(crate) use config_maps::{ConfigMapUse, keys_asked_by};
pub(crate) use inventory::{Inventory, PromisedAgent, PromisedObject};
pub(crate) use mentions::{marks_of_agents, may_deploy_agent, mentions_platform};
pub(crate) use object::{Lookup, NoResolver, Object, Resolver, Sharing, Variation, controller_of};
pub(crate) use workload::Workload;
