//! `hookhost guest inspect`

use std::collections::BTreeMap;
use std::path::PathBuf;

use hookhost_base::text::{commas, one_line};
use hookhost_policy::{Code, Guest, builtin, keys};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_sandbox::surface::{GuestInterface, Role};
use hookhost_setup::guests::manifest::Manifest;
use serde_json::json;

use super::compile;
use crate::output::{self, Format};
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// A component, or the name of a built-in guest
    file: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let builtin = builtin::GUESTS.iter().find(|guest| args.file.as_os_str() == guest.name);
    let guest = builtin.map_or_else(
        || Guest::from_file(&args.file),
        |b| Guest::new(b.name, Code::Builtin(b)).into(),
    );
    let sandbox = Sandbox::detached(places);
    let surface = compile::compile(&guest, &sandbox)?;
    let sha256 = sandbox.sha256(&guest)?;

    let abilities = abilities(&surface);
    let exports = exports(&surface);

    if args.format == Format::Json {
        let imports: BTreeMap<_, _> = surface.imports.iter().cloned().collect();
        let exports: Vec<&str> = exports.iter().map(|(name, _)| *name).collect();
        let could: Vec<_> = abilities.keys().collect();
        output::json(
            &json!({"name": guest.name, "sha256": sha256, "exports": exports, "imports": imports, "could": could}),
        );
        return Ok(());
    }
    println!("{} (sha256 {sha256})\n\nIt exports:", output::bold(one_line(&guest.name)));
    exports.iter().for_each(|(name, job)| println!("  {name}: {job}"));
    println!("\nThrough its imports, it could:");
    for (ability, interfaces) in &abilities {
        println!("  {ability}\n      {}", one_line(&commas(interfaces)));
    }
    if abilities.is_empty() {
        println!("  do nothing: it imports no function");
    }
    if !surface.imports("programs") {
        println!("\nIt has no network, and can start no program.");
    }
    if let Some(manifest) =
        Manifest::beside(&args.file).ok().flatten().filter(|_| builtin.is_none())
    {
        println!("\nIts author asks for:");
        let policy = manifest.policy_for(&args.file, places)?;
        policy.hooks_and_commands().for_each(|hook| output::rights(hook, places));
    }
    Ok(())
}

/// The guest's possible abilities, each with the interfaces that provide it.
fn abilities(surface: &GuestInterface) -> BTreeMap<&'static str, Vec<&str>> {
    let mut abilities = BTreeMap::<&str, Vec<&str>>::new();
    for (interface, functions) in &surface.imports {
        for function in functions {
            let interfaces = abilities.entry(ability(interface, function)).or_default();
            if !interfaces.contains(&interface.as_str()) {
                interfaces.push(interface);
            }
        }
    }
    abilities
}

/// The name and the purpose of each export.
fn exports(surface: &GuestInterface) -> Vec<(&'static str, &'static str)> {
    let mut exports: Vec<_> = surface.roles.iter().map(|role| (role.name(), job(*role))).collect();
    if surface.is_wasi_command {
        exports.push(("WASI command", "answers events as a classic hook, on stdin and stdout"));
    }
    exports
}

fn job(role: Role) -> &'static str {
    match role {
        Role::Handler => "answers events, with the effects that its hook's `may` lists",
        Role::Filter => "filters what other hooks read, when they name it in `through`",
        Role::Command => "provides a command, under `[command.NAME]`",
        Role::Checker => "checks its own config and data, for `validate` and `doctor`",
    }
}

fn ability(interface: &str, function: &str) -> &'static str {
    let interface = interface.trim_start_matches("hookhost:guest/");
    let mut granted = keys::all().flat_map(|key| key.unlocks);
    match granted.find(|ability| (ability.comes_with)(interface, function)) {
        Some(ability) => ability.words,
        None => ability_without_a_right(interface, function),
    }
}

fn ability_without_a_right(interface: &str, function: &str) -> &'static str {
    match (interface, function) {
        ("log" | "wasi:cli/stdout" | "wasi:cli/stderr", _) | (_, "fd_write") => "write to the logs",
        ("shell", _) => "see what a shell line would run, and into the scripts that it may `read`",
        ("session", _) => "see which skills and which agent are active",
        ("timeline", _) => {
            "see what the agents have changed, in the files that it may `stat` or `read`"
        }
        ("approvals", _) => "see which of its own objections you have approved",
        ("keyvalue", _) => "keep a little state of its own",
        ("workers", _) => "run on several threads, when you run it as a command",
        ("terminal", _) => "use your terminal, when you run it as a command",
        _ if interface.starts_with("wasi:sockets") || function.starts_with("sock_") => {
            "ask for sockets, and always be refused"
        }
        _ => "see its config, the project's paths, the time and random numbers",
    }
}
