//! The commands that print a credential, as data.

use super::names::is_secret_variable;
use crate::options::{Grammar, Options};
use crate::tools::KUBECTL;
use crate::{Invocation, Value, globs, is_one_of};

/// How many operands a finding quotes.
const QUOTED_OPERANDS: usize = 8;
/// The values of other options count as operands, so that no option can swallow a subcommand.
const GRAMMAR: Grammar = Grammar::exact(&["-o", "--output", "--query", "--format", "--template"]);

struct Printer {
    programs: &'static [&'static str],
    /// Each of these must match an operand, in this order. Other operands may stand between them.
    words: &'static [&'static [&'static str]],
    applies: fn(&Options) -> bool,
    #[cfg_attr(not(test), expect(dead_code))]
    example: &'static str,
}

const fn printer(
    programs: &'static [&'static str],
    words: &'static [&'static [&'static str]],
    example: &'static str,
) -> Printer {
    Printer { programs, words, applies: |_| true, example }
}

impl Printer {
    const fn when(self, applies: fn(&Options) -> bool) -> Self {
        Self { applies, ..self }
    }

    fn fits(&self, options: &Options) -> bool {
        // An operand can name a kind with an item, as in `secret/db`.
        let mut operands = options.operands.iter();
        let is_any = |globs: &[&str], operand: &str| {
            let mut kinds = operand.split(',').map(|name| name.split('/').next().unwrap_or(name));
            !operand.contains(' ')
                && kinds.any(|kind| globs.iter().any(|glob| globs::matches(glob, kind)))
        };
        self.words.iter().all(|globs| operands.any(|operand| is_any(globs, operand)))
            && (self.applies)(options)
    }
}

#[rustfmt::skip]
const PASS_VERBS: &[&str] = &[
    "", "ls", "list", "find", "search", "init", "insert", "add", "edit", "rm", "remove", "delete", "mv", "rename",
    "cp", "copy", "git", "help", "version", "sync", "recipients", "audit", "env",
];

#[rustfmt::skip]
static PRINTERS: &[Printer] = &[
    // Credential helpers and logins.
    printer(&["gh", "glab"], &[&["auth"], &["token", "git-credential"]], "gh auth token"),
    printer(&["gh", "glab"], &[&["auth"], &["status"]], "gh auth status -t")
        .when(|options| options.has(&["-t", "--show-token"])),
    printer(&["gh", "glab"], &[&["config"], &["get"], &["*token"]], "gh config get oauth_token"),
    printer(&["git"], &[&["credential"], &["fill"]], "git credential fill"),
    printer(&["git"], &[&["credential-*"], &["get"]], "git credential-store get"),
    printer(&["git-credential-*", "docker-credential-*"], &[&["get"]], "docker-credential-pass get"),
    printer(&["npm"], &[&["config", "get"]], "npm config get _authToken")
        .when(|options| options.operands.iter().any(|word| word.to_lowercase().ends_with("authtoken")) && !options.texts().contains(&"set")),
    printer(&["npm"], &[&["token"], &["create"]], "npm token create"),
    printer(&["heroku"], &[&["auth:token", "authorizations:create", "pg:credentials:url", "redis:credentials"]], "heroku auth:token"),
    printer(&["heroku"], &[&["config"]], "heroku config -a shop"),
    printer(&["heroku", "netlify"], &[&["config:get", "env:get"]], "heroku config:get API_KEY").when(names_a_secret),
    printer(&["netlify"], &[&["env:list"]], "netlify env:list --plain").when(|options| options.has(&["--plain", "--json"])),
    printer(&["fly", "flyctl", "turso", "databricks", "wrangler", "hf", "doctl"], &[&["auth"], &["token"]], "fly auth token"),
    printer(&["fly", "flyctl", "turso"], &[&["tokens"], &["create"]], "fly tokens create deploy"),
    printer(&["railway"], &[&["variables"]], "railway variables")
        .when(|options| !options.has(&["--set"]) && !options.texts().contains(&"set")),
    printer(&["supabase"], &[&["projects"], &["api-keys"]], "supabase projects api-keys"),
    printer(&["firebase"], &[&["functions:secrets:access", "login:ci"]], "firebase functions:secrets:access KEY"),
    // Keychains and password stores.
    printer(&["security"], &[&["find-generic-password", "find-internet-password"]], "security find-generic-password -s shop -w")
        .when(|options| options.has(&["-w", "-g"])),
    printer(&["security"], &[&["dump-keychain"]], "security dump-keychain -d").when(|options| options.has(&["-d"])),
    printer(&["secret-tool"], &[&["lookup", "search"]], "secret-tool lookup service shop"),
    printer(&["keyring", "rbw"], &[&["get"]], "keyring get shop me"),
    printer(&["kwallet-query"], &[], "kwallet-query -r shop wallet").when(|options| options.has(&["-r", "--read-password"])),
    printer(&["keyctl"], &[&["print", "pipe", "read"]], "keyctl print 42"),
    printer(&["pass", "gopass", "passage"], &[], "pass show shop/token")
        .when(|options| !is_one_of(options.operand(0), PASS_VERBS) && !options.has(&["-c", "--clip"])),
    printer(&["op"], &[&["read", "inject"]], "op read op://shop/db/password")
        .when(|options| !options.has(&["-o", "--out-file"])),
    printer(&["op"], &[&["item", "document"], &["get"]], "op item get shop --reveal")
        .when(|options| options.has(&["--reveal", "--fields", "--field", "--otp", "--format"]) || options.operand(0) == "document"),
    printer(&["bw"], &[&["get", "list"], &["password", "item", "items", "totp", "notes"]], "bw get password shop"),
    printer(&["bw"], &[&["unlock"]], "bw unlock"),
    printer(&["bws"], &[&["secret"], &["get", "list"]], "bws secret get 42"),
    printer(&["lpass"], &[&["show", "export"]], "lpass show shop").when(|options| !options.has(&["-c", "--clip"])),
    printer(&["keepassxc-cli"], &[&["show", "export"]], "keepassxc-cli show -s db.kdbx shop"),
    printer(&["Get-Secret", "Get-AzKeyVaultSecret"], &[], "Get-Secret shop -AsPlainText"),
    // Encrypted files and keys.
    printer(&["sops"], &[], "sops -d secrets.enc.yaml").when(|options| {
        (options.has(&["-d", "--decrypt"]) || options.operand(0) == "decrypt") && !options.has(&["--output", "-i", "--in-place"])
    }),
    printer(&["ansible-vault"], &[&["view"]], "ansible-vault view vault.yml"),
    printer(&["gpg", "gpg2"], &[], "gpg --export-secret-keys").when(|options| {
        options.has(&["--export-secret-keys", "--export-secret-subkeys"]) && !options.has(&["-o", "--output"])
    }),
    printer(&["rails", "rake"], &[&["credentials:show"]], "rails credentials:show"),
    printer(&["dotnet"], &[&["user-secrets"], &["list"]], "dotnet user-secrets list"),
    printer(&["dotenvx", "dotenv"], &[], "dotenvx get").when(|options| {
        is_one_of(options.operand(0), &["get", "list"]) && (options.operands.len() == 1 || names_a_secret(options))
    }),
    printer(&["rclone"], &[&["config"], &["show", "dump"]], "rclone config show"),
    // Secret stores.
    printer(&["aws"], &[&["secretsmanager"], &["get-secret-value", "batch-get-secret-value"]], "aws secretsmanager get-secret-value")
        .when(selects_a_value),
    printer(&["aws"], &[&["ssm"], &["get-parameter*"]], "aws ssm get-parameter --with-decryption")
        .when(|options| options.has(&["--with-decryption"]) && selects_a_value(options)),
    printer(&["aws"], &[&["configure"], &["get"], &["*secret_access_key", "*session_token"]], "aws configure get aws_secret_access_key"),
    printer(&["aws"], &[&[
        "export-credentials", "get-login-password", "get-authorization-token", "get-session-token", "assume-role*",
        "get-federation-token", "get-role-credentials", "create-access-key", "get-token", "generate-db-auth-token", "decrypt",
    ]], "aws ecr get-login-password").when(selects_a_value),
    printer(&["aws-vault"], &[&["export"]], "aws-vault export shop"),
    printer(&["gcloud"], &[&["print-access-token", "print-identity-token", "print-refresh-token", "config-helper", "get-key-string"]], "gcloud auth print-access-token"),
    printer(&["gcloud"], &[&["secrets"], &["versions"], &["access"]], "gcloud secrets versions access latest")
        .when(|options| !options.has(&["--out-file"])),
    printer(&["az"], &[&["keyvault"], &["secret"], &["show"]], "az keyvault secret show -n db").when(selects_a_value),
    printer(&["az"], &[&["get-access-token", "show-connection-string", "create-for-rbac", "list-keys", "list-publishing-*"]], "az account get-access-token")
        .when(selects_a_value),
    printer(&["az"], &[&["keys", "credential", "appsettings"], &["list", "show", "reset"]], "az storage account keys list")
        .when(selects_a_value),
    printer(&["vault", "bao"], &[&["kv"], &["get"]], "vault kv get kv/shop").when(|options| !options.texts().contains(&"metadata")),
    printer(&["vault", "bao"], &[&["read"]], "vault read secret/shop")
        .when(|options| !options.operands.iter().any(|path| path.starts_with("sys/"))),
    printer(&["vault", "bao"], &[&["print", "token"], &["token", "create", "lookup"]], "vault print token"),
    printer(&["doppler", "infisical"], &[&["secrets", "export"]], "doppler secrets").when(|options| {
        !options.has(&["--only-names"]) && !options.operands.iter().any(|word| is_one_of(word, &["set", "delete", "upload"]))
    }),
    printer(&["chamber"], &[&["read", "export", "env"]], "chamber read shop db"),
    printer(&["pulumi"], &[], "pulumi config --show-secrets").when(|options| options.has(&["--show-secrets"])),
    printer(&["terraform", "tofu"], &[&["state"], &["pull"]], "terraform state pull"),
    printer(&["terraform", "tofu"], &[&["output"]], "terraform output -raw db_password").when(names_a_secret),
    printer(KUBECTL.programs, &[&["get"], &["secret", "secrets"]], "kubectl get secret db -o yaml").when(|options| {
        let mut formats = options.values(&["-o", "--output", "--template"]).into_iter();
        formats.any(|format| is_one_of(format.trim_start_matches('='), &["yaml", "json"]) || format.contains(".data"))
    }),
    printer(KUBECTL.programs, &[&["config"], &["view"]], "kubectl config view --raw").when(|options| options.has(&["--raw", "--flatten"])),
    printer(KUBECTL.programs, &[&["create"], &["token"]], "kubectl create token deployer").when(|options| !options.texts().contains(&"secret")),
    printer(KUBECTL.programs, &[&["view-secret"]], "kubectl view-secret db"),
    printer(&["oc"], &[&["whoami"]], "oc whoami -t").when(|options| options.has(&["-t", "--show-token"])),
    printer(&["argocd"], &[&["initial-password", "generate-token"]], "argocd admin initial-password"),
];

fn names_a_secret(options: &Options) -> bool {
    options.operands.iter().any(|name| is_secret_variable(&name.to_uppercase()))
}

/// A query for an id or a date leaves the secret out.
fn selects_a_value(options: &Options) -> bool {
    let is_about_it = |query: &str| {
        let field = query.rsplit('.').next().unwrap_or(query).to_lowercase();
        is_one_of(
            &field,
            &[
                "name",
                "arn",
                "id",
                "versionid",
                "version",
                "createddate",
                "expiration",
                "expireson",
                "keyname",
            ],
        )
    };
    !options.text(&["--query"]).is_some_and(is_about_it)
}

fn first_fit(call: &Invocation) -> Option<(&'static Printer, Options<'_>)> {
    let mut rows = PRINTERS.iter().filter(|row| call.runs_one_of(row.programs)).peekable();
    rows.peek()?;
    let options = GRAMMAR.parse(&call.arguments);
    let asks_for_help = options.has(&["--help"]) || options.texts().last() == Some(&"help");
    rows.find(|row| !asks_for_help && row.fits(&options)).map(|row| (row, options))
}

/// The command's first words, if it prints a credential.
pub fn secret_printed_by(call: &Invocation) -> Option<Value> {
    let (_, options) = first_fit(call)?;
    Some(Value::join(
        [&call.program].into_iter().chain(options.operands.into_iter().take(QUOTED_OPERANDS)),
        " ",
    ))
}

/// Whether the command logs in with its input, or saves its input in a secret store.
pub fn takes_a_secret(call: &Invocation) -> bool {
    call.program == "ssh-add"
        || call.has_argument(&["login", "secret", "secrets", "--password-stdin", "--with-token"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples;

    #[test]
    fn each_row_is_the_first_to_fit_its_example() {
        for row in PRINTERS {
            let analysis = examples::analysis(row.example);
            let fit = first_fit(&analysis.invocations[0]);
            assert!(fit.is_some_and(|(first, _)| std::ptr::eq(first, row)), "{}", row.example);
            assert_eq!(analysis.disclosures.len(), 1, "{}", row.example);
        }
    }
}
