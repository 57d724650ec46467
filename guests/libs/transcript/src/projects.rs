//! Under `--all`, a command sees the stores of several projects, and works in one at a time.

use std::cell::RefCell;

use hookhost_sdk::{Result, host, place};

#[derive(Clone)]
pub struct Project {
    /// None when the command covers only one project.
    pub name: Option<String>,
    state: String,
    index: u32,
}

thread_local!(static ENTERED: RefCell<Option<Project>> = const { RefCell::new(None) });

pub fn all() -> Vec<Project> {
    let mut names = host::variable("projects").into_iter();
    let states = host::variable("state").into_iter().zip(0..);
    states.map(|(state, index)| Project { name: names.next(), state, index }).collect()
}

impl Project {
    pub fn enter(&self) {
        ENTERED.set(self.name.is_some().then(|| self.clone()));
    }

    /// As [`Self::enter`], and the host turns to the project's timeline, config and sanitizer.
    pub fn enter_on_host(&self) -> Result<()> {
        self.enter();
        Ok(self.name.iter().try_for_each(|_| host::enter_project(self.index))?)
    }
}

pub fn current_state() -> String {
    ENTERED
        .with_borrow(|project| project.as_ref().map(|project| project.state.clone()))
        .unwrap_or_else(|| place("state"))
}

pub fn current_name() -> Option<String> {
    ENTERED.with_borrow(|project| project.as_ref()?.name.clone())
}
