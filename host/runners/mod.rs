//! What runs a hook: a guest in the sandbox, or a script outside it.

pub(crate) mod handled;
pub(crate) mod script;
pub mod script_output;
pub(crate) mod wasm;
