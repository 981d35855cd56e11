//! `plimsoll init`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use plimsoll_builders::HelmCommand;
use plimsoll_core::{Agent, Profile, RenderOptions, Rendered, rules, to_yaml};

use super::render::advise;
use super::render::folder::write;
use crate::args::Init;
use crate::exit::Exit;
use crate::{output, profiles};

pub fn run(args: &Init, profile: Option<&Path>) -> Result<Exit> {
    let (profile, profile_folder) = profiles::nearest(profile, &args.out)?;
    let mut agent = Agent::new(&args.name, &args.role);
    agent.metadata.namespace = args.namespace.clone();
    let document = format!(
        "# After a change: plimsoll render agent.yaml --out k8s\n{}{}",
        to_yaml(&agent.to_json()),
        hints(&profile)
    );
    let (rendered, to_fill_in) =
        match plimsoll_core::render(&agent, &profile, &RenderOptions::default(), &HelmCommand::new(profile_folder)) {
            Ok(rendered) => (rendered, None),
            // The platform's rules may ask for more than a name and a role, and the document is the place to say it.
            Err(invalid)
                if invalid.0.iter().all(|problem| problem.rule.is_some_and(|id| rules::find(id).is_none())) =>
            {
                (Rendered::default(), Some(invalid))
            }
            Err(invalid) => bail!("{invalid}"),
        };

    let manifests = rendered.files.iter().map(|file| (args.out.join("k8s").join(&file.name), file.text.as_str()));
    let files: Vec<_> = [(args.out.join("agent.yaml"), document.as_str())].into_iter().chain(manifests).collect();
    for (path, _) in &files {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists already; nothing was written, so choose another folder with --out",
            path.display()
        );
    }
    write(files)?;
    advise([&rendered], false);
    let Some(invalid) = to_fill_in else { return Ok(Exit::Clean) };
    let problems = output::problems("agent.yaml", &invalid.located_in(&document));
    output::note(format_args!("error: fix these, then run `plimsoll render agent.yaml --out k8s`\n{problems}"));
    Ok(Exit::Findings)
}

/// Fields to go on with.
fn hints(profile: &Profile) -> String {
    let [variable, key] = profile.sample_secret();
    let lines =
        ["image: registry.example/team/agent:1.0.0", "size: standard", "config:", "  CACHE_TTL: \"60\"", "secrets:"];
    lines.map(|line| format!("  # {line}\n")).concat() + &format!("  #   {variable}: {key}\n")
}
