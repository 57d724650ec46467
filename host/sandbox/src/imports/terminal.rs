//! The `terminal` import, which only commands have.

use std::io::{self, Read, Write};

use anstream::{AutoStream, ColorChoice};
use hookhost_base::limits::MIB;
use hookhost_base::text;
use indicatif::{ProgressBar, ProgressStyle};

use crate::bindings::terminal;
use crate::state::{State, Terminal};

impl Terminal {
    fn write(&self, mut stream: impl Write, data: &[u8]) -> io::Result<()> {
        let mut write = || stream.write_all(data).and_then(|()| stream.flush());
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl terminal::Host for State {
    fn read_stdin(&mut self, length: u32) -> Result<Vec<u8>, String> {
        if self.terminal.is_none() {
            return Ok(Vec::new());
        }
        let mut data = vec![0; u64::from(length).min(MIB) as usize];
        let length =
            io::stdin().read(&mut data).map_err(|error| format!("cannot read stdin: {error}"))?;
        data.truncate(length);
        Ok(data)
    }

    fn write_stdout(&mut self, data: Vec<u8>) -> Result<(), String> {
        let terminal = self.terminal.as_mut().ok_or("only a command has a terminal")?;
        let written = match &mut terminal.captured {
            Some(captured) => captured.write_all(&data),
            None => terminal.write(io::stdout().lock(), &data),
        };
        written.map_err(|error| {
            terminal.reader_has_gone = error.kind() == io::ErrorKind::BrokenPipe;
            format!("cannot write to stdout: {error}")
        })
    }

    fn write_stderr(&mut self, data: Vec<u8>) {
        if let Some(terminal) = &self.terminal {
            let _ = terminal.write(io::stderr().lock(), &data);
        }
    }

    fn width(&mut self) -> Option<u16> {
        self.terminal
            .as_ref()
            .and(terminal_size::terminal_size_of(io::stdout()))
            .map(|(width, _)| width.0)
    }

    fn colour(&mut self) -> bool {
        self.terminal.is_some() && AutoStream::choice(&io::stdout()) != ColorChoice::Never
    }

    fn progress(&mut self, label: String, done: u64, total: u64) {
        let Some(terminal) = &mut self.terminal else { return };
        let bar = terminal.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}");
            ProgressBar::new(total)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        bar.set_message(text::one_line(&text::clip(&label, 40)));
        bar.set_length(total);
        bar.set_position(done);
        if let Some(bar) = terminal.bar.take_if(|_| done >= total) {
            bar.finish_and_clear();
        }
    }
}
