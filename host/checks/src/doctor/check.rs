//! One line of `doctor`'s report. Unlike a diagnostic, a check can report success.

pub use hookhost_sandbox::Status;

pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
    pub cure: Option<String>,
}

impl Check {
    pub fn healthy(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), status: Status::Healthy, detail: detail.into(), cure: None }
    }

    pub fn repaired(name: &str, detail: impl Into<String>) -> Self {
        Self { status: Status::Repaired, ..Self::healthy(name, detail) }
    }

    pub fn warning(name: &str, detail: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { status: Status::Warning, cure: Some(cure.into()), ..Self::healthy(name, detail) }
    }

    pub fn failed(name: &str, detail: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { status: Status::Failed, cure: Some(cure.into()), ..Self::healthy(name, detail) }
    }
}

impl From<hookhost_sandbox::Check> for Check {
    fn from(check: hookhost_sandbox::Check) -> Self {
        Self { name: check.name, status: check.status, detail: check.detail, cure: check.cure }
    }
}
