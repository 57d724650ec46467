"""Lost work comes back."""

import json

from .case import ClientCase, agent, bash, say
from .rewinding import Rewinding

NOTES = "thoughts that were never committed\n"


class Undo(ClientCase):
    def setUp(self):
        super().setUp()
        self.write("tidy.py", "import pathlib\n\npathlib.Path('notes.md').unlink()\n")
        self.write("work.txt", "committed\n")
        self.project.hookhost("init")
        self.project.commit(".")
        self.notes = self.write("notes.md", NOTES)

    def play(self, *calls):
        result = self.drive(
            on_permission="allow",
            prompts=["Tidy up"],
            turns=[*calls, say("Tidied.")],
            expect={"ran": [True] * len(calls)},
        )
        self.assertEqual(self.project.logged("ERROR"), [])
        return result

    def test_what_a_python_script_deleted_comes_back_from_the_turn(self):
        self.play(bash(f"{self.python} tidy.py"))
        self.assertFalse(self.notes.exists())
        self.project.hookhost("undo", "--turn", "--yes")
        self.assertEqual(self.notes.read_text(), NOTES)

    def test_a_subagents_loss_belongs_to_its_turn_and_is_told_to_its_model(self):
        tidy = agent("general-purpose", "Tidy", bash(f"{self.python} tidy.py"), say("Done."))
        self.drive(on_permission="allow", prompts=["Tidy up"], turns=[tidy, say("Tidied.")])
        [call, prompt] = self.json_from("undo", "list")
        self.assertEqual((call["lost"], call["turn"]), ([str(self.notes)], prompt["id"]))
        self.assertIsNotNone(call["agent"])
        [transcript] = self.project.transcripts.rglob("agent-*.jsonl")
        self.assertIn("do not write it again from memory", transcript.read_text())

    def test_a_deletion_is_announced_and_the_sessions_own_files_go_unremarked(self):
        result = self.play(
            bash("mkdir probe && for n in 1 2 3 4 5 6 7 8; do echo $n > probe/$n.db; done"),
            bash("rm -rf probe"),
            bash("git reset --hard"),
            bash("rm notes.md"),
        )
        self.assertEqual(self.json_from("log", "--verdict", "ask"), [])
        self.assertEqual(json.dumps(result["notices"]).count("hookhost undo"), 1)
        self.project.hookhost("undo", "--yes")
        self.assertEqual(self.notes.read_text(), NOTES)


class Turns(Rewinding, ClientCase):
    def init(self):
        self.project.hookhost("init")

    def session(self, *commands):
        self.drive(on_permission="allow", turns=[*map(bash, commands), say("Done.")])
