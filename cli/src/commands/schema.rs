//! `plimsoll schema`.

use std::path::Path;

use anyhow::Result;
use plimsoll_core::json_schema::{agent_schema, pipeline_schema, profile_schema};

use crate::args::Document;
use crate::exit::Exit;
use crate::output::Notation;
use crate::{output, profiles};

pub fn run(document: Document, profile: Option<&Path>) -> Result<Exit> {
    let (profile, _) = profiles::nearest(profile, Path::new(""))?;
    let schema = match document {
        Document::Agent => agent_schema(&profile),
        Document::Pipeline => pipeline_schema(&profile),
        Document::Profile => profile_schema(&profile),
    };
    output::print_as(Notation::Json, &format!("{schema:#}\n"))?;
    Ok(Exit::Clean)
}
