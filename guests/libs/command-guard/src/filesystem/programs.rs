//! Programs that harm a disk, a volume or the machine in ways that no path access captures.

use hookhost_guard_core::{Finding, Rule, Workspace, Zone};
use hookhost_shell::options::{Grammar, Options};
use hookhost_shell::{Access, Action, Invocation, Machine, Path, Value, is_one_of};

use self::Programs::{Named, StartingWith};
use super::rules::{DEVICE, PERMISSIONS_PROJECT, SYSTEM, VOLUME};

/// A destructive use of a program, and the rule that it breaks.
struct RuleRow {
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
    workspace: &'a Workspace,
    options: &'a Options<'a>,
    /// The first operand that is a device, or that is unknown and so could be one.
    device: Option<&'a Value>,
}

impl Run<'_> {
    fn has_verb(&self, verbs: &[&str]) -> bool {
        is_one_of(self.options.operand(0), verbs)
    }
}

/// Only the first row that names a program is tested.
static RULE_ROWS: &[RuleRow] = &[
    RuleRow {
        programs: StartingWith(&["mkfs", "newfs"]),
        rule: &DEVICE,
        applies: formats_device,
        example: "mkfs.ext4 /dev/sda1",
    },
    RuleRow {
        programs: Named(&["mke2fs", "mkswap", "mkdosfs", "mkntfs", "blkdiscard"]),
        rule: &DEVICE,
        applies: formats_device,
        example: "mkswap /dev/sda2",
    },
    RuleRow {
        programs: Named(&["wipefs"]),
        rule: &DEVICE,
        applies: |run| {
            run.device.is_some()
                && run.options.has(&["-a", "--all", "-o", "--offset"])
                && !run.options.has(&["-n", "--no-act"])
        },
        example: "wipefs -a /dev/sda",
    },
    RuleRow {
        programs: Named(&["fdisk", "sfdisk", "gdisk", "cfdisk"]),
        rule: &DEVICE,
        applies: |run| {
            run.device.is_some()
                && !run.options.has(&["-l", "--list", "-d", "--dump", "-J", "--json", "-s"])
        },
        example: "fdisk /dev/sda",
    },
    RuleRow {
        programs: Named(&["sgdisk"]),
        rule: &DEVICE,
        applies: |run| run.device.is_some() && run.options.has(SGDISK_CHANGES),
        example: "sgdisk --zap-all /dev/sda",
    },
    RuleRow {
        programs: Named(&["parted"]),
        rule: &DEVICE,
        applies: |run| {
            run.device.is_some()
                && run.options.operands.iter().any(|word| is_one_of(word, PARTED_CHANGES))
        },
        example: "parted /dev/sda mklabel gpt",
    },
    RuleRow {
        programs: Named(&["badblocks"]),
        rule: &DEVICE,
        applies: |run| run.options.has(&["-w"]),
        example: "badblocks -w /dev/sda",
    },
    RuleRow {
        programs: Named(&["hdparm"]),
        rule: &DEVICE,
        applies: |run| run.options.has(&["--security-erase", "--security-erase-enhanced"]),
        example: "hdparm --security-erase pass /dev/sda",
    },
    RuleRow {
        programs: Named(&["nvme"]),
        rule: &DEVICE,
        applies: |run| run.has_verb(&["format", "sanitize", "delete-ns"]),
        example: "nvme format /dev/nvme0n1",
    },
    RuleRow {
        programs: Named(&["cryptsetup"]),
        rule: &DEVICE,
        applies: |run| run.has_verb(&["luksFormat", "luksErase", "erase", "luksKillSlot"]),
        example: "cryptsetup luksFormat /dev/sda1",
    },
    RuleRow {
        programs: Named(&["diskutil"]),
        rule: &DEVICE,
        applies: diskutil_erases,
        example: "diskutil eraseDisk APFS Blank disk2",
    },
    RuleRow {
        programs: Named(&["lvremove", "vgremove", "pvremove", "lvreduce", "pvcreate"]),
        rule: &VOLUME,
        applies: |run| !run.options.has(&["-t", "--test"]),
        example: "lvremove main/data",
    },
    RuleRow {
        programs: Named(&["zfs", "zpool"]),
        rule: &VOLUME,
        applies: |run| {
            run.has_verb(&["destroy", "rollback", "labelclear"]) && !run.options.has(&["-n"])
        },
        example: "zfs destroy tank/data",
    },
    RuleRow {
        programs: Named(&["btrfs"]),
        rule: &VOLUME,
        applies: |run| is_one_of(run.options.operand(1), &["delete", "del", "remove"]),
        example: "btrfs subvolume delete /data",
    },
    RuleRow {
        programs: Named(&["mdadm"]),
        rule: &VOLUME,
        applies: |run| run.options.has(&["--zero-superblock", "--create", "-C"]),
        example: "mdadm --zero-superblock /dev/sda1",
    },
    RuleRow {
        programs: Named(&["tmutil"]),
        rule: &VOLUME,
        applies: |run| run.options.operand(0).starts_with("delete"),
        example: "tmutil deletelocalsnapshots /",
    },
    RuleRow {
        programs: Named(&["shutdown", "reboot", "halt", "poweroff", "userdel", "deluser"]),
        rule: &SYSTEM,
        applies: |run| !run.options.has(&["-c"]),
        example: "shutdown now",
    },
    RuleRow {
        programs: Named(&["systemctl"]),
        rule: &SYSTEM,
        applies: |run| run.has_verb(&["poweroff", "reboot", "halt"]),
        example: "systemctl reboot",
    },
    RuleRow {
        programs: Named(&["crontab"]),
        rule: &SYSTEM,
        applies: |run| run.options.has(&["-r"]),
        example: "crontab -r",
    },
    RuleRow {
        programs: Named(&["chmod"]),
        rule: &PERMISSIONS_PROJECT,
        applies: |run| ruins_project(run.call, run.workspace),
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

pub fn check_program(call: &Invocation, workspace: &Workspace, findings: &mut Vec<Finding>) {
    let Some(row) = RULE_ROWS.iter().find(|row| row.programs.include(&call.program)) else {
        return;
    };
    let options = Grammar::exact(&[]).parse(&call.arguments);
    if options.has(&["--help", "--version", "--dry-run"]) || call.machine == Machine::Throwaway {
        return;
    }
    let device =
        options.operands.iter().copied().find(|word| word.starts_with("/dev/") || !word.is_known());
    if (row.applies)(&Run { call, workspace, options: &options, device }) {
        let operand = device.or(options.operands.last().copied());
        let target = Value::join([&call.program].into_iter().chain(operand), " ");
        findings.push(Finding::new(row.rule, target, Path::new(device.unwrap_or(&call.cwd))));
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

fn ruins_project(call: &Invocation, workspace: &Workspace) -> bool {
    let options = Grammar::gnu(&[]).parse(&call.arguments);
    let is_whole = |path: &&Value| {
        let access = Access {
            machine: call.machine,
            ..Access::new(Action::ChangePermissions, call.cwd.join(*path), true)
        };
        let target = workspace.locate(&access);
        target.zone == Zone::Project
            && (workspace.holds_everything(&target)
                || workspace.within_git(&target).is_some_and(|within| within.is_empty()))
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
        for row in RULE_ROWS {
            examples::assert_fires(row.example, row.rule);
            let call = examples::call(row.example);
            assert!(row.programs.include(&call.program), "{}", row.example);
        }
    }
}
