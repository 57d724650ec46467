//! Redacts a large input to stdout, with the host's workers where the lines allow it.

use hookhost_sdk::{Result, terminal, workers};

use hookhost_secrets::Scanner;

/// The number of bytes that one worker gets at a time.
pub const PART_BYTES: u32 = 256 << 10;
/// For fewer bytes than this, starting a worker costs more than it saves.
const LEAST_BYTES: usize = 128 << 10;

#[derive(Default)]
pub struct Pipeline {
    under_way: u32,
}

impl Pipeline {
    /// Takes the next whole lines. The result may wait for a later call, or for [`Self::flush`].
    pub fn redact(&mut self, sanitizer: &mut Scanner, lines: &[u8]) -> Result<()> {
        if !suits_a_worker(sanitizer, lines) {
            self.flush()?;
            return Ok(terminal::write_stdout(&sanitizer.lines(lines, |_, _| {}))?);
        }
        if self.under_way == workers::capacity() {
            self.write_oldest()?;
        }
        workers::start(lines)?;
        self.under_way += 1;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        while self.under_way > 0 {
            self.write_oldest()?;
        }
        Ok(())
    }

    fn write_oldest(&mut self) -> Result<()> {
        let written = workers::finish().and_then(|part| terminal::write_stdout(&part.lines));
        // The parts after a failed one are dropped, since the output would have a gap.
        self.under_way = if written.is_ok() { self.under_way - 1 } else { 0 };
        Ok(written?)
    }
}

/// A worker gets no carry from earlier lines, and returns none for later lines. A JSON line clears
/// the carry, so a part must end with one.
fn suits_a_worker(sanitizer: &Scanner, lines: &[u8]) -> bool {
    let last_line =
        || memchr::memrchr(b'\n', &lines[..lines.len() - 1]).map(|end| &lines[end + 1..]);
    // One line alone would be searched twice, once here and once by the worker.
    lines.len() >= LEAST_BYTES
        && workers::capacity() > 0
        && sanitizer.has_nothing_open()
        && last_line().is_some_and(Scanner::stands_alone)
}
