//! Downloading a guest. Every digest is checked here, whatever `oras` has checked.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use hookhost_base::disk;
use hookhost_base::limits::{COMPONENT_BYTES, OCI_MANIFEST_BYTES};
use hookhost_policy::is_name;
use serde::Deserialize;
use tempfile::TempDir;

use super::reference::{Reference, sha256_in};
use super::{LAYER_TYPE, POLICY_ANNOTATION, oras};
use crate::guests::manifest::Manifest;

const TITLE_ANNOTATION: &str = "org.opencontainers.image.title";

/// A component and its policy lines, in a temporary folder that is deleted on drop.
pub struct Download {
    pub file: PathBuf,
    /// The reference, pinned to the downloaded manifest's digest.
    pub origin: Reference,
    _folder: TempDir,
}

#[derive(Deserialize)]
struct Artifact {
    #[serde(default)]
    layers: Vec<Layer>,
    #[serde(default)]
    annotations: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
    size: u64,
    #[serde(default)]
    annotations: HashMap<String, String>,
}

pub fn pull(reference: &Reference) -> anyhow::Result<Download> {
    let folder = tempfile::tempdir()?;
    let (manifest, digest) = fetch("manifest", reference, folder.path(), OCI_MANIFEST_BYTES)?;
    let artifact: Artifact =
        serde_json::from_slice(&manifest).context("that is no OCI manifest")?;
    let layer = artifact.component()?;
    let code_digest = sha256_in(&layer.digest).context("its layer has no sha256 digest")?;
    let (code, _) =
        fetch("blob", &reference.pinned_to(&code_digest), folder.path(), COMPONENT_BYTES as usize)?;

    // The policy lines name the guest after its author's file, so keep that file name.
    let title =
        layer.annotations.get(TITLE_ANNOTATION).and_then(|title| title.strip_suffix(".wasm"));
    let name = title.into_iter().chain([reference.name()]).find(|name| is_name(name));
    let file = folder.path().join(format!("{}.wasm", name.unwrap_or("guest")));
    fs::write(&file, code)?;
    if let Some(lines) = artifact.annotations.get(POLICY_ANNOTATION) {
        fs::write(Manifest::path_for(&file), lines)?;
    }
    Ok(Download { file, origin: reference.pinned_to(&digest), _folder: folder })
}

/// A manifest or a blob, and its sha256.
fn fetch(
    kind: &str,
    reference: &Reference,
    folder: &Path,
    most_bytes: usize,
) -> anyhow::Result<(Vec<u8>, String)> {
    let bytes = oras::call(&[kind, "fetch", "--output", "-"], reference, &[], folder, most_bytes)?;
    let actual = disk::sha256(&bytes);
    if let Some(wanted) = reference.digest.as_ref().filter(|wanted| **wanted != actual) {
        bail!(
            "the digest does not match: the {kind} should have sha256 {wanted}, and has {actual}; tell whoever keeps the registry"
        );
    }
    Ok((bytes, actual))
}

impl Artifact {
    fn component(&self) -> anyhow::Result<&Layer> {
        // Tools that are older than the layout use types such as `…layer.v1+wasm`.
        let is_wasm =
            |layer: &&Layer| layer.media_type == LAYER_TYPE || layer.media_type.ends_with("+wasm");
        let [layer] = self.layers.iter().filter(is_wasm).collect::<Vec<_>>()[..] else {
            bail!("that is no WebAssembly artifact: it must have one layer of type {LAYER_TYPE}");
        };
        ensure!(
            layer.size <= COMPONENT_BYTES,
            "its component is larger than the limit of {}",
            ByteSize(COMPONENT_BYTES)
        );
        Ok(layer)
    }
}
