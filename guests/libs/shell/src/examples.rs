//! Analyses the examples in the tables of programs. None is ever run.

use std::rc::Rc;

use crate::analysis::Analysis;
use crate::analyze;
use crate::environment::{Disk, Environment};
use crate::path::Path;

pub fn analysis(example: &str) -> Rc<Analysis> {
    let (cwd, home) = (Path::new("/home/example/app"), Path::new("/home/example"));
    let environment = Environment { project: cwd.clone(), cwd, home, ..Environment::default() };
    analyze(example, &environment, Disk::default())
}
