//! Why a component's imports do not fit the host's.

use hookhost_base::Failure;
use wasmtime::component::Component;

use crate::bindings::{PACKAGE, VERSION};

pub fn imports_wasi(component: &Component) -> bool {
    component
        .component_type()
        .imports(component.engine())
        .any(|(name, _)| name.starts_with("wasi:"))
}

pub fn explain_link_error(component: &Component, error: &wasmtime::Error) -> Failure {
    #[rustfmt::skip]
    const OFFERED: [&str; 7] = [
        PACKAGE, "wasi:cli", "wasi:clocks", "wasi:filesystem", "wasi:io", "wasi:random",
        "wasi:sockets",
    ];
    let kind = component.component_type();
    let mut names = kind.imports(component.engine()).map(|(name, _)| name);
    let lacking = names.find(|name| !OFFERED.contains(&name.split('/').next().unwrap_or(name)));
    match lacking {
        Some(name) if name.starts_with("wasi:http") => {
            Failure::unusable(format!("it imports `{name}`, and guests get no network"))
                .with_fix("build it without HTTP (with jco, add `--disable http fetch-event`)")
        }
        Some(name) => {
            Failure::unusable(format!("it imports `{name}`, which hookhost does not have"))
                .with_fix("build it without that import")
        }
        None => other_version(component).unwrap_or_else(|| {
            Failure::unusable(format!("its imports do not fit ({error:#})"))
                .with_fix("upgrade hookhost, or build it against this one's WIT")
        }),
    }
}

pub fn other_version(component: &Component) -> Option<Failure> {
    let (kind, engine) = (component.component_type(), component.engine());
    let names = kind.imports(engine).chain(kind.exports(engine)).map(|(name, _)| name);
    let mut versions = names
        .filter(|name| name.starts_with(PACKAGE))
        .map(|name| name.split_once('@').map_or("no version", |(_, v)| v));
    let version = versions.find(|version| !version.starts_with("1."))?;
    Some(
        Failure::unusable(format!(
            "it was built for {PACKAGE}@{version}, and this hookhost has {VERSION}"
        ))
        .with_fix("build it again against this one's WIT, or upgrade hookhost"),
    )
}
