//! What a closer look lists, checked against the real programs. They only print names, in a scratch
//! folder.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

use hookhost_shell::{Dialect, Disk, Entry, Environment, Kind, Path, Stat, analyze, globs};

#[rustfmt::skip]
const FILES: &[&str] = &[
    "a.md", "B.MD", "notes.txt", "two words.md", ".env", "data/f1.csv", "data/f2.csv", "data/f10.csv", "data/.keep",
    "src/main.py", "src/old/a.py", "src/old/b.md", ".hidden/c.md",
];

const DISK: Disk = Disk {
    entry: |path| match fs::metadata(path.as_str()) {
        Ok(found) if found.is_dir() => Entry::Folder,
        Ok(_) => Entry::File,
        Err(_) => Entry::Missing,
    },
    list: |path| {
        let entry = |it: fs::DirEntry| {
            let kind = if it.path().is_dir() { Kind::Folder } else { Kind::File };
            (it.file_name().into_string().unwrap(), kind)
        };
        Some(fs::read_dir(path.as_str()).ok()?.flatten().map(entry).collect())
    },
    stat: |path| {
        let found = fs::metadata(path.as_str()).ok()?;
        let age = found.modified().ok()?.elapsed().unwrap_or_default();
        Some(Stat { bytes: found.len(), age_ms: age.as_millis() as u64 })
    },
    ..Disk::UNKNOWN
};

/// Each file is half a day older than the one before, and 700 bytes larger.
fn tree() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, name) in FILES.iter().enumerate() {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "x".repeat(700 * index)).unwrap();
        let age = Duration::from_secs(43_200 * index as u64 + 3_600);
        fs::File::open(path).unwrap().set_modified(SystemTime::now() - age).unwrap();
    }
    folder
}

/// Each line gives some words to `show`, which prints them.
#[track_caller]
fn assert_as_in(shell: &str, dialect: Dialect, lines: impl IntoIterator<Item = String>) {
    let folder = tree();
    let root = Path::literal(folder.path().to_str().unwrap());
    let mut wrong = Vec::new();
    for line in lines {
        let script = format!("show() {{ printf '%s\\n' \"$@\"; }}; {line}");
        let mut command = Command::new(shell);
        // The order of a listing depends on the locale.
        command.args(["-c", &script]).env("LC_ALL", "C").current_dir(&folder);
        let output = command.output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let real: BTreeSet<&str> = printed.lines().filter(|it| !it.is_empty()).collect();
        let [first, closer] = [false, true].map(|looks_closer| {
            let (cwd, project) = (root.clone(), root.clone());
            let environment =
                Environment { cwd, project, dialect, looks_closer, ..Environment::default() };
            let analysis = analyze(&line, &environment, DISK);
            let calls = analysis
                .invocations
                .iter()
                .filter(|call| call.program == "show" && !call.step.is_ruled_out);
            Vec::from_iter(calls.flat_map(|call| call.arguments.clone()))
        });
        // An estimate may take in more. That of `ls` names the files from where the line runs.
        let is_filtered = line.contains('|') || line.contains("(ls ");
        let covers = |word: &&str| {
            first.iter().any(|it| {
                !it.is_known() || globs::matches(it, word) || it.contains("**") || is_filtered
            })
        };
        if BTreeSet::from_iter(closer.iter().map(|it| it.as_str())) != real
            || !real.iter().all(covers)
        {
            wrong.push(format!(
                "{line}\n    real: {real:?}\n  closer: {closer:?}\n   first: {first:?}"
            ));
        }
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
}

#[rustfmt::skip]
const TESTS: &[&str] = &[
    "-name '*.md'", "-iname '*.md'", "-name 'f?.csv'", "-name old", "-path './src/*'", "-path '*/old'", "-type f",
    "-type d", "-type f -size +3k", "-type f -size -4", "-type f -size 700c", "-type f -mtime +2", "-type f -mtime -1",
    "-type f -mmin +900", "-type f -newer src/main.py", "-empty", "-regex '.*/f[0-9]\\.csv'", "-regex '.*py'",
];

fn expression(random: &mut fastrand::Rng, depth: usize) -> String {
    let mut inner = || expression(random, depth + 1);
    match (depth < 3).then(|| [inner(), inner()]).zip(Some(random.usize(..6))) {
        Some(([first, second], 0)) => format!("\\( {first} -o {second} \\)"),
        Some(([first, second], 1)) => format!("{first} {second}"),
        Some(([first, _], 2)) => format!("! \\( {first} \\)"),
        _ => TESTS[random.usize(..TESTS.len())].into(),
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs the find of GNU")]
fn a_search_finds_what_find_does() {
    let random = &mut fastrand::Rng::with_seed(1);
    let line = |_| {
        let start =
            random.choice([". -mindepth 1", "src data/", ". -maxdepth 2 -mindepth 1"]).unwrap();
        let pruned =
            random.choice(["", "", "-name old -prune -o", "-path ./data -prune -o"]).unwrap();
        format!(
            "find {start} {pruned} {} -print | while IFS= read -r f; do show \"$f\"; done",
            expression(random, 0)
        )
    };
    assert_as_in("bash", Dialect::Bash, (0..200).map(line));
}

#[test]
fn listings_filters_and_loops_give_what_they_do_in_bash() {
    #[rustfmt::skip]
    let lines = [
        "show $(ls data)", "show $(ls -A data)", "show $(ls -t data | tail -n +2)", "show $(ls -tr data/*.csv | head -1)",
        "show $(ls -d src/*/)", "show $(ls data | grep -v 10)", "show $(ls data | grep -E '^f(1|2)\\.')",
        "show $(ls data | sed 's/\\.csv$//')", "show $(ls data | cut -d. -f1)", "show $(ls data | cut -c2-)",
        "show $(ls data | awk '/1/ {print $1}' | tr -d f)", "show $(ls data | wc -l | cat)",
        "show $(ls data | awk 'NR > 1 {print $1}' | sort -u)", "show $(ls data | grep -m1 1)",
        "ls data | grep -q f2 && show yes || :", "ls data | grep -q f3 || show no",
        "for f in data/*.csv; do show \"${f##*/}\" \"${f%/*}\" \"${f#data/}\" \"${f%%[0-9]*}\" \"${f/f/g}\"; done",
        "for f in *.md; do [ -s \"$f\" ] || show \"$f\"; done",
        "for f in data/*; do [[ $f == *0.csv ]] && continue; show \"$f\"; done",
        "for f in data/*; do case $f in *1*) ;; *) show \"$f\";; esac; done",
        "a=(x y z); show \"${a[0]}\" \"${a[2]}\"",
        "shopt -s extglob\nshow data/!(f1.csv) src/@(main|other).py", "shopt -s dotglob; show data/*",
    ];
    // A Mac has bash 3.2, which pads no range.
    let padded = cfg!(target_os = "linux").then_some("show f{08..11}");
    assert_as_in("bash", Dialect::Bash, lines.into_iter().chain(padded).map(String::from));
}

#[test]
#[ignore = "it needs zsh"]
fn words_expand_as_in_zsh() {
    #[rustfmt::skip]
    let lines = [
        "show data/f<1-9>.csv", "show data/f<->.csv", "show data/f<2->.csv", "setopt extendedglob; show (#i)*.md", "show (a|notes).(md|txt)",
        "show src/(old|new)/*", "show *(D)", "show *(/)", "show *(.)", "show *(^/)", "show data/*(DN)", "show *.none(N)",
        "show **/*.md(.)", "show **/*.md(D)", "show data/*(om[1])", "show data/*(Om[1,2])", "show data/*(On[1])",
        "show **/*(.Lk+5)", "show **/*(.m+3)", "show *(.mh-20)", "show data/*.csv(:t:r)", "d=data; show $d/*(N[2,-1])",
        "show \"two words\"*(N)", "show '(a|b)' \"<1-9>\" \\*\\(D\\)", "show $(print -l data/f<2-9>.csv)",
        "setopt extended_glob; show data/^f1.csv", "setopt extendedglob; show src/**/*.py~src/old/*",
        "setopt extendedglob; show data/f1#.csv", "setopt globdots; show data/*",
        "f=src/old/a.py; show $f:h $f:t $f:r $f:e $f:h:t \"$f:t:r\" $f:h/x ${f:h:h} ${f:r}.bak $f:u $f:s/old/new/",
        "f=src/old/a.py; show ${f:s/old/new/} ${f:gs/o/0/} ${${f:t}%.py} ${f:t}", "h=host; show $h:/path $h:8080",
        "x='a b'; show $x", "x='a b'; show ${=x} $=x", "x='a b'; setopt shwordsplit; show $x", "show $(echo a b)",
        "x=a,b; show ${(s:,:)x}", "show ${(f)\"$(ls data)\"}", "a=(x y z); show $a", "a=(x y z); show $a[1] ${a[-1]}",
        "a=(x y z); show $a[2,3]", "a=(x y.md z); show ${a:#*.md}", "a=(x y.md z); show ${(M)a:#*.md}",
        "a=(data/*(N)); show $a[1]", "for f (x y) show $f", "for k v in a b c d; do show $v; done", "() { show $2 } x y",
        "echo x | read f; show $f", "if (true); then (show x); fi", "case x in (x|y) show z;; esac", "f() { show x }; f",
        "cat >/dev/null <<END\nit's (a|b)\nEND\nshow (a|b).md", "show x # it's\nshow (a|b).md", "(( 1 > (0) )) && show x",
    ];
    assert_as_in("zsh", Dialect::Zsh, lines.map(String::from));
}
