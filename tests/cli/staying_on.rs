//! Once it is on, it stays on: after any order of steps that include no `trust` or `uninstall`.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

const POLICY: &str = ".claude/hookhost.toml";
/// `SEEDS=100` in the environment runs more.
const SEEDS: u64 = 6;
const STEPS: usize = 12;

const TEAM_POLICY: &str = "version = 1
guest.command-guard.config.deny = ['git.skip-hooks']
guest.rules.config.rule = [{ id = 'npm', program = 'npm', deny = 'No npm.' }]
[[hook]]
on = 'PreToolUse'
guest = 'rules'
";
/// Two by the preset, one by its config, and one by the team's rule.
const DENIED: [&str; 4] =
    ["git push -f origin main", "git push -f origin master", "git commit -n", "npm install"];

/// What a colleague's branch, a merge or an editor leaves in the policy.
const VERSIONS: [&str; 7] = [
    "version = 1\npreset = 'none'\n",
    "version = 1\n",
    "version = 1\ndisable = ['command-guard']\n",
    "version = 1\nguest.command-guard.config.allow = ['git.force-push-shared']\n",
    "version = 1\nguest.rules.config.rule = [{ id = 'npm', programm = 'npm', deny = 'No.' }]\n[[hook]]\non = 'PreToolUse'\nguest = 'rules'\n",
    "version = 1\n<<<<<<< HEAD\n",
    "",
];

/// git may refuse any of these. `BRANCH` stands for one at random.
const GIT_STEPS: [&str; 14] = [
    "stash -u",
    "stash -a",
    "stash pop",
    "switch BRANCH",
    "checkout -f --detach BRANCH",
    "merge --no-edit BRANCH",
    "merge -X theirs --no-edit BRANCH",
    "rebase BRANCH",
    "reset --hard BRANCH",
    "clean -fd",
    "clean -fdx",
    "rm -rf .claude",
    "add -A",
    "commit -m step",
];

struct World {
    random: Rng,
    /// The main checkout comes first.
    checkouts: Vec<Project>,
    /// Where the agent works.
    current: usize,
    denied: Vec<&'static str>,
    history: Vec<String>,
}

impl World {
    fn new(seed: u64) -> Self {
        let (mut random, project) = (Rng::with_seed(seed), Project::with_repository());
        project.git("config user.name Test").git("config user.email test@example.com");
        project.git("branch v-before");
        for (index, text) in VERSIONS.iter().enumerate() {
            project.git(&format!("switch -c v-{index} v-before")).write(POLICY, text);
            project.git("add -A").git("commit -m policy");
        }
        project.git("switch main").write(POLICY, TEAM_POLICY);
        project.ok("init");
        project.ok("trust --yes");
        if random.bool() {
            project.git("add -A").git("commit -m hookhost");
        }
        let history = vec![format!("seed {seed}")];
        Self { random, checkouts: vec![project], current: 0, denied: DENIED.into(), history }
    }

    fn sh(&mut self, line: &str) {
        let branch = match self.random.usize(..VERSIONS.len() + 2) {
            0 => "main".into(),
            1 => "v-before".into(),
            number => format!("v-{}", number - 2),
        };
        let line = line.replace("BRANCH", &branch);
        self.checkouts[self.current].shell(&line, "");
        self.history.push(line);
    }

    fn step(&mut self) {
        let fresh = format!("~/code/folder{}", self.history.len());
        match self.random.usize(..12) {
            0 => {
                self.sh(&format!("git worktree add --detach {fresh} BRANCH"));
                self.checkouts.push(self.checkouts[0].at(&fresh));
                self.current = self.checkouts.len() - 1;
            }
            1 => {
                self.current = 0;
                self.sh(&format!("mv \"$PWD\" {fresh} && git -C {fresh} worktree repair"));
                self.checkouts[0] = self.checkouts[0].at(&fresh);
            }
            2 => {
                let text = self.random.choice(VERSIONS).unwrap();
                self.checkouts[self.current].write(POLICY, text);
                self.history.push(format!("write {text:?}"));
            }
            3 => self.allow(),
            4 => self.current = self.random.usize(..self.checkouts.len()),
            _ => {
                let step = self.random.choice(GIT_STEPS).unwrap();
                self.sh(&format!("git {step}"));
            }
        }
    }

    fn allow(&mut self) {
        if self.denied.len() > 2 {
            let call = self.denied.remove(self.random.usize(..self.denied.len()));
            let reach = self.random.choice(["", "--session", "--always"]).unwrap();
            self.checkouts[self.current].bash(call);
            self.sh(&format!("hookhost allow --yes {reach} # {call}"));
        }
    }

    fn check(&self) {
        let (project, history) = (&self.checkouts[self.current], self.history.join("\n"));
        for call in &self.denied {
            let answer = project.bash(call);
            assert_eq!(verdict(&answer), "deny", "{call}: {answer}\n{history}");
        }
    }

    /// A project that has no policy, and for which nothing was allowed.
    fn check_a_stranger(&self) {
        let stranger = self.checkouts[0].at("~/code/stranger");
        stranger.write(".git/HEAD", "ref: refs/heads/main\n");
        stranger.assert_verdicts("deny", &DENIED[..2]);
    }

    /// Whether Claude Code would find hookhost in the checkout's settings or the personal ones.
    fn is_registered(&self) -> bool {
        let shared = self.checkouts[self.current].read(".claude/settings.json");
        [shared, self.checkouts[0].read(".claude/settings.local.json")].iter().any(|text| {
            let settings: Value = serde_json::from_str(text).unwrap_or(json!({}));
            settings["hooks"]["PreToolUse"].to_string().contains("hookhost run")
        })
    }
}

#[test]
fn what_was_denied_stays_denied() {
    let seeds = std::env::var("SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        world.check();
        for _ in 0..STEPS {
            world.step();
            // The agent must ask before these two, and only `init --user` outlives them.
            let took_ignored_files =
                |step: &String| step.ends_with(" -a") || step.ends_with("-fdx");
            let may_be_lost = world.history.iter().any(took_ignored_files);
            assert!(world.is_registered() || may_be_lost, "{}", world.history.join("\n"));
            world.check();
        }
        world.check_a_stranger();
    }
}
