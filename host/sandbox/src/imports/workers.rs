//! The `workers` import.

use crate::bindings::types::Filtered;
use crate::bindings::workers as wit;
use crate::cache::Where;
use crate::filter_guest::FilterGuest;
use crate::instance::Instance;
use crate::runtime::Runtime;
use crate::state::State;
use crate::workers::Workers;

impl wit::Host for State {
    fn capacity(&mut self) -> u32 {
        self.terminal.as_ref().map_or(0, |_| Workers::capacity() as u32)
    }

    fn start(&mut self, part: Vec<u8>) -> Result<(), String> {
        if self.workers.under_way() >= self.capacity() as usize {
            return Err("no more than `capacity` parts can be under way; finish one first".into());
        }
        let mut workers = std::mem::take(&mut self.workers);
        let started = workers.start(part, || {
            let compiled = Runtime::get()?.load(&self.guest, &self.sandbox.places, Where::Here)?;
            let instance = Instance::start(&compiled, self.helper(&self.guest, |_| ()))?;
            Ok(Box::new(FilterGuest::new(instance, &self.hook.name)))
        });
        self.workers = workers;
        started
    }

    fn finish(&mut self) -> Result<Filtered, String> {
        self.workers.finish()
    }
}
