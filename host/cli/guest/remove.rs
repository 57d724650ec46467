//! `hookhost guest remove`

use hookhost_repo::Places;
use hookhost_setup::guests::remove::remove;
use hookhost_setup::target::Target;

use crate::print::println;
use crate::target::TargetArgs;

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
