//! A policy's own file, and the files that it builds on with `extends`.

use std::cell::OnceCell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::disk::real_path_or_given;
use hookhost_base::limits::FILES_PER_POLICY;
use hookhost_base::{Diagnostic, Source};
use hookhost_repo::Places;
use toml::de::DeTable;

use crate::reader::{Item, Reader};
use crate::{syntax, version};

pub const POLICY_KEYS: [&str; 11] = [
    "version", "requires", "extends", "state", "preset", "fallback", "disable", "guest", "hook",
    "command", "project",
];

/// One file of a policy, parsed.
pub struct Layer<'t> {
    pub table: DeTable<'t>,
    pub reader: Reader,
}

/// The files reached through `extends`. The chain owns the text that the layers borrow.
pub struct Chain {
    own: Arc<Source>,
    bases: [OnceCell<Arc<Source>>; FILES_PER_POLICY - 1],
    /// The approved copies of the bases, which are used instead of the files.
    saved: Option<Vec<Arc<Source>>>,
}

impl Chain {
    pub fn starting_at(own: Arc<Source>, saved: Option<Vec<Arc<Source>>>) -> Self {
        Self { own, bases: Default::default(), saved }
    }

    /// The bases, nearest first.
    pub fn bases(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.bases.iter().filter_map(OnceCell::get)
    }

    /// The farthest base first, and the policy's own file last.
    pub fn layers(&self, places: &Places) -> Result<Vec<Layer<'_>>, Vec<Diagnostic>> {
        let mut layers = vec![parse(&self.own, false)?];
        while let Some(item) = layers[0].table.get("extends") {
            let base =
                self.follow(item, &layers[0].reader, places).map_err(|fault| vec![*fault])?;
            layers.insert(0, parse(base, true)?);
        }
        Ok(layers)
    }

    /// Reads the file that `item`, the value of an `extends`, names.
    fn follow(
        &self,
        item: &Item,
        holder: &Reader,
        places: &Places,
    ) -> Result<&Arc<Source>, Box<Diagnostic>> {
        let fault = |message: String, fix: &str| {
            Box::new(holder.source.error("bad-extends", item.span(), message).fix(fix))
        };
        let Some(named) = item.get_ref().as_str().filter(|named| !named.is_empty()) else {
            let fix = "write one path in quotes; that file can extend another";
            return Err(fault("`extends` takes the path of one policy".into(), fix));
        };
        if named.contains("://") {
            let fix = "keep a copy on this machine, and name that";
            return Err(fault("`extends` takes a path, and downloads nothing".into(), fix));
        }
        let path = resolve(named, &holder.source.path, places);
        let reached = || [&self.own].into_iter().chain(self.bases()).map(|source| &source.path);
        let broken = |cause: &str, fix: &str| {
            let chain: Vec<String> =
                reached().chain([&path]).map(|file| places.show(file)).collect();
            fault(format!("{cause}: {}", chain.join(" -> ")), fix)
        };
        if reached().any(|file| real_path_or_given(file) == path) {
            return Err(broken("`extends` goes in a circle", "take out one of those `extends`"));
        }
        let Some(room) = self.bases.iter().find(|cell| cell.get().is_none()) else {
            let cause = format!("`extends` passes the limit of {FILES_PER_POLICY} files");
            return Err(broken(&cause, "merge some of them"));
        };
        let base = match &self.saved {
            Some(saved) => {
                saved.get(self.bases().count()).cloned().ok_or(ErrorKind::NotFound.into())
            }
            None => Source::read(&path),
        };
        let base = base.map_err(|error| match error.kind() {
            ErrorKind::NotFound => broken(
                "`extends` names a file that does not exist",
                "correct the path, which counts from the file that holds it; for a submodule, run `git submodule update --init`",
            ),
            _ => broken(
                &format!("`extends` names a file that cannot be read ({error})"),
                "name a policy that you can read",
            ),
        })?;
        // A cloned policy can name any file, and a parse error would quote that file's content.
        if !resembles_a_policy(&base) {
            return Err(broken(
                "`extends` names a file that is no policy",
                "correct the path, or start that file with `version = 1`",
            ));
        }
        Ok(room.get_or_init(|| base))
    }
}

/// The folder in which a policy's relative paths start.
pub fn folder_of(file: &Path) -> PathBuf {
    real_path_or_given(&file.parent().unwrap_or(Path::new("")).join("."))
}

fn resolve(named: &str, holder: &Path, places: &Places) -> PathBuf {
    let path = match named.strip_prefix("~/") {
        Some(rest) => places.home.join(rest),
        None => folder_of(holder).join(named),
    };
    real_path_or_given(&path)
}

fn resembles_a_policy(source: &Source) -> bool {
    let (table, errors) = DeTable::parse_recoverable(&source.text);
    let table = table.get_ref();
    (table.is_empty() && errors.is_empty())
        || POLICY_KEYS.iter().any(|key| table.contains_key(*key))
}

fn parse(source: &Arc<Source>, is_inherited: bool) -> Result<Layer<'_>, Vec<Diagnostic>> {
    let mut reader = Reader { source: Arc::clone(source), is_inherited, problems: Vec::new() };
    let (table, errors) = DeTable::parse_recoverable(&source.text);
    let table = table.into_inner();
    // If the policy requires a later release, report only that: its syntax may be valid there.
    version::check_requirement(&table, &mut reader);
    if reader.problems.is_empty() {
        syntax::report(&errors, &mut reader);
    }
    if reader.problems.is_empty() { Ok(Layer { table, reader }) } else { Err(reader.problems) }
}
