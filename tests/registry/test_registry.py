"""`guest publish` and `guest add oci://`, with the real oras and a real registry."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from workload.commands import Failure
from workload.project import Project

PROBE = Path(__file__).parents[2] / "guests/dist/probe.wasm"
LINES = """
[guest.checker]
config = { steps = [["say", "deny", "From the registry", "1"]] }

[[hook]]
on = "PreToolUse"
guest = "checker"
"""
CALL = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}


class Registry(unittest.TestCase):
    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.project = Project(Path(os.environ["HOOKHOST_BINARY"]), scratch)
        self.policy = self.project.root / ".claude/hookhost.toml"
        self.storage = scratch / "storage"
        self.repository = f"{self.start_registry(scratch)}/team/checker"
        self.guest = scratch / "checker.wasm"
        shutil.copy(PROBE, self.guest)
        self.guest.with_suffix(".hookhost.toml").write_text(LINES)

    def start_registry(self, scratch):
        config, log = scratch / "registry.yml", scratch / "registry.log"
        storage = {"filesystem": {"rootdirectory": str(self.storage)}}
        config.write_text(
            json.dumps({"version": 0.1, "storage": storage, "http": {"addr": "127.0.0.1:0"}})
        )
        with log.open("w") as output:
            serve = [os.environ["REGISTRY_BINARY"], "serve", config]
            self.server = subprocess.Popen(serve, stdout=output, stderr=output)
        self.addCleanup(self.stop_registry)
        for _ in range(600):
            if listening := re.search(r"listening on (127\.0\.0\.1:\d+)", log.read_text()):
                return listening[1]
            time.sleep(0.05)
        self.fail(log.read_text())

    def stop_registry(self):
        self.server.kill()
        self.server.wait()

    def publish(self):
        output = self.project.hookhost("guest", "publish", self.guest, f"oci://{self.repository}:1")
        return output.decode().split()[-1]

    def oras(self, *arguments):
        return self.project.run(["oras", *arguments, "--plain-http"])

    def assert_installs_nothing(self, reference, cause):
        with self.assertRaisesRegex(Failure, cause):
            self.project.hookhost("guest", "add", reference, "--yes")
        self.assertFalse(self.policy.parent.exists())

    def test_a_published_guest_is_added_and_runs_with_the_registry_gone(self):
        pinned = self.publish()
        self.project.hookhost("guest", "add", f"oci://{self.repository}:1", "--yes")
        self.assertIn(f'origin = "{pinned}"', self.policy.read_text())
        self.stop_registry()
        answer = self.project.hookhost("run", stdin=json.dumps(CALL).encode())
        self.assertIn(b"From the registry", answer)

    def test_it_has_the_usual_layout(self):
        self.publish()
        manifest = json.loads(self.oras("manifest", "fetch", f"{self.repository}:1"))
        config = json.loads(self.oras("manifest", "fetch-config", f"{self.repository}:1"))
        (layer,) = manifest["layers"]
        self.assertEqual(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json")
        self.assertEqual(layer["mediaType"], "application/wasm")
        self.assertEqual((config["architecture"], config["os"]), ("wasm", "wasip2"))
        self.assertEqual(config["layerDigests"], [layer["digest"]])
        self.assertIn("hookhost:guest/handler@1.2.0", config["component"]["exports"])

    def test_a_digest_outlasts_a_moved_tag(self):
        pinned = self.publish()
        self.guest.with_suffix(".hookhost.toml").write_text(LINES.replace("From the", "Another"))
        self.assertNotEqual(self.publish(), pinned)
        self.project.hookhost("guest", "add", pinned, "--yes")
        self.assertIn("From the registry", self.policy.read_text())

    def test_what_oras_alone_has_pushed_is_added(self):
        shutil.copy(PROBE, self.project.root / "plain.wasm")
        self.oras("push", f"{self.repository}:plain", "plain.wasm:application/wasm")
        self.project.hookhost(
            "guest", "add", f"oci://{self.repository}:plain", "--on", "Stop", "--yes"
        )
        self.assertEqual(
            (self.policy.parent / "guests/checker.wasm").read_bytes(), PROBE.read_bytes()
        )

    def test_a_changed_blob_or_an_unknown_digest_installs_nothing(self):
        pinned = self.publish()
        self.assert_installs_nothing(f"oci://{self.repository}@sha256:{'0' * 64}", "not found")
        (blob,) = self.storage.glob(
            f"**/blobs/**/{hashlib.sha256(PROBE.read_bytes()).hexdigest()}/data"
        )
        blob.write_bytes(blob.read_bytes()[:-1] + b"?")
        self.assert_installs_nothing(pinned, "digest")
