//! `hookhost guest ...`

mod add;
mod compile;
mod inspect;
mod list;
mod new;
mod publish;
mod remove;
mod test;

use std::process::ExitCode;

use hookhost_repo::Places;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a small project for a guest of your own
    New(new::Args),
    /// Run a guest's cases in the sandbox
    Test(test::Args),
    /// Show what a component could do if it were granted rights
    Inspect(inspect::Args),
    /// Copy a guest beside the policy, pin it, and add its hooks
    Add(Box<add::Args>),
    /// Upload a guest to an OCI registry, with `oras`
    Publish(publish::Args),
    /// Show each guest with its rights
    List(list::Args),
    /// Undo an add
    Remove(remove::Args),
}

pub fn run(command: &Command, reserved: &[String], places: &Places) -> anyhow::Result<ExitCode> {
    match command {
        Command::New(args) => new::run(args),
        Command::Test(args) => return test::run(args, places),
        Command::Inspect(args) => inspect::run(args, places),
        Command::Add(args) => add::run(args, reserved, places),
        Command::Publish(args) => publish::run(args, places),
        Command::List(args) => list::run(args, places),
        Command::Remove(args) => remove::run(args, places),
    }
    .map(|()| ExitCode::SUCCESS)
}
