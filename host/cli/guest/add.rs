//! `hookhost guest add`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use hookhost_base::Diagnostic;
use hookhost_policy::edit::Keys;
use hookhost_policy::{Guest, Policies};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_setup::guests::add::Addition;
use hookhost_setup::guests::oci::{self, Download, Reference};
use hookhost_setup::target::Target;
use serde::Serialize;

use super::compile;
use crate::print::println;
use crate::target::TargetArgs;
use crate::{init, output};

#[derive(clap::Args)]
pub struct Args {
    /// The component, or oci://REGISTRY/REPOSITORY:TAG. Its hooks come from the `.hookhost.toml`
    /// that it ships, or from --on and what follows
    file: PathBuf,
    /// Its name in the policy [default: that of the file or the repository]
    #[arg(long)]
    name: Option<String>,
    /// Approve without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    hook: HookArgs,
}

/// Each is the policy key of the same name.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Hook")]
#[group(requires = "on")]
struct HookArgs {
    #[arg(long, value_name = "EVENT", value_delimiter = ',')]
    on: Vec<String>,
    #[arg(long)]
    matcher: Option<String>,
    #[arg(long, value_name = "PATTERN")]
    stat: Vec<String>,
    #[arg(long, value_name = "PATTERN")]
    read: Vec<String>,
    #[arg(long, value_name = "PATTERN")]
    append: Vec<String>,
    #[arg(long, value_name = "PATTERN")]
    write: Vec<String>,
    #[arg(long, value_name = "PATTERN")]
    except: Vec<String>,
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    #[arg(long, value_name = "GUEST")]
    through: Option<String>,
    #[arg(long, value_name = "EFFECT", value_delimiter = ',')]
    may: Vec<String>,
    #[arg(long, value_parser = ["ignore", "ask", "deny"])]
    on_error: Option<String>,
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
}

impl HookArgs {
    /// The flags that were given, as a hook's keys.
    fn to_keys(&self) -> serde_json::Result<Keys> {
        let mut keys: Keys = serde_json::from_value(serde_json::to_value(self)?)?;
        keys.retain(|_, value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        });
        Ok(keys)
    }
}

pub fn run(args: &Args, reserved: &[String], places: &Places) -> anyhow::Result<()> {
    let target = Target::chosen(&args.target.choice()?, places);
    let download =
        args.file.to_str().filter(|text| text.contains("://")).map(download).transpose()?;
    let file = download.as_ref().map_or(&args.file, |download| &download.file);
    let origin = download.as_ref().map(|download| &download.origin);
    let (guest, sandbox) = (Guest::from_file(file), Sandbox::detached(places));
    let name = args.name.as_deref().or(origin.map(Reference::name)).unwrap_or(&guest.name);
    compile::compile(&guest, &sandbox)?;
    let mut addition = Addition::new(file, origin, name, &target, places)?;
    if !args.hook.on.is_empty() {
        addition.set_hook(args.hook.to_keys()?)?;
    } else if addition.hooks_in(&addition.old).is_empty() {
        addition.follow_manifest(reserved)?;
    } else {
        // The user may have narrowed the requested rights, and an update must not undo that.
        println!(
            "`{name}` keeps its hooks. For those that it ships now, remove it and add it again."
        );
    }
    let problems = addition.review(&sandbox, reserved);
    output::problems(&problems);
    ensure!(!problems.iter().any(Diagnostic::is_error), "nothing was changed");

    let policy = addition.final_policy()?;
    let shown = places.show(&target.policy);
    output::diff(&shown, &addition.old.source.text, &policy.source.text);
    println!("\nWith that, it has these rights:");
    addition.hooks_in(&policy).iter().for_each(|hook| output::rights(hook, places));
    output::confirm("Add it?", args.yes)?;
    addition.write(&policy)?;
    println!("Added `{name}` to {shown}, pinned to sha256 {}.", addition.sha256);
    output::obstacles(&target.client().obstacles(places));
    init::warn_of_clients_left_behind(target.client(), &Policies::load(places, None), places);
    Ok(())
}

fn download(reference: &str) -> anyhow::Result<Download> {
    let reference = reference.parse().context("nothing was installed")?;
    output::spinning("Downloading", || oci::pull(&reference))
        .with_context(|| format!("nothing was installed from {reference}"))
}
