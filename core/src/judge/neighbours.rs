//! The checks that need to know what else is in an object's folder.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use crate::engine::Evaluation;
use crate::model::{Inventory, Object};
use crate::rules::dangling_reference::{self, Companion, References};
use crate::rules::duplicate_object;
use crate::unit::FileResolver;

pub(super) struct Neighbours<'t> {
    files: &'t FileResolver<'t>,
    /// The folders that hold an agent's workload.
    agent_folders: HashSet<&'t str>,
    /// By the id of an object that is defined more than once in its folder, the definition before it.
    earlier: HashMap<usize, &'t Object<'t>>,
    /// The ids of all such objects, first definitions too.
    repeated: HashSet<usize>,
    inventory: OnceLock<Inventory<'t>>,
}

impl<'t> Neighbours<'t> {
    /// `is_agents` says whether an object was judged with an agent.
    pub fn new(
        files: &'t FileResolver<'t>,
        agents: &[&'t Object<'t>],
        is_agents: impl Fn(&Object<'t>) -> bool,
    ) -> Self {
        let agent_folders: HashSet<_> = agents.iter().map(|agent| files.folder_of(agent)).collect();
        let (mut earlier, mut repeated) = (HashMap::new(), HashSet::new());
        for folder in files.objects.chunk_by(|a, b| files.folder_of(a) == files.folder_of(b)) {
            let is_beside_agent = agent_folders.contains(files.folder_of(&folder[0]));
            let matters =
                |object: &&Object<'t>| is_agents(object) || (is_beside_agent && Companion::of(object).is_some());
            for definitions in repeats(folder).into_iter().filter(|definitions| definitions.iter().any(matters)) {
                earlier.extend(definitions.windows(2).map(|pair| (pair[1].id, pair[0])));
                repeated.extend(definitions.iter().map(|object| object.id));
            }
        }
        Self { files, agent_folders, earlier, repeated, inventory: OnceLock::new() }
    }

    pub fn is_repeated(&self, object: &Object<'_>) -> bool {
        self.repeated.contains(&object.id)
    }

    pub fn check(&self, object: &'t Object<'t>, evaluation: &mut Evaluation<'_, 't>) {
        if let Some(earlier) = self.earlier.get(&object.id) {
            evaluation.include(earlier);
            evaluation
                .check(duplicate_object::RULE.id, |diagnostics| duplicate_object::report(object, earlier, diagnostics));
        }
        if let Some(companion) = Companion::of(object).filter(|_| self.is_beside_agent(object)) {
            let inventory = self.inventory.get_or_init(|| Inventory::of(self.files.objects));
            let references = References { object, inventory, profile: self.files.profile };
            evaluation.check(dangling_reference::RULE.id, |diagnostics| references.check(companion, diagnostics));
            evaluation.check_waivers(&[object]);
        }
    }

    /// In a folder with a file that cannot be read, nothing is known to be absent.
    fn is_beside_agent(&self, object: &Object<'_>) -> bool {
        self.agent_folders.contains(self.files.folder_of(object)) && self.files.unclear_beside(object).is_none()
    }
}

/// The definitions of each object that has several, in order. A `generateName` makes a new object every time.
fn repeats<'t>(objects: &'t [Object<'t>]) -> Vec<Vec<&'t Object<'t>>> {
    let identity = |object: &Object<'t>| (object.name, object.kind_name, object.group, object.namespace);
    let mut sorted: Vec<_> = objects.iter().collect();
    sorted.sort_by_key(|object| identity(object));
    let groups = sorted.chunk_by(|a, b| identity(a) == identity(b));
    groups.filter(|group| group.len() > 1 && group[0].root.at("metadata.name").exists()).map(<[_]>::to_vec).collect()
}
