//! `call`, `shell` and `repo` for a plain WASI module, which cannot import a WIT interface.
//!
//! Each function takes the address and length of its one argument, a path in UTF-8 or nothing. It
//! returns the length of its answer, `{"ok": ...}` or `{"error": "..."}`, which `take` then copies.

use serde_json::{Value, json};
use wasmtime::{Caller, Error, Extern, Linker, Memory, Result};

use crate::bindings::{call, repo};
use crate::state::State;

pub const PACKAGE: &str = "hookhost:json";

type Question = fn(&mut State, String) -> Result<Value, String>;

const QUESTIONS: [(&str, &str, Question); 6] = [
    ("call", "current", |state, _| state.call_as_json()),
    ("call", "client", |state, _| Ok(call::Host::client(state).into())),
    ("shell", "current", |state, _| state.line_as_json()),
    ("repo", "branch", |state, folder| Ok(repo::Host::branch(state, folder)?.into())),
    ("repo", "is-ignored", |state, path| Ok(repo::Host::is_ignored(state, path)?.into())),
    ("repo", "unsaved-files", unsaved_files),
];

fn unsaved_files(state: &mut State, folder: String) -> Result<Value, String> {
    use repo::FileState::{Changed, Staged, Untracked};
    let files =
        repo::Host::files(state, folder, vec![".".into()], vec![Staged, Changed, Untracked])?;
    Ok(files.into_iter().map(|file| file.path).collect())
}

pub fn add_to_linker(linker: &mut Linker<State>) -> Result<()> {
    for (interface, name, question) in QUESTIONS {
        let ask = move |mut caller: Caller<State>, start: u32, length: u32| {
            let (bytes, state) = memory_of(&mut caller)?.data_and_store_mut(&mut caller);
            let argument = bytes.get(start as usize..).and_then(|rest| rest.get(..length as usize));
            let argument =
                argument.ok_or_else(|| Error::msg("its argument is outside its memory"))?;
            let answer = match question(state, String::from_utf8_lossy(argument).into_owned()) {
                Ok(value) => json!({"ok": value}),
                Err(error) => json!({"error": error}),
            };
            state.json_answer = answer.to_string().into_bytes();
            Ok(u32::try_from(state.json_answer.len())?)
        };
        linker.func_wrap(&format!("{PACKAGE}/{interface}"), name, ask)?;
    }
    let take = |mut caller: Caller<State>, start: u32| {
        let answer = std::mem::take(&mut caller.data_mut().json_answer);
        Ok(memory_of(&mut caller)?.write(&mut caller, start as usize, &answer)?)
    };
    linker.func_wrap(&format!("{PACKAGE}/answer"), "take", take).map(drop)
}

fn memory_of(caller: &mut Caller<State>) -> Result<Memory> {
    caller
        .get_export("memory")
        .and_then(Extern::into_memory)
        .ok_or_else(|| Error::msg("it exports no memory"))
}
