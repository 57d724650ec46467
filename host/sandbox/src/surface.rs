//! A guest's exports and imports, found without running the guest.

use std::collections::BTreeMap;

use hookhost_base::Failure;
use hookhost_policy::Guest;
use wasmtime::component::Component;
use wasmtime::component::types::ComponentItem;

use crate::bindings::{PACKAGE, VERSION};
use crate::cache::{self, Cache, Compiled, Where};
use crate::linking::other_version;
use crate::runtime::Runtime;
use crate::sandbox::Sandbox;

pub const WASI_RUN: &str = "wasi:cli/run@0.2.0";

/// The interfaces that a guest can export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Handler,
    Filter,
    Command,
    Checker,
}

impl Role {
    const ALL: [Self; 4] = [Self::Handler, Self::Filter, Self::Command, Self::Checker];

    pub fn name(self) -> &'static str {
        match self {
            Self::Handler => "handler",
            Self::Filter => "filter",
            Self::Command => "command",
            Self::Checker => "checker",
        }
    }

    pub fn interface(self) -> String {
        format!("{PACKAGE}/{}@{VERSION}", self.name())
    }
}

#[derive(Debug)]
pub struct GuestInterface {
    pub roles: Vec<Role>,
    /// The guest answers events as a classic hook does, on stdin and stdout.
    pub is_wasi_command: bool,
    /// Each interface without its version, and the functions imported from it.
    pub imports: Vec<(String, Vec<String>)>,
}

impl GuestInterface {
    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role) || (role == Role::Handler && self.is_wasi_command)
    }

    /// Whether the guest imports a function from this hookhost interface.
    pub fn imports(&self, interface: &str) -> bool {
        let name = format!("{PACKAGE}/{interface}");
        self.imports.iter().any(|(import, functions)| *import == name && !functions.is_empty())
    }

    pub fn imports_wasi_files(&self) -> bool {
        self.imports.iter().any(|(name, _)| {
            name.starts_with("wasi:filesystem") || name.starts_with("wasi_snapshot")
        })
    }
}

impl Sandbox {
    /// Makes sure that a guest is in the compile cache.
    pub fn compile(&self, guest: &Guest) -> Result<(), Failure> {
        self.load_whole(guest).map(drop)
    }

    /// Compiles each build of a guest, and returns the one that has all of its exports.
    fn load_whole(&self, guest: &Guest) -> Result<Compiled, Failure> {
        let load = |guest: &Guest| Runtime::get()?.load(guest, &self.places, Where::Here);
        let for_events = load(guest)?;
        guest.with_commands().map_or(Ok(for_events), |whole| load(&whole))
    }

    /// The digest of a guest's component, checked against its pin.
    pub fn sha256<'g>(&self, guest: &'g Guest) -> Result<&'g str, Failure> {
        cache::digest(guest, &self.places.cache)
    }

    pub fn is_compiled(&self, guest: &Guest) -> bool {
        Runtime::get().is_ok_and(|Runtime { engine, .. }| {
            let cache = Cache::new(&self.places.cache, engine);
            [guest]
                .into_iter()
                .chain(&guest.with_commands())
                .all(|build| cache.holds(build, engine))
        })
    }

    /// Compiles a guest, and checks that the host provides all of its imports.
    pub fn surface(&self, guest: &Guest) -> Result<GuestInterface, Failure> {
        let runtime = Runtime::get()?;
        let compiled = self.load_whole(guest)?;
        let is_wasi_command = is_wasi_command(&compiled);
        let component = match &compiled {
            Compiled::Component(component) => component,
            Compiled::Module(module) => {
                runtime.link_module(module)?;
                let mut imports = BTreeMap::<String, Vec<String>>::new();
                for import in module.imports() {
                    let interface = import.module().replace(crate::imports::json::PACKAGE, PACKAGE);
                    imports.entry(interface).or_default().push(import.name().into());
                }
                let imports = imports.into_iter().collect();
                return Ok(GuestInterface { roles: Vec::new(), is_wasi_command, imports });
            }
        };
        runtime.link(component)?;
        let roles: Vec<Role> =
            Role::ALL.into_iter().filter(|role| exports(component, &role.interface())).collect();
        if roles.is_empty() && !is_wasi_command {
            return Err(other_version(component).unwrap_or_else(|| {
                Failure::unusable(
                    "it exports none of hookhost's interfaces, and is no WASI command",
                )
                .with_fix("`hookhost guest new` shows a guest that fits")
            }));
        }
        let kind = component.component_type();
        let imports = kind.imports(&runtime.engine).map(|(name, import)| {
            let functions = match &import.ty {
                ComponentItem::ComponentInstance(instance) => (instance.exports(&runtime.engine))
                    .filter(|(_, export)| matches!(export.ty, ComponentItem::ComponentFunc(_)))
                    .map(|(name, _)| name.to_owned())
                    .collect(),
                _ => Vec::new(),
            };
            (name.split('@').next().unwrap_or(name).to_owned(), functions)
        });
        Ok(GuestInterface { roles, is_wasi_command, imports: imports.collect() })
    }
}

fn exports(component: &Component, interface: &str) -> bool {
    component.get_export_index(None, interface).is_some()
}

pub(super) fn is_wasi_command(compiled: &Compiled) -> bool {
    match compiled {
        Compiled::Module(_) => true,
        Compiled::Component(component) => {
            !exports(component, &Role::Handler.interface()) && exports(component, WASI_RUN)
        }
    }
}
