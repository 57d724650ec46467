//! Reads a program's arguments, and gives up at any option that is not listed as harmless.

use hookhost_shell::is_one_of;

use crate::places::Folder;
use crate::proof::require;
use crate::values::{Stream, Value};

/// A program's harmless options. Long ones must be spelled out, as abbreviations are ambiguous.
#[derive(Clone, Copy)]
pub struct Harmless {
    /// The letters of short switches.
    pub switches: &'static str,
    /// The letters of short options that take a value. None of these values is a file.
    pub valued: &'static str,
    /// Long options that stand alone, or take a value only after `=`.
    pub long: &'static [&'static str],
    /// Long options that take the next word, if they have no `=`.
    pub long_valued: &'static [&'static str],
}

pub const DIGITS: &str = "0123456789";

pub const fn short(switches: &'static str, valued: &'static str) -> Harmless {
    Harmless { switches, valued, long: &[], long_valued: &[] }
}

#[derive(Default)]
pub struct Arguments<'a> {
    pub options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a Value>,
    /// Whether an option follows an operand. BSD programs treat such an option as an operand.
    pub has_late_option: bool,
}

impl Harmless {
    pub const fn long(self, long: &'static [&'static str]) -> Self {
        Self { long, ..self }
    }

    pub const fn long_valued(self, long_valued: &'static [&'static str]) -> Self {
        Self { long_valued, ..self }
    }

    pub fn read<'a>(&self, words: &'a [Value], folder: &Folder) -> Option<Arguments<'a>> {
        let (mut read, mut words) = (Arguments::default(), words.iter());
        while let Some(word) = words.next() {
            let option = match word {
                Value::Text(text) if text == "--" => break,
                Value::Text(text) if text.len() > 1 && text.starts_with('-') => text,
                Value::Opaque => return None,
                operand => {
                    read.operands.push(operand);
                    continue;
                }
            };
            let follows_operand = !read.operands.is_empty();
            read.has_late_option |= follows_operand;
            // The value must not look like an option, in case this option takes no value after all.
            // On BSD, every word after an operand is a file, so the value is checked as a path.
            let mut next_value = || {
                let value = words.next()?.text()?;
                require(!value.starts_with('-') || value[1..].chars().all(|c| c.is_ascii_digit()))?;
                (!follows_operand || folder.look_at(value).is_some()).then_some(value)
            };
            if option.starts_with("--") {
                read.options.push(self.read_long(option, &mut next_value)?);
            } else {
                self.read_bundle(option, &mut next_value, &mut read.options)?;
            }
        }
        read.operands.extend(words);
        Some(read)
    }

    fn read_long<'a>(
        &self,
        word: &'a str,
        next_value: &mut dyn FnMut() -> Option<&'a str>,
    ) -> Option<(String, Option<&'a str>)> {
        let (name, value) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        if is_one_of(name, self.long_valued) {
            return Some((name.into(), Some(value.or_else(next_value)?)));
        }
        is_one_of(name, self.long).then(|| (name.into(), value))
    }

    fn read_bundle<'a>(
        &self,
        word: &'a str,
        next_value: &mut dyn FnMut() -> Option<&'a str>,
        options: &mut Vec<(String, Option<&'a str>)>,
    ) -> Option<()> {
        for (at, letter) in word.char_indices().skip(1) {
            if self.valued.contains(letter) {
                // Digits before the letter are a count: `head -5c` means five bytes.
                require(
                    !word[..at].contains(|c: char| c.is_ascii_digit())
                        || !self.switches.contains('0'),
                )?;
                let attached = Some(&word[at + 1..]).filter(|rest| !rest.is_empty());
                options.push((format!("-{letter}"), Some(attached.or_else(next_value)?)));
                break;
            }
            require(
                self.switches.contains(letter)
                    || (DIGITS.contains(letter) && self.switches.contains('0')),
            )?;
            options.push((format!("-{letter}"), None));
        }
        Some(())
    }
}

impl<'a> Arguments<'a> {
    pub fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| is_one_of(name, names))
    }

    /// Whether every option given is a short one in `letters`. A `0` stands for any digit.
    pub fn has_only(&self, letters: &str) -> bool {
        let is_listed =
            |letter: char| letters.contains(if letter.is_ascii_digit() { '0' } else { letter });
        self.options.iter().all(|(name, _)| name.len() == 2 && name[1..].chars().all(is_listed))
    }

    pub fn values(&self, names: &[&str]) -> Vec<&'a str> {
        let given = self.options.iter().filter(|(name, _)| is_one_of(name, names));
        given.filter_map(|(_, value)| *value).collect()
    }

    /// Takes out the first operand, which is a pattern or a script.
    pub fn take_text(&mut self) -> Option<&'a str> {
        let text = self.operands.first()?.text()?;
        self.operands.remove(0);
        Some(text)
    }

    /// All possible values of all operands.
    pub fn paths(&self) -> Option<Vec<&'a str>> {
        let each = self.operands.iter().map(|operand| operand.possibilities());
        Some(each.collect::<Option<Vec<_>>>()?.into_iter().flatten().map(String::as_str).collect())
    }

    /// Whether the operands may expand to nothing, so that the program reads stdin or its folder.
    pub fn may_have_no_operand(&self) -> bool {
        // An unmatched glob is passed on literally, but a listing can be empty.
        let is_surely_there = |operand: &&Value| match operand {
            Value::Paths(paths) => {
                paths.last().is_some_and(|last| hookhost_shell::globs::is_glob(last))
            }
            _ => true,
        };
        !self.operands.iter().any(is_surely_there)
    }
}

pub fn read_files(arguments: &Arguments, input: &Stream, folder: &Folder) -> Option<()> {
    let paths = arguments.paths()?;
    let reads_input = arguments.may_have_no_operand() || paths.contains(&"-");
    require(!reads_input || !matches!(input, Stream::Reserved))?;
    paths.iter().try_for_each(|path| folder.open(path).map(drop))
}
