//! The options that take a value in the tools that people most often write rules for.

use crate::is_one_of;
use crate::options::Spellings;

struct Tool {
    programs: &'static [&'static str],
    /// Each option, with all of its spellings.
    valued: &'static [Spellings],
}

#[rustfmt::skip]
static TOOLS: &[Tool] = &[
    Tool { programs: &["kubectl", "oc", "k"], valued: &[
        &["-n", "--namespace"], &["--context"], &["--cluster"], &["--kubeconfig"], &["-s", "--server"], &["--user"],
        &["--as"], &["--token"], &["--request-timeout"], &["-l", "--selector"], &["-f", "--filename"],
        &["-k", "--kustomize"], &["-o", "--output"], &["-c", "--container"], &["--replicas"], &["-v", "--v"],
    ] },
    Tool { programs: &["helm"], valued: &[
        &["-n", "--namespace"], &["--kube-context"], &["--kubeconfig"], &["-f", "--values"], &["--set"],
        &["-o", "--output"],
    ] },
    Tool { programs: &["docker", "podman"], valued: &[
        &["-H", "--host"], &["-c", "--context"], &["--config"], &["-e", "--env"], &["--env-file"], &["--name"],
        &["-u", "--user"], &["-w", "--workdir"], &["--network"], &["--profile"],
    ] },
    Tool { programs: &["gh"], valued: &[
        &["-R", "--repo"], &["-t", "--title"], &["-b", "--body"], &["-B", "--base"], &["-X", "--method"],
    ] },
    Tool { programs: &["aws"], valued: &[&["--profile"], &["--region"], &["--endpoint-url"], &["--output"], &["--query"]] },
    Tool { programs: &["gcloud"], valued: &[&["--project"], &["--account"], &["--configuration"], &["--region"], &["--zone"]] },
    Tool { programs: &["az"], valued: &[&["--subscription"], &["-g", "--resource-group"], &["-n", "--name"]] },
    Tool { programs: &["pulumi"], valued: &[&["-s", "--stack"], &["-C", "--cwd"]] },
    Tool { programs: &["serverless", "sls"], valued: &[&["-s", "--stage"], &["-r", "--region"]] },
    Tool { programs: &["heroku", "fly", "flyctl"], valued: &[&["-a", "--app"]] },
    Tool { programs: &["psql"], valued: &[
        &["-h", "--host"], &["-p", "--port"], &["-U", "--username"], &["-d", "--dbname"], &["-c", "--command"],
        &["-f", "--file"],
    ] },
    Tool { programs: &["mysql", "mariadb"], valued: &[
        &["-h", "--host"], &["-P", "--port"], &["-u", "--user"], &["-D", "--database"], &["-e", "--execute"],
    ] },
    // For git, the subcommand's grammar decides whether these options take a value.
    Tool { programs: &["git"], valued: &[&["-m", "--message"], &["-F", "--file"]] },
];

/// Empty for a program that is not listed.
pub fn valued_options_of(program: &str) -> &'static [Spellings] {
    TOOLS.iter().find(|tool| is_one_of(program, tool.programs)).map_or(&[], |tool| tool.valued)
}
