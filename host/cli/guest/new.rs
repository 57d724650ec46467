//! `hookhost guest new`

use std::path::PathBuf;

use hookhost_setup::guests::template;

use crate::print::println;

#[derive(clap::Args)]
pub struct Args {
    /// The guest's name, and the folder to make
    name: PathBuf,
    #[arg(long, value_parser = ["rust", "typescript", "javascript", "python", "c", "go"])]
    lang: String,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let name = template::write(&args.name, &args.lang)?;
    let folder = shlex::try_quote(&args.name.to_string_lossy())?.into_owned();
    println!("Wrote {folder}. As it stands, it denies a Write or an Edit that holds TODO. Next:\n");
    println!(
        "  cd {folder}\n  ./build\n  hookhost guest test {name}.wasm\n  hookhost guest add {name}.wasm"
    );
    Ok(())
}
