//! Counts how much of a column of text spells numbers, to find numbers that a stray word has turned
//! into text.

use crate::input::Values;
use crate::{Column, Error, Result};

/// This many different numbers, and different other values, are kept.
const EXAMPLES: usize = 11;
/// The characters that may stand before or after a number.
const SYMBOLS: [char; 7] = [' ', '%', '$', '€', '£', '¥', '₹'];
/// This many rows of a chunk show whether it has any numbers to count.
const PROBES: usize = 64;

/// The values of a column of text, sorted into numbers and others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NumeralCounts {
    /// The rows that spell a number. Digits with a zero in front are a code instead.
    pub numbers: usize,
    /// The rows that have nothing but digits, as a serial number has.
    pub digits: usize,
    /// The first few different numbers.
    pub number_examples: Vec<String>,
    /// The first few different other values.
    pub other_examples: Vec<String>,
}

impl NumeralCounts {
    /// Counts the numbers in a column of text. A chunk whose probes meet none is taken to have
    /// none, which spares a column of words the pass.
    pub fn of(column: &Column) -> Result<Self> {
        let mut counts = Self::default();
        for (chunk, _, rows) in column.pieces(0..column.len()) {
            let Values::Text(text) = &chunk.values else {
                return Err(Error::Mismatch("only text can spell numbers"));
            };
            let is_valid = |&row: &usize| chunk.validity.is_none_or(|bits| bits.get(row));
            let with_text = |row: usize, visit: &mut dyn FnMut(&str)| {
                let (view, inline) = (text.views[row], text.views[row].to_le_bytes());
                let bytes = text.outside(view).unwrap_or_else(|| &inline[4..][..inline[0].into()]);
                visit(str::from_utf8(bytes).unwrap_or_default());
            };
            let (mut has_numbers, len, step) = (false, rows.len(), 1 + rows.len() / PROBES);
            // Their offsets vary, or else a column that repeats itself could hide its numbers.
            let stretches = (0..PROBES).map(|n| n * step + n % step..len.min((n + 1) * step));
            for row in stretches.filter_map(|mut stretch| stretch.find(is_valid)) {
                with_text(row, &mut |value| has_numbers |= is_number(value));
            }
            for row in (0..len).filter(is_valid).take(if has_numbers { len } else { PROBES }) {
                with_text(row, &mut |value| counts.add(value));
            }
        }
        Ok(counts)
    }

    fn add(&mut self, value: &str) {
        let is_number = is_number(value);
        self.numbers += usize::from(is_number);
        self.digits += usize::from(is_digits(value));
        let examples = if is_number { &mut self.number_examples } else { &mut self.other_examples };
        if examples.len() < EXAMPLES && !examples.iter().any(|known| known == value) {
            examples.push(value.to_owned());
        }
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` is a number as a program or a spreadsheet writes it, with either decimal mark.
fn is_number(text: &str) -> bool {
    if is_digits(text) {
        return text.len() == 1 || !text.starts_with('0');
    }
    let bare = text.trim().trim_start_matches(['-', '+']).trim_matches(SYMBOLS);
    if !bare.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return false;
    }
    if bare.parse::<f64>().is_ok() {
        return true;
    }
    // The last mark is the decimal one, unless it has also parted the groups before it.
    let (whole, fraction) = match bare.rfind(['.', ',']) {
        Some(last) if !bare[..last].contains(&bare[last..=last]) => {
            (&bare[..last], &bare[last + 1..])
        }
        _ => (bare, "0"),
    };
    let mut groups = whole.split(['.', ',']);
    is_digits(fraction)
        && groups.next().is_some_and(is_digits)
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

#[cfg(test)]
mod tests {
    use super::is_number;

    #[test]
    fn numbers_as_people_write_them() {
        for text in
            ["0", "125", " -1.5 ", ".5", "1e-3", "1,5", "1,234.50", "1.234.567", "-$5", "12 %"]
        {
            assert!(is_number(text), "{text}");
        }
    }

    #[test]
    fn codes_dates_and_words_are_no_numbers() {
        for text in
            ["", " ", ".", "007", "<1", "5+", "nan", "inf", "1.2.3", "31.01.2024", "2024-01-31"]
        {
            assert!(!is_number(text), "{text}");
        }
    }
}
