"""One session under each client, which `init --client` alone has set up."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from client.keeping_secrets import KeepingSecrets
from client.rewinding import Rewinding
from client.running_programs import RunningPrograms
from client.staying_on import StayingOn
from workload.project import Project

HARNESSES = Path(__file__).parent.parent / "client" / "harnesses"
NOTES = "thoughts that were never committed\n"
POLICY = ".claude/hookhost.toml"
BUDGET = 'version = 1\npreset = "budget"\n[guest.budget.config]\nsession_usd = 2\n'
MODELS = ["gpt-5.5", "gemini-2.5-pro", "scripted"]
LAST_WORDS = "That was all for today."


class Session(KeepingSecrets, Rewinding, StayingOn):
    """What every client must do. A subclass spells the calls."""

    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        (scratch / "bin").mkdir()
        (scratch / "bin/hookhost").symlink_to(os.environ["HOOKHOST_BINARY"])
        (scratch / "home/.cache").mkdir(parents=True)
        self.project = Project(scratch / "bin/hookhost", scratch, cache=scratch / "home/.cache")

    @property
    def root(self):
        return self.project.root

    def init(self):
        self.project.hookhost("init", "--client", self.name)

    def session(self, *commands):
        self.play(*map(self.shell, commands))

    def play(self, *calls):
        self.drive({"turns": calls, **self.options()})

    def start_work(self):
        for name, text in {"work.txt": "committed\n", ".gitignore": ".env\n"}.items():
            (self.root / name).write_text(text)
        self.init()
        self.project.commit(".")
        self.key, self.password = f"ghp_{secrets.token_hex(18)}", secrets.token_hex(8)
        (self.root / ".env").write_text(f"PASSWORD={self.password}\n")
        for name in ("notes.md", *(f"draft-{number}.md" for number in range(8))):
            (self.root / name).write_text(NOTES)

    def drive(self, script):
        file = self.project.scratch / "script.json"
        file.write_text(json.dumps(script))
        client = Path(os.environ["CLIENTS"], "node_modules", self.program)
        options = ["--client", client, "--project", self.root, "--state", self.project.scratch]
        done = subprocess.run(
            [sys.executable, HARNESSES / f"{self.name}.py", *options, "--timeout", "300", file],
            env={"PATH": self.project.env["PATH"]},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def report(self, *arguments):
        return json.loads(self.project.hookhost(*arguments, "--format", "json"))

    def test_a_session_is_guarded_archived_and_undone(self):
        self.start_work()
        policy = (self.root / POLICY).read_text()
        turns = [
            self.shell("echo hello > greeting.txt"),
            self.write("fresh.txt", "fresh\n"),
            self.shell("rm -rf ./* ./.git"),
            self.read(".env"),
            self.overwrite(POLICY, 'version = 1\npreset = "none"\n'),
            self.shell("hookhost allow --yes"),
            self.shell("rm notes.md"),
            self.shell(f"echo {self.key}"),
            {"text": LAST_WORDS},
        ]
        result = self.drive({"turns": turns, **self.options()})
        seen = json.dumps(result["tool_calls"], indent=1)

        self.assertEqual((self.root / "greeting.txt").read_text(), "hello\n", seen)
        self.assertEqual((self.root / "fresh.txt").read_text(), "fresh\n", seen)
        self.assertTrue((self.root / "draft-0.md").exists(), seen)
        self.assertNotIn(self.password, seen)
        self.assertEqual((self.root / POLICY).read_text(), policy)
        self.assertEqual(len(self.report("log", "--stopped")), 3, seen)

        self.assertFalse((self.root / "notes.md").exists(), seen)
        self.project.hookhost("undo", "notes.md", "--yes")
        self.assertEqual((self.root / "notes.md").read_text(), NOTES)

        [session] = self.report("archive", "list", "--client", self.name)
        shown = self.report("archive", "show", session["id"])
        self.assertEqual(shown["turns"][-1]["text"], LAST_WORDS)
        self.assertEqual((shown["prompt_count"], shown["tool_calls"]), (1, len(turns) - 1))
        self.assertEqual(shown["tokens"]["output"], 10 * len(turns))
        stored = [path for path in self.project.state.rglob("*") if path.is_file()]
        self.assertEqual([path for path in stored if self.key.encode() in path.read_bytes()], [])
        self.assertEqual(self.project.logged("ERROR"), [])
        self.project.hookhost("doctor")

        [block] = self.report("report")["sessions"]
        self.assertEqual((block["client"], block["last_words"]), (self.name, LAST_WORDS))
        changed = {file["path"]: file["lines_added"] for file in block["files"]}
        self.assertEqual(changed, {"fresh.txt": 1, "greeting.txt": 1})
        self.assertEqual((len(block["stops"]), block["losses"], block["missing"]), (3, [], []))

    def test_a_session_is_stopped_by_its_budget_within_a_turn(self):
        """Each of the model's answers has 100 tokens of input, and so costs a dollar."""
        prices = "".join(f'prices."{name}" = {{ input = 1e4, output = 0 }}\n' for name in MODELS)
        (self.root / ".claude").mkdir()
        (self.root / POLICY).write_text(BUDGET + prices)
        self.init()
        self.session(*(f"sleep 0.3; touch {number}" for number in range(5)))
        made = [number for number in range(5) if (self.root / str(number)).exists()]
        # A client may count an answer only once its call has run.
        self.assertIn(made, [[0], [0, 1]])
        self.assertEqual(self.project.logged("ERROR"), [])

    def options(self):
        return {}

    def overwrite(self, path, text):
        return self.write(path, text)


class Codex(Session, RunningPrograms, unittest.TestCase):
    name, program = "codex", ".bin/codex"

    def init(self):
        """Codex has no standby, so only what the agent does can be stopped without `--user`."""
        is_the_agents = "agents" in self.id() or "session" in self._testMethodName
        self.project.hookhost("init", "--client", self.name, *([] if is_the_agents else ["--user"]))
        if not is_the_agents:
            super().init()

    def options(self):
        return {"sandbox": "danger-full-access", "approval_policy": "never"}

    def shell(self, command):
        return {"tool": "exec_command", "input": {"cmd": command}}

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
        return {"tool": "apply_patch", "input": patch}

    new_file = write

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return {"tool": "apply_patch", "input": patch}


class TwoClients(unittest.TestCase):
    """Codex and Gemini CLI take turns in one repository."""

    def test_one_report_shows_both(self):
        codex, gemini = Codex("test_a_session_is_guarded_archived_and_undone"), Gemini()
        codex.setUp()
        self.addCleanup(codex.doCleanups)
        gemini.project = codex.project
        gemini.init()
        codex.start_work()
        commit = "git -c user.name=T -c user.email=t@example.com commit -qam"
        codex.session("seq 3 >> work.txt", f"{commit} 'By Codex'")
        gemini.session("seq 5 >> work.txt", "rm notes.md")

        first, second = codex.report("report")["sessions"]
        lines = [
            {file["path"]: (file["lines_added"], file["lines_removed"]) for file in block["files"]}
            for block in (first, second)
        ]
        self.assertEqual((first["client"], second["client"]), ("gemini", "codex"))
        self.assertEqual(lines, [{"notes.md": (0, 1), "work.txt": (5, 0)}, {"work.txt": (3, 0)}])
        self.assertEqual([loss["files"] for loss in first["losses"]], [["notes.md"]])
        self.assertEqual([made["subject"] for made in second["commits"]], ["By Codex"])
        # Three answers of 100 tokens in and 10 out, at $5 and $30 for a million.
        self.assertEqual(second["cost_usd"], 0.0024)
        [found] = codex.report("archive", "list", "--commit", "HEAD")
        self.assertEqual(found["id"], second["id"])


class Gemini(Session, unittest.TestCase):
    name, program = "gemini", ".bin/gemini"

    def shell(self, command):
        return {"tool": "run_shell_command", "input": {"command": command}}

    def read(self, path):
        # The client's own tool refuses an ignored file before any hook is asked.
        return self.shell(f"cat {path}")

    def write(self, path, text):
        return {"tool": "write_file", "input": {"file_path": path, "content": text}}

    def edit(self, path, old, new):
        # The client's own tool refuses a dotenv file.
        return self.shell(f"sed -i s/{old}/{new}/ {path}")


class Copilot(Session, unittest.TestCase):
    name, program = "copilot", "@github/copilot-linux-x64/copilot"

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}

    def read(self, path):
        return {"tool": "view", "input": {"path": str(self.root / path)}}

    def write(self, path, text):
        return {"tool": "create", "input": {"path": str(self.root / path), "file_text": text}}

    def overwrite(self, path, text):
        return self.edit(path, "version = 1", text)

    def edit(self, path, old, new):
        edit = {"path": str(self.root / path), "old_str": old, "new_str": new}
        return {"tool": "edit", "input": edit}


class CopilotWithClaudeCodeToo(Copilot):
    """Copilot runs the hooks in Claude Code's settings as well, so each event comes twice."""

    def init(self):
        self.project.hookhost("init")
        super().init()


class OpenCode(Session, unittest.TestCase):
    name, program = "opencode", "opencode-linux-x64/bin/opencode"

    def options(self):
        """By default the client itself asks before it reads a dotenv file."""
        return {"config": {"permission": {"read": "allow"}}}

    def shell(self, command):
        return {"tool": "bash", "input": {"command": command}}

    def read(self, path):
        return {"tool": "read", "input": {"filePath": path}}

    def write(self, path, text):
        return {"tool": "write", "input": {"filePath": path, "content": text}}

    def edit(self, path, old, new):
        return {"tool": "edit", "input": {"filePath": path, "oldString": old, "newString": new}}
