//! Clears the read of a file with a secret's name, if it holds no secret or all will be masked.

use hookhost_guard_core::{Leaks, Target, disk, outlets_of};
use hookhost_secrets::file_names::{FileClass, class_of};
use hookhost_secrets::{Unread, content_of, sources, stores, text_at};
use hookhost_shell::{Access, Machine, Outlet, Path, Sink};

use crate::secrets::is_secret;

/// A glob that matches more files than this is judged by its words.
const MOST_FILES: usize = 256;

/// The first outlet by which a secret may get out. In doubt, one does.
pub fn open_outlet(access: &Access, target: &Target, leaks: &Leaks) -> Option<Outlet> {
    let files = (access.machine == Machine::Local && sources::may_be_read())
        .then(|| files_of(target))
        .flatten();
    outlets_of(access, leaks.workspace).into_iter().find(|outlet| {
        let is_clear = |file: &Path| is_kept_in(file, access, outlet, leaks);
        outlet.form.is_from_history
            || !files.as_ref().is_some_and(|files| files.iter().all(is_clear))
    })
}

/// A glob that matches nothing stands for itself.
fn files_of(target: &Target) -> Option<Vec<Path>> {
    let path = Some(target.path()).filter(|path| path.is_known())?;
    let mut files = if target.rest.contains("**") {
        let mut all = Vec::new();
        sources::walk(&target.fixed, &mut all).then_some(())?;
        all.into_iter().filter(|file| path.glob_matches(file)).map(Path::literal).collect()
    } else {
        disk::expand(&target.fixed, &target.rest)?
    };
    if files.is_empty() {
        files.push(path);
    }
    (files.len() <= MOST_FILES).then_some(files)
}

fn is_kept_in(file: &Path, access: &Access, outlet: &Outlet, leaks: &Leaks) -> bool {
    let (real, workspace) = (disk::real(file), leaks.workspace);
    let is_a_store = stores::is_store(&real, &workspace.home);
    // A symlink can hide a secret name or supply one.
    let names = [&real, file, &access.path.normalized()].map(|path| {
        Some(path).filter(|it| !disk::has_glob(it) || *it == file).and_then(|it| class_of(it))
    });
    let class = match names.into_iter().flatten().find(|class| *class != FileClass::Config) {
        _ if is_a_store => FileClass::Secrets,
        Some(class @ (FileClass::Dotenv | FileClass::Secrets)) => class,
        // A glob for `.env*` also matches `.env.example`.
        None => {
            return ![&real, file].iter().any(|path| is_secret(path, workspace))
                && disk::has_glob(&access.path);
        }
        Some(_) => return false,
    };
    let text = match text_at(&real) {
        Ok(text) => text,
        Err(Unread::Missing) => String::new(),
        Err(Unread::Skipped) => return false,
    };
    let content = content_of(&real, &text, class, leaks.scanner);
    if !content.is_understood || (is_a_store && !matches!(outlet.sink, Sink::Screen(_))) {
        return false;
    }
    // A file with nothing in it may be filled by the time that it is read.
    if !content.has_settings && content.secrets.is_empty() {
        return !is_a_store
            && leaks.can_mask()
            && matches!(outlet.sink, Sink::Screen(_))
            && !outlet.form.is_encoded;
    }
    let is_reached = Leaks::lines_reaching(outlet);
    let mut shown = content.secrets.iter().filter(|secret| {
        let parts = Vec::from_iter(secret.value.lines());
        text.lines().any(|line| parts.iter().any(|part| line.contains(part)) && is_reached(line))
            || !text.contains(&secret.value)
    });
    match &outlet.sink {
        // A copy's values are masked like the original's.
        Sink::File(copy)
            if workspace.is_scratch(&disk::real(copy))
                && leaks.can_mask()
                && !outlet.form.is_encoded =>
        {
            !leaks.passes_on(copy) || shown.next().is_none()
        }
        _ => shown.all(|secret| !leaks.misses(secret, outlet) && !leaks.destroys(file)),
    }
}
