//! Which reads would show a secret.

use std::sync::LazyLock;

use hookhost_guard_core::file_names::{self, Secret};
use hookhost_guard_core::{Rule, Target, Workspace};
use hookhost_shell::{Access, Action, Exposure, Machine, Path, globs, is_one_of};

use crate::rules::{READ_KEY, READ_SECRET};

/// Path suffixes at which tools store credentials.
#[rustfmt::skip]
const STORES: &[&str] = &[
    ".aws/credentials", ".aws/sso/cache", ".aws/cli/cache", ".netrc", "_netrc", ".git-credentials",
    ".config/git/credentials", ".pgpass", ".my.cnf", ".mylogin.cnf", ".pypirc", ".vault-token",
    ".kube/config", ".docker/config.json", ".config/containers/auth.json", ".config/gh/hosts.yml",
    ".config/glab-cli/config.yml", ".config/hub",
    ".config/gcloud/application_default_credentials.json", ".config/gcloud/credentials.db",
    ".config/gcloud/access_tokens.db", ".config/gcloud/legacy_credentials",
    ".azure/accessTokens.json", ".azure/msal_token_cache.json",
    ".azure/service_principal_entries.json", ".cargo/credentials", ".cargo/credentials.toml",
    ".gem/credentials", ".terraform.d/credentials.tfrc.json", ".terraformrc",
    ".config/rclone/rclone.conf", ".s3cfg", ".boto", ".oci/config", ".config/doctl/config.yaml",
    ".fly/config.yml", ".pulumi/credentials.json", ".composer/auth.json",
    ".config/composer/auth.json", ".cache/huggingface/token", ".huggingface/token",
    ".kaggle/kaggle.json", ".databrickscfg", ".claude/.credentials.json", ".codex/auth.json",
    ".gnupg/private-keys-v1.d", ".gnupg/secring.gpg", ".password-store",
    ".config/sops/age/keys.txt", "Library/Keychains", ".local/share/keyrings", "etc/shadow",
    "etc/gshadow", "etc/ssl/private",
    ".gemini/oauth_creds.json", ".gemini/mcp-oauth-tokens.json", ".qwen/oauth_creds.json",
    ".codex/.credentials.json", ".local/share/opencode/auth.json",
    ".local/share/opencode/mcp-auth.json", ".config/github-copilot/hosts.json",
    ".config/github-copilot/apps.json", ".config/cursor/auth.json", ".cursor/auth.json",
    ".local/share/amp/secrets.json", ".config/goose/secrets.yaml", ".factory/auth.json",
    ".pi/agent/auth.json", ".mcp-auth", ".config/op/config", ".config/age/keys.txt", ".age/key.txt",
    ".config/stripe/config.toml", ".config/netlify/config.json", "com.vercel.cli/auth.json",
    ".wrangler/config/default.toml", ".config/configstore/firebase-tools.json",
    ".supabase/access-token", ".railway/config.json", ".doppler/.doppler.yaml", ".sentryclirc",
    ".config/pypoetry/auth.toml", ".cache/huggingface/stored_tokens", ".config/hcloud/cli.toml",
    ".config/linode-cli", ".config/scw/config.yaml", ".config/openstack/clouds.yaml",
    ".config/argocd/config", ".config/helm/registry/config.json", ".config/ngrok/ngrok.yml",
    ".cloudflared/cert.pem", ".mc/config.json", ".snowflake/connections.toml", ".snowsql/config",
    ".pg_service.conf", ".authinfo", ".circleci/cli.yml", ".config/tea/config.yml",
    "kubernetes.io/serviceaccount/token", "eks.amazonaws.com/serviceaccount/token",
];
/// These hold credentials in the home folder, but only settings in a project.
#[rustfmt::skip]
const STORES_AT_HOME: &[&str] = &[
    ".npmrc", ".yarnrc.yml", ".m2/settings.xml", ".gradle/gradle.properties", ".bundle/config",
    ".claude.json", ".copilot/config.json", ".cursor/mcp.json", ".aider.conf.yml", ".dbt/profiles.yml",
    ".continue/config.json", ".continue/config.yaml", ".nuget/nuget/nuget.config",
];
/// A recursive search or copy of one of these folders reaches a credential store.
const STORE_FOLDERS: &[&str] =
    &[".ssh", ".aws", ".gnupg", ".kube", ".azure", ".docker", ".config/gcloud", ".config/gh"];
/// A glob counts as aimed at a secret if it matches one of these.
#[rustfmt::skip]
const TYPICAL_NAMES: [&str; 8] = [
    ".env", ".env.local", ".env.production", ".dev.vars", "id_rsa", "id_ed25519", "server.pem",
    "server.key",
];

pub fn rule_for(
    access: &Access,
    target: &Target,
    configured: &[String],
    workspace: &Workspace,
) -> Option<&'static Rule> {
    if access.exposure == Exposure::Unseen {
        return None;
    }
    let (real, given) = (target.path(), access.path.normalized());
    if configured.iter().any(|glob| workspace.covers(glob, &real)) {
        return Some(&READ_SECRET);
    }
    // A symlink can hide a secret name or supply one, so both paths are checked.
    let rule = classify(&real, workspace).or_else(|| classify(&given, workspace))?;
    // `cp .env .env.bak` shows nothing, and the copy is guarded as well.
    let stays_guarded = access.counterpart.as_ref().is_some_and(|copy| {
        let write = Access {
            counterpart: Some(real.clone()),
            ..Access::new(Action::Write, copy.clone(), false)
        };
        let copy = workspace.locate(&write);
        let is_from_here = target.root.is_some()
            || (access.machine == Machine::Remote && rule.id == READ_SECRET.id);
        is_from_here
            && copy.root.is_some()
            && !copy.path().contains(':')
            && classify(&copy.path(), workspace).is_some()
    });
    (!stays_guarded).then_some(rule)
}

/// Whether a normalised path names a secret file, or a glob that is aimed at one.
pub fn is_secret(path: &Path, workspace: &Workspace) -> bool {
    classify(path, workspace).is_some()
}

/// Each of [`STORES`] in lower case and between slashes. One line can ask about thousands of paths.
static STORE_STEPS: LazyLock<Vec<String>> =
    LazyLock::new(|| STORES.iter().map(|store| format!("/{}/", store.to_lowercase())).collect());

fn classify(path: &Path, workspace: &Workspace) -> Option<&'static Rule> {
    let is_outside = workspace.root_of(path).is_none();
    let in_home = path.beneath(&workspace.home).map(str::to_lowercase);
    // On a volume that ignores case, `~/.AWS` is the real thing.
    let path = &Path::literal(path.to_lowercase());
    let (folder, name) = (&path.parent(), &path.name());
    let is_in_a_store = || {
        let path = format!("{path}/");
        STORE_STEPS.iter().any(|steps| path.contains(steps))
    };
    let is_store_folder = |path: &str| {
        is_outside && STORE_FOLDERS.iter().any(|store| path.ends_with(&format!("/{store}")))
    };
    if is_in_a_store()
        || is_store_folder(path)
        || in_home.is_some_and(|rest| is_one_of(&rest, STORES_AT_HOME))
    {
        return Some(&READ_KEY);
    }
    if globs::is_glob(name) {
        let folder = folder.trim_end_matches("/**");
        if is_store_folder(folder) && !name.ends_with(".pub") {
            return Some(&READ_KEY);
        }
        // Generic globs such as `*` and `*.json` are not aimed at a secret.
        let is_aimed = |typical: &&&str| {
            name.chars().any(char::is_alphabetic) && globs::matches(name, typical)
        };
        return classify_name(TYPICAL_NAMES.iter().find(is_aimed)?, folder);
    }
    classify_name(name, folder)
}

fn classify_name(name: &str, folder: &str) -> Option<&'static Rule> {
    file_names::classify(name, folder).map(|secret| match secret {
        Secret::Key => &READ_KEY,
        Secret::Other => &READ_SECRET,
    })
}

#[cfg(test)]
mod tests {
    use hookhost_sdk::testing::{self, with_host};

    use super::*;

    /// The id of the rule for a path in the home folder.
    fn rule_at(path: &str) -> Option<&'static str> {
        with_host(|host| host.variables.insert("home".into(), vec!["/home/example".into()]));
        let workspace = Workspace::of(&testing::event("{}"));
        classify(&workspace.home.child(path), &workspace).map(|rule| rule.id)
    }

    #[test]
    fn each_store_is_guarded() {
        for store in [STORES, STORES_AT_HOME, STORE_FOLDERS].concat() {
            assert_eq!(rule_at(store), Some(READ_KEY.id), "{store}");
        }
    }

    #[test]
    fn each_typical_name_is_a_secrets() {
        assert!(TYPICAL_NAMES.iter().all(|name| rule_at(name).is_some()));
    }
}
