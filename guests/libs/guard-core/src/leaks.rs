//! Whether a secret would really get out by an outlet, given what the file or the variable holds
//! and whether the output will be masked.

use std::cell::OnceCell;

use hookhost_sdk::call::{self, Masking};
use hookhost_sdk::{Event, host};
use hookhost_secrets::{Call, Known, Scanner, Secret};
use hookhost_shell::{
    Access, Action, Analysis, Disclosed, Disclosure, Exposure, Input, OldContent, Outlet, Path,
    Sink, globs, hints_at_a_secret, is_secret_variable, search_terms,
};

use crate::workspace::Workspace;
use crate::{disk, search};

const END_WITHOUT_AN_ERROR: &str = "The output of a line that fails cannot be masked, so end the line with `; echo \"exit $?\"`, or print it with a plain command of its own.";
const PRINT_IT_ALONE: &str = "The output of a line that runs for long cannot be masked, so print it with a plain command of its own.";

pub struct Leaks<'a> {
    pub analysis: &'a Analysis,
    pub workspace: &'a Workspace,
    pub scanner: &'a Scanner,
    event: &'a Event,
    // Most calls need none of these.
    masking: OnceCell<Masking>,
    has_its_inputs: OnceCell<bool>,
    known: OnceCell<Known>,
}

/// The outlets of a read. A copy's outlet is its destination.
pub fn outlets_of(access: &Access, workspace: &Workspace) -> Vec<Outlet> {
    let sink = match (&access.exposure, &access.counterpart) {
        (Exposure::Traced(outlets), _) => return outlets.clone(),
        (_, Some(copy)) if copy.contains(':') => Sink::Network,
        (_, Some(copy)) => {
            let counterpart = Some(access.path.clone());
            Sink::File(
                workspace
                    .locate(&Access {
                        counterpart,
                        ..Access::new(Action::Write, copy.clone(), false)
                    })
                    .path(),
            )
        }
        (_, None) => Sink::Program,
    };
    vec![Outlet { sink, ..Outlet::default() }]
}

impl<'a> Leaks<'a> {
    pub fn new(
        event: &'a Event,
        analysis: &'a Analysis,
        workspace: &'a Workspace,
        scanner: &'a Scanner,
    ) -> Self {
        let (masking, has_its_inputs, known) = Default::default();
        Self { analysis, workspace, scanner, event, masking, has_its_inputs, known }
    }

    /// The values that the hook which masks this call's output will know.
    pub fn known(&self) -> &Known {
        self.known.get_or_init(|| {
            Known::for_call(&Call::of(self.event).unwrap_or_default(), self.scanner)
        })
    }

    fn masking(&self) -> Masking {
        *self.masking.get_or_init(call::output_masking)
    }

    /// Whether any of this call's output can be masked.
    pub fn can_mask(&self) -> bool {
        self.masking() != Masking::Never
    }

    /// Whether a known value would be taken out of what goes to an outlet.
    pub fn is_masked(&self, Outlet { sink, form }: &Outlet) -> bool {
        let Sink::Screen(ending) = sink else { return false };
        !form.is_encoded
            && match self.masking() {
                Masking::Never => false,
                Masking::UnlessItFails => !ending.may_fail && self.has_its_inputs(),
                Masking::UnlessItLasts => !ending.may_last,
                Masking::Always => true,
            }
    }

    /// The way to the same goal, if only the rest of the line keeps an outlet from being masked.
    pub fn advice_for(&self, outlet: &Outlet) -> Option<&'static str> {
        let is_plain = matches!(outlet.sink, Sink::Screen(_)) && !outlet.form.is_encoded;
        match self.masking() {
            _ if !is_plain || self.is_masked(outlet) => None,
            Masking::UnlessItFails => Some(END_WITHOUT_AN_ERROR),
            Masking::UnlessItLasts => Some(PRINT_IT_ALONE),
            Masking::Never | Masking::Always => None,
        }
    }

    fn has_its_inputs(&self) -> bool {
        let is_there = |Input { path, may_be_folder }: &Input| {
            let target = self.workspace.locate(&Access::new(Action::Read, path.clone(), false));
            let fits =
                |file: &Path| disk::exists(file) && (*may_be_folder || !disk::is_folder(file));
            // Such a path stands for what a search has found.
            let is_found = target.rest.contains("**");
            let expanded = || disk::expand(&target.fixed, &target.rest).filter(|_| path.is_known());
            let is_made =
                || self.accesses_to(&target.fixed).any(|access| access.action == Action::Write);
            is_found
                || expanded().is_some_and(|files| !files.is_empty() && files.iter().all(fits))
                || is_made()
        };
        *self.has_its_inputs.get_or_init(|| self.analysis.deciding_inputs.iter().all(is_there))
    }

    fn accesses_to(&self, file: &Path) -> impl Iterator<Item = &Access> {
        self.analysis.accesses.iter().filter(move |access| {
            let path = access.path.normalized();
            file.is_within(&path) || (globs::is_glob(&path) && path.glob_matches(file))
        })
    }

    /// Whether the line takes away the file's values, so that they cannot be learned after it.
    pub fn destroys(&self, file: &Path) -> bool {
        self.accesses_to(file).any(|access| match access.action {
            Action::Delete | Action::Move => true,
            Action::Write => {
                access.old_content != OldContent::Stays && access.path.normalized() == *file
            }
            Action::Read | Action::ChangePermissions => false,
        })
    }

    /// Whether the line goes on to read a file that it has written, to somewhere unmasked.
    pub fn passes_on(&self, written: &Path) -> bool {
        let is_open = |outlet: &Outlet| !self.is_masked(outlet);
        let mut reads = self.accesses_to(written).filter(|access| access.action == Action::Read);
        reads.any(|read| outlets_of(read, self.workspace).iter().any(is_open))
    }

    /// Whether masking would miss a secret that goes to an outlet.
    pub fn misses(&self, secret: &Secret, outlet: &Outlet) -> bool {
        let is_same = |known: &Secret| known.value == secret.value;
        !self.is_masked(outlet)
            || (secret.after.is_some() && outlet.form.is_cut)
            || !self.known().secrets().iter().any(is_same)
    }

    /// A test for the lines of a file that reach an outlet.
    pub fn lines_reaching(outlet: &Outlet) -> impl Fn(&str) -> bool + use<> {
        search::finder(outlet.form.search.as_deref())
    }

    /// Whether a disclosure is of a credential by its words alone.
    pub fn is_named_as_secret(Disclosure { source, outlet, .. }: &Disclosure) -> bool {
        match source {
            Disclosed::Variable(name) => is_secret_variable(name),
            Disclosed::Environment => {
                is_whole(outlet)
                    || outlet
                        .form
                        .search
                        .iter()
                        .flat_map(|it| &it.patterns)
                        .any(|it| hints_at_a_secret(it))
            }
            Disclosed::Program(_) => true,
            Disclosed::Script(_) => false,
        }
    }

    /// The names of the secrets that a disclosure would let out. None if its values cannot be
    /// looked at: they are a program's or another machine's, or the whole environment is printed.
    pub fn disclosed_by(
        &self,
        Disclosure { source, is_local, outlet }: &Disclosure,
    ) -> Option<Vec<String>> {
        let is_reached = Self::lines_reaching(outlet);
        let is_it = |name: &str, value: &str| match source {
            Disclosed::Variable(wanted) => name == wanted,
            _ => is_reached(&format!("{name}={value}")),
        };
        // A hook with no `env` sees not even this one.
        let can_look = *is_local && host::env("PATH").is_some();
        match source {
            Disclosed::Program(_) | Disclosed::Script(_) => return None,
            Disclosed::Environment if is_whole(outlet) => return None,
            _ if !can_look => return None,
            _ => {}
        }
        // A variable's value is printed without its name.
        let mut outlet = outlet.clone();
        outlet.form.is_cut |= *source != Disclosed::Environment;
        let known = self.known();
        let missed = known
            .secrets()
            .iter()
            .filter(|it| is_it(&it.name, &it.value) && self.misses(it, &outlet));
        let computed =
            known.computed().iter().filter(|name| is_it(name, "") && host::env(name).is_none());
        Some(missed.map(|secret| secret.name.to_string()).chain(computed.cloned()).collect())
    }
}

/// Whether no search narrows the environment down to some names.
fn is_whole(outlet: &Outlet) -> bool {
    let finds_all = |pattern: &str| search_terms(pattern).any(|term| term.len() < 2);
    outlet.form.search.as_ref().is_none_or(|search| search.patterns.iter().any(|it| finds_all(it)))
}
