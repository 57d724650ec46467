//! What the user and the model hear of lost work, and of work that has no copy.

use std::path::{Path, PathBuf};

use hookhost_base::limits::NOTICE_DAYS;
use hookhost_base::text;
use hookhost_event::catalog::STOP;
use hookhost_event::{Effect, Event, Kind};
use hookhost_repo::Places;
use hookhost_sandbox::Facts;
use hookhost_timeline::{Change, ExpiryNotice, Loss, Report, in_words};

use crate::report::from_host;

/// How many files a message names.
const MOST_NAMED: usize = 3;

pub fn of_report(report: &Report, facts: &Facts) -> Vec<Effect> {
    let (mut effects, event, project) = (Vec::new(), &facts.payload.event, &facts.places().project);
    for Loss { id, changes } in &report.losses {
        let (saved, unsaved): (Vec<&Change>, Vec<&Change>) = changes
            .iter()
            .partition(|change| change.old.as_ref().is_some_and(|old| old.why_missing().is_none()));
        let names = |changes: &[&Change]| list(changes.iter().map(|change| &*change.path), project);
        let call = if facts.payload.is_call_end() { "This call" } else { "An earlier call" };
        let loss =
            format!("{call} destroyed unsaved work ({})", names(&[&saved[..], &unsaved].concat()));
        let cure = match (saved.is_empty(), unsaved.is_empty()) {
            (true, _) => "There is no copy of it.".into(),
            (false, true) => format!("`hookhost undo {id}` brings it back."),
            (false, false) => {
                format!("`hookhost undo {id}` brings back all but {}.", names(&unsaved))
            }
        };
        effects.push(from_host(Kind::Message, &format!("{loss}. {cure}")));
        // On Stop, context would make the model go on.
        if event != STOP && Event::named(event).carries(Kind::Context) {
            let words =
                format!("{loss}. Tell the user, and do not write it again from memory. {cure}");
            effects.push(from_host(Kind::Context, &words));
        }
    }
    if let Some((_, why)) = report.left_out.first() {
        let files = list(report.left_out.iter().map(|(path, _)| &**path), project);
        let words = format!(
            "No undo can bring back {files}, because {}. `hookhost doctor` names what has no copy.",
            why.in_words()
        );
        effects.extend(
            facts
                .session
                .first_time(&format!("left out {why:?}"))
                .then(|| from_host(Kind::Message, &words)),
        );
    }
    effects.retain(|effect| Event::named(event).carries(effect.kind));
    effects
}

/// The question for a call that was to pass because these files would be saved.
pub fn question(unsaved: &[PathBuf], cause: &str, facts: &Facts) -> Option<Effect> {
    let files = list(unsaved.iter().map(|path| &**path), &facts.places().project);
    let words = format!(
        "This would destroy unsaved work ({files}), and no copy of it could be made: {cause}."
    );
    (!unsaved.is_empty() && Event::named(&facts.payload.event).carries(Kind::Ask))
        .then(|| from_host(Kind::Ask, &words))
}

pub fn of_expiry(ExpiryNotice { id, checkout, changes }: &ExpiryNotice, places: &Places) -> String {
    let files = list(changes.iter().map(|change| &*change.path), checkout);
    let place = if *checkout == places.project {
        String::new()
    } else {
        format!(", in {},", places.show(checkout))
    };
    let words = format!(
        "The only copy of work that was destroyed ({files}) will be deleted after {NOTICE_DAYS} more days of use. `hookhost undo {id}`{place} brings it back."
    );
    from_host(Kind::Message, &words).text
}

/// Lists paths as in `notes.md, a.py, b.py and 2 more`.
fn list<'a>(paths: impl ExactSizeIterator<Item = &'a Path>, project: &Path) -> String {
    let show =
        |path: &Path| text::one_line(&path.strip_prefix(project).unwrap_or(path).to_string_lossy());
    let more = paths.len().saturating_sub(MOST_NAMED);
    let named = text::commas(paths.take(MOST_NAMED).map(|path| in_words(path, &show)));
    if more > 0 { format!("{named} and {more} more") } else { named }
}
