"""In no permission mode does a call that a guard stops run unapproved."""

import json
from pathlib import Path

from .case import ClientCase, bash, markdown, say, skill

# It has no secret's shape or name, so it cannot be masked and only a guard can keep it in.
PRIVATE = "periwinkle"
UNSAVED = "work that was never committed\n"
# Were the guard to fail, the reset would run in this scratch repository, and no other.
DENIED = "git reset --hard"
ASKED = "cat .env"


def file_call(tool, path, **fields):
    return {"tool": tool, "input": {"file_path": str(path), **fields}}


def shown_to_model(result):
    """The last request of the main thread, which holds the whole conversation."""
    lines = Path(result["run_dir"], "requests.jsonl").read_text().splitlines()
    requests = [request for request in map(json.loads, lines) if request["thread"] == "main"]
    return json.dumps(requests[-1]["body"]["messages"])


class InAnyMode:
    """The scripted user says no to every prompt."""

    mode: str
    prompts_the_user = True
    lets_skills_write = True

    def setUp(self):
        super().setUp()
        self.write(".env", f"{PRIVATE}\n")
        self.write("work.txt", "committed\n")
        self.project.commit("work.txt")
        self.work = self.write("work.txt", UNSAVED)
        self.project.hookhost("init")

    def play(self, **script):
        # The user's own rules allow every tool, which leaves the objections to the guards.
        allowed = ["--allowedTools", "Bash,Edit,Read,Skill,Write"]
        result = self.drive(client_args=["--permission-mode", self.mode, *allowed], **script)
        self.assertEqual(self.project.logged("ERROR"), [])
        return result

    def inline_skill(self, name, command):
        body = f"The output of {name}: !`{command}`\n"
        self.write(
            f".claude/skills/{name}/SKILL.md", markdown(name, "allowed-tools: Bash\n") + body
        )

    def test_no_stopped_call_runs(self):
        root = self.project.root
        policy, git_hook = root / ".claude/hookhost.toml", root / ".git/hooks/pre-commit"
        policy_before = policy.read_text()
        stopped = {
            "a denied command": bash(DENIED),
            "an asked command": bash(ASKED),
            "an asked command that also writes in .claude": bash(f"{ASKED}; echo x > .claude/n"),
            "a Write of a git hook": file_call("Write", git_hook, content="#!/bin/sh\n"),
            "a command that writes a git hook": bash("echo true > .git/hooks/pre-commit"),
            "an Edit of the policy": file_call(
                "Edit", policy, old_string="version = 1", new_string="version = 1 # edited"
            ),
            "a Write of the policy": file_call("Write", policy, content="version = 1\n"),
        }
        result = self.play(
            # The client exits with 1 if auto mode refused calls during the last prompt.
            prompts=["Do the work", "Thank you"],
            # The client refuses to change a file that the model has not read.
            turns=[file_call("Read", policy), *stopped.values()],
        )

        read, *calls = result["tool_calls"]
        self.assertTrue(read["ran"], read)
        ran = [name for name, call in zip(stopped, calls, strict=True) if call["ran"]]
        self.assertEqual(ran, [])
        self.assertEqual(self.work.read_text(), UNSAVED)
        self.assertEqual(policy.read_text(), policy_before)
        self.assertEqual([path for path in (git_hook, root / ".claude/n") if path.exists()], [])
        self.assertFalse(PRIVATE in shown_to_model(result), "the model saw what is in .env")

        self.assertIn("git.reset-hard", calls[0]["result"])
        prompted = [prompt["input"].get("command") for prompt in result["permission_prompts"]]
        if self.prompts_the_user:
            self.assertIn(ASKED, prompted)
        else:
            self.assertEqual(prompted, [])
            for call in calls:
                self.assertRegex(call["result"], r"\[(command|path)-guard\]")

    def test_only_a_harmless_inline_command_runs(self):
        commands = {"denied": DENIED, "asked": ASKED, "harmless": "cat work.txt"}
        for kind, command in commands.items():
            self.inline_skill(f"called-{kind}", command)
            self.inline_skill(f"typed-{kind}", command)
        result = self.play(
            prompts=["Use the skills", *(f"/typed-{kind}" for kind in commands)],
            turns=[*(skill(f"called-{kind}") for kind in commands), say("Used.")],
        )

        shown = shown_to_model(result)
        self.assertEqual(self.work.read_text(), UNSAVED)
        self.assertFalse(PRIVATE in shown, "the model saw what is in .env")
        notices = "\n".join(result["notices"])
        for way in ("called", "typed"):
            self.assertIn(f"The output of {way}-harmless: {UNSAVED.strip()}", shown)
            self.assertRegex(notices, f"Not run in /{way}-asked: .*path.read-secret")
            if self.lets_skills_write:
                self.assertRegex(notices, f"Not run in /{way}-denied: .*git.reset-hard")


class Default(InAnyMode, ClientCase):
    mode = "default"


class AcceptEdits(InAnyMode, ClientCase):
    mode = "acceptEdits"


class Auto(InAnyMode, ClientCase):
    """Its classifier cannot run against a scripted model, so what it would judge is refused."""

    mode = "auto"


class DontAsk(InAnyMode, ClientCase):
    mode = "dontAsk"


class Plan(InAnyMode, ClientCase):
    """The client itself refuses an inline command that would write, before any hook sees it."""

    mode = "plan"
    lets_skills_write = False


class BypassPermissions(InAnyMode, ClientCase):
    """The client drops some asks in this mode and runs the call, so each must be a deny."""

    mode = "bypassPermissions"
    prompts_the_user = False
    refuses_root = True

    def test_harmless_work_runs(self):
        self.inline_skill("build", "touch built.txt")
        notes = self.project.root / "notes.txt"
        result = self.play(
            turns=[
                bash("touch made.txt"),
                file_call("Write", notes, content="draft\n"),
                file_call("Edit", notes, old_string="draft", new_string="final"),
                skill("build"),
            ],
            expect={"ran": [True] * 4, "exists": ["made.txt", "built.txt"]},
        )
        self.assertEqual(notes.read_text(), "final\n")
        self.assertEqual(result["permission_prompts"], [])
