//! Any text is a policy or has an error, and any error can be shown. So with references to guests.
#![no_main]

use std::path::Path;

use hookhost_base::Source;
use hookhost_policy::{Policy, Scope};
use hookhost_repo::Places;
use hookhost_setup::guests::oci::Reference;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // No file is there, and `extends` reads nothing but what it names.
    let home = Path::new("/nonexistent");
    if !text.contains("extends") || !text.contains(['/', '\\', '.']) {
        let places = Places::new(home.into(), home.join(".claude"), home.into(), &home.join("app"));
        let policy =
            Policy::parse(Source::new(home.join("hookhost.toml"), text), Scope::User, &places);
        for problem in &policy.problems {
            assert!(!problem.render().is_empty() && !problem.fix.is_empty());
        }
    }
    if let Ok(reference) = text.parse::<Reference>() {
        assert_eq!(reference.to_string().parse::<Reference>().unwrap(), reference);
    }
});
