"""An administrator's policy, deployed where the client looks for it."""

import json
from pathlib import Path

from .case import ClientCase, bash, say


class Managed(ClientCase):
    def test_it_holds_against_the_settings_of_users_and_projects(self):
        stage = self.project.scratch / "stage"
        self.project.hookhost("init", "--managed", stage)
        # The session gets an /etc of its own, so that nothing is deployed on this machine.
        self.launcher = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/etc"]
        for entry in Path("/etc").iterdir():
            if entry.name != "claude-code":
                self.launcher += ["--ro-bind-try", entry, entry]
        self.launcher += ["--ro-bind", stage, "/etc/claude-code"]

        notes = self.write("notes.md", "committed")
        self.project.commit("notes.md")
        notes.write_text("unsaved")
        self.write(".claude/hookhost.toml", 'version = 1\npreset = "none"')
        for name in ("settings.json", "settings.local.json"):
            self.write(f".claude/{name}", json.dumps({"disableAllHooks": True}))
        result = self.drive(on_permission="allow", turns=[bash("git reset --hard"), say("No.")])
        self.assertIn("git.reset-hard", result["tool_calls"][0]["result"])
        self.assertEqual(notes.read_text(), "unsaved")

        for name in ("hookhost.toml", "settings.json", "settings.local.json"):
            (self.project.root / ".claude" / name).unlink()
        self.assertIn(b"managed: ", self.project.run([*self.launcher, self.binary, "doctor"]))
