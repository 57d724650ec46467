//! `oci://REGISTRY/REPOSITORY[:TAG][@sha256:DIGEST]`

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use anyhow::{Context, ensure};
use hookhost_base::disk;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    registry: String,
    repository: String,
    pub(super) tag: Option<String>,
    /// The sha256 of the manifest, in hex.
    pub(super) digest: Option<String>,
}

impl Reference {
    pub const SCHEME: &str = "oci://";

    /// The last part of the repository.
    pub fn name(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn pinned_to(&self, digest: &str) -> Self {
        Self { digest: Some(digest.into()), ..self.clone() }
    }

    /// The reference in the form that `oras` takes. A digest wins over a tag.
    pub(super) fn for_oras(&self) -> String {
        let Self { registry, repository, tag, digest } = self;
        match digest {
            Some(digest) => format!("{registry}/{repository}@sha256:{digest}"),
            None => format!("{registry}/{repository}:{}", tag.as_deref().unwrap_or("latest")),
        }
    }

    /// A registry on this machine is reached without TLS, as in Docker.
    pub(super) fn is_on_loopback(&self) -> bool {
        let host = match self.registry.rsplit_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => host,
            _ => &self.registry,
        };
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

/// The hex digits of `sha256:HEX`.
pub(super) fn sha256_in(digest: &str) -> Option<String> {
    let hex = digest.strip_prefix("sha256:")?;
    disk::is_sha256(hex).then(|| hex.to_lowercase())
}

impl FromStr for Reference {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        const FORM: &str = "write oci://REGISTRY/REPOSITORY:TAG, or end it in @sha256:DIGEST";
        let rest = text.trim().strip_prefix(Self::SCHEME).context(FORM)?;
        let (registry, rest) = rest.split_once('/').context(FORM)?;
        // The reference is written into a policy that a team commits.
        ensure!(!registry.contains('@'), "leave the password out, and run `oras login` first");
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(a, b)| (a, Some(b)));
        let (repository, tag) = rest.split_once(':').map_or((rest, None), |(a, b)| (a, Some(b)));
        let digest = digest
            .map(|digest| sha256_in(digest).context("a digest is `sha256:` and 64 hex digits"))
            .transpose()?;

        // No part may start with a dash, which `oras` would take for an option.
        let is_made_of = |part: &str, others: &str| {
            part.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
                && !part.is_empty()
                && !part.starts_with(['-', '.'])
        };
        ensure!(is_made_of(registry, ".-:[]"), "the registry is no host name; {FORM}");
        ensure!(
            repository.split('/').all(|part| is_made_of(part, "._-"))
                && !repository.contains(|c: char| c.is_ascii_uppercase()),
            "a repository has lowercase letters, digits, `.`, `_`, `-` and `/`"
        );
        ensure!(
            tag.is_none_or(|tag| is_made_of(tag, "._-")),
            "a tag has letters, digits, `.`, `_` and `-`"
        );
        let (registry, repository) = (registry.into(), repository.into());
        Ok(Self { registry, repository, tag: tag.map(Into::into), digest })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}/{}", Self::SCHEME, self.registry, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@sha256:{digest}"))
    }
}
