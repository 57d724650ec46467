//! Programs that send and fetch files.

use crate::Action::{Delete, Move, Read};
use crate::interpreter::Interpreter;
use crate::options::Grammar;
use crate::{Invocation, Machine, OldContent, paths};

#[rustfmt::skip]
pub const CURL: Grammar = Grammar::exact(&[
    "-o", "--output", "--output-dir", "-d", "--data", "--data-binary", "--data-urlencode",
    "--data-raw", "--json", "-F", "--form", "-T", "--upload-file", "-H", "--header", "-X",
    "--request", "-u", "--user", "-A", "-e", "-b", "-c", "--cookie-jar", "-D", "--dump-header",
    "-m", "--max-time", "-w", "--write-out", "-x", "--proto", "--retry", "--connect-timeout",
    "--cacert", "--cert", "--key", "-E", "-K",
]);
#[rustfmt::skip]
pub const WGET: Grammar = Grammar::gnu(&[
    "-O", "--output-document", "-P", "--directory-prefix", "-o", "--post-file", "--body-file",
    "--post-data", "--header", "-t", "-T", "-U",
]);
#[rustfmt::skip]
const RSYNC: Grammar = Grammar::exact(&[
    "-e", "--rsh", "--exclude", "--include", "--exclude-from", "--include-from", "--files-from", "-f",
    "--filter", "-B", "--block-size", "-T", "--temp-dir", "-M", "--remote-option", "--bwlimit",
    "--timeout", "--contimeout", "--port", "--address", "--rsync-path", "--chmod", "--chown",
    "--usermap", "--groupmap", "--backup-dir", "--suffix", "--partial-dir", "--compare-dest",
    "--copy-dest", "--link-dest", "--max-size", "--min-size", "--max-delete", "--max-alloc",
    "--modify-window", "--compress-level", "--compress-choice", "--checksum-choice",
    "--checksum-seed", "--skip-compress", "--log-file", "--log-file-format", "--out-format",
    "--password-file", "--info", "--debug", "--iconv", "--sockopts", "--protocol", "--stop-after",
    "--stop-at", "--write-batch", "--read-batch", "--copy-as", "--outbuf", "--stderr",
]);
const SCP: Grammar = Grammar::exact(&["-i", "-P", "-o", "-F", "-J", "-l", "-c", "-S", "-D", "-X"]);

const CURL_OUTPUTS: &[&str] =
    &["-o", "--output", "--output-dir", "-c", "--cookie-jar", "-D", "--dump-header"];
const CURL_FIELDS: &[&str] =
    &["-d", "--data", "--data-binary", "--data-urlencode", "--json", "-F", "--form"];

pub fn curl(shell: &mut Interpreter, call: &Invocation) {
    let options = CURL.parse(&call.arguments);
    shell.overwrite_each(&options.values(CURL_OUTPUTS), OldContent::Replaced);
    let sent: Vec<&str> =
        options.values(CURL_FIELDS).into_iter().filter_map(file_in_field).collect();
    shell.access_each(Read, &sent, false);
    shell.access_each(Read, &options.values(&["-T", "--upload-file"]), false);
}

/// The file that curl sends for `@FILE`, `name=@FILE;type=TYPE` or `name=<FILE`.
fn file_in_field(field: &str) -> Option<&str> {
    let (name, file) = field.split_once(['@', '<'])?;
    if name.is_empty() || name.ends_with('=') { file.split(';').next() } else { None }
}

pub fn wget(shell: &mut Interpreter, call: &Invocation) {
    let options = WGET.parse(&call.arguments);
    let outputs = options.values(&["-O", "--output-document", "-P", "--directory-prefix", "-o"]);
    shell.overwrite_each(&outputs, OldContent::Replaced);
    shell.access_each(Read, &options.values(&["--post-file", "--body-file"]), false);
}

/// `rsync` and `scp`.
pub fn transfer(shell: &mut Interpreter, call: &Invocation) {
    let options = if call.program == "rsync" { RSYNC } else { SCP }.parse(&call.arguments);
    // A number after an unlisted option is that option's value, not a folder.
    let is_value = |index: usize| {
        options.may_be_value(index)
            && options.operand(index).starts_with(|c: char| c.is_ascii_digit())
    };
    let last = options.operands.len().saturating_sub(1);
    let operands =
        &options.operands[..options.operands.len() - usize::from(last > 1 && is_value(last))];
    let Some((destination, sources)) = operands.split_last() else { return };
    if options.has(&["-n", "--dry-run", "--list-only"]) {
        return;
    }
    let deletes = call.arguments.iter().any(|word| word.starts_with("--del"));
    for source in sources {
        if let Some(path) = remote_path(source) {
            read_remote(shell, path, destination);
        } else {
            shell.access(Read, source, true, Some(destination));
            if options.has(&["--remove-source-files"]) {
                shell.access(Move, source, true, None);
            }
        }
        receive(shell, source, destination, deletes);
    }
}

fn read_remote(shell: &mut Interpreter, path: &str, destination: &str) {
    let own_machine = std::mem::replace(&mut shell.scope.machine, Machine::Remote);
    shell.access(Read, path, true, Some(destination));
    shell.scope.machine = own_machine;
}

/// Records the files that `gh` would upload to a gist, a release, an issue or a pull request.
pub fn publish(shell: &mut Interpreter, call: &Invocation) {
    #[rustfmt::skip]
    let options = Grammar::exact(&[
        "-R", "--repo", "-d", "--desc", "-f", "--filename", "-t", "--title", "-n", "--notes", "-b", "--body",
        "-F", "--body-file", "--notes-file", "--input", "--field", "-a", "--add",
    ])
    .parse(&call.arguments);
    let mut files = options.values(&["-F", "--body-file", "--notes-file", "--input", "--field"]);
    files = files.into_iter().map(|value| file_in_field(value).unwrap_or(value)).collect();
    match (options.operand(0), options.operand(1)) {
        ("gist" | "snippet", "create" | "new") => files.extend(options.operands_from(2)),
        ("gist", "edit") => files.extend(options.values(&["-a", "--add"])),
        ("release", "create" | "upload") => files.extend(options.operands_from(3)),
        _ => {}
    }
    shell.access_each(Read, &files, false);
}

/// Records a copy to a bucket, or out of a container.
pub fn copy_by_tool(shell: &mut Interpreter, call: &Invocation) {
    let operands = Grammar::exact(&["--exclude", "--include"]).parse(&call.arguments).operands;
    let is_verb = |word: &&str| matches!(*word, "cp" | "mv" | "copy" | "copyto" | "put");
    let Some(verb) = operands.iter().take(6).position(is_verb) else { return };
    let is_container = matches!(call.program.as_str(), "docker" | "podman" | "kubectl");
    for pair in operands[verb + 1..].windows(2) {
        match (remote_path(pair[0]), remote_path(pair[1])) {
            (Some(path), None) => read_remote(shell, path, pair[1]),
            (None, Some(_)) if !is_container => shell.access(Read, pair[0], false, None),
            _ => {}
        }
    }
}

/// Records what a transfer does at its destination, which may be on another machine.
fn receive(shell: &mut Interpreter, source: &str, destination: &str, deletes: bool) {
    let own_machine = shell.scope.machine;
    let remote = remote_path(destination);
    if remote.is_some() {
        shell.scope.machine = Machine::Remote;
    }
    let path = remote.unwrap_or(destination);
    let copied = if source.ends_with('/') { format!("{source}.") } else { source.to_owned() };
    shell.overwrite(path, OldContent::Replaced, Some(&copied));
    if deletes {
        // Without a trailing slash, the source becomes a folder of its own in the destination.
        let own_folder = if source.ends_with(['/', '.']) { "" } else { paths::name(source) };
        shell.access(Delete, &format!("{path}/{own_folder}/*"), true, Some(source));
    }
    shell.scope.machine = own_machine;
}

/// The path in `host:path`.
fn remote_path(word: &str) -> Option<&str> {
    word.split_once(':').filter(|(host, _)| !host.contains('/')).map(|(_, path)| path)
}
