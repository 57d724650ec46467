//! `hookhost guest remove`

use crate::cli::print::println;
use crate::cli::target::TargetArgs;
use crate::places::Places;
use crate::setup::guests::remove::remove;
use crate::setup::target::Target;

#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: &Args, places: &Places) -> anyhow::Result<()> {
    let target = Target::chosen(&args.target.choice()?, places);
    remove(&args.name, &target, places)?;
    println!("Removed `{}` from {}.", args.name, places.show(&target.policy));
    Ok(())
}
