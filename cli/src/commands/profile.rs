//! `plimsoll profile`.

use std::path::Path;

use anyhow::Result;
use plimsoll_core::store::resolved_profile;
use plimsoll_core::to_yaml;

use crate::args::ObjectFormat;
use crate::exit::Exit;
use crate::{output, profiles};

pub fn run(format: ObjectFormat, profile: Option<&Path>) -> Result<Exit> {
    let resolved = resolved_profile(&profiles::nearest(profile, Path::new(""))?.0);
    output::print(match format {
        ObjectFormat::Yaml => to_yaml(&resolved),
        ObjectFormat::Json => format!("{resolved:#}\n"),
    })?;
    Ok(Exit::Clean)
}
