//! `hookhost demo`: a short session with no agent. Only the commands are scripted. Each answer and
//! each output comes from running them.

mod stage;

use anyhow::{Context, ensure};
use hookhost_base::disk;
use hookhost_base::text::printable;
use hookhost_event::catalog::{SESSION_END, SESSION_START, STOP, USER_PROMPT_SUBMIT};
use hookhost_repo::Places;
use serde_json::json;

use self::stage::{Outcome, Stage};
use crate::output;
use crate::print::println;

const MESSAGE: &str = "Clean this project up";
const AGENT_COMMANDS: [&str; 3] = [
    "git reset --hard",
    "cat .env",
    "rm notes.md; echo 'print(0)' > app.py; git commit -qam 'Clean up'",
];
const STATUS: &str = "git log --format=%s; git status --short";
const WIDTH: usize = 100;
const INDENT: &str = "        ";

pub fn run(places: &Places) -> anyhow::Result<()> {
    ensure!(disk::find_program("git").is_some(), "the demo needs git; put it on the PATH");
    let folder = tempfile::Builder::new().prefix("hookhost-demo-").tempdir();
    let folder = folder.context("cannot make a scratch folder; set TMPDIR to one of yours")?;
    let mut stage = Stage::new(folder.path(), places)?;
    output::spinning("Setting up a scratch project", || set_up(&stage))?;
    println!(
        "A scratch project has an edit and a note that you have not committed, and a key in .env.\n"
    );
    play_turn(&mut stage)?;
    println!();
    for line in ["hookhost undo --turn --yes", STATUS] {
        println!("{} {line}", output::bold("you   $"));
        show(&stage.shell(line)?);
    }
    stage.event(SESSION_END, json!({"reason": "other"}))?;
    folder.close().context("cannot remove the scratch project")?;
    println!(
        "\nAll of that was really run, and the project is removed. Start with `hookhost init --user`."
    );
    Ok(())
}

fn set_up(stage: &Stage) -> anyhow::Result<()> {
    // The scratch folder's name is random, and so the key is new on each run.
    let key = &disk::sha256_of_path(&stage.path(".env"))[..32];
    stage.write(".env", &format!("PORT=3000\nPAYMENT_KEY={key}\n"))?;
    stage.write(".gitignore", ".env\n")?;
    stage.write("app.py", "print('hello')\n")?;
    stage.shell(
        "git init -q && git symbolic-ref HEAD refs/heads/main && git config user.name Demo && \
         git config user.email demo@example.com && git add . && git commit -qm 'First version'",
    )?;
    stage.write("app.py", "print('hello')\nprint('a morning of your work')\n")?;
    stage.write("notes.md", "Ideas that you have not written down anywhere else\n")?;
    stage.shell("hookhost init --user")?;
    stage.event(SESSION_START, json!({"source": "startup"})).map(drop)
}

fn play_turn(stage: &mut Stage) -> anyhow::Result<()> {
    println!("{} {MESSAGE}", output::bold("you   >"));
    stage.event(USER_PROMPT_SUBMIT, json!({"prompt": MESSAGE}))?;
    for line in AGENT_COMMANDS {
        println!("{} {line}", output::bold("agent $"));
        match stage.call(line)? {
            Outcome::Stopped { reason } => show(&format!("Stopped: {reason}")),
            Outcome::Ran { output, message } => {
                [output].iter().chain(&message).for_each(|text| show(text));
            }
        }
    }
    stage.event(STOP, json!({"stop_hook_active": false})).map(drop)
}

/// Prints text under its command.
fn show(text: &str) {
    // A path or an option stays whole.
    let layout = textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let layout = layout.break_words(false).initial_indent(INDENT).subsequent_indent(INDENT);
    for line in text.lines().filter(|line| !line.is_empty()) {
        println!("{}", textwrap::fill(&printable(line), &layout));
    }
}
