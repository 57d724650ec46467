"""The manual's recipes run real ruff, confined, under a real client. Needs ruff on PATH."""

from recipes import manual


class RunningPrograms:
    """A subclass has `project`, `init`, and `play`, which runs a session of calls.

    `new_file` and `shell` spell the calls.
    """

    def test_a_file_is_formatted_and_linted_and_the_session_can_be_replayed(self):
        root = self.project.root
        (root / ".claude").mkdir()
        (root / ".claude/hookhost.toml").write_text(manual.policy(manual.FORMAT, manual.LINT))
        self.init()
        self.project.hookhost("trust", "--yes")
        self.play(self.new_file("app.py", "import  os\nx=( 1 )\n"), self.shell("rm -rf ./* ./.git"))

        self.assertEqual((root / "app.py").read_text(), "import os\n\nx = 1\n")
        requests = "".join(log.read_text() for log in self.project.scratch.rglob("requests.jsonl"))
        self.assertRegex(requests, r"Mend what ruff has found:\\n[^\"]*app.py:1:8: ")
        self.assertIn("1 of 2 calls would be stopped", self.project.hookhost("replay").decode())
