//! From the `[guest.NAME]` tables to each [`Guest`] and its config.

use hookhost_base::disk;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeString, DeTable};

use crate::builtin;
use crate::chain::folder_of;
use crate::guest::{Code, Guest};
use crate::reader::{self, Item, Reader};

pub const GUEST_KEYS: [&str; 4] = ["source", "sha256", "origin", "config"];
/// The keys of a guest's table under `[project."PATH"]`.
pub const PROJECT_GUEST_KEYS: [&str; 2] = ["config", "add"];

/// How a list in a guest's config combines with the existing list under the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lists {
    AddUp,
    Replace,
}

pub fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// Adds one file's guests and config to `guests`.
pub fn declare(policy: &DeTable, guests: &mut Vec<Guest>, reader: &mut Reader) {
    let declared = policy.get("guest").and_then(|item| reader.table(item));
    for (key, item) in declared.into_iter().flatten() {
        let name: &str = key.get_ref();
        let Some(table) = reader.table(item) else { continue };
        reader.only_keys(table, GUEST_KEYS);
        match (guests.iter_mut().find(|guest| guest.name == name), table.get("source")) {
            (Some(known), _) => {
                refuse_other_code(known, table, reader);
                if known.builtin().is_some() {
                    known.place = Some(reader.place(key.span()));
                }
                configure(known, table.get("config"), Lists::AddUp, reader);
            }
            (None, Some(source)) => guests.push(from_file(key, source, table, reader)),
            (None, None) => {
                let known = guests.iter().map(|guest| guest.name.as_str());
                let fix = match hookhost_base::text::closest(name, known) {
                    Some(known) => format!("did you mean `{known}`?"),
                    None => format!("add `source = \"guests/{name}.wasm\"`"),
                };
                let message =
                    format!("unknown guest `{name}`: it is not built in and has no `source`");
                reader.error("unknown-guest", key.span(), message, fix);
            }
        }
    }
}

/// The hooks that name a guest were written for its code, so only its config can change.
fn refuse_other_code(known: &Guest, table: &DeTable, reader: &mut Reader) {
    let mut code_keys = GUEST_KEYS.iter().filter(|key| **key != "config");
    let Some(item) = code_keys.find_map(|key| table.get(*key)) else { return };
    let (id, whose) = match known.declared_in() {
        Some(base) => ("inherited-source", format!("declared in {}", base.display())),
        None => ("builtin-source", "built in".into()),
    };
    let message = format!("`{}` is {whose}, and takes only `config`", known.name);
    reader.error(id, item.span(), message, "give yours another name");
}

fn from_file(
    name: &Spanned<DeString>,
    source: &Item,
    table: &DeTable,
    reader: &mut Reader,
) -> Guest {
    if !is_name(name.get_ref()) {
        let fix = "use up to 64 letters, digits, `-` and `_`";
        reader.error("bad-name", name.span(), "this is no name for a guest".into(), fix);
    }
    let path = folder_of(&reader.source.path).join(reader.string(source).unwrap_or_default());
    let pin = table.get("sha256").and_then(|item| pin(item, reader));
    let mut guest = Guest::new(name.get_ref(), Code::File { path, pin });
    guest.place = Some(reader.place(source.span()));
    guest.origin = table.get("origin").and_then(|item| reader.string(item)).map(Into::into);
    configure(&mut guest, table.get("config"), Lists::AddUp, reader);
    guest
}

fn pin(item: &Item, reader: &mut Reader) -> Option<String> {
    let pin = reader.string(item)?;
    if !disk::is_sha256(pin) {
        let fix = "paste the 64 hex digits that `sha256sum` prints";
        reader.error("bad-pin", item.span(), "this is not a sha256".into(), fix);
    }
    Some(pin.to_owned())
}

/// The guests that the `disable` of `table` names.
pub fn disabled_in(table: &DeTable, guests: &[Guest], reader: &mut Reader) -> Vec<String> {
    let known: Vec<&str> = guests.iter().map(|guest| guest.name.as_str()).collect();
    let names = reader.strings(table.get("disable"));
    let is_filter =
        |name: &str| builtin::GUESTS.iter().any(|guest| guest.is_filter && guest.name == name);
    for (name, span) in names.iter().filter(|(name, _)| is_filter(name)) {
        let message = format!(
            "`disable` ends the masking of output, and leaves the {name} as the filter of what is stored"
        );
        let fix =
            format!("to keep a kind of secret, name it in `disable` under `[guest.{name}.config]`");
        reader.warn("disabled-filter", span.clone(), message, fix);
    }
    let names = names.into_iter();
    names
        .filter_map(|(name, span)| reader.one_of(name, span, "guest", &known))
        .map(Into::into)
        .collect()
}

/// Applies the config in a `[project."PATH"]` table.
pub fn configure_for_project(exception: &DeTable, guests: &mut [Guest], reader: &mut Reader) {
    let names: Vec<String> = guests.iter().map(|guest| guest.name.clone()).collect();
    let known: Vec<&str> = names.iter().map(String::as_str).collect();
    let configured = exception.get("guest").and_then(|item| reader.table(item));
    for (key, item) in configured.into_iter().flatten() {
        let name = reader.one_of(key.get_ref(), key.span(), "guest", &known);
        let guest = guests.iter_mut().find(|guest| Some(guest.name.as_str()) == name);
        if let Some((guest, table)) = guest.zip(reader.table(item)) {
            reader.only_keys(table, PROJECT_GUEST_KEYS);
            guest.place.get_or_insert(reader.place(key.span()));
            configure(guest, table.get("config"), Lists::Replace, reader);
            configure(guest, table.get("add"), Lists::AddUp, reader);
        }
    }
}

/// Each guest's name and config. [`configure_for_project`] reports what is wrong with them.
pub fn configs_in(exception: &DeTable) -> Vec<(String, Value)> {
    let guests =
        exception.get("guest").map(|item| reader::to_json(item, &mut Vec::new(), &mut Vec::new()));
    let guests = guests.as_ref().and_then(Value::as_object).into_iter().flatten();
    guests
        .flat_map(|(name, table)| PROJECT_GUEST_KEYS.map(|key| (name.clone(), table[key].clone())))
        .collect()
}

/// Sets the keys of `config`, and leaves the guest's other keys as they are.
fn configure(guest: &mut Guest, config: Option<&Item>, lists: Lists, reader: &mut Reader) {
    let Some(config) = config.filter(|item| reader.table(item).is_some()) else { return };
    let mut spans = Vec::new();
    let Value::Object(keys) = reader::to_json(config, &mut Vec::new(), &mut spans) else { return };
    for (mut path, span) in spans {
        // Appended items follow the existing items, so shift their indexes.
        if let [key, index, ..] = &mut path[..]
            && let (Lists::AddUp, Some(Value::Array(earlier))) = (lists, guest.config.get(key))
            && let Ok(own_index) = index.parse::<usize>()
        {
            *index = (earlier.len() + own_index).to_string();
        }
        guest.config_places.push((path, reader.place(span)));
    }
    match lists {
        Lists::AddUp => guest.add_config(keys),
        Lists::Replace => guest.config.extend(keys),
    }
}
