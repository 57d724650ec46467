//! Word expansion: quotes, variables, substitutions, tildes, braces and splitting.

use shuck_ast::{
    ArithmeticExpr, ArithmeticExprNode, BinaryOp, Command, HeredocBody, HeredocBodyPart, Stmt,
    StmtSeq, Word, WordPart, WordPartNode,
};

use crate::parameters::{self, Expanded};
use crate::shell::Shell;
use crate::unsplit::{Context, Unsplit};
use crate::value::EMPTY;
use crate::zsh::modifiers;
use crate::{Dialect, Path, Source, Value, listing, parse, patterns};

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
        if let Some((word, text)) =
            affordable.and_then(|it| parse::word_with_braces(it, shell.scope.dialect))
        {
            arguments.extend(fields(shell, &word, &source.with_text(text), true));
            continue;
        }
        for word in pieces {
            arguments.extend(fields(shell, word, source, !word.brace_syntax.is_empty()));
        }
    }
    arguments
}

/// Like [`arguments`], for the items of a loop or an array. A closer look expands their globs.
pub fn items<'w>(
    shell: &mut Shell,
    words: impl IntoIterator<Item = &'w Word>,
    source: &Source,
) -> Vec<Value> {
    let mut items = Vec::new();
    for item in arguments(shell, words, source) {
        let is_glob = item.is_known() && crate::globs::is_glob(&item) && !item.contains("**");
        shell.analysis.has_estimates |= is_glob;
        let found = is_glob.then(|| listing::expand(shell, &item, false)).flatten();
        match found.and_then(listing::Walk::if_few).filter(|found| !found.is_empty()) {
            Some(found) => items.extend(found.into_iter().map(|it| Value::literal(it.typed))),
            None => items.push(item),
        }
    }
    items
}

fn fields(shell: &mut Shell, word: &Word, source: &Source, has_braces: bool) -> Vec<Value> {
    let is_quoted = |part: &WordPartNode| {
        matches!(part.kind, WordPart::SingleQuoted { .. } | WordPart::DoubleQuoted { .. })
    };
    let keeps_empty = word.parts.iter().any(is_quoted);
    let context = Context { has_braces, has_patterns: true };
    let words = parts(shell, &word.parts, source, Quoting::Bare, context);
    let braced: Vec<Unsplit> = (words.into_iter())
        .flat_map(|word| word.expand_braces(&mut shell.budget, shell.environment.is_exact))
        .collect();
    let expand = |word: Unsplit| match word.as_pattern() {
        Some((letters, source))
            if patterns::is_needed(shell, &letters) && shell.budget.charge(letters.len() << 8) =>
        {
            let values = patterns::expand(shell, &letters, &source)
                .unwrap_or_else(|| vec![shell.unread_word()]);
            values.into_iter().map(|value| shell.estimate(value)).collect()
        }
        _ => word.into_fields(keeps_empty),
    };
    braced.into_iter().flat_map(expand).collect()
}

/// The possible values of a word that is not split.
pub fn values(shell: &mut Shell, word: &Word, source: &Source) -> Vec<Value> {
    let words = parts(shell, &word.parts, source, Quoting::Whole, Context::default());
    words.into_iter().map(Unsplit::into_value).collect()
}

fn parts(
    shell: &mut Shell,
    parts: &[WordPartNode],
    source: &Source,
    quoting: Quoting,
    context: Context,
) -> Vec<Unsplit> {
    joined(shell, parts, |shell, index, node| match unquoted_text(node, source) {
        Some(raw) => {
            let raw = &raw[modifiers_at(shell, parts, index, source).len()..];
            let mut word = Unsplit::unescape(raw, source, |_| true, context);
            if index == 0 && !raw.starts_with('\\') {
                word.map_start(|start, goes_on| expand_tilde(shell, start, goes_on));
            }
            vec![word]
        }
        None => part(shell, parts, index, source, quoting),
    })
}

fn unquoted_text<'a>(node: &'a WordPartNode, source: &'a Source) -> Option<&'a str> {
    match &node.kind {
        WordPart::Literal(literal) => Some(literal.syntax_str(source, node.span)),
        WordPart::ZshQualifiedGlob(_) => {
            source.get(node.span.start.offset()..node.span.end.offset())
        }
        _ => None,
    }
}

/// The modifiers at the start of a part that follows a `$name`. The parser takes them for text.
fn modifiers_at<'a>(
    shell: &Shell,
    parts: &'a [WordPartNode],
    index: usize,
    source: &'a Source,
) -> &'a str {
    let previous = index.checked_sub(1).map(|at| &parts[at].kind);
    let follows_a_name = matches!(previous, Some(WordPart::Variable(_) | WordPart::ArrayAccess(_)));
    let text = parts.get(index).and_then(|node| unquoted_text(node, source));
    let text =
        text.filter(|_| follows_a_name && shell.scope.dialect == Dialect::Zsh).unwrap_or_default();
    &text[..modifiers::length(text)]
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

fn part(
    shell: &mut Shell,
    all: &[WordPartNode],
    index: usize,
    source: &Source,
    quoting: Quoting,
) -> Vec<Unsplit> {
    let (node, is_zsh) = (&all[index], shell.scope.dialect == Dialect::Zsh);
    let expanded = match &node.kind {
        WordPart::Literal(literal) => {
            let raw = &literal.syntax_str(source, node.span)
                [modifiers_at(shell, all, index, source).len()..];
            return vec![Unsplit::unescape(
                raw,
                source,
                |c| "$`\"\\\n".contains(c),
                Context::default(),
            )];
        }
        WordPart::SingleQuoted { value, .. } => {
            return vec![source.value(value.slice(source)).into()];
        }
        WordPart::DoubleQuoted { parts, .. } => {
            return joined(shell, parts, |shell, index, _| {
                part(shell, parts, index, source, Quoting::Whole)
            });
        }
        WordPart::ProcessSubstitution { body, is_input } => {
            let printed = substitute(shell, body, source);
            let pipe = Path::literal(format!("/dev/fd/{}", 63 + shell.written.files.len()));
            shell.written.files.extend(is_input.then(|| (pipe.clone(), printed)));
            return vec![Value::from(pipe).into()];
        }
        WordPart::Variable(name) => shell.expanded(name.as_str()).into(),
        WordPart::ArrayAccess(reference) => parameters::referenced(shell, reference, source).into(),
        WordPart::CommandSubstitution { body, .. } => {
            Expanded { values: vec![substitute(shell, body, source)], is_split: true }
        }
        WordPart::Parameter(inner) => parameters::expand(shell, inner, source, values),
        WordPart::ParameterExpansion { reference, operator, operand_word_ast, .. } => {
            let operand = operand_word_ast.as_deref();
            parameters::operation(shell, reference, operator, operand, source, values).into()
        }
        WordPart::ArithmeticExpansion { expression_ast, .. } => {
            expression_ast.iter().for_each(|expression| arithmetic(shell, expression, source));
            vec![shell.estimate("1")].into()
        }
        _ => vec![Value::unknown()].into(),
    };
    // zsh does not split a variable's value unless it is told to.
    let is_split =
        quoting == Quoting::Bare && (expanded.is_split || !is_zsh || shell.scope.splits_variables);
    let modifiers = modifiers_at(shell, all, index + 1, source);
    let into_word = |value| {
        let value =
            modifiers::apply(shell, modifiers, value).unwrap_or_else(|| shell.unread_word());
        if is_split { Unsplit::unquoted(value) } else { value.into() }
    };
    expanded.values.into_iter().map(into_word).collect()
}

pub fn heredoc(shell: &mut Shell, body: &HeredocBody, source: &Source) -> Value {
    let mut text = Value::default();
    for part in &body.parts {
        let piece = match &part.kind {
            HeredocBodyPart::Literal(literal) => source.value(literal.as_str(source, part.span)),
            HeredocBodyPart::Variable(name) => Value::join(shell.expanded(name.as_str()), " "),
            HeredocBodyPart::Parameter(inner) => {
                Value::join(parameters::expand(shell, inner, source, values).values, " ")
            }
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
        None if shell.environment.home.name() == user => (&shell.environment.home).into(),
        None if shell.environment.home.starts_with("/Users/") => {
            Value::from("/Users/") + text.part(user)
        }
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
