//! PowerShell's quoting, variables, pipelines and blocks, respelled for bash.

use super::cmdlets;
use super::word::{ITEM, Word};

const DEEPEST: usize = 16;

/// `None` if the code is nested too deeply.
pub fn as_bash(code: &str) -> Option<String> {
    let code = code.replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace("\r\n", "\n");
    Reader { rest: &code, depth: 0, last_quoted: String::new() }.statements(None)
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
    last_quoted: String,
}

impl Reader<'_> {
    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            if self.eat("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else if self.rest.starts_with('#') {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if !self.eat("`\n") {
                return;
            }
        }
    }

    /// Translates statements up to `closer`, or else to the end.
    fn statements(&mut self, closer: Option<char>) -> Option<String> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= DEEPEST)?;
        let (mut bash, mut is_piped) = (String::new(), false);
        loop {
            bash += &self.statement(is_piped)?;
            let operator = ["&&", "||", "|"].into_iter().find(|operator| self.eat(operator));
            is_piped = operator == Some("|");
            if let Some(operator) = operator {
                bash += &format!(" {operator} ");
                self.rest = self.rest.trim_start();
            } else if self.next().is_none_or(|end| Some(end) == closer) {
                self.depth -= 1;
                return Some(bash);
            } else {
                bash.push('\n');
            }
        }
    }

    fn statement(&mut self, is_piped: bool) -> Option<String> {
        self.skip_blanks();
        if let Some((name, is_exported)) = self.assigned_variable() {
            self.depth = Some(self.depth + 1).filter(|depth| *depth <= DEEPEST)?;
            let mut value = self.statement(false)?;
            while !self.rest.starts_with("||") && self.eat("|") {
                value += &format!(" | {}", self.statement(true)?);
            }
            self.depth -= 1;
            return Some(format!(
                "{}{name}=\"$( {value} )\"",
                if is_exported { "export " } else { "" }
            ));
        }
        let is_called = !self.rest.starts_with("&&") && (self.eat("&") || self.eat(". "));
        let (mut words, mut redirections, mut continues_list) = (Vec::new(), String::new(), false);
        loop {
            self.skip_blanks();
            if self.rest.is_empty() || self.rest.starts_with([';', '\n', '|', ')', '}', '&']) {
                return Some(cmdlets::as_bash(&words, is_called, is_piped) + &redirections);
            } else if self.eat(",") {
                continues_list = true;
            } else if let Some(redirection) = self.redirection()? {
                redirections += &redirection;
            } else {
                words.push(Word {
                    continues_list: std::mem::take(&mut continues_list),
                    ..self.word()?
                });
            }
        }
    }

    /// Reads `$name =` or `$env:NAME =`, if that is next.
    fn assigned_variable(&mut self) -> Option<(String, bool)> {
        let after_dollar = self.rest.strip_prefix('$')?;
        let (name, rest) = after_dollar.split_at(name_length(after_dollar));
        self.rest =
            rest.trim_start_matches([' ', '\t']).strip_prefix('=').filter(|_| !name.is_empty())?;
        Some((bash_name(name), name.to_lowercase().starts_with("env:")))
    }

    /// `Some(None)` if no redirection is next, and `None` if its target is nested too deeply.
    fn redirection(&mut self) -> Option<Option<String>> {
        let stream = if self.rest.starts_with(['2', '3', '4', '5', '6']) { "2" } else { "" };
        let after_stream =
            self.rest.strip_prefix(|c: char| c.is_ascii_digit() || c == '*').unwrap_or(self.rest);
        let Some(rest) = after_stream.strip_prefix('>') else { return Some(None) };
        self.rest = rest;
        if self.eat("&") {
            self.next();
            return Some(Some(String::new()));
        }
        let operator = if self.eat(">") { ">>" } else { ">" };
        self.skip_blanks();
        Some(Some(format!(" {stream}{operator} {}", self.word()?.bash())))
    }

    fn word(&mut self) -> Option<Word> {
        let mut word = Word {
            is_value: self.rest.starts_with(['\'', '"', '$', '(', '@', '{']),
            ..Word::default()
        };
        if self.eat("{") || self.eat("@{") {
            self.last_quoted.clear();
            word.block = Some(self.statements(Some('}'))?);
            word.text.clone_from(&self.last_quoted);
            return Some(word);
        }
        while !self.rest.starts_with([' ', '\t', '\n', ';', '|', ')', '}', '{', ',', '&']) {
            if self.eat("@'\n") {
                self.quoted("\n'@", &mut word)?;
            } else if self.eat("@\"\n") {
                self.quoted("\n\"@", &mut word)?;
            } else if self.eat("(") || self.eat("@(") {
                self.group(&mut word)?;
            } else {
                match self.next() {
                    None => break,
                    Some('\'') => self.quoted("'", &mut word)?,
                    Some('"') => self.quoted("\"", &mut word)?,
                    Some('`') => self.next().into_iter().for_each(|c| word.push(c)),
                    Some('$') => {
                        self.variable(&mut word)?;
                        let _ = self.eat(".FullName") || self.eat(".Path");
                    }
                    Some(c) => word.push(c),
                }
            }
        }
        Some(word)
    }

    fn quoted(&mut self, end: &str, word: &mut Word) -> Option<()> {
        let (expands, start) = (end.contains('"'), word.text.len());
        // A doubled quote stands for one.
        while !self.eat(end) || self.rest.starts_with(end) {
            match self.next() {
                None => break,
                Some('`') if expands => {
                    self.next().into_iter().for_each(|c| word.push(if c == 'n' { '\n' } else { c }))
                }
                Some('$') if expands => self.variable(word)?,
                Some(c) => word.push(c),
            }
        }
        self.last_quoted = word.text[start..].into();
        Some(())
    }

    fn group(&mut self, word: &mut Word) -> Option<()> {
        let statements = self.statements(Some(')'))?;
        word.escaped += &format!("$( {statements} )");
        word.group = Some(statements);
        Some(())
    }

    /// Reads the variable or subexpression that follows a `$`.
    fn variable(&mut self, word: &mut Word) -> Option<()> {
        if self.eat("(") {
            return self.group(word);
        }
        let is_braced = self.eat("{");
        let (name, rest) = self.rest.split_at(name_length(self.rest));
        self.rest = rest.strip_prefix('}').filter(|_| is_braced).unwrap_or(rest);
        match name.to_lowercase().as_str() {
            "" => word.push('$'),
            "null" => "/dev/null".chars().for_each(|c| word.push(c)),
            truth @ ("true" | "false") => truth.chars().for_each(|c| word.push(c)),
            _ => word.escaped += &format!("${{{}}}", bash_name(name)),
        }
        Some(())
    }
}

fn name_length(text: &str) -> usize {
    let scope =
        if text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("env:")) { 4 } else { 0 };
    scope
        + text[scope..]
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            .count()
}

/// PowerShell names ignore case. A `ps_` prefix keeps its variables apart from the environment.
fn bash_name(name: &str) -> String {
    match name.to_uppercase().as_str() {
        "_" | "PSITEM" => ITEM.into(),
        "HOME" | "ENV:USERPROFILE" => "HOME".into(),
        "PWD" => "PWD".into(),
        "ENV:TEMP" | "ENV:TMP" => "TMPDIR".into(),
        upper => upper
            .strip_prefix("ENV:")
            .map_or_else(|| format!("ps_{}", name.to_lowercase()), Into::into),
    }
}
