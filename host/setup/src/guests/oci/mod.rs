//! Guests in OCI registries, in the CNCF's layout for WebAssembly artifacts: one layer, which is the
//! component. `oras` does all the talking, so hookhost has no network code.

mod oras;
mod pull;
mod push;
mod reference;

pub use pull::{Download, pull};
pub use push::push;
pub use reference::Reference;

const LAYER_TYPE: &str = "application/wasm";
/// The text of `NAME.hookhost.toml`. It is an annotation, since the layout allows no second layer.
const POLICY_ANNOTATION: &str = "hookhost.policy";
