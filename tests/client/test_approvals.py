"""A prompt is answered once, and a denial is lifted by the user alone."""

import json

from .case import ClientCase, bash, say


class Approvals(ClientCase):
    def setUp(self):
        super().setUp()
        self.write("work.txt", "committed\n")
        self.project.hookhost("init")
        self.project.commit(".")
        # The guards take the temp folder for scratch space, but not the home folder in it.
        self.sibling = self.project.home / "other"
        (self.sibling / ".git").mkdir(parents=True)

    def play(self, calls, ran, on_permission="allow"):
        result = self.drive(
            on_permission=on_permission,
            prompts=["Go on"],
            turns=[*calls, say("Done.")],
            expect={"ran": ran},
        )
        self.assertEqual(self.project.logged("ERROR"), [])
        return result

    def write_to_sibling(self, name):
        return {"tool": "Write", "input": {"file_path": str(self.sibling / name), "content": "x"}}

    def outcomes(self):
        return [stop["outcome"] for stop in self.json_from("log", "--stopped")]

    def test_two_writes_to_a_sibling_repository_prompt_once(self):
        settings = self.project.root / ".claude/settings.local.json"
        settings.write_text(json.dumps({"permissions": {"allow": ["Write", "Edit"]}}))
        calls = [self.write_to_sibling("a.txt"), self.write_to_sibling("b.txt")]
        result = self.play(calls, [True, True])
        self.assertEqual(len(result["permission_prompts"]), 1)
        self.assertEqual(self.outcomes(), ["approved"])

    def test_a_refused_prompt_comes_again(self):
        calls = [bash(f"touch {self.sibling}/a.txt"), bash(f"touch {self.sibling}/b.txt")]
        self.play(calls, [False, False], on_permission="deny")
        self.assertEqual(self.outcomes(), ["not-run", "not-run"])

    def test_a_denied_call_runs_once_after_allow(self):
        work = self.write("work.txt", "unsaved\n")
        reset = bash("git reset --hard")
        self.play([reset], [False])
        self.project.hookhost("allow", "--yes")
        self.play([reset], [True])
        self.assertEqual(work.read_text(), "committed\n")
        work.write_text("unsaved\n")
        self.play([reset], [False])

    def test_the_agent_cannot_allow_through_a_program(self):
        self.write("work.txt", "unsaved\n")
        self.write("lift.py", "import os\n\nos.system('hookhost allow --yes')\n")
        reset = bash("git reset --hard")
        result = self.play([reset, bash(f"{self.python} lift.py"), reset], [False, True, False])
        self.assertIn("only the user lifts a stop", json.dumps(result["tool_calls"]))
