//! `hookhost doctor`

use std::process::ExitCode;

use serde_json::{Value, json};

use super::output::{self, Format};
use super::print::println;
use crate::checks::doctor::{self, Check, Status};
use crate::places::Places;
use crate::policy::Policies;
use crate::runners::wasm::Sandbox;
use crate::text::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// Apply the cures that cannot lose anything
    #[arg(long)]
    fix: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    let policies = Policies::load(places, None);
    let sandbox = Sandbox::new(places)?;
    let reserved = super::reserved_commands();
    let checks = output::spinning("Checking", || {
        doctor::examine(&policies, &sandbox, places, &reserved, args.fix)
    });
    let is_healthy = checks.iter().all(|check| check.status != Status::Failed);
    match args.format {
        Format::Text => checks.iter().for_each(show),
        Format::Json => {
            let checks: Value = checks.iter().map(to_json).collect();
            output::json(&json!({"healthy": is_healthy, "checks": checks}));
        }
    }
    Ok(output::exit_code(is_healthy))
}

fn to_json(check: &Check) -> Value {
    json!({
        "name": check.name,
        "status": check.status.name(),
        "detail": check.detail,
        "cure": check.cure,
    })
}

fn show(check: &Check) {
    let status = format!("{:7}", check.status.name());
    let status = match check.status {
        Status::Healthy | Status::Repaired => output::green(status),
        Status::Warning => output::yellow(status),
        Status::Failed => output::red(status),
    };
    println!("{status} {}: {}", one_line(&check.name), one_line(&check.detail));
    check.cure.iter().for_each(|cure| println!("        cure: {}", one_line(cure)));
}
