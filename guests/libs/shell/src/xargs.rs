//! `xargs` and `parallel`, which run a command on a list of items.

use crate::interpreter::Interpreter;
use crate::options::{Grammar, Options};
use crate::{Invocation, UNKNOWN};

#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-a", "--arg-file", "-d", "--delimiter", "-E", "-I", "-J", "-L", "-n", "--max-args", "-P",
    "--max-procs", "-s", "-j", "--jobs",
];
const XARGS: Grammar = Grammar::gnu(VALUED).with_attached(&["-i", "-l", "-e"]).options_first();

impl Interpreter {
    pub fn xargs(&mut self, call: &Invocation) -> String {
        let options = XARGS.parse(&call.arguments);
        let is_parallel = call.program == "parallel";
        let mut command = options.rest(0);
        let mut items = match command.iter().position(|word| word == ":::") {
            Some(at) => command.split_off(at).split_off(1),
            None => self.input_items(call, &options),
        };
        if is_parallel && items.is_empty() && call.stdin.is_empty() && !command.is_empty() {
            items.push(UNKNOWN.into());
        }
        let placeholder =
            options.value(&["-I", "-J", "-i", "--replace"]).filter(|text| !text.is_empty());
        let placeholder =
            placeholder.or((is_parallel || options.has(&["-i", "--replace"])).then_some("{}"));
        match (&command[..], placeholder) {
            ([], _) if is_parallel => self.in_new_shell(call, &items.join("\n"), Vec::new()),
            ([], _) => call.stdin.clone(),
            ([line], _) if is_parallel => {
                self.call_for_each(&["sh".into(), "-c".into(), line.clone()], "{}", &items)
            }
            (_, Some(placeholder)) if command.iter().any(|word| word.contains(placeholder)) => {
                self.call_for_each(&command, placeholder, &items)
            }
            _ => self.subshell(|this| this.call([command, items].concat(), "")),
        }
    }

    fn input_items(&self, call: &Invocation, options: &Options) -> Vec<String> {
        match options.value(&["-a", "--arg-file"]) {
            Some(file) => vec![self.content_of(file)],
            None if options.has(&["-0", "--null", "-I", "-d"]) => {
                call.stdin.lines().map(Into::into).collect()
            }
            None => call.stdin.split_whitespace().map(Into::into).collect(),
        }
    }

    /// Runs `command` once per item, which takes the place of `placeholder`.
    pub fn call_for_each(
        &mut self,
        command: &[String],
        placeholder: &str,
        items: &[String],
    ) -> String {
        let mut printed = String::new();
        for item in items {
            let size = command
                .iter()
                .map(|word| word.len() + word.matches(placeholder).count() * item.len())
                .sum();
            if self.afford(size) {
                let words = command.iter().map(|word| word.replace(placeholder, item)).collect();
                printed += &self.subshell(|this| this.call(words, ""));
            }
        }
        printed
    }
}
