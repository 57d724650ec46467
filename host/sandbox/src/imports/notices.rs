//! The `notices` import. It only collects them; `dispatch` shows them.

use hookhost_base::limits::{LOG_ENTRY_CHARS, NOTICES_PER_HOOK};
use hookhost_base::text;

use crate::bindings::notices as wit;
use crate::state::State;

impl wit::Host for State {
    fn notify(&mut self, words: String) -> Result<(), String> {
        match () {
            () if !self.hook.rights.notify => Err("the hook lacks `notify = true`".into()),
            () if self.run.is_none() => {
                Err("only a hook can notify; a command has the terminal".into())
            }
            () if self.asked.notices.len() == NOTICES_PER_HOOK => {
                Err(format!("a hook gets {NOTICES_PER_HOOK} notices per event"))
            }
            () => {
                // Clipping here can split a secret, but only far beyond the part that is shown.
                self.asked.notices.push(text::clip(&words, 8 * LOG_ENTRY_CHARS));
                Ok(())
            }
        }
    }
}
