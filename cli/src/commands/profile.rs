//! `plimsoll profile`.

use std::path::Path;

use anyhow::Result;
use plimsoll_core::store::resolved_profile;
use plimsoll_core::to_yaml;

use crate::args::ObjectFormat;
use crate::exit::Exit;
use crate::output::{Notation, defuse};
use crate::{output, profiles};

pub fn run(format: ObjectFormat, profile: Option<&Path>) -> Result<Exit> {
    let resolved = resolved_profile(&profiles::nearest(profile, Path::new(""))?.0);
    let yaml = to_yaml(&resolved);
    match format {
        // Plain YAML has no escape for what a CI runner would act on. JSON has, and is YAML too.
        ObjectFormat::Yaml if defuse(&yaml, Notation::Text) == yaml => output::print(yaml)?,
        _ => output::print_as(Notation::Json, &format!("{resolved:#}\n"))?,
    }
    Ok(Exit::Clean)
}
