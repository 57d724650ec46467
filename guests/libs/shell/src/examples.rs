//! Analyses the examples in the tables of programs. None is ever run.

use std::rc::Rc;

use crate::{Analysis, Disk, Environment, Path, analyze};

pub fn analysis(example: &str) -> Rc<Analysis> {
    let (cwd, home) = (Path::new("/home/example/app"), Path::new("/home/example"));
    let environment = Environment { project: cwd.clone(), cwd, home, ..Environment::default() };
    analyze(example, &environment, Disk::default())
}
