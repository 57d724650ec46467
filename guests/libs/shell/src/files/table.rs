//! The programs that touch files, as data.

use self::Paths::{NotedBy, Operands, Overwrites};
use super::record::Files;
use super::{archives, keys, managing, network, text};
use crate::Action::{ChangePermissions, Delete, Move, Read, Write};
use crate::analysis::{Action, Invocation, OldContent};
use crate::options::Grammar;

pub struct FileProgram {
    pub programs: &'static [&'static str],
    pub paths: Paths,
    /// A command, and every access in it.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: (&'static str, &'static [(Action, &'static str)]),
}

/// How to find the paths among a program's arguments.
pub enum Paths {
    /// The program does one thing to all of its operands.
    Operands(Action, Grammar),
    /// The program writes all of its operands, with this effect on their old content.
    Overwrites(OldContent, Grammar),
    NotedBy(fn(&mut dyn Files, &Invocation)),
}

/// Every row that names a program applies, so an editor both reads and writes.
#[rustfmt::skip]
pub static FILE_PROGRAMS: &[FileProgram] = &[
    FileProgram {
        programs: &[
            "cat", "tac", "nl", "less", "more", "most", "bat", "batcat", "strings", "rev", "base64",
            "base32", "zcat", "zless", "bzcat", "xzcat", "view", "comm", "join", "fmt", "expand",
            "pr", "sdiff", "colordiff", "vimdiff", "pbcopy", "xclip", "iconv",
            "json.tool", "gron", "jless", "xmllint", "pygmentize",
        ],
        paths: Operands(Read, Grammar::gnu(&[])),
        example: ("cat a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["head", "tail"],
        paths: Operands(Read, text::HEAD),
        example: ("head -n 5 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["od"],
        paths: Operands(Read, Grammar::gnu(&["-j", "-t", "-A", "-N"])),
        example: ("od -t x1 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["hexdump", "hd", "fold", "column", "uniq"],
        paths: Operands(Read, Grammar::gnu(&["-w", "-n", "-s", "-e", "-f"])),
        example: ("fold -w 80 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["xxd"],
        paths: Operands(Read, Grammar::gnu(&["-l", "-s", "-c", "-g"])),
        example: ("xxd -l 16 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["cut", "paste"],
        paths: Operands(Read, text::CUT),
        example: ("cut -d : -f 1 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["sort"],
        paths: Operands(Read, Grammar::gnu(&["-k", "-t", "-o", "--output", "-S", "-T"])),
        example: ("sort -k 2 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["diff"],
        paths: NotedBy(text::diff),
        example: ("diff -U 5 a b", &[(Read, "a"), (Read, "b")]),
    },
    FileProgram {
        programs: &["vi", "vim", "nvim", "nano", "emacs", "ed"],
        paths: Operands(Read, Grammar::gnu(&["-c"])),
        example: ("vim -c q a", &[(Read, "a"), (Write, "a")]),
    },
    FileProgram {
        programs: &["vi", "vim", "nvim", "nano", "emacs", "ed", "mkfifo", "dos2unix", "unix2dos"],
        paths: Overwrites(OldContent::Edited, Grammar::gnu(&["-c"])),
        example: ("dos2unix a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["tee", "sponge"],
        paths: NotedBy(text::tee),
        example: ("tee a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["touch"],
        paths: Operands(Write, Grammar::gnu(&["-d", "-t", "-r", "--date", "--reference"])),
        example: ("touch -r model a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["mkdir"],
        paths: NotedBy(managing::make_folders),
        example: ("mkdir -m 700 a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["truncate", "fallocate"],
        paths: Overwrites(
            OldContent::Replaced,
            Grammar::gnu(&["-s", "--size", "-r", "--reference", "-l", "--length", "-o"]),
        ),
        example: ("truncate -s 0 a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["unlink", "rmdir"],
        paths: Operands(Delete, Grammar::gnu(&[])),
        example: ("unlink a", &[(Delete, "a")]),
    },
    FileProgram {
        programs: &["shred", "srm"],
        paths: Operands(Delete, Grammar::gnu(&["-n", "--iterations", "-s", "--size"])),
        example: ("shred -n 3 a", &[(Delete, "a")]),
    },
    FileProgram {
        programs: &["trash", "trash-put"],
        paths: Operands(Move, Grammar::gnu(&[])),
        example: ("trash a", &[(Move, "a")]),
    },
    FileProgram {
        programs: &["rm", "grm", "rimraf"],
        paths: NotedBy(managing::remove),
        example: ("rm -rf a", &[(Delete, "a")]),
    },
    FileProgram {
        programs: &["chmod", "chown", "chgrp", "chattr", "setfacl"],
        paths: NotedBy(managing::change_permissions),
        example: ("chmod -x a", &[(ChangePermissions, "a")]),
    },
    FileProgram {
        programs: &["cp", "mv", "ln", "install"],
        paths: NotedBy(managing::copy),
        example: ("mv a b", &[(Move, "a"), (Write, "b")]),
    },
    FileProgram {
        programs: &["rsync", "scp"],
        paths: NotedBy(network::transfer),
        example: ("scp -P 22 a host:b", &[(Read, "a"), (Write, "b")]),
    },
    FileProgram {
        programs: &["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"],
        paths: NotedBy(text::search),
        example: ("grep -A 2 word a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["sed", "gsed"],
        paths: NotedBy(text::sed),
        example: ("sed -i s/x/y/ a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["awk", "gawk", "mawk"],
        paths: NotedBy(text::awk),
        example: ("awk -F : 1 a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["jq", "yq"],
        paths: NotedBy(text::query),
        example: ("yq -i .x=1 a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["sd"],
        paths: NotedBy(text::sd),
        example: ("sd old new a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["dd"],
        paths: NotedBy(managing::dd),
        example: ("dd if=a of=b", &[(Read, "a"), (Write, "b")]),
    },
    FileProgram {
        programs: &["curl"],
        paths: NotedBy(network::curl),
        example: ("curl -d @a -o b example.com", &[(Write, "b"), (Read, "a")]),
    },
    FileProgram {
        programs: &["wget"],
        paths: NotedBy(network::wget),
        example: ("wget --post-file a -O b example.com", &[(Write, "b"), (Read, "a")]),
    },
    FileProgram {
        programs: &["gh", "glab"],
        paths: NotedBy(network::publish),
        example: ("gh gist create -d b a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["aws", "gsutil", "gcloud", "rclone", "s3cmd", "mc", "docker", "podman", "kubectl"],
        paths: NotedBy(network::copy_by_tool),
        example: ("aws s3 cp a s3://b", &[(Read, "a")]),
    },
    FileProgram { programs: &["tar", "gtar", "bsdtar"],
        paths: NotedBy(archives::tar),
        example: ("tar cfz b a", &[(Write, "b"), (Read, "a")]),
    },
    FileProgram {
        programs: &["zip"],
        paths: NotedBy(archives::zip),
        example: ("zip -r b a -x c d", &[(Write, "b"), (Read, "a")]),
    },
    FileProgram {
        programs: &["unzip"],
        paths: NotedBy(archives::unzip),
        example: ("unzip a -d b", &[(Write, "b")]),
    },
    FileProgram {
        programs: &["gzip", "gunzip", "bzip2", "xz", "zstd"],
        paths: NotedBy(archives::compress),
        example: ("gzip a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["sort", "gcc", "cc", "clang", "g++", "rustc", "go", "pandoc", "pg_dump"],
        paths: NotedBy(text::output_option),
        example: ("gcc a -o b", &[(Write, "b")]),
    },
    FileProgram {
        programs: &["patch"],
        paths: NotedBy(text::patch),
        example: ("patch -p 1 a", &[(Write, "a")]),
    },
    FileProgram {
        programs: &["openssl"],
        paths: NotedBy(keys::openssl),
        example: ("openssl rsa -in a", &[(Read, "a")]),
    },
    FileProgram {
        programs: &["ssh-keygen"],
        paths: NotedBy(keys::ssh_keygen),
        example: ("ssh-keygen -t ed25519 -f a", &[(Write, "a")]),
    },
];
