//! Values and paths.

use hookhost_shell::{Disk, Environment, Path, Value, Volume, analyze};

#[test]
fn no_character_that_a_user_types_is_taken_for_a_gap() {
    let typed = ['…', '\u{e000}', '\u{e001}', '\u{e002}', '\u{e003}', '\u{100000}'];
    for c in typed {
        for line in
            ["rm a@b $X", r#"sh -c "rm a@b $X""#, "eval rm a@b $X", "echo a@b $X | xargs rm"]
        {
            let line = line.replace('@', &c.to_string());
            let analysis = analyze(&line, &Environment::default(), Disk::default());
            let arguments = &analysis.invocations.last().unwrap().arguments;
            assert_eq!(*arguments, [Value::literal(format!("a{c}b")), Value::unknown()], "{line}");
        }
    }
}

#[test]
fn a_part_of_a_value_keeps_its_gaps() {
    let value = Value::from("a…=") + Value::unknown() + "/b" + Value::downloaded();
    let (name, rest) = value.split_at_first('=').unwrap();
    assert!(name.is_known() && !rest.is_known() && rest.has_download());
    assert_eq!(value.replaced("/", "-").to_string(), "a…=$…-b$…");
    assert_eq!(Path::new("/x").join(rest).normalized().parent().to_string(), "$…");
}

#[test]
fn a_volume_may_ignore_case() {
    let path = Path::new("/Users/Ünal/.SSH/Key");
    assert_eq!(path.beneath("/users/ünal"), None);
    assert_eq!(path.ignoring_case().beneath("/users/ünal"), Some(".SSH/Key"));
    assert_eq!(path.ignoring_case().beneath("/users/ün"), None);
    assert_eq!(path.ignoring_case().parent(), Path::new("/users/ünal/.ssh").ignoring_case());
    assert_ne!(path.parent(), Path::new("/users/ünal/.ssh"));
}

#[test]
fn a_volume_may_have_drives() {
    let folder = Path::new("C:/Users/dev").on(Volume { has_drives: true, ignores_case: true });
    assert_eq!(folder.join("../../..").normalized().as_str(), "C:/");
    assert_eq!(folder.parent().parent().as_str(), "C:/");
    assert_eq!(folder.join("D:/data").as_str(), "D:/data");
    assert!(folder.is_within("c:/users") && !folder.is_within("D:/Users"));
    assert_eq!(Path::new("/app").join("D:/data").as_str(), "/app/D:/data");
}
