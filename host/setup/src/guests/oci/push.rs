//! Publishing a guest.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use hookhost_base::limits::{COMPONENT_BYTES, OUTPUT_BYTES};
use hookhost_base::{Source, disk};
use hookhost_policy::Guest;
use hookhost_store::logs;
use serde_json::{Value, json};
use wasmparser::{Parser, Payload};

use super::reference::Reference;
use super::{LAYER_TYPE, POLICY_ANNOTATION, oras};
use crate::guests::check_name;
use crate::guests::manifest::Manifest;

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";

/// Uploads a component with the policy lines beside it, and returns the reference that pins both.
pub fn push(file: &Path, reference: &Reference) -> anyhow::Result<Reference> {
    ensure!(
        reference.digest.is_none(),
        "give a tag to publish under; the digest follows from the guest"
    );
    let name = &Guest::from_file(file).name;
    check_name(name)?;
    let code = disk::read(file, COMPONENT_BYTES)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let mut annotations = json!({"$manifest": {}});
    if Manifest::beside(file)?.is_some() {
        let lines = Source::read(&Manifest::path_for(file))?;
        annotations["$manifest"][POLICY_ANNOTATION] = lines.text.as_str().into();
    }

    // `oras` names a layer by its path, so the files are staged in a temporary folder.
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    fs::write(folder.join("config.json"), config_of(&code)?.to_string())?;
    fs::write(folder.join("annotations.json"), annotations.to_string())?;
    fs::write(folder.join(format!("{name}.wasm")), code)?;
    let config = format!("--config=config.json:{CONFIG_TYPE}");
    let action =
        ["push", &config, "--annotation-file=annotations.json", "--export-manifest=manifest.json"];
    let layer = format!("{name}.wasm:{LAYER_TYPE}");
    oras::call(&action, reference, &["--", &layer], folder, OUTPUT_BYTES)?;
    let manifest =
        fs::read(folder.join("manifest.json")).context("`oras` did not say what it pushed")?;
    Ok(reference.pinned_to(&disk::sha256(manifest)))
}

fn config_of(code: &[u8]) -> anyhow::Result<Value> {
    let is_component = Parser::is_component(code);
    let mut config = json!({
        "created": logs::now(),
        "architecture": "wasm",
        "os": if is_component { "wasip2" } else { "wasip1" },
        "layerDigests": [format!("sha256:{}", disk::sha256(code))],
    });
    if is_component {
        config["component"] = interfaces_of(code)?;
    }
    Ok(config)
}

/// What the outermost component imports and exports.
fn interfaces_of(code: &[u8]) -> wasmparser::Result<Value> {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(code) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                for import in section {
                    imports.push(import?.name.name);
                }
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                for export in section {
                    exports.push(export?.name.name);
                }
            }
            _ => {}
        }
    }
    Ok(json!({"imports": imports, "exports": exports}))
}
