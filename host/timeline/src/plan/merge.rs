//! Takes one change out of a file, or a list of stashes, that has changed again since.

use std::path::Path;

use hookhost_repo::references::STASH;
use similar::TextMerge;

use super::planner::Planner;
use crate::part::{Part, part_of};
use crate::tree::{Entry, Stamp};

impl Planner<'_> {
    /// `ours` with the change from `base` to `theirs`, if that is clean.
    pub(super) fn merge(
        &self,
        path: &Path,
        base: Option<&Entry>,
        ours: Option<&Entry>,
        theirs: Option<&Entry>,
    ) -> Option<Option<Entry>> {
        if part_of(path).0 == Part::Reference(STASH.into()) {
            let [base, ours, theirs] =
                [base, ours, theirs].map(|it| it.and_then(Entry::text).unwrap_or_default());
            let kept = ours.lines().filter(|line| theirs.contains(line) || !base.contains(line));
            let back = theirs.lines().filter(|line| !base.contains(line) && !ours.contains(line));
            let text: String = back.chain(kept).map(|line| format!("{line}\n")).collect();
            return Some((!text.is_empty()).then(|| Entry::reference(text)));
        }
        // A folder that is there again, or still, serves as it is.
        if ours.is_some_and(Entry::is_folder)
            && [base, theirs].iter().flatten().all(|it| it.is_folder())
        {
            return Some(ours.cloned());
        }
        let sides = [base?, ours?, theirs?];
        let [Entry::File { mode: a, .. }, Entry::File { mode: b, .. }, Entry::File { mode: c, .. }] =
            sides
        else {
            return None;
        };
        let mode = if a == c { *b } else { *c };
        let [base, ours, theirs] = sides.map(Entry::content);
        let whole = [(base == theirs, sides[1]), (base == ours || ours == theirs, sides[2])];
        let (id, size) = match whole.into_iter().find(|(is_it, _)| *is_it) {
            Some((_, Entry::File { id, size, .. })) => (*id, *size),
            _ => {
                let [base, ours, theirs] =
                    sides.map(|side| self.contents.text(path, side).ok().flatten());
                let (base, ours, theirs) = (base?, ours?, theirs?);
                let (merge, mut text) = (TextMerge::from_lines(&base, &ours, &theirs), Vec::new());
                merge.to_writer(&mut text).ok().filter(|()| !merge.is_conflicted())?;
                (self.trees.objects.put(&text).ok()?, text.len() as u64)
            }
        };
        Some(Some(Entry::File { id, size, mode, stamp: Stamp::NONE, is_copied: true }))
    }
}
