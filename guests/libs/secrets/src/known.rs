//! The values of this project's and this user's secrets. They are learned anew on each event, and
//! are never written anywhere.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::{Result, files, host, place};

use crate::call::Call;
use crate::excerpts::{Excerpt, excerpts_in};
use crate::file_names::FileClass;
use crate::learn::{Content, Secret};
use crate::needles::Needles;
use crate::on_disk::{content_of, text_at};
use crate::scan::finding::merge;
use crate::scan::{Finding, Scanner};
use crate::sources::{self, Index};

/// A file with more secrets than this is a dump, and not a place where secrets are kept.
const MOST_PER_FILE: usize = 1_000;
/// Of the parts of secret files that one output quotes, this many are learned.
const MOST_EXCERPTS: usize = 1_000;

#[derive(Default)]
pub struct Known {
    needles: Needles,
    /// Where each name was first found.
    places: BTreeMap<String, String>,
    files: Vec<String>,
    computed: Vec<String>,
}

impl Known {
    /// For a filter, which has no event. Only whole values are found.
    pub fn for_a_filter(scanner: &Scanner) -> Self {
        Self::learn(Vec::new(), Vec::new(), scanner, true)
    }

    /// Also learns from the call's folder, from the files that its input names, from those that
    /// start a line of its output, as in a search's results, and from the lines that it quotes.
    pub fn for_call(call: &Call, scanner: &Scanner) -> Self {
        let folders = call.folders();
        let mut paths = sources::named(call.words().chain(call.line_starts()), &folders);
        let nearby = folders.iter().flat_map(|folder| sources::in_folder(folder));
        paths.extend(nearby.filter(|path| sources::class_at(path) != Some(FileClass::Config)));
        Self::learn(paths, excerpts_in(call.output().unwrap_or_default()), scanner, false)
    }

    fn learn(
        mut paths: Vec<String>,
        excerpts: Vec<Excerpt>,
        scanner: &Scanner,
        whole_only: bool,
    ) -> Self {
        let index = Index::read();
        if !index.checkouts.contains(&place("project")) {
            paths.extend(sources::in_project(true).into_iter().chain(sources::in_home()));
        }
        paths.extend(index.files.into_iter().chain(sources::of_git()));
        let (mut known, mut secrets, mut seen) = (Self::default(), Vec::new(), BTreeSet::new());
        for path in paths.into_iter().filter(|path| seen.insert(path.clone())) {
            let Some(content) = content_at(&path, scanner) else { continue };
            known.files.extend((!content.secrets.is_empty()).then(|| path.clone()));
            known.add(content, &path, &mut secrets);
        }
        let quoted = excerpts.iter().filter_map(|excerpt| content_quoted(excerpt, scanner));
        for (content, path) in quoted.take(MOST_EXCERPTS) {
            known.add(content, &path, &mut secrets);
        }
        let environment = Content::of_environment(host::environment(), scanner);
        known.add(environment, "the environment", &mut secrets);
        Self { needles: Needles::new(secrets, whole_only), ..known }
    }

    fn add(&mut self, content: Content, place: &str, secrets: &mut Vec<Secret>) {
        for secret in &content.secrets {
            self.places.entry(secret.name.to_string()).or_insert_with(|| place.into());
        }
        secrets.extend(content.secrets);
        self.computed.extend(content.computed);
    }

    /// Searches the project, and with `is_thorough` the home folder too, for the files that hold
    /// secrets, and notes their paths for the calls to come.
    pub fn renew_index(is_thorough: bool, scanner: &Scanner) -> Result<()> {
        let (old, project) = (Index::read(), place("project"));
        let is_thorough = is_thorough || !old.checkouts.contains(&project);
        let mut paths = old.files.clone();
        paths.extend(sources::in_project(is_thorough));
        paths.extend(if is_thorough { sources::in_home() } else { Vec::new() });
        // A dotenv file stays listed while it has no secret, since one may be added in mid-turn.
        paths.retain(|path| {
            content_at(path, scanner).is_some_and(|content| {
                content.has_settings || !content.secrets.is_empty() || !content.computed.is_empty()
            })
        });
        let mut checkouts = old.checkouts.clone();
        checkouts.retain(|checkout| files::stat(checkout).is_ok());
        checkouts.insert(project);
        let new = Index { checkouts, files: paths };
        if new == old { Ok(()) } else { new.write() }
    }

    pub fn find(&self, text: &str) -> Vec<Finding> {
        self.needles.find(text.as_bytes())
    }

    /// The known values in a line, and if it has any, the scanner's finds too: replacing a value
    /// first could split a longer token that shares a part with it. In a line of JSON, replacing the
    /// finds leaves valid JSON.
    pub fn find_in_line(&self, line: &[u8], scanner: &Scanner) -> Vec<Finding> {
        let is_json = matches!(line.trim_ascii_start(), [b'{' | b'[', ..]);
        let mut findings =
            if is_json { self.needles.find_in_json(line) } else { self.needles.find(line) };
        if !findings.is_empty() {
            findings.extend(scanner.find(line));
            merge(&mut findings);
        }
        findings
    }

    pub fn secrets(&self) -> &[Secret] {
        self.needles.secrets()
    }

    /// The files in which secrets were found.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// The file that a known secret is in, or "the environment".
    pub fn place_of(&self, name: &str) -> Option<&str> {
        self.places.get(name).map(String::as_str)
    }

    /// The secret variables that a shell's startup file sets to a program's output.
    pub fn computed(&self) -> &[String] {
        &self.computed
    }
}

fn content_at(path: &str, scanner: &Scanner) -> Option<Content> {
    let class = sources::class_at(path).unwrap_or(FileClass::Config);
    Some(content_of(path, &text_at(path).ok()?, class, scanner)).filter(is_no_dump)
}

fn content_quoted(
    Excerpt { path, text }: &Excerpt,
    scanner: &Scanner,
) -> Option<(Content, String)> {
    let path = if path.starts_with('/') { path.clone() } else { place("project") + "/" + path };
    let content = content_of(&path, text, sources::class_at(&path)?, scanner);
    is_no_dump(&content).then_some((content, path))
}

fn is_no_dump(content: &Content) -> bool {
    content.secrets.len() <= MOST_PER_FILE
}
