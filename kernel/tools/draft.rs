//! A file's text while it is edited. It changes in place and remembers only what was taken out, so that an edit
//! of a large file needs one copy of it.

mod comparison;

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use crate::os::memory;

/// Replacements in a text: in order, and not overlapping.
#[derive(Default)]
pub struct Splices {
    /// What they put in, one after the other.
    pub bytes: Vec<u8>,
    pub list: Vec<Splice>,
}

pub struct Splice {
    /// In the text.
    pub at: Range<usize>,
    /// In the `bytes`.
    pub with: Range<usize>,
}

#[derive(Default)]
pub struct Draft {
    text: Vec<u8>,
    /// What would make the text the old one again.
    back: Splices,
}

impl Draft {
    pub fn new(text: Vec<u8>) -> Self {
        Self { text, back: Splices::default() }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Where the text was edited, and how many bytes were there before.
    pub fn replacements(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        self.back.list.iter().map(|Splice { at, with }| (at.clone(), with.len()))
    }

    pub fn apply(&mut self, splices: Splices) -> io::Result<()> {
        if self.back.list.is_empty() {
            self.back = exchange(&mut self.text, splices)?;
            return Ok(());
        }
        let replace = |Splice { at, with }| self.replace(at, &splices.bytes[with]);
        splices.list.into_iter().rev().try_for_each(replace)
    }

    pub fn replace(&mut self, place: Range<usize>, bytes: &[u8]) -> io::Result<()> {
        // It becomes one with the earlier replacements that it touches.
        let list = &self.back.list;
        let first = list.partition_point(|earlier| earlier.at.end < place.start);
        let touched = first..list.partition_point(|earlier| earlier.at.start <= place.end);
        let kept_from = first.checked_sub(1).map_or(0, |before| list[before].with.end);
        let (mut at, mut with) = (place.clone(), kept_from..kept_from);
        for earlier in &list[touched.clone()] {
            (at, with.end) = (at.start.min(earlier.at.start)..at.end.max(earlier.at.end), earlier.with.end);
        }
        let old = self.old(at.clone(), touched.clone())?.into_owned();
        put(&mut self.back.bytes, with.clone(), &old)?;
        put(&mut self.text, place.clone(), bytes)?;

        let list = &mut self.back.list;
        list.drain(touched);
        list.insert(first, Splice { at, with: with.clone() });
        for (index, later) in list[first..].iter_mut().enumerate() {
            for (range, gone, come) in
                [(&mut later.at, place.len(), bytes.len()), (&mut later.with, with.len(), old.len())]
            {
                *range =
                    if index == 0 { range.start } else { range.start + come - gone }..range.end + come - gone;
            }
        }
        Ok(())
    }

    /// Takes back all edits so far.
    pub fn revert(&mut self) -> io::Result<()> {
        exchange(&mut self.text, std::mem::take(&mut self.back)).map(drop)
    }

    pub fn replace_whole(&mut self, text: Vec<u8>) -> io::Result<()> {
        self.revert()?;
        let old = std::mem::replace(&mut self.text, text);
        self.back = Splices { list: vec![Splice { at: 0..self.text.len(), with: 0..old.len() }], bytes: old };
        Ok(())
    }

    pub fn is_unchanged(&self) -> bool {
        let mut rest = Some(&self.text[..]);
        self.old_pieces(0..self.text.len(), 0..self.back.list.len(), &mut |piece| {
            rest = rest.and_then(|rest| rest.strip_prefix(piece))
        });
        rest.is_some_and(<[u8]>::is_empty)
    }

    /// What a part of the text used to be. `splices` are the numbers of those within it.
    fn old(&self, part: Range<usize>, splices: Range<usize>) -> io::Result<Cow<'_, [u8]>> {
        if let [only] = &self.back.list[splices.clone()]
            && only.at == part
        {
            return Ok(self.back.bytes[only.with.clone()].into());
        }
        let (mut old, mut length) = (Vec::new(), 0);
        self.old_pieces(part.clone(), splices.clone(), &mut |piece| length += piece.len());
        reserve(&mut old, length)?;
        self.old_pieces(part, splices, &mut |piece| old.extend_from_slice(piece));
        Ok(old.into())
    }

    fn old_pieces(&self, part: Range<usize>, splices: Range<usize>, take: &mut dyn FnMut(&[u8])) {
        let mut done = part.start;
        for Splice { at, with } in &self.back.list[splices] {
            take(&self.text[done..at.start]);
            take(&self.back.bytes[with.clone()]);
            done = at.end;
        }
        take(&self.text[done..part.end]);
    }
}

/// Makes all the replacements in one pass, and gives those that take them back.
fn exchange(text: &mut Vec<u8>, Splices { bytes, mut list }: Splices) -> io::Result<Splices> {
    // The text first moves up by as much as the writing ever gains on the reading.
    let (mut lead, mut gone) = (0, 0);
    for Splice { at, with } in &list {
        gone += at.len();
        lead = lead.max(with.end.saturating_sub(gone));
    }
    let (length, mut removed) = (text.len(), Vec::new());
    reserve(&mut removed, gone)?;
    reserve(text, lead)?;
    text.resize(length + lead, 0);
    text.copy_within(..length, lead);
    let (mut read, mut written) = (0, 0);
    for splice in &mut list {
        let Splice { at, with } = &*splice;
        removed.extend_from_slice(&text[lead + at.start..lead + at.end]);
        text.copy_within(lead + read..lead + at.start, written);
        let start = written + at.start - read;
        (read, written) = (at.end, start + with.len());
        text[start..written].copy_from_slice(&bytes[with.clone()]);
        *splice = Splice { with: removed.len() - at.len()..removed.len(), at: start..written };
    }
    text.copy_within(lead + read.., written);
    text.truncate(written + length - read);
    Ok(Splices { bytes: removed, list })
}

fn put(text: &mut Vec<u8>, place: Range<usize>, bytes: &[u8]) -> io::Result<()> {
    let (length, end) = (text.len(), place.start + bytes.len());
    let growth = end.saturating_sub(place.end);
    reserve(text, growth)?;
    text.resize(length + growth, 0);
    text.copy_within(place.end..length, end);
    text[place.start..end].copy_from_slice(bytes);
    text.truncate(length + end - place.end);
    Ok(())
}

/// Makes room for `more` bytes, or fails where a memory cap leaves none. Unlike `Vec`, it never doubles.
pub fn reserve(bytes: &mut Vec<u8>, more: usize) -> io::Result<()> {
    if bytes.capacity() - bytes.len() >= more {
        return Ok(());
    }
    let wanted = more + (bytes.len() + more) / 32;
    memory::require(wanted)?;
    bytes.try_reserve_exact(wanted).or_else(|error| {
        // The allocator wanted to move the whole.
        memory::require(bytes.len() + wanted)?;
        Err(error.into())
    })
}

#[cfg(test)]
mod tests;
