//! Why no program runs on this system.

use hookhost_base::Failure;

pub fn cannot_confine(cause: impl std::fmt::Display) -> Failure {
    Failure::unusable(format!("this system cannot confine a program: {cause}"))
        .with_fix("to run it with all your rights, give its hook `confine = false`")
}
