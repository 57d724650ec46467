//! Word expansion: quotes, variables, substitutions, tildes, braces and splitting.

use shuck_ast::{
    ArithmeticExpr, ArithmeticExprNode, BinaryOp, BourneParameterExpansion, Command, HeredocBody,
    HeredocBodyPart, ParameterExpansion, ParameterExpansionSyntax, ParameterOp, Stmt, StmtSeq,
    VarRef, Word, WordPart, WordPartNode,
};

use crate::secrets::names::is_secret_variable;
use crate::shell::Shell;
use crate::unsplit::Unsplit;
use crate::value::EMPTY;
use crate::{Path, Source, Value, globs, parse};

const MOST_POSSIBILITIES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Bare,
    /// In double quotes, or wherever else the shell does not split.
    Whole,
}

/// Expands words into arguments. Each possible value of a variable becomes an argument.
pub fn arguments<'w>(
    shell: &mut Shell,
    words: impl IntoIterator<Item = &'w Word>,
    source: &Source,
) -> Vec<Value> {
    let words: Vec<&Word> = words.into_iter().collect();
    let mut arguments = Vec::new();
    // The parser ends a word that starts with a brace at its first quote, as in `{a,b}/"c d"`.
    let touch = |word: &&Word, next: &&Word| word.span.end.offset() == next.span.start.offset();
    for pieces in words.chunk_by(touch) {
        let span = pieces[0].span.start.offset()..pieces[pieces.len() - 1].span.end.offset();
        let written = source.get(span).filter(|text| text.contains('{'));
        let affordable = written.filter(|text| shell.budget.charge_bytes(text.len()));
        if let Some((word, text)) = affordable.and_then(parse::word_with_braces) {
            arguments.extend(fields(shell, &word, &source.with_text(text), true));
            continue;
        }
        for word in pieces {
            arguments.extend(fields(shell, word, source, !word.brace_syntax.is_empty()));
        }
    }
    arguments
}

fn fields(shell: &mut Shell, word: &Word, source: &Source, has_braces: bool) -> Vec<Value> {
    let is_quoted = |part: &WordPartNode| {
        matches!(part.kind, WordPart::SingleQuoted { .. } | WordPart::DoubleQuoted { .. })
    };
    let keeps_empty = word.parts.iter().any(is_quoted);
    let words = parts(shell, &word.parts, source, Quoting::Bare, has_braces);
    let braced = words
        .into_iter()
        .flat_map(|word| word.expand_braces(&mut shell.budget, shell.environment.is_exact));
    braced.flat_map(|word| word.into_fields(keeps_empty)).collect()
}

/// The possible values of a word that is not split.
pub fn values(shell: &mut Shell, word: &Word, source: &Source) -> Vec<Value> {
    let words = parts(shell, &word.parts, source, Quoting::Whole, false);
    words.into_iter().map(Unsplit::into_value).collect()
}

fn parts(
    shell: &mut Shell,
    parts: &[WordPartNode],
    source: &Source,
    quoting: Quoting,
    has_braces: bool,
) -> Vec<Unsplit> {
    joined(shell, parts, |shell, index, node| match &node.kind {
        WordPart::Literal(literal) => {
            let raw = literal.syntax_str(source, node.span);
            let mut word = Unsplit::unescape(raw, source, |_| true, has_braces);
            if index == 0 && !raw.starts_with('\\') {
                word.map_start(|start, goes_on| expand_tilde(shell, start, goes_on));
            }
            vec![word]
        }
        _ => part(shell, node, source, quoting),
    })
}

/// Every concatenation of one possible value from each part.
fn joined(
    shell: &mut Shell,
    parts: &[WordPartNode],
    mut values_of: impl FnMut(&mut Shell, usize, &WordPartNode) -> Vec<Unsplit>,
) -> Vec<Unsplit> {
    let mut results = vec![Unsplit::default()];
    for (index, node) in parts.iter().enumerate() {
        let values = values_of(shell, index, node);
        let size = |words: &[Unsplit]| words.iter().map(Unsplit::size).sum::<usize>();
        if let [only] = &values[..] {
            if !shell.budget.charge_bytes(only.size() * results.len()) {
                return vec![Value::unknown().into()];
            }
            results.iter_mut().for_each(|result| result.append(only));
        } else if results.len() * values.len() <= MOST_POSSIBILITIES
            && shell
                .budget
                .charge_bytes(size(&results) * values.len() + size(&values) * results.len())
        {
            let pairs = results.iter().flat_map(|start| values.iter().map(move |end| [start, end]));
            results = pairs.map(Unsplit::concat).collect();
        } else {
            results.iter_mut().for_each(|result| result.append(&Value::unknown().into()));
        }
    }
    results
}

fn part(shell: &mut Shell, node: &WordPartNode, source: &Source, quoting: Quoting) -> Vec<Unsplit> {
    let expanded = match &node.kind {
        WordPart::Literal(literal) => {
            let raw = literal.syntax_str(source, node.span);
            return vec![Unsplit::unescape(raw, source, |c| "$`\"\\\n".contains(c), false)];
        }
        WordPart::SingleQuoted { value, .. } => {
            return vec![source.value(value.slice(source)).into()];
        }
        WordPart::DoubleQuoted { parts, .. } => {
            return joined(shell, parts, |shell, _, inner| {
                part(shell, inner, source, Quoting::Whole)
            });
        }
        WordPart::ProcessSubstitution { body, is_input } => {
            let printed = substitute(shell, body, source);
            let pipe = Path::literal(format!("/dev/fd/{}", 63 + shell.written.files.len()));
            shell.written.files.extend(is_input.then(|| (pipe.clone(), printed)));
            return vec![Value::from(pipe).into()];
        }
        WordPart::Variable(name) => shell.expanded(name.as_str()),
        WordPart::ArrayAccess(reference) => shell.expanded(reference.name.as_str()),
        WordPart::CommandSubstitution { body, .. } => vec![substitute(shell, body, source)],
        WordPart::Parameter(inner) => parameter(shell, inner, source),
        WordPart::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
            operation(shell, reference, operator, operand_word_ast.as_deref(), source)
        }
        WordPart::ArithmeticExpansion { expression_ast, .. } => {
            expression_ast.iter().for_each(|expression| arithmetic(shell, expression, source));
            vec![shell.estimate("1")]
        }
        _ => vec![Value::unknown()],
    };
    let into_word = if quoting == Quoting::Bare { Unsplit::unquoted } else { Unsplit::from };
    expanded.into_iter().map(into_word).collect()
}

pub fn heredoc(shell: &mut Shell, body: &HeredocBody, source: &Source) -> Value {
    let mut text = Value::default();
    for part in &body.parts {
        let piece = match &part.kind {
            HeredocBodyPart::Literal(literal) => source.value(literal.as_str(source, part.span)),
            HeredocBodyPart::Variable(name) => Value::join(shell.expanded(name.as_str()), " "),
            HeredocBodyPart::Parameter(inner) => Value::join(parameter(shell, inner, source), " "),
            HeredocBodyPart::CommandSubstitution { body, .. } => substitute(shell, body, source),
            HeredocBodyPart::ArithmeticExpansion { .. } => shell.estimate("1"),
        };
        if shell.budget.charge_bytes(piece.size()) {
            text += &piece;
        }
    }
    text
}

fn substitute(shell: &mut Shell, body: &StmtSeq, source: &Source) -> Value {
    let printed = shell.subshell(|shell| {
        // Command substitutions do not inherit `set -e` in bash.
        shell.scope.exits_on_error = false;
        shell.sequence(body, source, &EMPTY)
    });
    shell.secrets.absorb(&printed.taints());
    let printed = printed.part(printed.trim_end_matches('\n'));
    if body.stmts.iter().all(has_no_branch) { printed } else { shell.estimate(printed) }
}

pub fn arithmetic(shell: &mut Shell, expression: &ArithmeticExprNode, source: &Source) {
    match &expression.kind {
        ArithmeticExpr::ShellWord(word) => drop(values(shell, word, source)),
        ArithmeticExpr::Binary { left, right, .. } => {
            [left, right].into_iter().for_each(|side| arithmetic(shell, side, source))
        }
        ArithmeticExpr::Parenthesized { expression: inner }
        | ArithmeticExpr::Unary { expr: inner, .. }
        | ArithmeticExpr::Assignment { value: inner, .. } => arithmetic(shell, inner, source),
        _ => {}
    }
}

fn parameter(shell: &mut Shell, parameter: &ParameterExpansion, source: &Source) -> Vec<Value> {
    match &parameter.syntax {
        ParameterExpansionSyntax::Bourne(BourneParameterExpansion::Access { reference }) => {
            shell.expanded(reference.name.as_str())
        }
        ParameterExpansionSyntax::Bourne(BourneParameterExpansion::Operation {
            reference,
            operator,
            operand_word_ast,
            ..
        }) => operation(shell, reference, operator, operand_word_ast.as_deref(), source),
        _ => vec![Value::unknown()],
    }
}

fn operation(
    shell: &mut Shell,
    reference: &VarRef,
    operator: &ParameterOp,
    operand: Option<&Word>,
    source: &Source,
) -> Vec<Value> {
    let operand =
        operand.map_or_else(|| vec![Value::default()], |word| values(shell, word, source));
    let name = reference.name.as_str();
    match operator {
        ParameterOp::UseDefault | ParameterOp::AssignDefault
            if shell.lookup(name).is_none()
                && (shell.environment.is_exact || is_secret_variable(name)) =>
        {
            shell.expanded(name)
        }
        ParameterOp::UseDefault | ParameterOp::AssignDefault => shell
            .lookup(name)
            .filter(|values| values.iter().any(|value| !value.is_empty()))
            .unwrap_or(operand),
        ParameterOp::UseReplacement => operand.iter().map(|value| shell.estimate(value)).collect(),
        ParameterOp::Error => shell.expanded(name),
        ParameterOp::RemoveSuffixShort { pattern } => {
            let suffix = pattern.render(source);
            let trim = |value: &Value| {
                let mut cuts = value.char_indices().rev().map(|(at, _)| at).take(256);
                let cut = cuts.find(|at| globs::matches(&suffix, &value[*at..]));
                if value.is_known() {
                    value.part(&value[..cut.unwrap_or(value.len())])
                } else {
                    Value::tainted(value.taints())
                }
            };
            shell.lookup(name).unwrap_or(vec![Value::unknown()]).iter().map(trim).collect()
        }
        ParameterOp::RemovePrefixShort { .. } | ParameterOp::RemovePrefixLong { .. } => {
            vec![Value::tainted(Value::from_iter(shell.expanded(name)).taints())]
        }
        _ => vec![Value::unknown()],
    }
}

/// `goes_on` is true if a brace list follows `text`, and so continues a user's name.
fn expand_tilde(shell: &Shell, text: &Value, goes_on: bool) -> Option<Value> {
    // A tilde also expands after `=`, as in `of=~/disk.img`.
    let equals = text.find("=~").filter(|&at| text[..at].chars().all(char::is_alphanumeric));
    let (name, value) = text.split_at(equals.map_or(0, |at| at + 1));
    let after = value.strip_prefix('~')?;
    let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
    let variable = match user {
        _ if goes_on && rest.is_empty() => None,
        "" => Some("HOME"),
        "+" => Some("PWD"),
        "-" => Some("OLDPWD"),
        _ => None,
    };
    let folder = match variable.map(|name| shell.lookup(name)) {
        Some(Some(values)) => values.into_iter().next().unwrap_or_default(),
        Some(None) => Value::unknown(),
        None => Value::from("/home/") + text.part(user),
    };
    Some(text.part(name) + folder + text.part(rest))
}

/// Whether a statement has no branches, so that all of its predicted output is really printed.
fn has_no_branch(statement: &Stmt) -> bool {
    match &statement.command {
        Command::Binary(pipe) if pipe.op == BinaryOp::Pipe => has_no_branch(&pipe.right),
        command => matches!(command, Command::Simple(_)),
    }
}
