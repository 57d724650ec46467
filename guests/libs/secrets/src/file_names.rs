//! Which files hold secrets, by their names.

/// Words that mark a file as a template, a public key or encrypted.
#[rustfmt::skip]
const NOT_SECRET_WORDS: &[&str] = &[
    "example", "examples", "sample", "samples", "template", "templates", "tmpl", "tpl", "dist",
    "default", "defaults", "schema", "pub", "public", "enc", "sops", "age", "gpg",
];
/// Source and documentation files such as `secrets.md` and `env.ts` hold no secrets.
const SOURCE_EXTENSIONS: &[&str] = &[
    "md", "rst", "rs", "ts", "tsx", "js", "jsx", "mjs", "cjs", "py", "go", "rb", "java", "kt", "c",
    "h", "cpp", "cs", "php", "swift", "html", "css", "vue", "sh", "snap",
];
const KEY_EXTENSIONS: &[&str] = &["key", "p12", "pfx", "p8", "ppk", "jks", "keystore", "kdbx"];
const DATA_EXTENSIONS: &[&str] =
    &["json", "yml", "yaml", "toml", "ini", "txt", "xml", "properties", "tfvars", "csv"];
#[rustfmt::skip]
const CONFIG_EXTENSIONS: &[&str] = &[
    "json", "jsonc", "yml", "yaml", "toml", "ini", "cfg", "conf", "config", "cnf", "properties",
    "tfvars", "hcl", "xcconfig",
];
const ONE_VALUE_WORDS: &[&str] = &["token", "secret", "pass", "password", "key", "apikey"];
const OPAQUE_WORDS: &[&str] = &["tfstate", "kubeconfig", "htpasswd"];
#[rustfmt::skip]
const SAMPLE_WORDS: &[&str] = &[
    "test", "tests", "testdata", "testing", "spec", "specs", "fixture", "fixtures", "example",
    "examples", "sample", "samples", "mock", "mocks", "doc", "docs", "locale", "locales", "i18n",
    "snapshots", "cassettes",
];
/// Words that make a `.pem` file a certificate, which is public.
#[rustfmt::skip]
const CERTIFICATE_WORDS: &[&str] = &[
    "cert", "certs", "certificate", "crt", "ca", "cacert", "chain", "fullchain", "bundle", "csr",
    "dhparam",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secret {
    Key,
    Other,
}

pub fn classify(name: &str, folder: &str) -> Option<Secret> {
    let name = name.to_lowercase();
    let file = FileName::new(&name, folder);
    // `id_rsa_default` is a real key, although `default` usually marks a template.
    let is_surely_a_key =
        file.is_ssh_key() && !file.has_word(&["pub", "public", "example", "sample"]);
    if (file.has_word(NOT_SECRET_WORDS) && !is_surely_a_key)
        || SOURCE_EXTENSIONS.contains(&file.extension)
    {
        None
    } else if file.is_ssh_key() || file.is_key_file() {
        Some(Secret::Key)
    } else if file.holds_environment() || file.is_named_as_secret() {
        Some(Secret::Other)
    } else {
        None
    }
}

/// How the values in a file are told from its plain settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileClass {
    /// A value is secret if its name says so, or if it looks generated.
    Dotenv,
    /// The same, but any other value could be secret too, unless its name says otherwise.
    Secrets,
    /// Only what the scanner finds is secret.
    Config,
    /// As `Config`, but the file's name says that it holds more than the scanner can find.
    Opaque,
    /// The file's whole text may be one secret, as in `master.key` or `secrets/db.txt`.
    Bare,
}

/// None for a file that is no place for secrets, such as source code or a private key, which is
/// known by its form.
pub fn class_of(path: &str) -> Option<FileClass> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let name = name.to_lowercase();
    let file = FileName::new(&name, folder);
    match classify(&name, folder) {
        Some(Secret::Key) => (file.extension == "key").then_some(FileClass::Bare),
        Some(Secret::Other) if file.has_word(OPAQUE_WORDS) || name == "environ" => {
            Some(FileClass::Opaque)
        }
        Some(Secret::Other) if file.holds_environment() => Some(FileClass::Dotenv),
        Some(Secret::Other) => Some(FileClass::Secrets),
        None if file.may_be_one_value() => Some(FileClass::Bare),
        None => file.is_config().then_some(FileClass::Config),
    }
}

/// Whether a path within a project is that of a test, a sample or a manual, whose passwords are
/// made up.
pub fn is_sample(within_project: &str) -> bool {
    let mut words = within_project.split(['/', '.', '-', '_']);
    words.any(|word| SAMPLE_WORDS.iter().any(|sample| sample.eq_ignore_ascii_case(word)))
}

/// A file's name in lower case, taken apart.
struct FileName<'a> {
    name: &'a str,
    folder: &'a str,
    words: Vec<&'a str>,
    extension: &'a str,
}

impl<'a> FileName<'a> {
    fn new(name: &'a str, folder: &'a str) -> Self {
        let words = name.trim_end_matches('~').split(['.', '-', '_']);
        let words = words.filter(|word| !word.is_empty()).collect();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        Self { name, folder, words, extension }
    }

    fn has_word(&self, list: &[&str]) -> bool {
        self.words.iter().any(|word| list.contains(word))
    }

    fn is_ssh_key(&self) -> bool {
        let has_usual_name = matches!(
            self.words[..],
            ["id", "rsa" | "dsa" | "ecdsa" | "ed25519", ..] | ["ssh", "host", _, "key"]
        );
        let is_ssh_setting = self.has_word(&["config", "known", "authorized", "allowed"]);
        has_usual_name || (self.folder.ends_with("/.ssh") && !is_ssh_setting)
    }

    fn is_key_file(&self) -> bool {
        let is_certificate =
            self.has_word(CERTIFICATE_WORDS) && !self.has_word(&["key", "privkey", "private"]);
        KEY_EXTENSIONS.contains(&self.extension) || (self.extension == "pem" && !is_certificate)
    }

    fn holds_environment(&self) -> bool {
        (self.name.starts_with(".env") && self.has_word(&["env", "envrc"]))
            || self.extension == "env"
            || self.name.starts_with(".dev.vars")
            || self.name == ".flaskenv"
            || (self.name.starts_with('.') && self.folder.split('/').any(|it| it == ".envs"))
            || (self.name == "environ" && self.folder.starts_with("/proc/"))
    }

    fn may_be_one_value(&self) -> bool {
        let has_no_format = !self.name.trim_start_matches('.').contains('.')
            || ["txt", "token", "secret"].contains(&self.extension);
        let is_among_secrets =
            matches!(self.folder.rsplit('/').next(), Some("secrets" | ".secrets"));
        has_no_format
            && (is_among_secrets || self.has_word(ONE_VALUE_WORDS))
            && !self.has_word(NOT_SECRET_WORDS)
    }

    fn is_config(&self) -> bool {
        let is_for_a_tool = self.name.starts_with('.') && self.name.ends_with("rc");
        // `settings_local.py`, `wp-config.php`
        let is_code_of_settings = SOURCE_EXTENSIONS.contains(&self.extension)
            && self.has_word(&["local", "secret", "secrets", "credentials", "wp"])
            && self.has_word(&["settings", "config", "secrets", "credentials"]);
        (CONFIG_EXTENSIONS.contains(&self.extension) || is_for_a_tool || is_code_of_settings)
            && !self.has_word(NOT_SECRET_WORDS)
            && !self.has_word(&["lock", "shrinkwrap", "md", "rst"])
    }

    fn is_named_as_secret(&self) -> bool {
        let is_data = DATA_EXTENSIONS.contains(&self.extension)
            || (self.words.len() == 1 && self.name.starts_with('.'));
        let says_secret = matches!(
            self.words[..],
            ["secret" | "secrets" | "credentials", ..]
                | ["client", "secret", ..]
                | ["service", "account", ..]
                | ["oauth", "creds" | "credentials", ..]
        ) || self.has_word(&["serviceaccountkey", "adminsdk"]);
        (is_data && says_secret) || self.has_word(OPAQUE_WORDS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_listed_word_decides_a_name() {
        let check = |list: &[&str], pattern: &str, secret: Option<Secret>| {
            for name in list.iter().map(|word| pattern.replace("{}", word)) {
                assert_eq!(classify(&name, "/app"), secret, "{name}");
            }
        };
        check(KEY_EXTENSIONS, "server.{}", Some(Secret::Key));
        check(DATA_EXTENSIONS, "secrets.{}", Some(Secret::Other));
        check(CERTIFICATE_WORDS, "{}.pem", None);
        check(NOT_SECRET_WORDS, ".env.{}", None);
        check(SOURCE_EXTENSIONS, ".env.{}", None);
    }

    #[test]
    fn a_file_is_classed_by_its_name_and_its_folder() {
        for path in ["config/master.key", "secrets/db.txt", "secrets/db", ".vault_pass", "a.token"]
        {
            assert_eq!(class_of(path), Some(FileClass::Bare), "{path}");
        }
        assert_eq!(class_of("app/.envs/.production/.django"), Some(FileClass::Dotenv));
        for path in ["secrets/README.md", "token.rs", "key.pub", ".envs/venv/bin/pip", "id_rsa"] {
            assert_eq!(class_of(path), None, "{path}");
        }
    }
}
