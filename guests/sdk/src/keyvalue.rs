//! The guest's own small state.
//!
//! ```
//! use hookhost_sdk::keyvalue::{self, Scope};
//!
//! keyvalue::increment(Scope::Session, "calls")?;
//! assert_eq!(keyvalue::increment(Scope::Session, "calls")?, 2);
//! assert_eq!(keyvalue::get(Scope::Project, "calls")?, None);
//! # Ok::<(), hookhost_sdk::Error>(())
//! ```

use crate::Result;
pub use crate::bindings::hookhost::guest::keyvalue::Scope;
#[cfg(target_family = "wasm")]
pub use crate::bindings::hookhost::guest::keyvalue::{get, keys, remove, set};
#[cfg(not(target_family = "wasm"))]
pub use crate::testing::keyvalue::{get, keys, remove, set};

/// Adds one to a counter, which starts at zero, and returns its new value.
pub fn increment(scope: Scope, key: &str) -> Result<u64> {
    let stored = get(scope, key)?.map_or(Ok(0), |text| text.parse::<u64>());
    let count = stored.map_err(|_| format!("`{key}` holds no number"))?.saturating_add(1);
    set(scope, key, &count.to_string())?;
    Ok(count)
}
