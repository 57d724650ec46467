//! Compiles a guest, and shows a spinner meanwhile.

use anyhow::anyhow;
use hookhost_policy::Guest;
use hookhost_sandbox::Sandbox;
use hookhost_sandbox::surface::GuestInterface;

use crate::output;

pub fn compile(guest: &Guest, sandbox: &Sandbox) -> anyhow::Result<GuestInterface> {
    let surface = output::spinning(&format!("Compiling {}", guest.name), || sandbox.surface(guest));
    surface.map_err(|failure| anyhow!("the guest `{}` cannot be used: {failure}", guest.name))
}
