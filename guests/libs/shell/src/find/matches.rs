//! Finds on the disk what a `find` would.

use std::cmp::Ordering;

use regex_lite::RegexBuilder;

use super::expression::{Action, Amount, Expression, Test};
use crate::environment::Kind;
use crate::files::Files;
use crate::listing::{Found, Walk};
use crate::shell::Shell;
use crate::{Entry, Path, Syntax, Value, globs, regexes};

/// The paths that may pass `test`, as `find` prints them. None if they cannot be listed.
pub fn of(
    shell: &Shell,
    roots: &[Value],
    expression: &Expression,
    test: &Test,
) -> Option<Vec<Found>> {
    let (mut walk, mut matches) = (Walk::new(shell), Vec::new());
    let holds = |test: &Test, found: &Found| Candidate { shell, expression, found }.passes(test);
    let prunes = expression.actions.iter().filter(|(action, _)| matches!(action, Action::Prune));
    for root in roots {
        let mut pending = Vec::from_iter(walk.start(root)?.map(|found| (found, 0)));
        while let Some((found, depth)) = pending.pop() {
            let is_tested = depth >= expression.least_depth;
            let is_pruned =
                is_tested && prunes.clone().any(|(_, it)| holds(it, &found) == Some(true));
            if !is_pruned && expression.most_depth.is_none_or(|most| depth < most) {
                pending.extend(walk.descend(&found)?.into_iter().rev().map(|it| (it, depth + 1)));
            }
            if is_tested && holds(test, &found) != Some(false) {
                matches.push(found);
            }
        }
    }
    Walk::if_few(matches)
}

struct Candidate<'a> {
    shell: &'a Shell,
    expression: &'a Expression,
    found: &'a Found,
}

impl Candidate<'_> {
    /// None if it cannot be told.
    fn passes(&self, test: &Test) -> Option<bool> {
        let Found { typed, kind } = self.found;
        // The disk does not show yet what the line has written.
        let stat = |path: &str| {
            let path = Value::literal(path);
            let is_as_on_disk = self.shell.entry_at(&path) != Entry::Unknown;
            is_as_on_disk.then(|| self.shell.disk.stat(&self.shell.resolve(&path)))?
        };
        let fits = |glob: &Value, text: &str, ignores_case: bool| {
            let fold = |text: &str| if ignores_case { text.to_lowercase() } else { text.into() };
            glob.is_known().then(|| globs::matches_text(&fold(glob), &fold(text)))
        };
        match test {
            Test::Always => Some(true),
            Test::Unknown => None,
            Test::Not(inner) => self.passes(inner).map(|holds| !holds),
            Test::Both(first, second) => self.combined([first, second], false),
            Test::Either(first, second) => self.combined([first, second], true),
            Test::Name { glob, ignores_case } => {
                fits(glob, &Path::literal(typed).name(), *ignores_case)
            }
            Test::Path { glob, ignores_case } => fits(glob, typed, *ignores_case),
            Test::Regex { regex, ignores_case } => self.matches(regex, *ignores_case),
            Test::Kind(wanted) => Some(kind == wanted),
            Test::HoldsNothing if *kind == Kind::Folder => {
                Some(self.shell.disk.list(&self.shell.resolve(Value::literal(typed)))?.is_empty())
            }
            Test::HoldsNothing => stat(typed).map(|it| it.bytes == 0),
            // `find` rounds a size up, and an age down.
            Test::Bytes(amount) => Some(amount.holds(stat(typed)?.bytes.div_ceil(amount.unit))),
            Test::AgeMs(amount) => Some(amount.holds(stat(typed)?.age_ms / amount.unit)),
            Test::NewerThan(other) => Some(stat(typed)?.age_ms < stat(other)?.age_ms),
        }
    }

    /// `decisive` is the outcome of one side that decides the whole.
    fn combined(&self, sides: [&Test; 2], decisive: bool) -> Option<bool> {
        let first = self.passes(sides[0]);
        if first == Some(decisive) {
            return first;
        }
        self.passes(sides[1]).filter(|second| *second == decisive || first.is_some())
    }

    /// Without an option, GNU's syntax and BSD's differ in `+` and `?`. They must agree here.
    fn matches(&self, regex: &Value, ignores_case: bool) -> Option<bool> {
        let is_extended = self.expression.has_extended_regexes;
        let syntax = if is_extended { Syntax::Extended } else { Syntax::Basic };
        let regex = regexes::translate(regex, syntax)
            .filter(|_| is_extended || !regex.contains(['+', '?']))?;
        let whole =
            RegexBuilder::new(&format!("^(?:{regex})$")).case_insensitive(ignores_case).build();
        Some(whole.ok()?.is_match(&self.found.typed))
    }
}

impl Amount {
    pub fn holds(&self, units: u64) -> bool {
        let found: Ordering = units.cmp(&self.count);
        found == self.wanted
    }
}
