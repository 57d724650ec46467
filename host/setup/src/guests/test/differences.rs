//! How what a guest did differs from what its case expects.

use std::fmt::Display;

use hookhost_base::disk;
use hookhost_base::limits::READ_BYTES;
use hookhost_dispatch::Report;
use hookhost_repo::Places;

use super::case::Case;
use super::expected::{ExpectedEffect, ExpectedFile};
use super::placeholders::{fill_in, path_of};

/// Two lines for each difference. `runs` are the commands that the guest has run.
pub fn differences(
    case: &Case,
    reports: &[Report],
    runs: &[Vec<String>],
    places: &Places,
) -> anyhow::Result<Vec<String>> {
    let mut lines = Vec::new();
    let mut differ = |expected: &dyn Display, got: &dyn Display| {
        lines.extend([format!("- expected: {expected}"), format!("+ got:      {got}")]);
    };

    // A rule on trial is tested like any other.
    let effects =
        reports.iter().flat_map(|report| report.handled.effects.iter().chain(report.trials()));
    let effects: Vec<_> =
        effects.filter(|effect| case.rule.is_none() || effect.rule == case.rule).collect();
    for index in 0..effects.len().max(case.expect.len()) {
        let (expected, actual) = (case.expect.get(index), effects.get(index));
        if !expected.zip(actual).is_some_and(|(expected, got)| expected.is_met_by(got, places)) {
            let expected = expected.map_or("no effect".into(), ExpectedEffect::in_words);
            differ(&expected, &actual.map_or("no effect".into(), ToString::to_string));
        }
    }

    let filled_in =
        |texts: &Vec<String>| texts.iter().map(|text| fill_in(text, places)).collect::<Vec<_>>();
    let expected_runs =
        case.expect_runs.as_ref().map(|runs| runs.iter().map(filled_in).collect::<Vec<_>>());
    if let Some(expected) = expected_runs.filter(|expected| expected != runs) {
        differ(&format!("the runs {expected:?}"), &format!("{runs:?}"));
    }

    let notices: Vec<_> = reports.iter().flat_map(|report| &report.handled.asked.notices).collect();
    let fit = |parts: &Vec<String>| {
        parts.len() == notices.len()
            && parts.iter().zip(&notices).all(|(part, notice)| notice.contains(part))
    };
    if let Some(parts) = case.expect_notices.as_ref().map(filled_in).filter(|parts| !fit(parts)) {
        differ(&format!("notices containing {parts:?}"), &format!("{notices:?}"));
    }

    for (name, expected) in &case.expect_files {
        let found = disk::read_text(&path_of(name, places)?, READ_BYTES).ok();
        let (is_met, wish) = match expected {
            ExpectedFile::Exists(exists) => {
                (found.is_some() == *exists, if *exists { "any text" } else { "no file" }.into())
            }
            ExpectedFile::Text(text) => (found == Some(fill_in(text, places)), format!("{text:?}")),
            ExpectedFile::Part { contains } => {
                let part = fill_in(contains, places);
                (
                    found.as_ref().is_some_and(|text| text.contains(&part)),
                    format!("text containing {contains:?}"),
                )
            }
        };
        if !is_met {
            let got = found.map_or("no file".into(), |text| {
                format!("{:?}", hookhost_base::text::clip(&text, 500))
            });
            differ(&format!("at {}, {wish}", name.display()), &got);
        }
    }
    Ok(lines)
}
