//! `hookhost doctor`

use std::process::ExitCode;

use hookhost_base::text::one_line;
use hookhost_checks::doctor::{self, Check, Status};
use hookhost_policy::Policies;
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// Apply the cures that cannot lose anything
    #[arg(long)]
    fix: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args, reserved: &[String], places: &Places) -> anyhow::Result<ExitCode> {
    let policies = Policies::load(places, None);
    let sandbox = Sandbox::detached(places);
    let checks = output::spinning("Checking", || {
        doctor::examine(&policies, &sandbox, places, reserved, args.fix)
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

fn name_of(status: Status) -> &'static str {
    match status {
        Status::Healthy => "ok",
        Status::Warning => "warning",
        Status::Failed => "failed",
        Status::Repaired => "fixed",
    }
}

fn to_json(check: &Check) -> Value {
    json!({
        "name": check.name,
        "status": name_of(check.status),
        "detail": check.detail,
        "cure": check.cure,
    })
}

fn show(check: &Check) {
    let status = format!("{:7}", name_of(check.status));
    let status = match check.status {
        Status::Healthy | Status::Repaired => output::green(status),
        Status::Warning => output::yellow(status),
        Status::Failed => output::red(status),
    };
    println!("{status} {}: {}", one_line(&check.name), one_line(&check.detail));
    check.cure.iter().for_each(|cure| println!("        cure: {}", one_line(cure)));
}
