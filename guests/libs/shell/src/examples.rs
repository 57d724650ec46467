//! Analyses the examples in the tables of programs. None is ever run.

use crate::{Analysis, Environment, analyze};

/// The folder that an example starts in.
pub const CWD: &str = "/home/example/app";

pub fn analysis(example: &str) -> Analysis {
    analyze(
        example,
        &Environment {
            cwd: CWD.into(),
            home: "/home/example".into(),
            project: CWD.into(),
            ..Environment::default()
        },
    )
}
