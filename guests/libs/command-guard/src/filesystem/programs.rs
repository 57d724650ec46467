//! Programs that harm a disk, a volume or the machine in ways that no path access captures.

use hookhost_guard_core::{Finding, Rule, Surroundings, Zone};
use hookhost_shell::options::{Grammar, Options};
use hookhost_shell::{Access, Action, Invocation, Machine, is_known, is_one_of, paths};

use self::Programs::{Named, StartingWith};
use super::rules::{DEVICE, PERMISSIONS_PROJECT, SYSTEM, VOLUME};

/// A destructive use of a program, and the rule that it breaks.
struct Harm {
    programs: Programs,
    rule: &'static Rule,
    applies: fn(&Run) -> bool,
    #[cfg_attr(not(test), expect(dead_code))]
    example: &'static str,
}

enum Programs {
    Named(&'static [&'static str]),
    StartingWith(&'static [&'static str]),
}

impl Programs {
    fn include(&self, program: &str) -> bool {
        match self {
            Named(names) => is_one_of(program, names),
            StartingWith(starts) => starts.iter().any(|start| program.starts_with(start)),
        }
    }
}

/// The input to a row's `applies` test.
struct Run<'a> {
    call: &'a Invocation,
    surroundings: &'a Surroundings,
    options: &'a Options<'a>,
    /// The first operand that is a device, or that is unknown and so could be one.
    device: Option<&'a str>,
}

impl Run<'_> {
    fn has_verb(&self, verbs: &[&str]) -> bool {
        is_one_of(self.options.operand(0), verbs)
    }
}

/// Only the first row that names a program is tested.
static HARMS: &[Harm] = &[
    Harm {
        programs: StartingWith(&["mkfs", "newfs"]),
        rule: &DEVICE,
        applies: formats_device,
        example: "mkfs.ext4 /dev/sda1",
    },
    Harm {
        programs: Named(&["mke2fs", "mkswap", "mkdosfs", "mkntfs", "blkdiscard"]),
        rule: &DEVICE,
        applies: formats_device,
        example: "mkswap /dev/sda2",
    },
    Harm {
        programs: Named(&["wipefs"]),
        rule: &DEVICE,
        applies: |run| {
            run.device.is_some()
                && run.options.has(&["-a", "--all", "-o", "--offset"])
                && !run.options.has(&["-n", "--no-act"])
        },
        example: "wipefs -a /dev/sda",
    },
    Harm {
        programs: Named(&["fdisk", "sfdisk", "gdisk", "cfdisk"]),
        rule: &DEVICE,
        applies: |run| {
            run.device.is_some()
                && !run.options.has(&["-l", "--list", "-d", "--dump", "-J", "--json", "-s"])
        },
        example: "fdisk /dev/sda",
    },
    Harm {
        programs: Named(&["sgdisk"]),
        rule: &DEVICE,
        applies: |run| run.device.is_some() && run.options.has(SGDISK_CHANGES),
        example: "sgdisk --zap-all /dev/sda",
    },
    Harm {
        programs: Named(&["parted"]),
        rule: &DEVICE,
        applies: |run| {
            run.device.is_some()
                && run.options.operands.iter().any(|word| is_one_of(word, PARTED_CHANGES))
        },
        example: "parted /dev/sda mklabel gpt",
    },
    Harm {
        programs: Named(&["badblocks"]),
        rule: &DEVICE,
        applies: |run| run.options.has(&["-w"]),
        example: "badblocks -w /dev/sda",
    },
    Harm {
        programs: Named(&["hdparm"]),
        rule: &DEVICE,
        applies: |run| run.options.has(&["--security-erase", "--security-erase-enhanced"]),
        example: "hdparm --security-erase pass /dev/sda",
    },
    Harm {
        programs: Named(&["nvme"]),
        rule: &DEVICE,
        applies: |run| run.has_verb(&["format", "sanitize", "delete-ns"]),
        example: "nvme format /dev/nvme0n1",
    },
    Harm {
        programs: Named(&["cryptsetup"]),
        rule: &DEVICE,
        applies: |run| run.has_verb(&["luksFormat", "luksErase", "erase", "luksKillSlot"]),
        example: "cryptsetup luksFormat /dev/sda1",
    },
    Harm {
        programs: Named(&["diskutil"]),
        rule: &DEVICE,
        applies: diskutil_erases,
        example: "diskutil eraseDisk APFS Blank disk2",
    },
    Harm {
        programs: Named(&["lvremove", "vgremove", "pvremove", "lvreduce", "pvcreate"]),
        rule: &VOLUME,
        applies: |run| !run.options.has(&["-t", "--test"]),
        example: "lvremove main/data",
    },
    Harm {
        programs: Named(&["zfs", "zpool"]),
        rule: &VOLUME,
        applies: |run| {
            run.has_verb(&["destroy", "rollback", "labelclear"]) && !run.options.has(&["-n"])
        },
        example: "zfs destroy tank/data",
    },
    Harm {
        programs: Named(&["btrfs"]),
        rule: &VOLUME,
        applies: |run| is_one_of(run.options.operand(1), &["delete", "del", "remove"]),
        example: "btrfs subvolume delete /data",
    },
    Harm {
        programs: Named(&["mdadm"]),
        rule: &VOLUME,
        applies: |run| run.options.has(&["--zero-superblock", "--create", "-C"]),
        example: "mdadm --zero-superblock /dev/sda1",
    },
    Harm {
        programs: Named(&["tmutil"]),
        rule: &VOLUME,
        applies: |run| run.options.operand(0).starts_with("delete"),
        example: "tmutil deletelocalsnapshots /",
    },
    Harm {
        programs: Named(&["shutdown", "reboot", "halt", "poweroff", "userdel", "deluser"]),
        rule: &SYSTEM,
        applies: |run| !run.options.has(&["-c"]),
        example: "shutdown now",
    },
    Harm {
        programs: Named(&["systemctl"]),
        rule: &SYSTEM,
        applies: |run| run.has_verb(&["poweroff", "reboot", "halt"]),
        example: "systemctl reboot",
    },
    Harm {
        programs: Named(&["crontab"]),
        rule: &SYSTEM,
        applies: |run| run.options.has(&["-r"]),
        example: "crontab -r",
    },
    Harm {
        programs: Named(&["chmod"]),
        rule: &PERMISSIONS_PROJECT,
        applies: |run| ruins_project(run.call, run.surroundings),
        example: "chmod -R 777 .",
    },
];

const SGDISK_CHANGES: &[&str] =
    &["-Z", "--zap-all", "-z", "--zap", "-o", "--clear", "-d", "--delete", "-n", "--new"];
const PARTED_CHANGES: &[&str] = &["mklabel", "mktable", "mkpart", "rm", "resizepart"];
/// Prefixes of the `diskutil` verbs that destroy data, in lower case.
const DISKUTIL_ERASURES: &[&str] =
    &["erase", "zero", "random", "secureerase", "partitiondisk", "reformat", "delete"];
/// The modes that let everyone write, or nobody read.
const RUINOUS_MODES: &[&str] = &[
    "777", "0777", "666", "0666", "000", "0000", "0", "a+rwx", "ugo+rwx", "a=rwx", "a-rwx", "a+w",
    "o+w",
];

pub fn check_program(call: &Invocation, surroundings: &Surroundings, findings: &mut Vec<Finding>) {
    let Some(harm) = HARMS.iter().find(|harm| harm.programs.include(&call.program)) else { return };
    let options = Grammar::exact(&[]).parse(&call.arguments);
    if options.has(&["--help", "--version", "--dry-run"]) || call.machine == Machine::Throwaway {
        return;
    }
    let device =
        options.operands.iter().copied().find(|word| word.starts_with("/dev/") || !is_known(word));
    if (harm.applies)(&Run { call, surroundings, options: &options, device }) {
        let operand = device.or(options.operands.last().copied()).unwrap_or_default();
        let target = format!("{} {operand}", call.program).trim_end().into();
        findings.push(Finding::new(harm.rule, target, device.unwrap_or(&call.cwd).into()));
    }
}

fn formats_device(run: &Run) -> bool {
    run.device.is_some() && !run.options.has(&["-n"])
}

/// The verb comes second in `diskutil apfs deleteVolume`.
fn diskutil_erases(run: &Run) -> bool {
    let mut verbs = run.options.operands.iter().take(2).map(|verb| verb.to_lowercase());
    verbs.any(|verb| DISKUTIL_ERASURES.iter().any(|start| verb.starts_with(start)))
}

fn ruins_project(call: &Invocation, surroundings: &Surroundings) -> bool {
    let options = Grammar::gnu(&[]).parse(&call.arguments);
    let is_whole = |path: &&str| {
        let access = Access {
            machine: call.machine,
            ..Access::new(Action::Restrict, paths::join(&call.cwd, path), true)
        };
        let target = surroundings.locate(&access);
        target.zone == Zone::Project
            && (surroundings.holds_everything(&target)
                || surroundings.within_git(&target).is_some_and(|within| within.is_empty()))
    };
    options.has(&["-R", "--recursive"])
        && is_one_of(options.operand(0), RUINOUS_MODES)
        && options.operands_from(1).iter().any(is_whole)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples;

    #[test]
    fn each_row_fires_on_its_example() {
        for harm in HARMS {
            examples::assert_fires(harm.example, harm.rule);
            let call = examples::call(harm.example);
            assert!(harm.programs.include(&call.program), "{}", harm.example);
        }
    }
}
