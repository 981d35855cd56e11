//! A rule's documentation, from which `plimsoll explain` and the site's rule pages are made.

use crate::spec::{Agent, Profile, ResolvedAgent};
use crate::templates::{self, File};

#[derive(Debug)]
#[non_exhaustive]
pub struct Page {
    /// What the rule asks for, in one sentence of Markdown. Names in it are the default profile's.
    pub summary: &'static str,
    /// What breaks in production if the rule is ignored.
    pub if_ignored: &'static str,
    /// What to do about a finding, and what `fix` does.
    pub remedy: &'static str,
    /// The rule's limits and special cases. It may be empty.
    pub details: &'static str,
    pub example: Example,
}

/// The words of a [`Page`], each under its name.
pub(super) struct Prose {
    pub summary: &'static str,
    pub if_ignored: &'static str,
    pub remedy: &'static str,
    pub details: &'static str,
}

impl Page {
    pub(super) const fn new(Prose { summary, if_ignored, remedy, details }: Prose, example: Example) -> Self {
        // Rules are statics, so this fails the build.
        assert!(!if_ignored.is_empty() && !remedy.is_empty(), "a rule's page must say what breaks, and what to do");
        // Text that nothing refers to is not linked, which keeps it out of the policy and the playground.
        let wordless = Self { summary: "", if_ignored: "", remedy: "", details: "", example };
        match (cfg!(feature = "authoring"), cfg!(feature = "fixes")) {
            (true, _) => Self { summary, if_ignored, remedy, details, example },
            (false, true) => wordless,
            (false, false) => Self { example: Example::new("", ""), ..wordless },
        }
    }

    /// All that stands between the summary and the examples, in Markdown.
    pub fn explanation(&self) -> String {
        let Self { if_ignored, remedy, details, .. } = self;
        format!("**If ignored:** {if_ignored}\n\n**What to do:** {remedy}\n\n{details}").trim_end().into()
    }
}

/// Two versions of a few lines of a sample agent's manifests.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Example {
    pub passing: &'static str,
    pub failing: &'static str,
    /// The profile under which the example holds; empty for the default one.
    pub profile: &'static str,
    place: Insertion,
}

#[derive(Clone, Copy, Debug)]
enum Insertion {
    /// The passing text is in the sample as it is.
    InSample,
    /// Either text goes in before this one.
    Before(&'static str),
    /// Either text is a further file, with this name.
    NewFile(&'static str),
}

impl Example {
    pub(super) const fn new(passing: &'static str, failing: &'static str) -> Self {
        Self { passing, failing, profile: "", place: Insertion::InSample }
    }

    pub(super) const fn before(self, text: &'static str) -> Self {
        Self { place: Insertion::Before(text), ..self }
    }

    pub(super) const fn in_new_file(self) -> Self {
        self.in_file("k8s/more.yaml")
    }

    pub(super) const fn in_file(self, name: &'static str) -> Self {
        Self { place: Insertion::NewFile(name), ..self }
    }

    pub(super) const fn in_kustomization(self) -> Self {
        self.in_file("k8s/kustomization.yaml")
    }

    pub(super) const fn with_profile(self, profile: &'static str) -> Self {
        Self { profile, ..self }
    }

    /// The agent that the examples are about.
    pub(crate) fn agent(profile: &Profile) -> Agent {
        let (mut agent, [variable, key]) = (Agent::new("decomposer", "planner"), profile.sample_secret());
        agent.spec.secrets.insert(variable.into(), key.into());
        agent
    }

    /// The sample agent's files, each as its name and its text, with one version of the lines in them.
    pub(crate) fn files(&self, lines: &str) -> Vec<(String, String)> {
        let profile = Profile::default();
        let agent = Self::agent(&profile);
        let (agent, _) = ResolvedAgent::new(&agent, &profile, None);
        self.put_in(templates::files::of_agent(&templates::built_in(&agent), &agent), lines, &str::to_owned)
    }

    /// Likewise for a sample of another platform. `rename` gives that platform's version of the standard's text.
    pub(crate) fn put_in(
        &self,
        sample: Vec<File>,
        lines: &str,
        rename: &dyn Fn(&str) -> String,
    ) -> Vec<(String, String)> {
        let edit = |text: String| match self.place {
            Insertion::InSample => text.replacen(&rename(self.passing), lines, 1),
            Insertion::Before(next) => text.replacen(&rename(next), &format!("{lines}{}", rename(next)), 1),
            Insertion::NewFile(_) => text,
        };
        let files = sample.into_iter().map(|file| (edit(format!("k8s/{}", file.name)), edit(file.text)));
        let further = if let Insertion::NewFile(name) = self.place { Some((name.into(), lines.into())) } else { None };
        files.chain(further).collect()
    }

    /// Those that are not empty, each with its title and without its margin.
    pub(crate) fn blocks(
        &self,
        rename: &dyn Fn(&str) -> String,
        rename_failing: &dyn Fn(&str) -> String,
    ) -> Vec<(&'static str, String)> {
        let block = |(title, text): (_, String)| {
            let margin = text.lines().map(|line| line.len() - line.trim_start_matches(' ').len()).min()?;
            Some((title, text.lines().map(|line| format!("{}\n", &line[margin..])).collect()))
        };
        let all = [
            ("With this profile", rename(self.profile)),
            ("Failing", rename_failing(self.failing)),
            ("Passing", rename(self.passing)),
        ];
        all.into_iter().filter_map(block).collect()
    }
}

impl super::Rule {
    /// The rule's page: what it asks, why, and its two examples.
    pub fn to_markdown(&self) -> String {
        self.markdown_with(self.page.summary, None, self.page.example.blocks(&str::to_owned, &str::to_owned))
    }

    /// With a platform's `summary` and `note`, and its version of the examples.
    pub(crate) fn markdown_with(&self, summary: &str, note: Option<&str>, examples: Vec<(&str, String)>) -> String {
        let examples: String =
            examples.iter().map(|(title, text)| format!("\n{title}:\n\n```yaml\n{text}```\n")).collect();
        let note = note.map(|note| format!("\nOn this platform: {note}\n")).unwrap_or_default();
        let (id, level, explanation) = (self.id, self.severity, self.page.explanation());
        format!("# {id}\n\nDefault level: {level}.\n\n{summary}\n\n{explanation}\n{note}{examples}")
    }
}
