//! Guests from a registry, through a stand-in for `oras` that can lie. `tests/registry` has the real one.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const REFERENCE: &str = "oci://registry.invalid/team/checker:1";
const LINES: &str = "[[hook]]\non = 'Stop'\nguest = 'probe'";

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn artifact() -> Value {
    let code = fs::read(PROBE).unwrap();
    let title = json!({"org.opencontainers.image.title": "probe.wasm"});
    let layer = json!({"mediaType": "application/wasm", "digest": digest(&code), "size": code.len(), "annotations": title});
    json!({"layers": [layer], "annotations": {"hookhost.policy": LINES}})
}

fn serving(manifest: &Value) -> Project {
    let project = Project::new();
    project.write("~/bin/oras", "#!/bin/sh\nexec /bin/cat \"$HOME/$1\"");
    project.write("~/manifest", manifest.to_string());
    project.write("~/blob", fs::read(PROBE).unwrap());
    project
}

fn add(project: &Project, reference: &str) -> Run {
    project.shell(&format!("PATH=~/bin {BINARY} guest add '{reference}' --yes"), "")
}

#[track_caller]
fn installs_nothing(project: &Project, reference: &str, cause: &str) {
    add(project, reference).exits(1).says(cause);
    assert!(!project.path(".claude").exists());
}

#[test]
fn a_tag_is_pinned_to_its_digest_and_no_event_needs_oras() {
    let project = serving(&artifact());
    add(&project, REFERENCE).exits(0).says("Added `checker`");
    let policy = project.read(".claude/hookhost.toml");
    holds(&policy, &format!("origin = \"{REFERENCE}@{}\"", digest(artifact().to_string())));
    holds(&policy, "source = \"guests/checker.wasm\"");
    fs::remove_file(project.path("~/bin/oras")).unwrap();
    project.ok("validate");

    project.ok(&format!("guest add {PROBE} --name checker --yes"));
    lacks(&project.read(".claude/hookhost.toml"), "origin");
}

#[test]
fn a_wrong_digest_or_a_missing_oras_installs_nothing() {
    let project = serving(&artifact());
    installs_nothing(
        &project,
        &format!("{REFERENCE}@{}", digest("other")),
        "digest does not match",
    );
    project.write("~/blob", "other");
    installs_nothing(&project, REFERENCE, "digest does not match");
    project.write("~/bin/oras", "#!/bin/sh\nprintf 'Error: \\033[2Jnot found' >&2; exit 1");
    installs_nothing(&project, REFERENCE, "not found");
    lacks(&add(&project, REFERENCE).stderr, "\x1b");
    fs::remove_file(project.path("~/bin/oras")).unwrap();
    installs_nothing(&project, REFERENCE, "`oras`, which is not on PATH");
}

#[test]
fn an_artifact_that_is_no_sound_guest_installs_nothing() {
    for (pointer, value, cause) in [
        (
            "/layers/0/mediaType",
            json!("application/vnd.oci.image.layer.v1.tar"),
            "no WebAssembly artifact",
        ),
        ("/layers/0/size", json!(1u64 << 40), "limit of 64.0 MiB"),
        ("/layers/0/digest", json!("--config=x"), "no sha256"),
        ("/layers", json!(1), "no OCI manifest"),
        ("/annotations", json!({}), "say when it runs"),
        (
            "/annotations/hookhost.policy",
            json!("[[hook]]\non = 'Stop'\ncommand = 'true'"),
            "outside the sandbox",
        ),
        ("/annotations/hookhost.policy", json!("x".repeat(5 << 20)), "limit of 4.0 MiB"),
    ] {
        let mut manifest = artifact();
        *manifest.pointer_mut(pointer).unwrap() = value;
        installs_nothing(&serving(&manifest), REFERENCE, cause);
    }
}

#[test]
fn a_reference_is_checked_before_oras_sees_it() {
    let project = serving(&artifact());
    for (reference, cause) in [
        ("https://registry.invalid/a.wasm", "write oci://"),
        ("oci://--debug/a", "no host name"),
        ("oci://me:word@registry.invalid/a", "oras login"),
        ("oci://registry.invalid/Team/a", "lowercase"),
        ("oci://registry.invalid/a@sha256:abc", "64 hex digits"),
        ("oci://registry.invalid/a:", "a tag has"),
    ] {
        installs_nothing(&project, reference, cause);
    }
}
