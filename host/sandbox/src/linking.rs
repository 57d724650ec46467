//! Gives a component the imports that it names, or says why they do not fit the host's.

use hookhost_base::Failure;
use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};

use crate::bindings::{self, PACKAGE, VERSION};
use crate::state::State;

type Define = fn(&mut Linker<State>) -> wasmtime::Result<()>;

/// Each import's name up to its version, with the function that defines it.
macro_rules! imports {
    ($($interface:ident),*) => {
        &[
            $((concat!("hookhost:guest/", stringify!($interface), "@"), |linker| {
                bindings::$interface::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
            }),)*
            ("wasi:", wasmtime_wasi::p2::add_to_linker_sync),
        ]
    };
}

const IMPORTS: &[(&str, Define)] = imports!(
    approvals, call, files, host, keyvalue, log, notices, programs, records, repo, session, shell,
    snapshots, terminal, timeline, types, workers
);

/// Defines an import when a component first names it. WASI alone takes longer to define than most
/// guests take to run.
pub struct LazyLinker {
    linker: Linker<State>,
    undefined: Vec<(&'static str, Define)>,
}

impl LazyLinker {
    pub fn new(engine: &Engine) -> Self {
        Self { linker: Linker::new(engine), undefined: IMPORTS.into() }
    }

    pub fn link(&mut self, component: &Component) -> Result<InstancePre<State>, Failure> {
        for (name, _) in component.component_type().imports(component.engine()) {
            for (_, define) in self.undefined.extract_if(.., |(start, _)| name.starts_with(*start))
            {
                define(&mut self.linker).expect("each import is defined once");
            }
        }
        self.linker
            .instantiate_pre(component)
            .map_err(|error| explain_link_error(component, &error))
    }
}

fn explain_link_error(component: &Component, error: &wasmtime::Error) -> Failure {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_import_of_the_wit_can_be_defined() {
        let lines = include_str!("../wit/guest.wit").lines();
        let names = lines.filter_map(|line| line.strip_prefix("    import ")?.strip_suffix(';'));
        let mut wanted = Vec::from_iter(names.map(|name| format!("{PACKAGE}/{name}@")));
        wanted.push("wasi:".into());
        wanted.sort();
        assert_eq!(wanted, Vec::from_iter(IMPORTS.iter().map(|(start, _)| *start)));
    }
}
