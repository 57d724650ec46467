//! `hookhost guest publish`

use std::path::PathBuf;

use anyhow::Context;
use hookhost_policy::Guest;
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_setup::guests::manifest::Manifest;
use hookhost_setup::guests::oci;

use super::compile;
use crate::output;
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// The component. FILE's `.hookhost.toml` goes with it
    file: PathBuf,
    /// As in oci://REGISTRY/REPOSITORY:TAG
    reference: String,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let reference = args.reference.parse().context("nothing was published")?;
    compile::compile(&Guest::from_file(&args.file), &Sandbox::detached(places))?;
    match Manifest::beside(&args.file)? {
        Some(manifest) => drop(manifest.policy_for(&args.file, places)?),
        None => output::warn(format!(
            "there is no {}, so whoever adds this guest must say when it runs",
            Manifest::path_for(&args.file).display()
        )),
    }
    let pinned = output::spinning("Uploading", || oci::push(&args.file, &reference))
        .with_context(|| format!("cannot publish to {reference}"))?;
    println!("Published. To use it:\n  hookhost guest add {pinned}");
    Ok(())
}
