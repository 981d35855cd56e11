//! `plimsoll render`, and plimsoll as a KRM function.

pub mod folder;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use plimsoll_builders::HelmCommand;
use plimsoll_core::render::{ByEnvironment, is_resource_list, render_every_environment, render_stream, run_function};
use plimsoll_core::{Document, Invalid, Profile, RenderOptions, Rendered, Severity, Source, to_yaml};

use self::folder::Folder;
use crate::args::{ObjectFormat, Render};
use crate::exit::Exit;
use crate::{files, output, profiles};

pub fn run(args: &Render, profile: Option<&Path>) -> Result<Exit> {
    run_on(&files::read_text(&args.file)?, args, profile)
}

pub fn run_on(source: &Source, args: &Render, profile: Option<&Path>) -> Result<Exit> {
    let beside = args.file.parent().unwrap_or(Path::new(""));
    let (profile, profile_folder) = profiles::nearest(profile, beside)?;
    let mut options = RenderOptions::default();
    (options.namespace, options.with_namespace) = (args.namespace.clone(), args.with_namespace);
    options.environment.clone_from(&args.environment);
    let helm = HelmCommand::new(profile_folder);
    let refuse = |invalid: Invalid| {
        output::note(format_args!("error: cannot render\n{}", output::problems(&source.name, &invalid)));
        Ok(Exit::Findings)
    };

    let out = args.out.clone().or_else(|| args.check.then(|| beside.join("k8s")));
    ensure!(out.is_some() || !args.all_environments, "--all-environments writes a folder for each, so give --out");
    if is_resource_list(&source.text) {
        ensure!(out.is_none(), "a ResourceList is answered on standard output, so --out and --check do not apply");
        let (answer, all) = match run_function(&source.text, &profile, &options, &helm) {
            Ok(answered) => answered,
            Err(invalid) => return refuse(invalid),
        };
        advise(&all, args.with_namespace);
        return output::print(to_yaml(&answer)).map(|()| Exit::Clean);
    }

    let all = if args.all_environments {
        render_every_environment(&source.text, &profile, &options, &helm)
    } else {
        let in_one_folder = |(document, rendered)| (document, [(String::new(), rendered)].into());
        render_stream(&source.text, &profile, &options, &helm).map(|all| all.into_iter().map(in_one_folder).collect())
    };
    let all = match all {
        Ok(all) => all,
        Err(invalid) => return refuse(invalid),
    };
    let exit = match out {
        Some(out) => write_or_check(&all, &out, &profile, args)?,
        None => print(&all, args.format).map(|()| Exit::Clean)?,
    };
    advise(all.iter().flat_map(|(_, each)| each.values()), args.with_namespace);
    Ok(exit)
}

fn print(all: &[(Document, ByEnvironment)], format: ObjectFormat) -> Result<()> {
    let each = all.iter().flat_map(|(_, each)| each.values());
    match format {
        ObjectFormat::Yaml => {
            let texts = each.flat_map(|rendered| &rendered.files).map(|file| file.text.as_str());
            output::print(texts.collect::<Vec<_>>().join("---\n"))
        }
        ObjectFormat::Json => output::objects(&each.flat_map(|it| it.objects.clone()).collect::<Vec<_>>(), format),
    }
}

/// Of several documents, each gets a folder of its name. Nothing is written until all are known to fit.
fn write_or_check(all: &[(Document, ByEnvironment)], out: &Path, profile: &Profile, args: &Render) -> Result<Exit> {
    let (mut folders, mut taken) = (Vec::new(), HashSet::new());
    for (document, environments) in all {
        let path = match document {
            Document::Agent(agent) if all.len() > 1 => out.join(&agent.metadata.name).join("k8s"),
            Document::Pipeline(pipeline) if all.len() > 1 => out.join(&pipeline.metadata.name),
            _ => out.into(),
        };
        ensure!(taken.insert(path.clone()), "two documents would go in {}; render each by itself", path.display());
        if args.all_environments {
            folder::note_earlier_render(&path, environments.values());
        }
        for (environment, rendered) in environments {
            let path = if args.all_environments { path.join(environment) } else { path.clone() };
            folders.push(Folder::plan(path, document, profile, rendered, &args.file)?);
        }
    }
    if !args.check {
        return folders.iter().try_for_each(Folder::write).map(|()| Exit::Clean);
    }
    folders.iter().for_each(Folder::note_others);
    let diff: String = folders.iter().map(Folder::diff).collect();
    if diff.is_empty() {
        return Ok(Exit::Clean);
    }
    output::print_styled(&diff)?;
    output::note(format_args!(
        "error: {} is not what the document renders to; run this without --check to write it",
        out.display()
    ));
    Ok(Exit::Findings)
}

/// What holds for several documents or environments is said once.
pub fn advise<'a>(all: impl IntoIterator<Item = &'a Rendered>, with_namespace: bool) {
    let mut said = HashSet::new();
    let notes = all.into_iter().flat_map(|rendered| notes_on(rendered, with_namespace));
    notes.filter(|note| said.insert(note.clone())).for_each(output::note);
}

fn notes_on(rendered: &Rendered, with_namespace: bool) -> Vec<String> {
    let mut notes = Vec::new();
    for finding in rendered.findings.iter().filter(|finding| finding.severity == Severity::Warning) {
        let place = output::place(&finding.location);
        notes.push(format!("warning[{}]: {place}: {}; {}", finding.rule, finding.message, finding.help));
    }
    if rendered.lacks_registry {
        notes.push(format!("note: {}", Rendered::NO_REGISTRY_ADVICE));
    }
    let is_home = rendered.notice.as_ref().is_none_or(|notice| notice.is_home);
    let ending = match (is_home, with_namespace) {
        (true, _) => "",
        (false, true) => "\nThe first item of this list is in the output already.",
        (false, false) => "\n`plimsoll render --with-namespace` writes the first item of this list for you.",
    };
    notes.extend(rendered.notice.as_ref().map(|notice| format!("note: {notice}{ending}")));
    if is_home && with_namespace {
        notes.push(
            "note: --with-namespace adds nothing in a shared namespace, whose objects the platform team provides"
                .into(),
        );
    }
    notes
}
