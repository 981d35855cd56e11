//! A repository that is being edited. After a keystroke, only the files around the edited one are judged again.
//!
//! Files are known by their names.

#[cfg(feature = "schemars")]
pub(crate) mod completion;
mod references;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use self::references::References;
use crate::engine::Finding;
use crate::fix::FixOptions;
use crate::fix::built::{RepositoryFixed, fix_some};
use crate::store::selection::Batch;
use crate::store::{Role, Source};
use crate::syntax::Safety;
use crate::unit::CheckOptions;
use crate::verdict::{Checked, Checkout, Coverage};

#[derive(Default)]
pub struct Session {
    batches: Vec<(Batch, References)>,
    /// The batch of each file, and its position there.
    places: HashMap<String, (usize, usize)>,
    options: CheckOptions,
    variables: BTreeMap<String, String>,
    coverage: Coverage,
    /// The findings of files as they are written.
    written: BTreeMap<String, Vec<Finding>>,
    /// The findings of targets, which point into `built_from`.
    built: BTreeMap<String, Vec<Finding>>,
    built_from: HashMap<String, Arc<Source>>,
    /// The edited text of files that are in no batch, such as a `.env` file.
    others: HashMap<String, String>,
}

impl Session {
    /// Starts from the verdict on all of `batches`.
    pub fn new(
        batches: Vec<Batch>,
        checked: Checked,
        options: CheckOptions,
        variables: BTreeMap<String, String>,
    ) -> Self {
        let mut session = Self { coverage: checked.coverage, ..Self::default() };
        for finding in checked.report.findings {
            let by_file = if finding.targets.is_empty() { &mut session.written } else { &mut session.built };
            by_file.entry(finding.location.file.clone()).or_default().push(finding);
        }
        session.built_from = checked.sources.into_iter().map(|source| (source.name.clone(), source)).collect();
        for (number, batch) in batches.into_iter().enumerate() {
            let reported = batch.sources.iter().enumerate().filter(|(_, source)| source.role != Role::Context);
            let places = reported.map(|(index, source)| (source.name.clone(), (number, index)));
            session.places.extend(places);
            let references = References::of(&batch, &options);
            session.batches.push((batch, references));
        }
        Self { options, variables, ..session }
    }

    /// Gives a file a new text, and returns the files whose findings may have changed. No target is built.
    pub fn edit(&mut self, file: &str, text: &str) -> Vec<String> {
        let Some(&(number, index)) = self.places.get(file) else {
            self.others.insert(file.into(), text.into());
            return vec![file.into()];
        };
        let (batch, references) = &mut self.batches[number];
        let known = &batch.sources[index];
        let edited = Source { path: known.path.clone(), role: known.role, ..Source::new(file, text) };
        // An editor shows a file in any encoding as text, but kubectl still cannot read it.
        if edited.text == known.text || !known.is_text() {
            return Vec::new();
        }
        references.add(index, &edited, &batch.profile, &self.options);
        batch.sources[index] = edited;

        let sources = references.around(index).sources(&batch.sources);
        let judged = sources.iter().filter(|source| source.role != Role::Context);
        let judged: Vec<_> = judged.map(|source| source.name.clone()).collect();
        let part = Batch { profile: batch.profile.clone(), sources };
        for file in &judged {
            self.written.remove(file);
        }
        for finding in self.coverage.check(&part, &self.options, &self.variables).findings {
            self.written.entry(finding.location.file.clone()).or_default().push(finding);
        }
        judged
    }

    /// The files that have findings.
    pub fn files(&self) -> BTreeSet<&str> {
        self.written.keys().chain(self.built.keys()).map(String::as_str).collect()
    }

    /// Those of one file. The findings of targets point into [`built_from`](Self::built_from), and the others into its text.
    pub fn findings(&self, file: &str) -> Vec<Finding> {
        [&self.written, &self.built].into_iter().filter_map(|by_file| by_file.get(file)).flatten().cloned().collect()
    }

    /// The text that a file had when its targets were built, if they have findings in it.
    pub fn built_from(&self, file: &str) -> Option<&str> {
        Some(&self.built_from.get(file)?.text)
    }

    pub fn text(&self, file: &str) -> Option<&str> {
        let in_batch = self.places.get(file).map(|&(number, index)| &self.batches[number].0.sources[index].text);
        in_batch.or(self.others.get(file)).map(String::as_str).or_else(|| self.built_from(file))
    }

    /// Whether a file was among those that were judged.
    pub fn has(&self, file: &str) -> bool {
        self.places.contains_key(file)
    }
}

/// Makes the fix of one finding. One that was offered as safe is not made if the whole repository shows that it is not.
///
/// # Errors
/// Why the profile of a target cannot be used.
pub fn fix_finding(checkout: &Checkout<'_>, finding: &Finding) -> Result<RepositoryFixed, String> {
    let allow_unsafe = finding.fix == Some(Safety::Unsafe);
    fix_some(checkout, FixOptions { allow_unsafe, only: Some(finding.clone()), ..FixOptions::default() })
}

/// Makes the safe fixes of the findings in one file. One that would change another file is left out: an editor
/// saves each file by itself, and a value that moves would be in neither until it had saved both.
///
/// # Errors
/// As for [`fix_finding`].
pub fn fix_file(checkout: &Checkout<'_>, file: &str) -> Result<RepositoryFixed, String> {
    fix_some(checkout, FixOptions { file: Some(file.into()), ..FixOptions::default() })
}
