//! Whether hooks may act on the world, and what stands in for their programs if they may not.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use hookhost_base::lock;
use hookhost_base::process::Output;
use hookhost_policy::programs::CommandPattern;

#[derive(Default)]
pub enum Mode {
    #[default]
    Real,
    /// For `explain` and `replay`: no program runs, and `keyvalue` keeps no change.
    Dry,
    /// For `guest test`.
    Test(Arc<StandIns>),
}

#[derive(Default)]
pub struct StandIns {
    pub programs: Vec<StandIn>,
    /// Whether `keyvalue` keeps changes, which it may only in a scratch home.
    pub keeps_values: bool,
    /// Each command that a guest has run.
    pub runs: Mutex<Vec<Vec<String>>>,
    /// What the case has got wrong.
    pub faults: Mutex<Vec<String>>,
}

pub struct StandIn {
    pub command: CommandPattern,
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
    pub writes: Vec<(PathBuf, String)>,
    pub expected_input: Option<String>,
}

impl Mode {
    pub fn keeps_values(&self) -> bool {
        match self {
            Self::Real => true,
            Self::Dry => false,
            Self::Test(stand_ins) => stand_ins.keeps_values,
        }
    }
}

impl StandIns {
    /// None if no stand-in matches.
    pub fn run(&self, command: &[String], input: &str) -> Option<Output> {
        lock(&self.runs).push(command.to_vec());
        let fault = |words: String| lock(&self.faults).push(words);
        let Some(found) =
            self.programs.iter().find(|one| one.command.permits(command, str::to_owned))
        else {
            fault(format!("nothing under `programs` stands in for {command:?}"));
            return None;
        };
        if let Some(part) = found.expected_input.as_ref().filter(|part| !input.contains(*part)) {
            fault(format!("the stdin of {command:?} lacks {part:?}: {input:?}"));
        }
        for (path, text) in &found.writes {
            let write = || -> io::Result<()> {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, text)
            };
            write()
                .unwrap_or_else(|error| fault(format!("cannot write {}: {error}", path.display())));
        }
        let [stdout, stderr] = [&found.stdout, &found.stderr].map(|text| text.clone().into_bytes());
        Some(Output { status: Some(found.status.into()), stdout, stderr })
    }
}
