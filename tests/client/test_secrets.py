"""Masking under Claude Code."""

import json
import secrets

from .case import ClientCase, bash, say
from .keeping_secrets import SCRIPT, KeepingSecrets


class Secrets(KeepingSecrets, ClientCase):
    masks_failures = False
    shell = staticmethod(bash)

    def init(self):
        self.project.hookhost("init")

    def play(self, *calls):
        """Nobody approves a prompt, so only what the hooks and the settings let pass runs."""
        self.drive(turns=calls, client_args=["--allowedTools", "Bash,Read,Edit"])

    def read(self, path):
        return {"tool": "Read", "input": {"file_path": str(self.project.root / path)}}

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new}
        return {"tool": "Edit", "input": {**self.read(path)["input"], **change}}

    def start_with_secret(self):
        value = f"q7X{secrets.token_hex(8)}"
        self.write(".env", f"PORT=3000\nSESSION={value}\n")
        self.write("show.py", SCRIPT)
        self.init()
        return value

    def test_a_masked_read_stays_masked_after_a_change_and_a_compaction(self):
        value = self.start_with_secret()
        self.drive(
            on_permission="allow",
            prompts=["Look", "/compact", "Go on"],
            turns=[self.read(".env"), bash("sed -i s/3000/4000/ .env"), say("Done."), bash("ls")],
            expect={"ran": [True, True, True], "model_never_saw": [value]},
        )

    def test_the_user_is_told_of_a_secret_that_a_failing_script_printed(self):
        value = self.start_with_secret()
        result = self.drive(on_permission="allow", turns=[bash("python3 show.py and-fail")])
        self.assertIn("SESSION (from .env)", json.dumps(result["notices"]))
        self.assertNotIn(value, json.dumps(result["notices"]))

    def test_an_output_is_withheld_if_masking_fails(self):
        value = self.start_with_secret()
        policy = self.project.home / ".claude/hookhost.toml"
        policy.write_text("version = 1\n[guest.sanitizer.config]\npatterns = ['(']\n")
        self.drive(
            on_permission="allow",
            turns=[bash("python3 show.py"), self.read(".env")],
            expect={"model_saw": ["its output is withheld"], "model_never_saw": [value]},
        )
