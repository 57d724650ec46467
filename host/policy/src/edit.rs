//! Changes to a policy's text that keep its comments and layout.

use anyhow::Context;
use serde_json::{Map, Value};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

pub type Keys = Map<String, Value>;

pub struct Draft {
    document: DocumentMut,
    closing_comments: String,
    uses_crlf: bool,
}

impl Draft {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let mut document: DocumentMut = text.parse()?;
        // The comments that end the file would otherwise move below every table that is added.
        let closing_comments = document.trailing().as_str().unwrap_or_default().to_owned();
        document.set_trailing("");
        Ok(Self { document, closing_comments, uses_crlf: text.contains("\r\n") })
    }

    pub fn text(&self) -> String {
        let text = format!("{}{}", self.document, self.closing_comments);
        if self.uses_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
    }

    pub fn add_hook(&mut self, keys: &Keys) -> anyhow::Result<()> {
        let table = self.new_table(keys);
        let hooks = self.document.entry("hook").or_insert(ArrayOfTables::new().into());
        if hooks.is_array() {
            let listed = std::mem::take(hooks).into_array_of_tables();
            *hooks = listed.unwrap_or_default().into();
        }
        hooks.as_array_of_tables_mut().context("`hook` is not a list of tables")?.push(table);
        Ok(())
    }

    /// Sets keys of `[section.name]`, creating the table if needed.
    pub fn set(&mut self, section: &str, name: &str, keys: &Keys) -> anyhow::Result<()> {
        self.set_at(&[section, name], keys)
    }

    /// Sets keys of the table at `path`, creating the table if needed.
    pub fn set_at(&mut self, path: &[&str], keys: &Keys) -> anyhow::Result<()> {
        let existing = path.iter().try_fold(self.document.as_item(), |item, name| item.get(name));
        let fresh = if existing.is_none() { self.new_table(&Keys::new()) } else { Table::new() };
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let (mut table, mut is_inline): (&mut dyn TableLike, _) =
            (self.document.as_table_mut(), false);
        for (depth, name) in path.iter().enumerate() {
            let missing = match () {
                () if is_inline => toml_edit::value(InlineTable::new()),
                () if depth + 1 == path.len() => fresh.clone().into(),
                () => implicit.clone().into(),
            };
            let item = table.entry(name).or_insert(missing);
            is_inline = item.is_inline_table();
            table = item.as_table_like_mut().with_context(|| format!("`{name}` is not a table"))?;
        }
        for (key, value) in keys {
            let mut value = toml_value(value);
            match table.get_mut(key).and_then(Item::as_value_mut) {
                Some(old) => {
                    *value.decor_mut() = old.decor().clone();
                    *old = value;
                }
                None => drop(table.insert(key, value.into())),
            }
        }
        Ok(())
    }

    /// Makes a user's policy run in every project. `preset` is as a policy spells it.
    pub fn end_fallback(&mut self, preset: Option<String>) -> anyhow::Result<()> {
        self.document.remove("fallback");
        if let Some(preset) = preset {
            self.document["preset"] = toml_edit::value(preset.parse::<toml_edit::Value>()?);
        }
        Ok(())
    }

    /// Takes one key out of `[section.name]`.
    pub fn unset(&mut self, section: &str, name: &str, key: &str) {
        let tables = self.document.get_mut(section).and_then(Item::as_table_like_mut);
        if let Some(table) = tables.and_then(|tables| tables.get_mut(name)?.as_table_like_mut()) {
            table.remove(key);
        }
    }

    /// Removes a guest, and the hooks and commands that run it.
    pub fn remove_guest(&mut self, name: &str) {
        if let Some(guests) = self.document.get_mut("guest").and_then(Item::as_table_like_mut) {
            let removed = guests.remove(name);
            let comments =
                removed.as_ref().and_then(|table| table.as_table()?.decor().prefix()?.as_str());
            let comments = comments.unwrap_or_default();
            let without_gap =
                comments.strip_suffix('\n').filter(|rest| rest.is_empty() || rest.ends_with('\n'));
            self.closing_comments.insert_str(0, without_gap.unwrap_or(comments));
        }
        self.remove_hooks_of(name);
    }

    pub fn remove_hooks_of(&mut self, name: &str) {
        let runs_it = |guest: Option<&Item>| guest.and_then(Item::as_str) == Some(name);
        if let Some(commands) = self.document.get_mut("command").and_then(Item::as_table_mut) {
            commands.retain(|_, command| !runs_it(command.get("guest")));
        }
        match self.document.get_mut("hook") {
            Some(Item::ArrayOfTables(hooks)) => hooks.retain(|hook| !runs_it(hook.get("guest"))),
            Some(Item::Value(toml_edit::Value::Array(hooks))) => hooks.retain(|hook| {
                hook.as_inline_table().and_then(|hook| hook.get("guest")?.as_str()) != Some(name)
            }),
            _ => {}
        }
    }

    /// A table that will be printed after all others.
    fn new_table(&mut self, keys: &Keys) -> Table {
        fn last_position(table: &Table) -> isize {
            let nested = table.iter().flat_map(|(_, item)| {
                item.as_table().into_iter().chain(item.as_array_of_tables().into_iter().flatten())
            });
            nested.map(last_position).chain(table.position()).max().unwrap_or_default()
        }
        let mut table: Table = keys.iter().map(|(key, value)| (key, toml_value(value))).collect();
        let comments = std::mem::take(&mut self.closing_comments);
        let gap = if comments.is_empty() || comments.ends_with('\n') { "\n" } else { "\n\n" };
        table.decor_mut().set_prefix(format!("{comments}{gap}"));
        table.set_position(Some(last_position(self.document.as_table()) + 1));
        table
    }
}

pub fn toml_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(toml_value).collect(),
        Value::Object(keys) => keys.iter().map(|(key, value)| (key, toml_value(value))).collect(),
    }
}
