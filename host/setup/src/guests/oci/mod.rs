//! Guests in OCI registries, in the CNCF's layout for WebAssembly artifacts: one layer, which is
//! the component. `oras` makes all requests, so hookhost has no network code.

mod oras;
mod pull;
mod push;
mod reference;

pub use pull::{Download, pull};
pub use push::push;
pub use reference::Reference;

const LAYER_TYPE: &str = "application/wasm";
/// The annotation that holds `NAME.hookhost.toml`, since the layout allows no second layer.
const POLICY_ANNOTATION: &str = "hookhost.policy";
