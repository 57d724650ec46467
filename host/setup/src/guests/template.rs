//! A new guest's project, from `guests/templates`.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use hookhost_base::platform;
use include_dir::{Dir, DirEntry, include_dir};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");
const WIT: &str = include_str!("../../wit/guest.wit");

/// Writes a project into `folder`. Returns the guest's name, which is the folder's.
pub fn write(folder: &Path, language: &str) -> anyhow::Result<String> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    super::check_name(&name)?;
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic()),
        "the toolchains need a name that starts with a letter"
    );
    let is_free =
        fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} exists already; choose another name", folder.display());

    let named = |text: &str| {
        text.replace("guest-name", &name).replace("guest_name", &name.replace('-', "_"))
    };
    for (path, text) in files_for(language) {
        // Under their real names, git and `cargo package` would act on these files.
        let path = folder.join(
            named(path.trim_end_matches(".in"))
                .replacen("dot-gitignore", ".gitignore", 1)
                .replacen("dot-clang", ".clang", 1),
        );
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(&path, named(text))?;
            if text.starts_with("#!/") { platform::make_executable(&path) } else { Ok(()) }
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(name.into_owned())
}

/// Each file's path in the project, and its text.
fn files_for(language: &str) -> Vec<(String, &'static str)> {
    let mut files = Vec::new();
    for template in ["common", language].into_iter().filter_map(|part| TEMPLATES.get_dir(part)) {
        collect(template, template.path(), &mut files);
    }
    // A Go guest is a plain WASI command, and needs no WIT.
    if language != "go" {
        files.push(("wit/guest.wit".into(), WIT));
    }
    files
}

fn collect(folder: &Dir<'static>, root: &Path, files: &mut Vec<(String, &'static str)>) {
    for entry in folder.entries() {
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_string_lossy();
        match entry {
            DirEntry::Dir(inner) => collect(inner, root, files),
            DirEntry::File(file) => {
                files.extend(file.contents_utf8().map(|text| (path.into(), text)))
            }
        }
    }
}
