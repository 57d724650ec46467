//! `hookhost-componentize < module.wasm > component.wasm`

use std::io::{Read, Write, stdin, stdout};

fn main() -> anyhow::Result<()> {
    let mut module = Vec::new();
    stdin().read_to_end(&mut module)?;
    let mut encoder = wit_component::ComponentEncoder::default();
    let component = encoder.validate(true).module(&module)?.encode()?;
    Ok(stdout().write_all(&component)?)
}
