//! Quoting, checked against bash itself. The only command that bash runs here is `printf`.

use std::process::Command;

use hookhost_shell::{Disk, Environment, analyze};

#[rustfmt::skip]
const PIECES: [&str; 30] = [
    "a", "b/c", r"\r", r"\ ", r"\\", r"\$", r"\'", r#"\""#, r"\;", r"\{", "\\\n", "''", "\"\"", "'x y'", r"'\n'",
    r#""x y""#, r#""\"""#, r#""\\""#, r#""\$v""#, r#""\q""#, r#""'""#, r#"'"'"#, r"$'\x41\t'", "${v}",
    r#""$v""#, " x{p,q}", "é", r#""$(echo "i\"n" o\ t)""#, "$(echo s\\t)", "\"a\\\nb\"",
];

fn word(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
    (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs a later bash than 3.2")]
fn words_expand_as_in_bash() {
    let random = &mut fastrand::Rng::with_seed(1);
    assert_as_in_bash((0..1500).map(|_| [word(random, &PIECES), word(random, &PIECES)].join(" ")));
}

/// A substitution or a `$'…'` comes only last: the parser can still misread a list after one.
#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs a later bash than 3.2")]
fn brace_lists_expand_as_in_bash() {
    let random = &mut fastrand::Rng::with_seed(1);
    let (mut last, mut anywhere): (Vec<_>, Vec<_>) =
        PIECES.into_iter().partition(|piece| piece.contains("$(") || piece.starts_with("$'"));
    last.extend([""; 3]);
    anywhere.extend(["{p,q}", "{}", r#"{"p q",r}"#, r"{p\ q,'r'}", "{${v},r}"].repeat(3));
    assert_as_in_bash((0..1500).map(|_| {
        [word(random, &anywhere), word(random, &anywhere)].join(" ")
            + last[random.usize(..last.len())]
    }));
}

fn assert_as_in_bash(arguments: impl Iterator<Item = String>) {
    let lines: Vec<String> =
        arguments.map(|words| format!("v='m n'; printf '%s\\0' {words} END")).collect();
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, lines.join("\n")).unwrap();
    let printed =
        String::from_utf8(Command::new("bash").arg(script.path()).output().unwrap().stdout)
            .unwrap();
    let expected: Vec<&str> = printed.split_inclusive("END\0").collect();
    assert_eq!(expected.len(), lines.len());

    let differs = |(line, expected): (&String, &str)| {
        let analysis = analyze(line, &Environment::default(), Disk::default());
        let printf = analysis.invocations.iter().find(|call| call.program == "printf");
        let actual: String = printf
            .iter()
            .flat_map(|call| &call.arguments[1..])
            .map(|word| format!("{word}\0"))
            .collect();
        (actual != expected).then(|| format!("{line}\n   bash: {expected:?}\n   ours: {actual:?}"))
    };
    let mut wrong: Vec<String> = lines.iter().zip(expected).filter_map(differs).collect();
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join("\n")
    );
}

#[test]
fn a_quoted_brace_list_is_read_wherever_it_stands() {
    let command = r#"printf {"p q",r}/"s""#;
    let places = [
        "COMMAND",
        "echo $(COMMAND)",
        "echo `COMMAND`",
        "{ COMMAND; }",
        "f() { COMMAND; }; f",
        "sh -c 'COMMAND'",
        "sh <<END\nCOMMAND\nEND",
        "sh <<'END'\nCOMMAND\nEND",
        "sh <<-END\n\tCOMMAND\n\tEND",
        "sh <<-'END'\n\tCOMMAND\n\tEND",
        "# it's a note\nCOMMAND",
        "cat <<END\nit's a note\nEND\nCOMMAND",
        "echo \"$(COMMAND)\"",
    ];
    let is_misread = |place: &&str| {
        let analysis =
            analyze(&place.replace("COMMAND", command), &Environment::default(), Disk::default());
        let printf = analysis.invocations.iter().find(|call| call.program == "printf");
        printf.is_none_or(|call| call.arguments != ["p q/s", "r/s"])
    };
    assert_eq!(places.into_iter().filter(is_misread).collect::<Vec<_>>(), [""; 0]);
}
