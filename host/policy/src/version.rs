//! Whether this release can read a policy: its `requires`, and its `version`.

use toml::de::DeTable;

use crate::reader::Reader;

const THIS_RELEASE: &str = env!("CARGO_PKG_VERSION");

pub fn check_requirement(table: &DeTable, reader: &mut Reader) {
    let Some(item) = table.get("requires") else { return };
    let written = item.get_ref().as_str().map(|text| text.trim().trim_start_matches(">=").trim());
    let Some((written, wanted)) = written.and_then(|text| Some((text, numbers(text)?))) else {
        let fix = "write the oldest release that will do, in quotes: `requires = \"1.1\"`";
        return reader.error("bad-requires", item.span(), "this is not a release".into(), fix);
    };
    // A candidate such as `1.2.0-rc.1` counts as its release.
    if Some(wanted) > THIS_RELEASE.split(['-', '+']).next().and_then(numbers) {
        let message =
            format!("this policy requires hookhost {written} or later, and this is {THIS_RELEASE}");
        reader.error("too-old", item.span(), message, "upgrade hookhost");
    }
}

pub fn check_format(table: &DeTable, reader: &mut Reader) {
    let Some(version) = table.get("version") else {
        let message = "the policy does not say which format it has".into();
        return reader.warn("no-version", 0..0, message, "put `version = 1` on the first line");
    };
    if version.get_ref().as_integer().is_none_or(|number| number.as_str() != "1") {
        let message = "this hookhost reads only policy version 1".into();
        let fix = "write `version = 1`, or upgrade hookhost";
        reader.error("bad-version", version.span(), message, fix);
    }
}

/// Major, minor and patch. A missing part is zero.
fn numbers(release: &str) -> Option<[u64; 3]> {
    let mut numbers = [0; 3];
    for (index, part) in release.trim_start_matches('v').split('.').enumerate() {
        *numbers.get_mut(index)? = part.parse().ok()?;
    }
    Some(numbers)
}
