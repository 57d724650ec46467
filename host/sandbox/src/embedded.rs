//! The built-in guests' components, as built by `guests/build`.

use hookhost_policy::builtin::Builtin;

pub struct Embedded {
    name: &'static str,
    pub bytes: &'static [u8],
    /// Recorded by the build, so that no event has to hash the component.
    pub sha256: &'static str,
}

macro_rules! embed {
    ($($name:literal),*) => {
        &[$(Embedded {
            name: $name,
            bytes: include_bytes!(concat!("../dist/", $name, ".wasm")),
            sha256: include_str!(concat!("../dist/", $name, ".sha256")).trim_ascii_end(),
        }),*]
    };
}

static ALL: &[Embedded] =
    embed!("guards", "sanitizer", "skill-tracker", "archiver", "archiver-commands", "budget");

pub fn of(builtin: &Builtin) -> &'static Embedded {
    ALL.iter().find(|file| file.name == builtin.component).expect("each component is embedded")
}
