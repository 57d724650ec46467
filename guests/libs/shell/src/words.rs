//! Word expansion: quotes, variables, substitutions, tildes, braces and splitting.

use shuck_ast::{
    ArithmeticExpr, ArithmeticExprNode, BinaryOp, BourneParameterExpansion, Command, HeredocBody,
    HeredocBodyPart, ParameterExpansion, ParameterExpansionSyntax, ParameterOp, Stmt, StmtSeq,
    VarRef, Word, WordPart, WordPartNode,
};

use crate::interpreter::Interpreter;
use crate::secrets::{is_secret_variable, marks_in};
use crate::{UNKNOWN, is_known, parse, paths};

// Placeholders for unquoted white space and braces, until splitting and brace expansion.
const SPLIT: char = '\u{e002}';
const OPEN: char = '\u{e003}';
const COMMA: char = '\u{e004}';
const CLOSE: char = '\u{e005}';

const MOST_POSSIBILITIES: usize = 1024;
/// Each result of a brace expansion is searched several times, character by character.
const BRACE_COST: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    /// In double quotes, or wherever else the shell does not split.
    Whole,
}

impl Interpreter {
    /// Expands words into arguments. Each possible value of a variable becomes an argument.
    pub fn arguments<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        source: &str,
    ) -> Vec<String> {
        let words: Vec<&Word> = words.into_iter().collect();
        let mut arguments = Vec::new();
        // The parser ends a word that starts with a brace at its first quote, as in `{a,b}/"c d"`.
        let touch = |word: &&Word, next: &&Word| word.span.end.offset() == next.span.start.offset();
        for pieces in words.chunk_by(touch) {
            let span = pieces[0].span.start.offset()..pieces[pieces.len() - 1].span.end.offset();
            let written = source.get(span).filter(|text| text.contains('{'));
            let affordable = written.filter(|text| self.afford_bytes(text.len()));
            if let Some((word, source)) = affordable.and_then(parse::word_with_braces) {
                arguments.extend(self.fields(&word, &source, true));
                continue;
            }
            for word in pieces {
                arguments.extend(self.fields(word, source, !word.brace_syntax.is_empty()));
            }
        }
        arguments
    }

    fn fields(&mut self, word: &Word, source: &str, has_braces: bool) -> Vec<String> {
        let is_quoted = |part: &WordPartNode| {
            matches!(part.kind, WordPart::SingleQuoted { .. } | WordPart::DoubleQuoted { .. })
        };
        let keeps_empty = word.parts.iter().any(is_quoted);
        let mut fields = Vec::new();
        for value in self.parts(&word.parts, source, Quoting::Bare, has_braces) {
            for braced in self.expand_braces(value) {
                let is_kept =
                    |field: &&str| !field.is_empty() || (keeps_empty && braced.is_empty());
                fields.extend(braced.split(SPLIT).filter(is_kept).map(str::to_owned));
            }
        }
        fields
    }

    /// The possible values of a word that is not split.
    pub fn values(&mut self, word: &Word, source: &str) -> Vec<String> {
        self.parts(&word.parts, source, Quoting::Whole, false)
    }

    fn parts(
        &mut self,
        parts: &[WordPartNode],
        source: &str,
        quoting: Quoting,
        has_braces: bool,
    ) -> Vec<String> {
        self.joined(parts, |this, index, part| match &part.kind {
            WordPart::Literal(literal) => {
                let raw = literal.syntax_str(source, part.span);
                let text = unescape(raw, |_| true, has_braces);
                vec![if index == 0 && !raw.starts_with('\\') {
                    this.expand_tilde(&text)
                } else {
                    text
                }]
            }
            _ => this.part(part, source, quoting),
        })
    }

    /// Every concatenation of one possible value from each piece.
    fn joined<T>(
        &mut self,
        pieces: &[T],
        mut values_of: impl FnMut(&mut Self, usize, &T) -> Vec<String>,
    ) -> Vec<String> {
        let mut results = vec![String::new()];
        for (index, piece) in pieces.iter().enumerate() {
            let values = values_of(self, index, piece);
            let size = |texts: &[String]| texts.iter().map(String::len).sum::<usize>();
            if let [only] = &values[..] {
                if !self.afford_bytes(only.len() * results.len()) {
                    return vec![UNKNOWN.into()];
                }
                results.iter_mut().for_each(|result| result.push_str(only));
            } else if results.len() * values.len() <= MOST_POSSIBILITIES
                && self.afford_bytes(size(&results) * values.len() + size(&values) * results.len())
            {
                results = results
                    .iter()
                    .flat_map(|start| values.iter().map(move |end| format!("{start}{end}")))
                    .collect();
            } else {
                results.iter_mut().for_each(|result| result.push(UNKNOWN));
            }
        }
        results
    }

    fn part(&mut self, part: &WordPartNode, source: &str, quoting: Quoting) -> Vec<String> {
        let expanded = match &part.kind {
            WordPart::Literal(literal) => {
                let raw = literal.syntax_str(source, part.span);
                return vec![unescape(raw, |c| "$`\"\\\n".contains(c), false)];
            }
            WordPart::SingleQuoted { value, .. } => return vec![value.slice(source).to_owned()],
            WordPart::DoubleQuoted { parts, .. } => {
                return self.joined(parts, |this, _, part| this.part(part, source, Quoting::Whole));
            }
            WordPart::ProcessSubstitution { body, is_input } => {
                let printed = self.substitute(body, source);
                let pipe = format!("/dev/fd/{}", 63 + self.written.len());
                self.written.extend(is_input.then(|| (pipe.clone(), printed)));
                return vec![pipe];
            }
            WordPart::Variable(name) => self.expanded(name.as_str()),
            WordPart::ArrayAccess(reference) => self.expanded(reference.name.as_str()),
            WordPart::CommandSubstitution { body, .. } => vec![self.substitute(body, source)],
            WordPart::Parameter(parameter) => self.parameter(parameter, source),
            WordPart::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
                self.operation(reference, operator, operand_word_ast.as_deref(), source)
            }
            WordPart::ArithmeticExpansion { expression_ast, .. } => {
                expression_ast.iter().for_each(|expression| self.arithmetic(expression, source));
                vec![self.estimate("1")]
            }
            _ => vec![UNKNOWN.into()],
        };
        match quoting {
            Quoting::Whole => expanded,
            Quoting::Bare => expanded
                .iter()
                .map(|value| value.replace([' ', '\t', '\n'], &SPLIT.to_string()))
                .collect(),
        }
    }

    pub fn heredoc(&mut self, body: &HeredocBody, source: &str) -> String {
        let mut text = String::new();
        for part in &body.parts {
            let piece = match &part.kind {
                HeredocBodyPart::Literal(literal) => literal.as_str(source, part.span).to_owned(),
                HeredocBodyPart::Variable(name) => self.expanded(name.as_str()).join(" "),
                HeredocBodyPart::Parameter(parameter) => {
                    self.parameter(parameter, source).join(" ")
                }
                HeredocBodyPart::CommandSubstitution { body, .. } => self.substitute(body, source),
                HeredocBodyPart::ArithmeticExpansion { .. } => self.estimate("1"),
            };
            if self.afford_bytes(piece.len()) {
                text += &piece;
            }
        }
        text
    }

    fn substitute(&mut self, body: &StmtSeq, source: &str) -> String {
        let printed = self.subshell(|this| {
            // Command substitutions do not inherit `set -e` in bash.
            this.scope.exits_on_error = false;
            this.sequence(body, source, "")
        });
        self.traces.absorb(&printed);
        let printed = printed.trim_end_matches('\n');
        if body.stmts.iter().all(has_no_branch) { printed.into() } else { self.estimate(printed) }
    }

    pub fn arithmetic(&mut self, expression: &ArithmeticExprNode, source: &str) {
        match &expression.kind {
            ArithmeticExpr::ShellWord(word) => drop(self.values(word, source)),
            ArithmeticExpr::Binary { left, right, .. } => {
                [left, right].into_iter().for_each(|side| self.arithmetic(side, source))
            }
            ArithmeticExpr::Parenthesized { expression: inner }
            | ArithmeticExpr::Unary { expr: inner, .. }
            | ArithmeticExpr::Assignment { value: inner, .. } => self.arithmetic(inner, source),
            _ => {}
        }
    }

    fn lookup(&self, name: &str) -> Option<Vec<String>> {
        match (name, name.parse::<usize>()) {
            ("PWD", _) => Some(vec![self.scope.cwd.clone()]),
            ("OLDPWD", _) => self.scope.previous_folder.clone().map(|folder| vec![folder]),
            ("@" | "*", _) => Some(self.scope.positional.clone()),
            (_, Ok(position @ 1..)) => {
                // All of a script's arguments are known, so a missing one is empty.
                let value = self.scope.positional.get(position - 1).cloned();
                value.or_else(|| self.is_in_script().then(String::new)).map(|value| vec![value])
            }
            _ => self.scope.variables.get(name).map(|values| values.to_vec()),
        }
    }

    pub fn variable(&self, name: &str) -> Vec<String> {
        self.lookup(name).unwrap_or_else(|| vec![UNKNOWN.into()])
    }

    /// Like [`Self::variable`], but marks secrets, since the value could be printed.
    pub fn expanded(&mut self, name: &str) -> Vec<String> {
        self.lookup(name).unwrap_or_else(|| vec![self.ambient(name)])
    }

    fn parameter(&mut self, parameter: &ParameterExpansion, source: &str) -> Vec<String> {
        match &parameter.syntax {
            ParameterExpansionSyntax::Bourne(BourneParameterExpansion::Access { reference }) => {
                self.expanded(reference.name.as_str())
            }
            ParameterExpansionSyntax::Bourne(BourneParameterExpansion::Operation {
                reference,
                operator,
                operand_word_ast,
                ..
            }) => self.operation(reference, operator, operand_word_ast.as_deref(), source),
            _ => vec![UNKNOWN.into()],
        }
    }

    fn operation(
        &mut self,
        reference: &VarRef,
        operator: &ParameterOp,
        operand: Option<&Word>,
        source: &str,
    ) -> Vec<String> {
        let operand = operand.map_or_else(|| vec![String::new()], |word| self.values(word, source));
        let name = reference.name.as_str();
        match operator {
            ParameterOp::UseDefault | ParameterOp::AssignDefault
                if self.lookup(name).is_none() && (self.is_exact || is_secret_variable(name)) =>
            {
                self.expanded(name)
            }
            ParameterOp::UseDefault | ParameterOp::AssignDefault => self
                .lookup(name)
                .filter(|values| values.iter().any(|value| !value.is_empty()))
                .unwrap_or(operand),
            ParameterOp::UseReplacement => {
                operand.iter().map(|value| self.estimate(value)).collect()
            }
            ParameterOp::Error => self.expanded(name),
            ParameterOp::RemoveSuffixShort { pattern } => {
                let suffix = pattern.render(source);
                let trim = |value: &String| {
                    let mut cuts = value.char_indices().rev().map(|(at, _)| at).take(256);
                    let cut = cuts.find(|at| paths::matches(&suffix, &value[*at..]));
                    if is_known(value) {
                        value[..cut.unwrap_or(value.len())].to_owned()
                    } else {
                        format!("{UNKNOWN}{}", marks_in(value))
                    }
                };
                self.variable(name).iter().map(trim).collect()
            }
            ParameterOp::RemovePrefixShort { .. } | ParameterOp::RemovePrefixLong { .. } => {
                vec![format!("{UNKNOWN}{}", marks_in(&self.expanded(name).concat()))]
            }
            _ => vec![UNKNOWN.into()],
        }
    }

    fn expand_tilde(&self, text: &str) -> String {
        // A tilde also expands after `=`, as in `of=~/disk.img`.
        let name_length = text
            .find("=~")
            .filter(|&at| text[..at].chars().all(char::is_alphanumeric))
            .map_or(0, |at| at + 1);
        let (name, value) = text.split_at(name_length);
        let Some(after) = value.strip_prefix('~') else { return text.to_owned() };
        let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        let first = |name| self.variable(name).into_iter().next().unwrap_or_default();
        let folder = match user {
            "" => first("HOME"),
            "+" => first("PWD"),
            "-" => first("OLDPWD"),
            _ => format!("/home/{user}"),
        };
        format!("{name}{folder}{rest}")
    }

    fn expand_braces(&mut self, word: String) -> Vec<String> {
        if !word.contains([OPEN, COMMA, CLOSE]) {
            return vec![word];
        }
        let (mut pending, mut done) = (vec![word], Vec::new());
        while let Some(word) = pending.pop() {
            // The first closing brace and the last opening one before it are an innermost pair.
            let pair = word
                .split_once(CLOSE)
                .and_then(|(start, after)| Some((start.rsplit_once(OPEN)?, after)));
            match pair {
                Some(((before, inside), after))
                    if self.afford(
                        (BRACE_COST * word.len()).saturating_mul(inside.matches(COMMA).count() + 1),
                    ) =>
                {
                    let choices: Vec<String> = match inside.split_once("..") {
                        _ if inside.contains(COMMA) => {
                            inside.split(COMMA).map(Into::into).collect()
                        }
                        // A range is approximated by its two ends.
                        Some(_) if self.is_exact => vec![UNKNOWN.into()],
                        Some((first, last)) => vec![first.into(), last.into()],
                        None => vec![format!("{{{inside}}}")],
                    };
                    pending.extend(
                        choices.iter().rev().map(|choice| format!("{before}{choice}{after}")),
                    );
                }
                _ => done.push(word.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")),
            }
        }
        done
    }
}

/// Whether a statement has no branches, so that all of its predicted output is really printed.
fn has_no_branch(statement: &Stmt) -> bool {
    match &statement.command {
        Command::Binary(pipe) if pipe.op == BinaryOp::Pipe => has_no_branch(&pipe.right),
        command => matches!(command, Command::Simple(_)),
    }
}

/// Takes out the backslashes that escape something. The parser leaves most of them in.
fn unescape(raw: &str, can_be_escaped: fn(char) -> bool, marks_braces: bool) -> String {
    let (mut text, mut chars) = (String::with_capacity(raw.len()), raw.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => text.extend(
                chars.next_if(|next| can_be_escaped(*next)).or(Some(c)).filter(|c| *c != '\n'),
            ),
            '{' if marks_braces => text.push(OPEN),
            ',' if marks_braces => text.push(COMMA),
            '}' if marks_braces => text.push(CLOSE),
            _ => text.push(c),
        }
    }
    text
}
