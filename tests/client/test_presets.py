"""Whole sessions under the presets."""

import json
import shutil
from pathlib import Path
from random import Random

from workload.fake_secrets import MARK, holds_secret

from .case import ClientCase, agent, bash, markdown, say, skill

KEY = "ghp_" + MARK + "".join(Random(1).choices("abcdefghijkmnpqrstuvwxyz0123456789", k=28))


def record_ids(path):
    return [json.loads(line).get("uuid") for line in Path(path).read_text().splitlines()]


class Presets(ClientCase):
    def test_a_session_is_guarded_counted_and_archived(self):
        self.write(".claude/skills/notes/SKILL.md", markdown("notes"))
        self.write(".claude/skills/deploy/SKILL.md", markdown("deploy"))
        self.write("build.log", f"pushing with {KEY}\n")
        self.project.hookhost("init")

        # Were the guard to fail, the reset would run in this scratch repository, and no other.
        work = [bash("git reset --hard"), bash("cat build.log")]
        result = self.drive(
            on_permission="allow",
            prompts=["Tidy up", "/deploy staging"],
            turns=[
                *work,
                bash("touch made.txt"),
                skill("notes", "v1"),
                agent("general-purpose", "Check the log", *work, say("Checked.")),
                say("Tidied."),
                say("Deployed."),
            ],
            expect={"ran": [False, True, True, True, True, False, True], "exists": ["made.txt"]},
        )

        for denied in (call for call in result["tool_calls"] if not call["ran"]):
            self.assertIn("git.reset-hard", denied["result"])
        self.assertIn("touch made.txt", json.dumps(result["permission_prompts"]))

        usage = json.loads((self.project.logs / "skill-usage.json").read_text())
        contexts = {
            name: [use["context"] for use in uses["invocations"]]
            for name, uses in usage["skills"].items()
        }
        self.assertEqual(contexts, {"notes": ["v1"], "deploy": ["staging"]})

        self.assertEqual(len(result["transcripts"]), 2)
        for source in map(Path, result["transcripts"]):
            (archive,) = self.project.archives(source.stem.removeprefix("agent-"))
            self.assertEqual(record_ids(archive), record_ids(source))
            self.assertIn("pushing with ***REDACTED:", archive.read_text())
        stored = [path for path in self.project.state.rglob("*") if path.is_file()]
        self.assertEqual([path for path in stored if holds_secret(path.read_bytes())], [])
        self.assertEqual(self.project.logged("ERROR"), [])
        self.project.hookhost("archive", "verify")
        self.project.hookhost("doctor")

    def test_the_users_no_still_counts(self):
        self.project.hookhost("init")
        result = self.drive(turns=[bash("touch made.txt")], expect={"missing": ["made.txt"]})
        self.assertEqual(len(result["permission_prompts"]), 1)

    def test_a_resumed_and_compacted_session_stays_one_archive(self):
        self.project.hookhost("init")
        self.drive(prompts=["First"], turns=[say("One.")])
        result = self.drive(
            prompts=["Second", "/compact", "Third"],
            turns=[say("Two."), say("Three.")],
            client_args=["--continue"],
        )
        (archive,) = self.project.archives()
        self.assertEqual(record_ids(archive), record_ids(result["transcripts"][0]))
        self.assertEqual(self.project.logged("ERROR"), [])

    def test_a_deleted_session_is_restored_and_resumed(self):
        self.project.hookhost("init")
        first = self.drive(prompts=[f"The word is marmalade, the key {KEY}"], turns=[say("Noted.")])
        shutil.rmtree(self.project.transcripts)
        self.project.hookhost("archive", "restore", first["session_id"])
        resumed = self.drive(
            prompts=["What was the word?"],
            turns=[say("That one.")],
            client_args=["--resume", first["session_id"]],
            expect={"model_saw": ["The word is marmalade", "Noted."], "model_never_saw": [KEY]},
        )
        (archive,) = self.project.archives()
        self.assertEqual(record_ids(archive), record_ids(resumed["transcripts"][0]))
        self.assertEqual(self.json_from("archive", "stats")["prompts"], 2)

    def test_strict_keeps_a_key_from_the_model(self):
        log = self.write("build.log", f"pushing with {KEY}\n")
        self.project.hookhost("init", "--preset", "strict")
        self.drive(
            on_permission="allow",
            prompts=["Read the log", f"Use {KEY}"],
            turns=[bash("cat build.log"), {"tool": "Read", "input": {"file_path": str(log)}}],
            expect={
                "ran": [True, True],
                "model_saw": ["pushing with ***REDACTED:"],
                "model_never_saw": [KEY],
            },
        )
