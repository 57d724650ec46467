//! Checks one program and its arguments. Each function returns the program's output.

use hookhost_shell::{Path, is_one_of};

use crate::options::{read_files, short};
use crate::places::Folder;
use crate::proof::require;
use crate::table::{Operands, PROGRAMS, Program};
use crate::values::{Stream, Value, filtered, is_plain, with_placeholder};
use crate::{find, git, search};

pub fn run(program: &str, words: &[Value], input: &Stream, folder: &Folder) -> Option<Stream> {
    folder.boundary.step()?;
    match (program, words) {
        ("echo", _) => Some(Stream::Opaque),
        ("printf", [Value::Text(format), ..]) => is_plain_format(format).then_some(Stream::Opaque),
        ("pwd", []) => Some(Stream::Line(folder.path.to_string())),
        ("basename" | "dirname", _) => part_of_path(program, words),
        ("test", _) => test(words, folder),
        ("[", [words @ .., Value::Text(last)]) if last == "]" => test(words, folder),
        ("xargs", _) => xargs(words, input, folder),
        ("find", _) => find::run(words, folder, run),
        ("git", _) => git::run(words, input, folder),
        ("grep" | "egrep" | "fgrep", _) => search::grep(words, input, folder),
        ("rg", _) => search::ripgrep(words, input, folder),
        _ => {
            listed(PROGRAMS.iter().find(|row| is_one_of(program, row.names))?, words, input, folder)
        }
    }
}

fn listed(program: &Program, words: &[Value], input: &Stream, folder: &Folder) -> Option<Stream> {
    require(
        words.iter().filter_map(Value::possibilities).flatten().all(|word| (program.takes)(word)),
    )?;
    let mut arguments = program.options.read(words, folder)?;
    match program.operands {
        Operands::Names => {
            arguments.paths()?.iter().try_for_each(|path| folder.look_at(path).map(drop))?
        }
        Operands::Text(is_harmless) => {
            require(
                arguments.operands.iter().all(|operand| operand.text().is_some_and(is_harmless)),
            )?;
            require(program.names != ["tr"] || !matches!(input, Stream::Reserved))?;
        }
        Operands::Files => read_files(&arguments, input, folder)?,
        Operands::FewFiles(most) => {
            require(arguments.operands.len() <= most && !arguments.has_late_option)?;
            for operand in &arguments.operands {
                require(!folder.open(operand.text()?)?)?;
            }
            read_files(&arguments, input, folder)?;
        }
        Operands::Script(is_harmless) => {
            let mut scripts =
                arguments.values(if program.names == ["sed"] { &["-e"] } else { &[] });
            if scripts.is_empty() {
                scripts.push(arguments.take_text()?);
            }
            require(scripts.into_iter().all(is_harmless) && !arguments.has_late_option)?;
            read_files(&arguments, input, folder)?;
        }
    }
    let passes_lines = program.passes_lines_with.is_some_and(|letters| arguments.has_only(letters));
    Some(filtered(input, passes_lines && arguments.operands.is_empty()))
}

/// Allows only `%s`: `-v` and `%n` assign to a variable, and zsh evaluates numeric arguments.
fn is_plain_format(format: &str) -> bool {
    let is_string = |rest: &str| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-.".contains(c)).starts_with('s')
    };
    !format.starts_with('-') && format.replace("%%", "").split('%').skip(1).all(is_string)
}

fn part_of_path(program: &str, words: &[Value]) -> Option<Stream> {
    require(words.iter().all(|word| word.possibilities().is_some()))?;
    Some(match words {
        [Value::Text(path)] if is_plain(path) && !path.ends_with('/') && !path.contains("//") => {
            let path = Path::literal(path);
            Stream::Line(if program == "dirname" {
                path.parent().to_string()
            } else {
                path.name().to_string()
            })
        }
        _ => Stream::Opaque,
    })
}

/// `-v` is not allowed: it evaluates a subscript, which can run a command.
fn test(words: &[Value], folder: &Folder) -> Option<Stream> {
    let words: Vec<&str> = words.iter().map(Value::text).collect::<Option<_>>()?;
    match words.strip_prefix(&["!"]).unwrap_or(&words) {
        ["-e" | "-f" | "-d" | "-r" | "-s" | "-w" | "-x" | "-L", path] => {
            drop(folder.look_at(path)?)
        }
        ["-n" | "-z", _] | [_, "=" | "!=", _] => {}
        _ => return None,
    }
    Some(Stream::Opaque)
}

fn xargs(words: &[Value], input: &Stream, folder: &Folder) -> Option<Stream> {
    let mut start = 0;
    while let Some(option) = words.get(start)?.text().filter(|word| word.starts_with('-')) {
        start += if ["-n", "-I"].contains(&option) { 2 } else { 1 };
    }
    let options = short("0r", "nI").read(&words[..start], folder)?;
    require(options.operands.is_empty())?;
    let items = Value::Paths(input.paths(options.has(&["-0"]), folder)?);
    let (program, arguments) = (words[start].text()?, &words[start + 1..]);
    let arguments = match options.values(&["-I"])[..] {
        [] => [arguments, &[items]].concat(),
        [placeholder] if !options.has(&["-n"]) && !program.contains(placeholder) => {
            with_placeholder(arguments, placeholder, &items)?
        }
        _ => return None,
    };
    run(program, &arguments, &Stream::Opaque, folder).map(|_| Stream::Opaque)
}
