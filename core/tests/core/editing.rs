//! A keystroke judges only part of a repository, and must give the verdict of the whole.

use std::collections::BTreeMap;

use plimsoll_core::editor::LiveVerdict;
use plimsoll_core::{CheckOptions, Finding, Profile, Role, Source};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{opened, sample_files};

/// More than share a name without being tied together by it.
const AGENTS: usize = 36;
const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: agents-sa\n  namespace: agents\n  annotations: {azure.workload.identity/client-id: a}\n";
const PLATFORM: &str = "repo/platform/account.yaml";

/// Each replaces the first of one text by another. `NAME` is the agent's.
const EDITS: &[(&str, &str)] = &[
    ("NAME-config", "agent-1-config"),
    ("NAME-config", "nothing"),
    ("name: NAME\n", "name: agent-2\n"),
    ("app: NAME", "app: agent-3"),
    ("selector:\n    app: NAME", "selector:\n    app: agent-0"),
    ("namespace: agents", "namespace: other"),
    ("8000", "9000"),
    ("targetPort: http", "targetPort: 1"),
    ("metadata:", "metadata: ["),
    ("metadata: [", "metadata:"),
    ("kind: ", "kind: X"),
    ("agents-sa", "default"),
    ("env:\n", "env:\n            - {name: A, value: b}\n"),
    ("client-id", "other"),
    ("apiVersion: v1\n", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: agent-0-config}\n---\napiVersion: v1\n"),
];

type Files = BTreeMap<String, String>;

/// `layout` gives the file for an agent's name and a part of it.
fn fleet(layout: &str) -> Files {
    let [config, workload] = sample_files();
    let (deployment, service) = workload.split_once("---\n").unwrap();
    let mut files = Files::from([(PLATFORM.into(), ACCOUNT.into())]);
    for name in (0..AGENTS).map(|number| format!("agent-{number}")) {
        for (part, text) in [("configmap", &*config), ("deployment", deployment), ("service", service)] {
            let file = layout.replace("NAME", &name).replace("PART", part);
            files.insert(format!("repo/{file}.yaml"), text.replace("decomposer", &name));
        }
    }
    files
}

fn session(files: &Files) -> LiveVerdict {
    let found = |(name, text): (&String, &String)| {
        let mut source = Source::new(name, text);
        source.role = Role::Found;
        source
    };
    let session = opened(files.iter().map(found).collect(), &Profile::default(), CheckOptions::default());
    LiveVerdict::new(session.judge().unwrap())
}

fn findings(session: &LiveVerdict, is_wanted: impl Fn(&str) -> bool) -> Vec<Finding> {
    session.files().into_iter().filter(|file| is_wanted(file)).flat_map(|file| session.findings(file)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, max_shrink_iters: 30, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_edit_gives_the_findings_of_a_new_check(
        layout in select(&["NAME/k8s/PART", "PART/NAME", "all/NAME-PART"][..]),
        edits in prop::collection::vec((0..4_usize, select(EDITS), any::<Index>()), 1..6),
    ) {
        let mut files = fleet(layout);
        let (mut edited, mut has_broken_a_large_folder) = (session(&files), false);
        for (agent, (old, new), pick) in edits {
            let name = format!("agent-{agent}");
            let old = old.replace("NAME", &name);
            let is_own = |file: &str| file == PLATFORM || ["/", ".", "-"].iter().any(|end| file.contains(&format!("{name}{end}")));
            let fitting: Vec<_> = files.iter().filter(|(file, text)| is_own(file) && text.contains(&old)).collect();
            if fitting.is_empty() {
                continue;
            }
            let (file, text) = pick.get(&fitting);
            let (file, text) = (file.to_string(), text.replacen(&old, new, 1));
            let judged = edited.edit(&file, &text);
            files.insert(file, text);

            // Two things wait for the next whole check: what one agent means for an object that all share, and what a
            // broken file means for the rest of a large folder.
            has_broken_a_large_folder |= new.contains('[') && !layout.starts_with("NAME");
            let is_settled = |file: &str| {
                judged.iter().any(|other| other == file) || (file != PLATFORM && !has_broken_a_large_folder)
            };
            prop_assert_eq!(findings(&edited, is_settled), findings(&session(&files), is_settled));
        }
    }
}

#[test]
fn a_keystroke_judges_one_agent_or_a_few_of_those_that_share_its_file() {
    for layout in ["NAME/k8s/PART", "all/NAME-PART"] {
        let files = fleet(layout);
        let mut session = session(&files);
        let mut reach = |file: &String| session.edit(file, &format!("{}# a\n", files[file])).len();
        assert_eq!(reach(files.keys().next().unwrap()), 3);
        assert_eq!(reach(&PLATFORM.into()), 1 + 32 * 3);
    }
}
