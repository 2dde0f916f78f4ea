//! How a file stores its text. The model sees UTF-8 with no byte order mark, and the file keeps its own form.

use std::borrow::Cow;
use std::io;

use encoding_rs::{UTF_8, UTF_16BE};

use super::draft::reserve;
use super::image;

/// How much of a file's start decides what it is.
pub const SAMPLE: usize = 8 << 10;
/// How much is converted at a time.
const PIECE: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    /// UTF-8, or any other encoding that agrees with ASCII. Its bytes pass through untouched.
    #[default]
    Bytes,
    /// The same, with lines that end in a lone carriage return.
    BytesWithReturns,
    Utf8WithMark,
    Utf16(&'static encoding_rs::Encoding),
}

/// Formats that may have no NUL near their start, or are worth naming.
const SIGNATURES: [(&[u8], &str); 12] = [
    (b"\x1f\x8b", "gzip data"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\xfd7zXZ", "xz data"),
    (b"\x28\xb5\x2f\xfd", "zstd data"),
    (b"7z\xbc\xaf", "a 7z archive"),
    (b"%PDF-", "a PDF document"),
    (b"\x7fELF", "an ELF program or library"),
    (b"\xcf\xfa\xed\xfe", "a Mach-O program or library"),
    (b"\0asm", "a WebAssembly module"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"\xff\xfe\0\0", "UTF-32 text"),
    (b"\0\0\xfe\xff", "UTF-32 text"),
];

impl Encoding {
    /// Judges a file by its start. The error says what it is, if it is not text.
    pub fn detect(bytes: &[u8]) -> Result<Self, &'static str> {
        let sample = &bytes[..bytes.len().min(SAMPLE)];
        let signature = SIGNATURES.iter().find(|(start, _)| sample.starts_with(start));
        if let Some(kind) = signature.map(|(_, kind)| *kind).or_else(|| image::sniff(sample)) {
            return Err(kind);
        }
        let has = |byte| memchr::memchr(byte, sample).is_some();
        match encoding_rs::Encoding::for_bom(sample) {
            Some((marked, _)) if marked != UTF_8 => Ok(Self::Utf16(marked)),
            _ if has(0) => Err("data of an unknown kind"),
            Some(_) => Ok(Self::Utf8WithMark),
            None if memchr::memchr(b'\n', bytes).is_none() && has(b'\r') => Ok(Self::BytesWithReturns),
            None => Ok(Self::Bytes),
        }
    }

    /// The byte order mark.
    pub fn mark(self) -> &'static [u8] {
        match self {
            Self::Bytes | Self::BytesWithReturns => b"",
            Self::Utf8WithMark => b"\xef\xbb\xbf",
            Self::Utf16(order) if order == UTF_16BE => b"\xfe\xff",
            Self::Utf16(_) => b"\xff\xfe",
        }
    }

    /// The text of a whole file. `None` if writing that back would not give the same bytes.
    pub fn decode(self, mut bytes: Vec<u8>) -> io::Result<Option<Vec<u8>>> {
        match self {
            Self::Bytes | Self::Utf8WithMark => drop(bytes.drain(..self.mark().len())),
            Self::BytesWithReturns => {
                bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n')
            }
            Self::Utf16(_) => {
                let (mut decoder, mut text) = (self.decoder(), Vec::new());
                reserve(&mut text, bytes.len() / 2)?;
                for piece in bytes[self.mark().len()..].chunks(PIECE) {
                    let piece = decoder.decode(piece, false);
                    reserve(&mut text, piece.len())?;
                    text.extend_from_slice(&piece);
                }
                let mut rest = Some(&bytes[..]);
                self.encode(&text, &mut |piece| {
                    rest = rest.and_then(|rest| rest.strip_prefix(piece));
                    Ok(())
                })?;
                return Ok(rest.is_some_and(<[u8]>::is_empty).then_some(text));
            }
        }
        Ok(Some(bytes))
    }

    /// For the bytes after the mark, which may come in pieces.
    pub fn decoder(self) -> Decoder {
        match self {
            Self::Bytes | Self::Utf8WithMark => Decoder::Plain,
            Self::BytesWithReturns => Decoder::Returns,
            Self::Utf16(order) => Decoder::of(order),
        }
    }

    /// Hands `take` the whole file for this text, mark included, a piece at a time.
    pub fn encode(self, mut text: &[u8], take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        take(self.mark())?;
        while !text.is_empty() {
            let is_in_character = |at: &usize| text.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
            let length = PIECE + (PIECE..PIECE + 3).take_while(is_in_character).count();
            let piece;
            (piece, text) = text.split_at(length.min(text.len()));
            match self {
                Self::Bytes | Self::Utf8WithMark => take(piece)?,
                Self::BytesWithReturns => take(&Vec::from_iter(swapped(piece, b'\n', b'\r')))?,
                Self::Utf16(order) => {
                    let pair = if order == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
                    take(&Vec::from_iter(String::from_utf8_lossy(piece).encode_utf16().flat_map(pair)))?
                }
            }
        }
        Ok(())
    }
}

pub enum Decoder {
    Plain,
    Returns,
    Converting(encoding_rs::Decoder),
}

impl Decoder {
    pub fn of(encoding: &'static encoding_rs::Encoding) -> Self {
        Self::Converting(encoding.new_decoder_without_bom_handling())
    }

    /// The text of the next piece. A character that is cut off comes with the piece after, or as U+FFFD.
    pub fn decode<'a>(&mut self, bytes: &'a [u8], is_last: bool) -> Cow<'a, [u8]> {
        match self {
            Self::Plain => bytes.into(),
            Self::Returns => swapped(bytes, b'\r', b'\n').collect(),
            Self::Converting(decoder) => {
                let mut text =
                    String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
                _ = decoder.decode_to_string(bytes, &mut text, is_last);
                text.into_bytes().into()
            }
        }
    }
}

fn swapped(bytes: &[u8], from: u8, to: u8) -> impl Iterator<Item = u8> {
    bytes.iter().map(move |&byte| if byte == from { to } else { byte })
}
