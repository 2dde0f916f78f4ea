//! What the agent has seen of a file: which content, and which of its lines.
//!
//! A stamp is the content's mark, and then, unless all was seen, the lines that were: `MARK 1-20 41-`.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::ops::RangeInclusive;
use std::os::unix::fs::{FileExt, MetadataExt};

use super::encoding::Encoding;

/// Up to this size a mark follows the content. Times miss a change within one tick, and take `touch` for one.
const MAX_HASHED: u64 = 8 << 20;
/// Later ones are forgotten, and must be read again.
const MAX_RANGES: usize = 64;
/// Stands for a file's last line, whatever its number.
pub const LAST_LINE: usize = usize::MAX;

type Lines = RangeInclusive<usize>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Never,
    /// The file has changed since.
    Earlier,
    Partly {
        first_unseen: usize,
    },
    Wholly,
}

impl Seen {
    /// What `stamp` says of the content that has this `mark`.
    pub fn new(stamp: Option<&str>, mark: &str) -> Self {
        match stamp.map(parse) {
            None => Self::Never,
            Some((seen, _)) if seen != mark => Self::Earlier,
            Some((_, lines)) => match lines.first().filter(|lines| *lines.start() == 1).map(Lines::end) {
                Some(&LAST_LINE) => Self::Wholly,
                last_seen => Self::Partly { first_unseen: last_seen.map_or(1, |last| last + 1) },
            },
        }
    }
}

/// The stamp once `shown` has been seen, too, of the content that has this `mark`.
pub fn with_lines(stamp: Option<&str>, mark: &str, shown: &[Lines]) -> String {
    let mut all = stamp.map(parse).filter(|(seen, _)| *seen == mark).map_or(Vec::new(), |(_, lines)| lines);
    all.extend_from_slice(shown);
    all.sort_by_key(|lines| *lines.start());
    let mut joined: Vec<Lines> = Vec::new();
    for lines in all {
        match joined.last_mut() {
            Some(last) if *lines.start() <= last.end().saturating_add(1) => {
                *last = *last.start()..=*last.end().max(lines.end());
            }
            _ => joined.push(lines),
        }
    }
    if joined == [1..=LAST_LINE] {
        return mark.into();
    }
    let written = joined.iter().take(MAX_RANGES).map(|lines| match *lines.end() {
        LAST_LINE => format!("{}-", lines.start()),
        last => format!("{}-{last}", lines.start()),
    });
    format!("{mark} {}", Vec::from_iter(written).join(" "))
}

fn parse(stamp: &str) -> (&str, Vec<Lines>) {
    let Some((mark, lines)) = stamp.split_once(' ') else { return (stamp, vec![1..=LAST_LINE]) };
    let range = |written: &str| {
        let (first, last) = written.split_once('-')?;
        Some(first.parse().ok()?..=if last.is_empty() { LAST_LINE } else { last.parse().ok()? })
    };
    (mark, lines.split(' ').filter_map(range).collect())
}

/// The mark of a file with this text, unless it is too large to have one of its content.
pub fn mark_of_text(text: &[u8], encoding: Encoding) -> Option<String> {
    let (mut hasher, mut length) = (DefaultHasher::new(), 0);
    let hashed = encoding.encode(text, &mut |piece| {
        hasher.write(piece);
        length += piece.len() as u64;
        if length > MAX_HASHED { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    });
    hashed.ok().map(|()| format!("{:016x}", hasher.finish()))
}

pub fn mark_of_file(file: &File) -> io::Result<String> {
    let about = file.metadata()?;
    if about.len() > MAX_HASHED {
        return Ok(format!("{}-{}-{}.{}", about.ino(), about.len(), about.ctime(), about.ctime_nsec()));
    }
    let mut hasher = DefaultHasher::new();
    let mut buffer = [0; 16 << 10];
    let mut done = 0;
    while done < about.len() {
        let count = file.read_at(&mut buffer, done)?;
        if count == 0 {
            break;
        }
        hasher.write(&buffer[..count]);
        done += count as u64;
    }
    Ok(format!("{:016x}", hasher.finish()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tools::tests::seeded;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn pages_in_any_order_add_up(pages in prop::collection::vec((1..=12usize, 0..6usize), 1..8)) {
            let (mut stamp, mut is_seen) = (None, [false; 12]);
            for (first, more) in pages {
                let last = (first + more).min(12);
                is_seen[first - 1..last].fill(true);
                let shown = first..=if last == 12 { LAST_LINE } else { last };
                stamp = Some(with_lines(stamp.as_deref(), "mark", &[shown]));
            }
            let unseen = is_seen.iter().position(|seen| !seen);
            let expected = unseen.map_or(Seen::Wholly, |index| Seen::Partly { first_unseen: index + 1 });
            prop_assert_eq!(Seen::new(stamp.as_deref(), "mark"), expected);
            prop_assert_eq!(Seen::new(stamp.as_deref(), "other"), Seen::Earlier);
        }
    }
}
