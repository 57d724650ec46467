//! Lays a table out to fit a terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const GAP: &str = "  ";
/// The last column shrinks first, down to this width.
const NARROWEST_LAST: usize = 20;
const NARROWEST: usize = 2;

/// Text cut to at most `width` columns.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    let mut start: String = text.chars().take_while(fits).collect();
    // An emoji can be wider than its characters together.
    while start.width() >= width.max(1) {
        start.pop();
    }
    start + "…"
}

/// One line per row, at most `room` columns wide. Numeric columns align right and never shrink.
pub fn lay_out(
    rows: &[Vec<String>],
    room: Option<usize>,
    has_numbers: impl Fn(usize) -> bool,
) -> Vec<String> {
    let count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest =
        |index: usize| rows.iter().filter_map(|row| row.get(index)).map(|cell| cell.width()).max();
    let mut widths: Vec<usize> = (0..count).filter_map(widest).collect();
    let numeric: Vec<bool> = (0..count).map(has_numbers).collect();
    let total = widths.iter().sum::<usize>() + GAP.len() * count.saturating_sub(1);
    for _ in room.filter(|room| *room > 0).unwrap_or(total)..total {
        let can_shrink = |index: &usize| !numeric[*index] && widths[*index] > NARROWEST;
        let last =
            Some(count - 1).filter(|last| can_shrink(last) && widths[*last] > NARROWEST_LAST);
        let Some(index) =
            last.or_else(|| (0..count).filter(can_shrink).max_by_key(|&index| widths[index]))
        else {
            break;
        };
        widths[index] -= 1;
    }
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(index, cell)| {
            let cell = cut(cell, widths[index]);
            let padding = " ".repeat(widths[index].saturating_sub(cell.width()));
            if numeric[index] { padding + &cell } else { cell + &padding }
        });
        let line = cells.collect::<Vec<_>>().join(GAP);
        cut(line.trim_end(), room.filter(|room| *room > 0).unwrap_or(usize::MAX))
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_fits_any_width_and_stays_aligned() {
        let rows = [
            ["NAME", "USES", "NOTE"],
            ["日本語のプロジェクト", "1234", "❤️ a long remark that goes on"],
        ];
        let rows = rows.map(|row| row.map(String::from).to_vec());
        for room in 1..80 {
            let lines = lay_out(&rows, Some(room), |index| index == 1);
            assert!(lines.iter().all(|line| line.width() <= room), "{lines:?}");
            let before = |line: &str, cell: &str| line.find(cell).map(|at| line[..at].width());
            assert!(
                room < 12 || before(&lines[0], "USES") == before(&lines[1], "1234"),
                "{lines:?}"
            );
        }
    }
}
