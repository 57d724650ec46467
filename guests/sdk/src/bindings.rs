//! The generated bindings, and the macros that export a guest's functions through them.
//! Each interface has a world of its own, so that a guest exports only what it has.

#![allow(unsafe_code, missing_docs, clippy::all)]

pub use serde_json;

wit_bindgen::generate!({
    path: "../../wit",
    world: "imports",
    generate_unused_types: true,
    additional_derives: [PartialEq],
});

pub mod handler {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package sdk:handler; world only-handler { export hookhost:guest/handler@1.2.0; }",
        world: "sdk:handler/only-handler",
        with: { "hookhost:guest/types@1.2.0": crate::bindings::hookhost::guest::types },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_handler_world",
        default_bindings_module: "hookhost_sdk::bindings::handler",
    });
    pub use exports::hookhost::guest::handler::Guest;
}

pub mod filter {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package sdk:filter; world only-filter { export hookhost:guest/filter@1.2.0; }",
        world: "sdk:filter/only-filter",
        with: { "hookhost:guest/types@1.2.0": crate::bindings::hookhost::guest::types },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_filter_world",
        default_bindings_module: "hookhost_sdk::bindings::filter",
    });
    pub use exports::hookhost::guest::filter::Guest;
}

pub mod command {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package sdk:command; world only-command { export hookhost:guest/command@1.2.0; }",
        world: "sdk:command/only-command",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_command_world",
        default_bindings_module: "hookhost_sdk::bindings::command",
    });
    pub use exports::hookhost::guest::command::Guest;
}

pub mod checker {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package sdk:checker; world only-checker { export hookhost:guest/checker@1.2.0; }",
        world: "sdk:checker/only-checker",
        with: { "hookhost:guest/types@1.2.0": crate::bindings::hookhost::guest::types },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_checker_world",
        default_bindings_module: "hookhost_sdk::bindings::checker",
    });
    pub use exports::hookhost::guest::checker::Guest;
}

/// Between the host and the built-in guest that serves `shell`. It is no part of the released WIT.
#[cfg(feature = "shell-parser")]
pub mod shell_parser {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package hookhost:builtin;
            interface shell-parser {
                use hookhost:guest/shell@1.2.0.{line};
                parse: func(text: string, cwd: string, is-powershell: bool) -> line;
                analyses: func() -> u32;
            }
            world only-shell-parser { export shell-parser; }",
        world: "hookhost:builtin/only-shell-parser",
        with: { "hookhost:guest/shell@1.2.0": crate::bindings::hookhost::guest::shell },
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_shell_parser_world",
        default_bindings_module: "hookhost_sdk::bindings::shell_parser",
    });
    pub use exports::hookhost::builtin::shell_parser::Guest;
}

/// Exports `fn(&Event) -> Result<Vec<Effect>>` as the guest's handler.
#[macro_export]
macro_rules! export_handler {
    ($handle:path) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            struct Exported;
            impl $crate::bindings::handler::Guest for Exported {
                fn handle(
                    event: $crate::Event,
                ) -> ::std::result::Result<Vec<$crate::Effect>, String> {
                    $handle(&event).map_err(|error| error.to_string())
                }
            }
            $crate::bindings::handler::export_handler_world!(Exported);
        };
    };
}

/// Exports `fn(lines: &[u8], continues: bool) -> Result<Filtered>` as the guest's filter.
#[macro_export]
macro_rules! export_filter {
    ($apply:path) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            struct Exported;
            impl $crate::bindings::filter::Guest for Exported {
                fn apply(
                    lines: Vec<u8>,
                    continues: bool,
                ) -> ::std::result::Result<$crate::Filtered, String> {
                    $apply(&lines, continues).map_err(|error| error.to_string())
                }
            }
            $crate::bindings::filter::export_filter_world!(Exported);
        };
    };
}

/// Exports `fn(arguments: &[String]) -> Result<u8>` as the guest's command. A guest with several
/// commands writes `export_command!(by_name = run)`, and gets the name before the arguments.
#[macro_export]
macro_rules! export_command {
    (by_name = $run:expr) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            struct Exported;
            impl $crate::bindings::command::Guest for Exported {
                fn run(name: String, arguments: Vec<String>) -> ::std::result::Result<u8, String> {
                    ($run)(&name, &arguments).map_err(|error| error.to_string())
                }
            }
            $crate::bindings::command::export_command_world!(Exported);
        };
    };
    ($run:path) => {
        $crate::export_command!(by_name = |_: &str, arguments: &[String]| $run(arguments));
    };
}

/// Exports a type that implements [`Checker`](crate::Checker).
#[macro_export]
macro_rules! export_checker {
    ($checker:ty) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            struct Exported;
            impl $crate::bindings::checker::Guest for Exported {
                fn check_config(events: Vec<String>) -> Vec<$crate::Fault> {
                    <$checker as $crate::Checker>::check_config(&events)
                }
                fn check_health(repair: bool) -> Vec<$crate::Check> {
                    <$checker as $crate::Checker>::check_health(repair)
                }
                fn examples() -> String {
                    let examples = <$checker as $crate::Checker>::examples();
                    $crate::bindings::serde_json::Value::Array(examples).to_string()
                }
                fn config_to_allow(rule: String) -> Option<String> {
                    <$checker as $crate::Checker>::config_to_allow(&rule)
                        .map(|keys| keys.to_string())
                }
            }
            $crate::bindings::checker::export_checker_world!(Exported);
        };
    };
}
