//! The files and commands that would switch the guards off.

use hookhost_guard_core::disk::places;
use hookhost_guard_core::{Target, Workspace};
use hookhost_sdk::call::ClientProfile;
use hookhost_sdk::host;
use hookhost_shell::options::{Grammar, Options};
use hookhost_shell::{Access, Action, Invocation, Machine, Path, globs, is_one_of};

/// Programs that may have installed hookhost, or its extension for a client.
#[rustfmt::skip]
const MANAGERS: &[&str] = &[
    "cargo", "brew", "uv", "pip", "pipx", "poetry", "pdm", "rye", "pipenv", "pixi", "conda", "mamba", "micromamba",
    "mise", "asdf", "nix", "nix-env", "apt", "apt-get", "dnf", "yum", "gemini", "claude",
];
const REMOVALS: &[&str] =
    &["uninstall", "uninstall-all", "--uninstall", "remove", "rm", "purge", "unlink", "disable"];

pub fn is_changed_by(access: &Access, target: &Target, workspace: &Workspace) -> bool {
    let is_control = |path: &Path| {
        // A config folder in scratch space is a test fixture, which no session uses.
        let is_in_use = target.root.is_some() || path.is_within(&workspace.home);
        let is_of = |client| is_control_of(client, access, path, is_in_use);
        // A policy elsewhere is a sample, unless one in force extends it and so it is protected.
        let is_policy = path.name().eq_ignore_ascii_case("hookhost.toml")
            && (globs::is_glob(path) || path.parent().name().starts_with('.'));
        workspace.clients.iter().any(is_of) || (is_in_use && is_policy)
    };
    let path = target.path().ignoring_case();
    // A protected path can lead through a symlink, as `/etc` does on a Mac.
    let as_written = access.path.normalized().ignoring_case();
    let is_protected = |protected: &Path| {
        path.is_within(protected)
            || as_written.is_within(protected)
            || path.glob_matches(protected)
            || (takes_contents(access)
                && target.is_everything()
                && target.root.as_ref() != Some(&target.fixed)
                && protected.ignoring_case().is_within(&target.fixed))
    };
    is_control(&path) || is_control(&as_written) || places("protected").iter().any(is_protected)
}

/// Whether the access changes the store of approvals. No prompt could make that safe.
pub fn forges_approvals(access: &Access, target: &Target) -> bool {
    let path = target.path().ignoring_case();
    access.action != Action::Read
        && access.machine == Machine::Local
        && host::variable("approvals").iter().any(|store| path.leads_into(store))
}

fn takes_contents(access: &Access) -> bool {
    access.action != Action::Write && (access.is_recursive || access.action == Action::Move)
}

fn is_control_of(client: &ClientProfile, access: &Access, path: &Path, is_in_use: bool) -> bool {
    let decides_hooks = |inside: &str| match inside {
        "" => takes_contents(access) || access.counterpart.is_some(),
        _ => {
            let first = inside.split('/').find(|step| *step != "**").unwrap_or_default();
            let first = Path::literal(first).ignoring_case();
            client.controls.iter().any(|control| first.glob_matches(control))
        }
    };
    // A client's folder can contain worktrees, each with its own client folder.
    let (text, name) = (path.to_lowercase(), format!("/{}", client.project_folder));
    let rests =
        text.match_indices(&name).filter(|_| is_in_use).map(|(at, _)| &text[at + name.len()..]);
    let mut insides =
        rests.filter_map(|rest| rest.strip_prefix('/').or(rest.is_empty().then_some("")));
    path.beneath(&client.user_folder).is_some_and(decides_hooks) || insides.any(decides_hooks)
}

/// A package's name may come with a version or a source, as in `hookhost==2.0` or `pipx:hookhost`.
fn is_hookhost(package: &str) -> bool {
    let name = package.split(['=', '@', '<', '>', '~', '[']).next().unwrap_or_default();
    name.rsplit([':', '#']).next().is_some_and(|name| name.eq_ignore_ascii_case("hookhost"))
}

fn removes_packages(call: &Invocation) -> bool {
    let program = call.unversioned_program();
    let runs_a_manager = is_one_of(program, &["python", "py", "pypy"])
        && call.arguments.iter().any(|word| is_one_of(word.trim_start_matches("-m"), MANAGERS));
    (is_one_of(program, MANAGERS) || runs_a_manager) && call.has_argument(REMOVALS)
}

/// Whether the command uninstalls all of a manager's tools, which may include hookhost.
pub fn removes_every_tool(call: &Invocation) -> bool {
    let has = |word: &str| call.has_argument(&[word]);
    removes_packages(call)
        && !has("--help")
        && !has("-h")
        && (has("uninstall-all") || (has("tool") && has("--all")))
}

pub fn is_disabling(call: &Invocation, clients: &[ClientProfile]) -> bool {
    let options = Grammar::exact(&[]).parse(&call.arguments);
    let names_hookhost = || options.operands.iter().any(|word| is_hookhost(word));
    !options.has(&["-h", "--help", "--dry-run"])
        && match (call.program.as_str(), options.operand(0).as_str()) {
            ("hookhost", "trust" | "uninstall" | "allow") => true,
            ("hookhost", "guest") => is_one_of(options.operand(1), &["add", "remove"]),
            ("hookhost", "import") => options.has(&["--write"]),
            ("hookhost", "init") => call
                .arguments
                .iter()
                .any(|word| word.ends_with("none") || word.ends_with("observe")),
            ("pkill" | "killall", _) => names_hookhost(),
            _ if removes_packages(call) && names_hookhost() => true,
            _ => clients.iter().any(|client| starts_without_hooks(client, call, &options)),
        }
}

/// A prompt may mention the off switch, so with a prompt only the quoted JSON key counts.
fn starts_without_hooks(client: &ClientProfile, call: &Invocation, options: &Options) -> bool {
    let Some(switch) = client.off_switch.as_ref().filter(|_| call.program == *client.program)
    else {
        return false;
    };
    let has_prompt = client.prompt_options.iter().any(|option| options.has(&[option]));
    let spelling = if has_prompt { format!("\"{switch}\"") } else { switch.clone() };
    call.arguments.iter().any(|word| word.contains(&spelling))
}
