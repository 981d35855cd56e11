//! Seeded property tests. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.

use plimsoll_core::admission::{self, NoCluster};
use plimsoll_core::{
    Agent, CheckOptions, Document, ExecutionMode, NoHelm, Profile, RenderOptions, Severity, Source, check, import,
    redact, render, to_yaml,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde::Deserialize;
use serde_json::Value;

use crate::{fixed, sample};

fn seeded() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(7) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, ..config }
}

const AWKWARD: &[&str] = &[
    "yes",
    "No",
    "on",
    "~",
    "null",
    "0123",
    "1e3",
    "0x1F",
    "1_000",
    "1.10",
    "1:30",
    "2024-08-01",
    "a: b",
    "a #b",
    "- a",
    "a, b",
    "a=b",
    "%41",
    "$(HOME)",
    "$$",
    "'",
    "\"",
    "\\",
    "{",
    "]",
    "*a",
    "&a",
    "!a",
    "|",
    "<<",
    "\n",
    "\r\n",
    "\t",
    " ",
    "---",
    "two\nlines\n",
    "é",
    "日本語",
    "😀",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "\u{1b}",
];

fn text() -> impl Strategy<Value = String> {
    vec(select(AWKWARD), 0..4).prop_map(|parts| parts.concat())
}

fn words() -> impl Strategy<Value = String> {
    text().prop_filter("blank", |text| !text.trim().is_empty())
}

prop_compose! {
    /// No field is set to its default, so that importing can give the very same Agent.
    fn agent()(
        name in select(&["a", "yes", "no", "y", "null", "e1", "a-0123"][..]),
        namespace in proptest::option::of(select(&["0123", "on", "1e3", "factory"][..])),
        (role, version, environment) in (words(), proptest::option::of(words()), proptest::option::of(words())),
        model in proptest::option::of(words()),
        config in btree_map(select(&["A", "on", "010", "1.10", "a.b", "name", "null", "PYTHONPATH"][..]), text(), 0..4),
        secrets in btree_map(select(&["B", "y", "0x1F"][..]), select(&["yes", "0123", "a-b"][..]), 0..3),
        size in proptest::option::of(select(&["small", "heavy"][..])),
        (shape, port, replicas) in (0..4, proptest::option::of(1..8000u16), proptest::option::of(2..9u32)),
    ) -> Agent {
        let mut agent = Agent::new(name, role);
        agent.metadata.namespace = namespace.map(Into::into);
        let spec = &mut agent.spec;
        (spec.version, spec.environment, spec.model_name, spec.size) = (version, environment, model, size.map(Into::into));
        spec.config = config.into_iter().map(|(key, value)| (key.into(), value)).collect();
        spec.secrets = secrets.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        match shape {
            0 => (spec.execution_mode, spec.schedule) = (Some(ExecutionMode::Scheduled), Some("*/5 * * * *".into())),
            1 => spec.execution_mode = Some(ExecutionMode::Manual),
            _ => (spec.port, spec.replicas, spec.r#type) = (port, replicas, (shape == 2).then(|| "stateful".into())),
        }
        agent
    }
}

const DAMAGE: &[&str] = &[
    "&a ", "*a", "<<: *a\n", "[", "}", "? ", "!!int ", "|\n", ">+\n", "# é\n", "\n---\n", "\n...\n", "\t", "\r", "\"",
    "- ", ": ", "null", "{}", "[]", "\u{feff}",
];

/// The sample, with lines dropped or repeated, values changed, and stray syntax put in.
fn damaged() -> impl Strategy<Value = String> {
    let edits = vec((0..8, any::<Index>(), any::<Index>(), select(AWKWARD), select(DAMAGE)), 1..6);
    (edits, any::<bool>()).prop_map(|(edits, is_crlf)| {
        let mut lines: Vec<String> = sample(&[]).lines().map(Into::into).collect();
        for (kind, line, column, word, damage) in edits {
            let at = line.index(lines.len());
            let depth = |line: &str| line.len() - line.trim_start().len();
            let end = at + 1 + lines[at + 1..].iter().take_while(|below| depth(below) > depth(&lines[at])).count();
            let key = lines[at].split_once(':').map(|(key, _)| key.to_owned());
            match (kind, key) {
                (0..=2, _) if end - at < lines.len() / 2 => drop(lines.drain(at..end)),
                (3, _) => lines.insert(at, lines[at].clone()),
                (4, Some(key)) => drop(lines.splice(at..end, [format!("{key}: {word}")])),
                (5, Some(key)) => drop(lines.splice(at..end, [format!("{key}: {damage}")])),
                (6, _) => lines[at] += " # kept",
                _ => {
                    let offset = lines[at].floor_char_boundary(column.index(lines[at].len() + 1));
                    lines[at].insert_str(offset, damage);
                }
            }
        }
        lines.join(if is_crlf { "\r\n" } else { "\n" })
    })
}

fn use_every_reader(bytes: Vec<u8>) {
    let (profile, mut options) = (Profile::default(), CheckOptions::default());
    options.all = true;
    let refused = admission::validate(&bytes, &NoCluster);
    assert!(refused.accepted || refused.message.is_some());
    let sources = [Source::from_bytes("in", bytes)];
    let text = &sources[0].text;
    for finding in check(&sources, &profile, &options).findings {
        assert!(
            finding.location.line <= text.lines().count().max(1) && !finding.message.contains(char::is_control),
            "{finding:?}"
        );
    }
    assert_eq!(redact(text).chars().count(), text.chars().count());
    assert!(
        import(&sources, &profile, &options)
            .iter()
            .all(|imported| Document::parse(&to_yaml(&imported.agent.to_json())).is_ok())
    );
    assert!(
        Profile::parse(text).err().into_iter().chain(Document::parse(text).err()).all(|invalid| !invalid.0.is_empty())
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_valid_agent_renders_clean_and_reads_back(agent in agent()) {
        let profile = Profile::default();
        prop_assert_eq!(Document::parse(&to_yaml(&agent.to_json())), Ok(Document::Agent(agent.clone())));
        let rendered = render(&agent, &profile, &RenderOptions::default(), &NoHelm).map_err(|invalid| TestCaseError::fail(invalid.to_string()))?;
        let sources: Vec<_> = rendered.files.iter().map(|file| Source::new(format!("k8s/{}", file.name), &file.text)).collect();
        let findings = check(&sources, &profile, &CheckOptions::default()).findings;
        prop_assert!(findings.iter().all(|finding| finding.severity == Severity::Info), "{findings:?}");

        // Once with a reader that shares no code with ours, and once with ours, all the way back to the Agent.
        let documents = rendered.files.iter().flat_map(|file| serde_yaml::Deserializer::from_str(&file.text));
        prop_assert_eq!(documents.map(Value::deserialize).collect::<Result<Vec<_>, _>>()?, rendered.objects);
        let imported = import(&sources, &profile, &CheckOptions::default()).remove(0);
        prop_assert_eq!((imported.agent, imported.left_out), (agent, vec![]));
    }

    #[test]
    fn reading_any_bytes_never_panics(bytes in vec(any::<u8>(), 0..64), soup in vec(select([AWKWARD, DAMAGE].concat()), 0..24)) {
        use_every_reader(bytes);
        use_every_reader(soup.concat().into());
    }

    #[test]
    fn fixes_converge_keep_comments_and_break_nothing(text in damaged(), allow_unsafe in any::<bool>()) {
        use_every_reader(text.clone().into());
        let (profile, sources) = (Profile::default(), [Source::stream("in", &text)]);
        let once = fixed(&sources, &profile, allow_unsafe);
        prop_assert_eq!(&fixed(&once, &profile, allow_unsafe), &once);
        prop_assert_eq!(once[0].text.matches("# kept").count(), text.matches("# kept").count());
        let invalid = |sources: &[Source]| crate::broken_in(sources, "").into_iter().filter(|rule| matches!(*rule, "syntax" | "schema")).count();
        prop_assert!(invalid(&once) <= invalid(&sources));
    }
}
