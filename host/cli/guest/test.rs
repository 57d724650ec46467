//! `hookhost guest test`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use hookhost_base::text::{commas, counted, one_line, printable};
use hookhost_repo::Places;
use hookhost_sandbox::Sandbox;
use hookhost_setup::guests::test::{run_case, suites};

use super::compile;
use crate::output;
use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// A component, or the name of a guest in a policy [default: every guest in use]
    guest: Option<PathBuf>,
    /// Case files [default: cases.toml beside the component]
    cases: Vec<PathBuf>,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<ExitCode> {
    let sandbox = Sandbox::detached(places);
    let (mut passed, mut failed, mut untested) = (0, 0, Vec::new());
    for suite in suites(args.guest.as_deref(), &args.cases, places)? {
        let surface = compile::compile(&suite.guest, &sandbox)?;
        let cases = suite.cases(&surface, &sandbox)?;
        if cases.is_empty() && suite.guest.builtin().is_none() {
            untested.push(suite.guest.name.clone());
        }
        for case in &cases {
            let faults = run_case(case, &suite, places)?;
            show(&case.name, &faults);
            if faults.is_empty() {
                passed += 1;
            } else {
                failed += 1;
            }
        }
    }
    ensure!(
        passed + failed > 0,
        "there are no cases; put a cases.toml beside the component, or give a rule `examples`"
    );
    println!("\n{} passed, {failed} failed", counted(passed, "case"));
    if !untested.is_empty() {
        println!(
            "Not tested, for lack of cases: {}. Add each again, with a cases.toml beside it.",
            commas(&untested)
        );
    }
    Ok(output::exit_code(failed == 0))
}

fn show(name: &str, faults: &[String]) {
    let status = if faults.is_empty() { output::green("ok    ") } else { output::red("FAILED") };
    println!("{status} {}", one_line(name));
    for line in faults {
        println!("       {}", printable(line).replace('\n', "\n         "));
    }
}
