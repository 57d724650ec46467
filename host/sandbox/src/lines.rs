//! Reading a file by whole lines, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use hookhost_base::limits::LINE_BYTES;
use hookhost_base::platform::read_exact_at;

use crate::bindings::files::Lines;

const STEP: usize = 64 << 10;
/// More than the longest private key in use.
const LEAD_BYTES: u64 = 16 << 10;

pub fn follows_newline(file: &File, offset: u64) -> bool {
    let mut before = [0];
    offset == 0 || (read_exact_at(file, &mut before, offset - 1).is_ok() && before == *b"\n")
}

/// About `length` bytes of whole lines from `offset`, and at least one line if any is left.
pub fn from(mut file: &File, size: u64, offset: u64, length: u64) -> io::Result<Lines> {
    let length = length.clamp(1, LINE_BYTES).min(size.saturating_sub(offset));
    let mut data = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut data)?;
    let lines =
        |data: Vec<u8>| Lines { next_offset: offset + data.len() as u64, data, skipped_bytes: 0 };
    if let Some(last_newline) = memchr::memrchr(b'\n', &data) {
        data.truncate(last_newline + 1);
        return Ok(lines(data));
    }

    let mut rest = BufReader::with_capacity(STEP, file);
    rest.by_ref().take(LINE_BYTES + 1 - data.len() as u64).read_until(b'\n', &mut data)?;
    if data.ends_with(b"\n") {
        return Ok(lines(data));
    }
    let end = offset + data.len() as u64 + rest.skip_until(b'\n')? as u64;
    if data.len() as u64 <= LINE_BYTES || !follows_newline(file, end) {
        return Ok(lines(Vec::new()));
    }
    Ok(Lines { data: Vec::new(), next_offset: end, skipped_bytes: end - offset - 1 })
}

/// The offset just past the first newline from `offset` on.
pub fn end_of_line(mut file: &File, offset: u64) -> io::Result<Option<u64>> {
    file.seek(SeekFrom::Start(offset))?;
    let end = offset + BufReader::new(file).skip_until(b'\n')? as u64;
    Ok((end > offset && follows_newline(file, end)).then_some(end))
}

/// The line that ends at `end`, or None if it is over the limit.
pub fn before(file: &File, end: u64) -> io::Result<Option<Vec<u8>>> {
    let mut chunk = [0; 8192];
    // Skip the newline that ends this line.
    let mut start = end.saturating_sub(1);
    while start > 0 && end - start <= LINE_BYTES + 1 {
        let chunk = &mut chunk[..start.min(8192) as usize];
        start -= chunk.len() as u64;
        read_exact_at(file, chunk, start)?;
        if let Some(newline) = memchr::memrchr(b'\n', chunk) {
            start += newline as u64 + 1;
            break;
        }
    }
    if end - start > LINE_BYTES + 1 {
        return Ok(None);
    }
    let mut line = vec![0; (end - start) as usize];
    read_exact_at(file, &mut line, start)?;
    Ok(Some(line))
}

/// The whole lines within `LEAD_BYTES` before `end`.
pub fn leading_up_to(file: &File, end: u64) -> io::Result<Vec<u8>> {
    let start = end.saturating_sub(LEAD_BYTES);
    let mut lead = vec![0; (end - start) as usize];
    read_exact_at(file, &mut lead, start)?;
    if start > 0 {
        lead.drain(..memchr::memchr(b'\n', &lead).map_or(lead.len(), |newline| newline + 1));
    }
    Ok(lead)
}
