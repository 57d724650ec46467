//! The read-only programs, each with its harmless options. In a list of letters, `0` stands for a
//! count such as `-20`. An option is listed only if it is harmless in both GNU and BSD.

use Operands::{FewFiles, Files, Names, Script, Text};

use crate::languages;
use crate::options::{Harmless, short};

pub enum Operands {
    /// The operands are files to read. With none, the program reads stdin.
    Files,
    /// At most this many files: one more would be written, and a folder would be traversed.
    FewFiles(usize),
    /// Only the operands' names, sizes and times are read.
    Names,
    /// The operands are not paths, and each must pass this test.
    Text(fn(&str) -> bool),
    /// A script that must pass this test, and then files.
    Script(fn(&str) -> bool),
}

pub struct Program {
    pub names: &'static [&'static str],
    pub options: Harmless,
    pub operands: Operands,
    /// With only these options, every output line is a whole line of the input.
    pub passes_lines_with: Option<&'static str>,
    /// An extra test on each argument, for programs with unusual argument parsing.
    pub takes: fn(&str) -> bool,
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: &'static str,
}

const fn row(
    names: &'static [&'static str],
    options: Harmless,
    operands: Operands,
    example: &'static str,
) -> Program {
    Program { names, options, operands, passes_lines_with: None, takes: |_| true, example }
}

impl Program {
    const fn taking(self, takes: fn(&str) -> bool) -> Self {
        Self { takes, ..self }
    }

    const fn passing_lines_with(self, letters: &'static str) -> Self {
        Self { passes_lines_with: Some(letters), ..self }
    }
}

#[rustfmt::skip]
pub static PROGRAMS: &[Program] = &[
    row(&["cat"], short("AbeEnstTv", "").long(&["--number"]), Files, "cat -n a").passing_lines_with(""),
    row(&["head", "tail"], short("0qv", "nc").long_valued(&["--lines", "--bytes"]), Files, "tail -n 5 a")
        .passing_lines_with("0n"),
    row(&["wc"], short("lwcmL", "").long(&["--lines", "--words", "--bytes", "--chars"]), Files, "wc -l a"),
    row(&["sort"], short("bdfghinMrsuV", "kt").long(&["--numeric-sort", "--reverse", "--unique"]), Files, "sort -k2 a")
        .passing_lines_with("fnruV"),
    row(&["uniq"], short("cdiu", "fs"), FewFiles(1), "uniq -c a").passing_lines_with("diu"),
    row(&["cut"], short("s", "bcdf").long(&["--complement"]), Files, "cut -d, -f1 a"),
    row(&["nl"], short("", "bnsvw"), Files, "nl -ba a"),
    row(&["tac", "rev", "cksum"], short("", ""), Files, "tac a"),
    row(&["paste"], short("s", "d"), Files, "paste -sd, a"),
    row(&["column"], short("t", "s"), Files, "column -t a"),
    row(&["fold"], short("s", "w"), Files, "fold -w 80 a"),
    row(&["expand"], short("", "t"), Files, "expand -t 4 a"),
    row(&["comm"], short("123", ""), Files, "comm -12 a b"),
    row(&["cmp"], short("ls", ""), FewFiles(2), "cmp a b"),
    row(&["diff"], short("abBciquswyN", "U").long(&["--brief", "--color", "--unified"]), FewFiles(2), "diff -u a b"),
    row(&["od"], short("bcx", "AjNt"), Files, "od -c a"),
    row(&["hexdump"], short("Cc", "ns"), Files, "hexdump -C a"),
    // `xxd` reads only one option from each word, so no options are listed.
    row(&["xxd"], short("", ""), FewFiles(1), "xxd a"),
    // `@FILE` holds more arguments.
    row(&["strings"], short("a", "n"), Files, "strings a").taking(|word| !word.starts_with('@')),
    row(&["md5sum", "sha1sum", "sha256sum", "sha512sum"], short("", ""), Files, "sha256sum a"),
    row(&["shasum"], short("", "a"), Files, "shasum -a 256 a"),
    row(&["file"], short("bi", "").long(&["--mime", "--mime-type", "--brief"]), Files, "file -b a"),
    row(&["ls"], short("1aAcCdFghilmnoprRsStuUvxX", "").long(&[
        "--all", "--color", "--group-directories-first", "--human-readable", "--sort", "--time-style", "--full-time",
    ]), Names, "ls -la"),
    // In a bundle, `tree` takes an option's value from a later word, not from the bundle.
    row(&["tree"], short("adfFhisC", "LIP").long(&["--dirsfirst", "--noreport", "--gitignore", "--prune"]), Names, "tree -L 2")
        .taking(|word| !word.starts_with('-') || word.len() == 2 || !word.contains(['L', 'I', 'P'])),
    row(&["du"], short("abchkms", "d").long(&["--max-depth", "--apparent-size", "--exclude"]), Names, "du -sh a"),
    row(&["stat"], short("", "c").long(&["--format", "--printf"]), Names, "stat -c %s a"),
    row(&["realpath", "readlink"], short("fe", ""), Names, "readlink -f a"),
    row(&["tr"], short("cds", ""), Text(|_| true), "tr -d x"),
    row(&["which"], short("a", ""), Text(|name| !name.contains('/')), "which cargo"),
    row(&["seq"], short("w", ""), Text(|number| number.len() < 6), "seq 3"),
    row(&["date"], short("u", ""), Text(|format| format.starts_with('+')), "date +%F"),
    row(&["true", "false", "whoami", "nproc"], short("", ""), Text(|_| false), "true"),
    row(&["uname"], short("amrs", ""), Text(|_| false), "uname -a"),
    row(&["sed"], short("nEr", "e").long(&["--quiet"]), Script(languages::is_harmless_sed), "sed -n 1,5p a"),
    row(&["awk"], short("", "Fv"), Script(languages::is_harmless_awk), "awk -F, '{print $1}' a"),
    row(&["jq"], short("acejMnrRsS", "").long(&["--raw-output", "--compact-output", "--sort-keys", "--slurp", "--tab"]),
        Script(languages::is_harmless_jq), "jq -r .name a"),
];

#[cfg(test)]
mod tests {
    use hookhost_sdk::testing::{self, with_host};

    #[test]
    fn each_example_is_approved_but_not_with_an_unknown_option() {
        let project = std::fs::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap();
        let project = project.to_str().unwrap();
        with_host(|host| {
            host.variables.insert("project".into(), vec![project.into()]);
            host.variables.insert("home".into(), vec!["/nonexistent".into()]);
        });
        let is_approved = |line: &str| {
            let payload =
                format!(r#"{{"tool_name": "Bash", "tool_input": {{"command": {line:?}}}}}"#);
            !crate::handle(&testing::event(&payload)).unwrap().is_empty()
        };
        for program in super::PROGRAMS {
            assert!(is_approved(program.example), "{}", program.example);
            assert!(
                !is_approved(&format!("{} --output=x", program.example)),
                "{}",
                program.example
            );
        }
    }
}
