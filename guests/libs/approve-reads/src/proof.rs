//! Each step of a proof returns an `Option`, and `None` means "not proven".

pub fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
