"""No request to the model holds a secret, under each client that can mask."""

import secrets

SCRIPT = "import sys\nprint(open('.env').read())\nsys.exit(len(sys.argv) - 1)\n"


class KeepingSecrets:
    """A subclass has `project`, `init`, and `play`, which runs a session of calls.

    `shell`, `read` and `edit` spell the calls.
    """

    masks_failures = True

    def test_a_printed_secret_is_masked_and_its_file_can_still_be_edited(self):
        root, value = self.project.root, f"q7X{secrets.token_hex(8)}"
        (root / ".gitignore").write_text(".env\n")
        (root / ".env").write_text(f"PORT=3000\nSESSION={value}\n")
        (root / "show.py").write_text(SCRIPT)
        self.init()
        self.play(
            self.shell("python3 show.py"),
            *([self.shell("python3 show.py and-fail")] if self.masks_failures else []),
            self.shell("cat .env && python3 show.py and-fail"),
            self.read(".env"),
            self.edit(".env", "PORT=3000", "PORT=4000"),
            self.shell("echo 'SESSION=***REDACTED:SESSION***' > .env"),
        )

        requests = "".join(log.read_text() for log in self.project.scratch.rglob("requests.jsonl"))
        self.assertIn("PORT=3000\\nSESSION=***REDACTED:SESSION***", requests)
        self.assertNotIn(value, requests)
        self.assertEqual((root / ".env").read_text(), f"PORT=4000\nSESSION={value}\n")
        stored = [path for path in self.project.state.rglob("*") if path.is_file()]
        self.assertEqual([path for path in stored if value.encode() in path.read_bytes()], [])
