//! The names and strings in assembly text.

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

/// The name that `text` starts with, in quotes or not, and what follows it.
pub(super) fn leading_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => text.split_at(text.find(|letter| !is_in_word(letter)).unwrap_or(text.len())),
    };
    (!name.is_empty() && !name.contains(['\\', '\0'])).then_some((name, rest.trim_start()))
}

/// The names in a list of nothing else.
pub(super) fn symbol_names(mut text: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    loop {
        let (name, rest) = leading_name(text)?;
        names.push(name);
        if rest.is_empty() {
            return Some(names);
        }
        text = rest.strip_prefix(',')?.trim_start();
    }
}

/// The bytes of the string that `text` starts with, and what follows it.
pub(super) fn string(text: &str) -> Option<(Vec<u8>, &str)> {
    let (mut bytes, mut rest) = (Vec::new(), text.strip_prefix('"')?.as_bytes());
    loop {
        match *rest.split_off_first()? {
            b'"' => return Some((bytes, &text[text.len() - rest.len()..])),
            b'\\' if rest.first().is_some_and(|digit| matches!(digit, b'0'..=b'7')) => {
                let length = rest.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                bytes.push(rest.split_off(..length)?.iter().fold(0, |value: u8, digit| value << 3 | (digit - b'0')));
            }
            b'\\' if matches!(rest, [b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit()) => {
                let length = rest[1..].iter().take_while(|digit| digit.is_ascii_hexdigit()).count();
                let digits =
                    rest.split_off(..1 + length)?[1..].iter().filter_map(|&digit| char::from(digit).to_digit(16));
                bytes.push(digits.fold(0, |value: u8, digit| value << 4 | digit as u8));
            }
            b'\\' => bytes.push(match *rest.split_off_first()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                b'b' => 8,
                b'f' => 12,
                same @ (b'\\' | b'"') => same,
                _ => return None,
            }),
            byte => bytes.push(byte),
        }
    }
}
