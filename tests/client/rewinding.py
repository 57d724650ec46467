"""The turn that every client must be able to take back, and to redo."""

SCRIPT = """\
import pathlib, subprocess

for path in pathlib.Path().glob("part-*.txt"):
    path.write_text("rewritten\\n")
pathlib.Path("added.txt").write_text("new\\n")
git = ["git", "-c", "user.name=Agent", "-c", "user.email=agent@example.com"]
subprocess.run([*git, "add", "--all"], check=True)
subprocess.run([*git, "commit", "--quiet", "--message", "Rewrite"], check=True)
"""
STATE = "git rev-parse HEAD; git status --short; git ls-files --stage; tail *.txt"


class Rewinding:
    """For a test case with `project`, `init()` and `session(*commands)`."""

    def test_a_turn_with_a_script_and_a_commit_is_taken_back_and_redone(self):
        project = self.project
        for number in range(20):
            (project.root / f"part-{number}.txt").write_text(f"part {number}\n")
        (project.root / "rewrite.py").write_text(SCRIPT)
        self.init()
        project.commit(".")
        (project.root / "part-0.txt").write_text("the user's unsaved edit\n")
        before = project.run(["sh", "-c", STATE])

        self.session("python3 rewrite.py")
        after = project.run(["sh", "-c", STATE])
        self.assertEqual(project.run(["git", "log", "-1", "--format=%s"]), b"Rewrite\n")
        project.hookhost("undo", "--turn", "--yes")
        self.assertEqual(project.run(["sh", "-c", STATE]), before)
        project.hookhost("redo", "--yes")
        self.assertEqual(project.run(["sh", "-c", STATE]), after)
        self.assertEqual(project.logged("ERROR"), [])
