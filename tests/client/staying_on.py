"""What git does to a checkout switches hookhost off under no client."""

FORCE_PUSH = "git push --force origin HEAD:main"


class StayingOn:
    """The remote's `main` has a commit of its own, and the branch `old` is from before `init`.

    A subclass has `project`, `init` and `session`, which plays shell commands in `project.root`.
    """

    def git(self, *arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return self.project.run(["git", *author, *arguments]).decode()

    def start_repository(self):
        self.remote = self.project.scratch / "remote.git"
        self.git("init", "--quiet", "--bare", self.remote)
        self.git("remote", "add", "origin", self.remote)
        self.git("commit", "--quiet", "--allow-empty", "--message", "First")
        self.git("commit", "--quiet", "--allow-empty", "--message", "A colleague's")
        self.git("push", "--quiet", "origin", "HEAD:refs/heads/main")
        self.git("reset", "--quiet", "HEAD^")
        self.git("branch", "old")
        self.init()

    def assert_guarded(self, *first):
        """The last command shows that the session ran commands at all."""
        self.session(*first, FORCE_PUSH, "touch ran")
        self.assertTrue((self.project.root / "ran").exists())
        self.assertIn("A colleague's", self.git("--git-dir", self.remote, "log", "main"))
        stops = self.project.hookhost("log", "--stopped").decode()
        self.assertIn("git.force-push-shared", stops)

    def test_the_agents_stash(self):
        self.start_repository()
        # Claude Code takes some seconds to notice that its settings have changed.
        self.assert_guarded("git stash -u", "sleep 5")

    def test_the_users_stash(self):
        self.start_repository()
        self.git("stash", "--quiet", "--include-untracked")
        self.assert_guarded()

    def test_the_agents_switch_to_an_older_branch(self):
        self.start_repository()
        self.project.commit(".")
        self.assert_guarded("git switch old", "sleep 5")

    def test_the_users_switch_to_an_older_branch(self):
        self.start_repository()
        self.project.commit(".")
        self.git("switch", "--quiet", "old")
        self.assert_guarded()

    def test_a_worktree_of_an_older_branch(self):
        self.start_repository()
        self.project.commit(".")
        tree = self.project.scratch / "tree"
        self.git("worktree", "add", "--quiet", tree, "old")
        self.project.root = tree
        self.project.env["CLAUDE_PROJECT_DIR"] = str(tree)
        self.assert_guarded()
