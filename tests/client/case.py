"""A scratch project and home, shared by hookhost and the client."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from workload.project import Project

from . import ordinary_user

HARNESS = Path(__file__).with_name("harnesses") / "claude.py"


def bash(command):
    return {"tool": "Bash", "input": {"command": command}}


def skill(name, arguments=""):
    return {"tool": "Skill", "input": {"skill": name, "args": arguments}}


def agent(kind, prompt, *turns):
    call = {"description": prompt, "prompt": prompt, "subagent_type": kind}
    return {"tool": "Agent", "input": {**call, "run_in_background": False}, "subagent": turns}


def say(text):
    return {"text": text}


def markdown(name, front_matter=""):
    return f"---\nname: {name}\ndescription: The {name} job\n{front_matter}---\nDo {name}.\n"


@functools.cache
def compiled_guests():
    """A cache for each test to copy: compiling the guests takes longer than most sessions."""
    scratch = tempfile.TemporaryDirectory()
    atexit.register(scratch.cleanup)
    project = Project(Path(os.environ["HOOKHOST_BINARY"]), Path(scratch.name))
    project.hookhost("init")
    return project.cache


class ClientCase(unittest.TestCase):
    refuses_root = False
    """Whether the client would refuse to start these sessions as root."""
    launcher = ()
    """The command through which the harness is started."""

    @classmethod
    def setUpClass(cls):
        programs = [HARNESS, os.environ["CLAUDE_CLIENT"], os.environ["HOOKHOST_BINARY"]]
        cls.python, cls.identity = sys.executable, {}
        if cls.refuses_root and os.geteuid() == 0:
            folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
            programs = ordinary_user.readable_copies(programs, folder)
            cls.python, cls.identity = ordinary_user.python(), ordinary_user.identity()
        cls.harness, cls.client, cls.binary = programs

    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (scratch / "bin").mkdir()
        (scratch / "bin/hookhost").symlink_to(self.binary)
        self.project = Project(scratch / "bin/hookhost", scratch)
        shutil.copytree(compiled_guests(), self.project.cache, dirs_exist_ok=True)

    def write(self, name, text):
        path = self.project.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
        return path

    def drive(self, blocked_by_exit=(), **script):
        """Plays one session, and fails if the client saw any hook go wrong.

        `blocked_by_exit` lists the events on which a hook is meant to exit with 2.
        """
        project = self.project
        file = project.scratch / "script.json"
        env = {"XDG_CACHE_HOME": str(project.cache), **script.get("env", {})}
        file.write_text(json.dumps({**script, "env": env}))
        if self.identity:
            ordinary_user.give(project.scratch)
        folders = ["--project", project.root, "--state", project.scratch]
        done = subprocess.run(
            [*self.launcher, self.python, self.harness, *folders, file],
            cwd=project.scratch,
            env={"PATH": project.env["PATH"], "CLAUDE_CLIENT": self.client},
            capture_output=True,
            text=True,
            check=False,
            **self.identity,
        )
        self.assertTrue(done.stdout, done.stderr)
        result = json.loads(done.stdout)
        self.assertEqual(result["failed_expectations"], [], result["tool_calls"])
        self.assertEqual((result["exit_code"], result["hook_errors"]), (0, []))
        failed = [run for run in result["hook_runs"] if run["outcome"] != "success"]
        exits = [(run["hook_name"], run["exit_code"]) for run in failed]
        self.assertEqual(exits, [(event, 2) for event in blocked_by_exit], failed)
        self.assertNotIn("hook", result["stderr"].lower())
        return result

    def json_from(self, *arguments):
        return json.loads(self.project.hookhost(*arguments, "--format", "json"))
