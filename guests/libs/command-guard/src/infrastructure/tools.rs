//! The tools that the pack knows, and how each reads its arguments.

use hookhost_shell::options::Grammar;

/// Programs whose subcommands are enough alike to share their forms.
pub struct Tool {
    pub programs: &'static [&'static str],
    /// Only valued options that can precede a subcommand, or that a form tests, need listing.
    pub grammar: Grammar,
    /// The options with which the tool changes nothing.
    pub dry_runs: &'static [&'static str],
}

const DRY_RUNS: &[&str] = &["--dry-run", "--dryrun"];
const SINGLE_DASH_DRY_RUNS: &[&str] = &["-dry-run", "--dry-run"];

#[rustfmt::skip]
pub static TERRAFORM: Tool = Tool {
    programs: &["terraform", "tofu", "terragrunt"],
    grammar: Grammar::single_dash(&[
        "-var", "-var-file", "-target", "--terragrunt-working-dir", "--working-dir",
    ]),
    dry_runs: SINGLE_DASH_DRY_RUNS,
};

pub static PULUMI: Tool = Tool {
    programs: &["pulumi"],
    grammar: Grammar::exact(&["-s", "--stack", "-C", "--cwd"]),
    dry_runs: &["--preview-only"],
};

pub static CDK: Tool = Tool {
    programs: &["cdk", "cdktf", "aws-cdk"],
    grammar: Grammar::exact(&["--profile", "-a", "--app", "-c", "--context"]),
    dry_runs: DRY_RUNS,
};

pub static SERVERLESS: Tool = Tool {
    programs: &["serverless", "sls", "sst"],
    grammar: Grammar::exact(&["-s", "--stage", "-r", "--region"]),
    dry_runs: DRY_RUNS,
};

pub static SAM: Tool = Tool {
    programs: &["sam", "amplify", "copilot", "eksctl", "azd"],
    grammar: Grammar::exact(&["--profile", "--region"]),
    dry_runs: DRY_RUNS,
};

pub static VAGRANT: Tool =
    Tool { programs: &["vagrant"], grammar: Grammar::exact(&[]), dry_runs: DRY_RUNS };

#[rustfmt::skip]
pub static KUBECTL: Tool = Tool {
    programs: &["kubectl", "oc", "k"],
    grammar: Grammar::exact(&[
        "-n", "--namespace", "--context", "--cluster", "--kubeconfig", "-s", "--server", "--user",
        "--as", "-l", "--selector", "-f", "--filename", "-k", "--kustomize", "--replicas", "-o",
        "--grace-period",
    ]),
    dry_runs: DRY_RUNS,
};

#[rustfmt::skip]
pub static HELM: Tool = Tool {
    programs: &["helm", "helmfile"],
    grammar: Grammar::exact(&[
        "-n", "--namespace", "--kube-context", "--kubeconfig", "-e", "--environment", "-f",
    ]),
    dry_runs: DRY_RUNS,
};

pub static ARGOCD: Tool = Tool {
    programs: &["argocd", "flux", "velero"],
    grammar: Grammar::exact(&["-n", "--namespace", "--server"]),
    dry_runs: DRY_RUNS,
};

pub static KIND: Tool = Tool {
    programs: &["kind", "minikube", "k3d", "kubeadm", "kops"],
    grammar: Grammar::exact(&["-p", "--profile", "--name"]),
    dry_runs: DRY_RUNS,
};

#[rustfmt::skip]
pub static DOCKER: Tool = Tool {
    programs: &["docker", "podman", "nerdctl"],
    grammar: Grammar::exact(&[
        "-H", "--host", "--context", "-c", "--config", "-f", "--file", "-p", "--project-name",
        "--profile", "--env-file", "--project-directory", "--filter",
    ]),
    dry_runs: DRY_RUNS,
};

#[rustfmt::skip]
pub static DOCKER_COMPOSE: Tool = Tool {
    programs: &["docker-compose", "podman-compose"],
    grammar: Grammar::exact(&[
        "-f", "--file", "-p", "--project-name", "--profile", "--env-file", "--project-directory",
    ]),
    dry_runs: DRY_RUNS,
};

#[rustfmt::skip]
pub static AWS: Tool = Tool {
    programs: &["aws"],
    grammar: Grammar::exact(&[
        "--profile", "--region", "--endpoint-url", "--output", "--query", "--exclude", "--include",
    ]),
    dry_runs: &["--dry-run", "--dryrun", "--generate-cli-skeleton"],
};

#[rustfmt::skip]
pub static GCLOUD: Tool = Tool {
    programs: &["gcloud"],
    grammar: Grammar::exact(&[
        "--project", "--account", "--configuration", "--zone", "--region", "--format", "--filter",
    ]),
    dry_runs: DRY_RUNS,
};

pub static GSUTIL: Tool =
    Tool { programs: &["gsutil"], grammar: Grammar::exact(&["-o", "-h", "-u"]), dry_runs: &["-n"] };

pub static BQ: Tool = Tool {
    programs: &["bq"],
    grammar: Grammar::exact(&["--project_id", "--location"]),
    dry_runs: &["--dry_run"],
};

#[rustfmt::skip]
pub static AZ: Tool = Tool {
    programs: &["az"],
    grammar: Grammar::exact(&[
        "-n", "--name", "-g", "--resource-group", "--subscription", "--query", "-o",
    ]),
    dry_runs: &["--dryrun", "--dry-run", "--what-if"],
};

pub static AZCOPY: Tool = Tool {
    programs: &["azcopy", "rclone", "s3cmd", "mc"],
    grammar: Grammar::exact(&["--config"]),
    dry_runs: &["--dry-run", "-n", "--fake"],
};

pub static DOCTL: Tool = Tool {
    programs: &["doctl", "hcloud", "linode-cli", "scw", "oci", "openstack", "civo"],
    grammar: Grammar::exact(&["--context", "-t"]),
    dry_runs: DRY_RUNS,
};

pub static HEROKU: Tool =
    Tool { programs: &["heroku"], grammar: Grammar::exact(&["-a", "--app"]), dry_runs: DRY_RUNS };

pub static FLY: Tool = Tool {
    programs: &["fly", "flyctl"],
    grammar: Grammar::exact(&["-a", "--app"]),
    dry_runs: DRY_RUNS,
};

pub static VERCEL: Tool = Tool {
    programs: &["vercel", "netlify", "railway"],
    grammar: Grammar::exact(&["--scope", "-t", "--token"]),
    dry_runs: DRY_RUNS,
};

pub static WRANGLER: Tool = Tool {
    programs: &["wrangler"],
    grammar: Grammar::exact(&["-e", "--env", "-c", "--config"]),
    dry_runs: DRY_RUNS,
};

pub static FIREBASE: Tool = Tool {
    programs: &["firebase"],
    grammar: Grammar::exact(&["-P", "--project"]),
    dry_runs: DRY_RUNS,
};

pub static SUPABASE: Tool =
    Tool { programs: &["supabase"], grammar: Grammar::exact(&["--workdir"]), dry_runs: DRY_RUNS };

pub static NEONCTL: Tool = Tool {
    programs: &["neonctl", "neon", "pscale", "turso"],
    grammar: Grammar::exact(&[]),
    dry_runs: DRY_RUNS,
};

pub static GH: Tool = Tool {
    programs: &["gh", "glab"],
    grammar: Grammar::exact(&["-R", "--repo", "-X", "--method", "-H", "-f", "-F"]),
    dry_runs: DRY_RUNS,
};

pub static VAULT: Tool = Tool {
    programs: &["vault", "consul", "nomad", "etcdctl"],
    grammar: Grammar::exact(&["--endpoints"]),
    dry_runs: DRY_RUNS,
};

pub static NPM: Tool = Tool {
    programs: &["npm", "pnpm", "yarn", "bun"],
    grammar: Grammar::exact(&["--registry"]),
    dry_runs: DRY_RUNS,
};

#[rustfmt::skip]
pub static PUBLISHER: Tool = Tool {
    programs: &[
        "cargo", "twine", "poetry", "uv", "flit", "hatch", "pdm", "rye", "maturin", "deno", "jsr", "lerna",
        "changeset", "vsce", "ovsx", "dart", "flutter", "wasm-pack", "cabal", "luarocks",
    ],
    grammar: Grammar::exact(&["-r", "--repository"]),
    dry_runs: &["--dry-run", "-n"],
};

pub static GEM: Tool =
    Tool { programs: &["gem", "nuget", "pod"], grammar: Grammar::exact(&[]), dry_runs: DRY_RUNS };

pub static MAVEN: Tool = Tool {
    programs: &["mvn", "mvnw", "gradle", "gradlew", "sbt"],
    grammar: Grammar::single_dash(&["-x", "-pl", "-P", "-f", "-p"]),
    dry_runs: &["--dry-run", "-m"],
};

pub static KAFKA_TOPICS: Tool = Tool {
    programs: &["kafka-topics", "kafka-topics.sh"],
    grammar: Grammar::exact(&["--bootstrap-server", "--topic"]),
    dry_runs: DRY_RUNS,
};

pub static RABBITMQCTL: Tool =
    Tool { programs: &["rabbitmqctl"], grammar: Grammar::exact(&["-n", "-p"]), dry_runs: DRY_RUNS };

pub static DROPDB: Tool = Tool {
    programs: &["dropdb", "dropuser", "pg_dropcluster"],
    grammar: Grammar::exact(&[]),
    dry_runs: DRY_RUNS,
};

pub static PG_RESTORE: Tool = Tool {
    programs: &["pg_restore"],
    grammar: Grammar::exact(&["-d", "--dbname", "-h", "-U", "-f"]),
    dry_runs: DRY_RUNS,
};

pub static MYSQLADMIN: Tool = Tool {
    programs: &["mysqladmin", "mariadb-admin"],
    grammar: Grammar::exact(&["-u", "-h", "-P"]),
    dry_runs: DRY_RUNS,
};

pub static MONGORESTORE: Tool =
    Tool { programs: &["mongorestore"], grammar: Grammar::exact(&[]), dry_runs: &["--dryRun"] };

pub static RAILS: Tool =
    Tool { programs: &["rails", "rake"], grammar: Grammar::exact(&["-e"]), dry_runs: DRY_RUNS };

pub static ARTISAN: Tool = Tool {
    programs: &["artisan", "sail", "console"],
    grammar: Grammar::exact(&["--env"]),
    dry_runs: &["--pretend", "--dump-sql"],
};

pub static MANAGE_PY: Tool = Tool {
    programs: &["manage.py", "django-admin", "manage"],
    grammar: Grammar::exact(&["--settings"]),
    dry_runs: &["--plan"],
};

pub static PRISMA: Tool =
    Tool { programs: &["prisma"], grammar: Grammar::exact(&["--schema"]), dry_runs: DRY_RUNS };

pub static ALEMBIC: Tool = Tool {
    programs: &["alembic", "flask"],
    grammar: Grammar::exact(&["-c", "--config", "-n", "-x", "--app"]),
    dry_runs: &["--sql"],
};

#[rustfmt::skip]
pub static SEQUELIZE: Tool = Tool {
    programs: &[
        "sequelize", "sequelize-cli", "knex", "typeorm", "typeorm-ts-node-commonjs", "drizzle-kit",
        "mikro-orm",
    ],
    grammar: Grammar::exact(&["-d", "--env", "--knexfile"]),
    dry_runs: DRY_RUNS,
};

pub static FLYWAY: Tool = Tool {
    programs: &["flyway", "liquibase"],
    grammar: Grammar::single_dash(&[]),
    dry_runs: SINGLE_DASH_DRY_RUNS,
};

pub static MIGRATE: Tool = Tool {
    programs: &["migrate", "goose", "dbmate", "atlas"],
    grammar: Grammar::single_dash(&["-path", "-database", "-source", "-dir", "-u", "--url", "-e"]),
    dry_runs: SINGLE_DASH_DRY_RUNS,
};

pub static DIESEL: Tool = Tool {
    programs: &["diesel", "sqlx"],
    grammar: Grammar::exact(&["--database-url"]),
    dry_runs: DRY_RUNS,
};

pub static MIX: Tool =
    Tool { programs: &["mix"], grammar: Grammar::exact(&[]), dry_runs: DRY_RUNS };

pub static DOTNET: Tool =
    Tool { programs: &["dotnet"], grammar: Grammar::exact(&[]), dry_runs: DRY_RUNS };
