//! How a file stores its text. The model sees UTF-8 with no byte order mark, and the file keeps its own form.

use super::image;

/// How much of a file's start decides what it is.
const SAMPLE: usize = 8 << 10;
/// The units of UTF-16 that begin a pair.
const FIRST_HALVES: std::ops::Range<u16> = 0xd800..0xdc00;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    /// UTF-8, or any other encoding that agrees with ASCII. Its bytes pass through untouched.
    #[default]
    Bytes,
    /// The same, with lines that end in a lone carriage return.
    BytesWithReturns,
    Utf8WithMark,
    Utf16 {
        big_endian: bool,
    },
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
        match sample {
            [0xff, 0xfe, ..] => Ok(Self::Utf16 { big_endian: false }),
            [0xfe, 0xff, ..] => Ok(Self::Utf16 { big_endian: true }),
            _ if has(0) => Err("data of an unknown kind"),
            [0xef, 0xbb, 0xbf, ..] => Ok(Self::Utf8WithMark),
            _ if memchr::memchr(b'\n', bytes).is_none() && has(b'\r') => Ok(Self::BytesWithReturns),
            _ => Ok(Self::Bytes),
        }
    }

    /// The byte order mark.
    pub fn mark(self) -> &'static [u8] {
        match self {
            Self::Bytes | Self::BytesWithReturns => b"",
            Self::Utf8WithMark => b"\xef\xbb\xbf",
            Self::Utf16 { big_endian: false } => b"\xff\xfe",
            Self::Utf16 { big_endian: true } => b"\xfe\xff",
        }
    }

    /// Whether the bytes after the mark are the text already.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Bytes | Self::Utf8WithMark)
    }

    /// Appends the text of `bytes`, which come after the mark, and tells how many were used:
    /// the rest is the start of a character.
    pub fn decode(self, bytes: &[u8], text: &mut Vec<u8>) -> usize {
        match self {
            Self::Bytes | Self::Utf8WithMark => text.extend_from_slice(bytes),
            Self::BytesWithReturns => text.extend(swapped(bytes, b'\r', b'\n')),
            Self::Utf16 { big_endian } => {
                let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let mut pairs = bytes.as_chunks().0;
                if let [whole @ .., last] = pairs
                    && FIRST_HALVES.contains(&unit(*last))
                {
                    pairs = whole;
                }
                for letter in char::decode_utf16(pairs.iter().map(|pair| unit(*pair))) {
                    let letter = letter.unwrap_or(char::REPLACEMENT_CHARACTER);
                    text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
                }
                return pairs.len() * 2;
            }
        }
        bytes.len()
    }

    /// The whole file for this text, mark included.
    pub fn encode(self, text: &[u8]) -> Vec<u8> {
        let mut bytes = self.mark().to_vec();
        match self {
            Self::Bytes | Self::Utf8WithMark => bytes.extend_from_slice(text),
            Self::BytesWithReturns => bytes.extend(swapped(text, b'\n', b'\r')),
            Self::Utf16 { big_endian } => {
                let pair = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                bytes.extend(String::from_utf8_lossy(text).encode_utf16().flat_map(pair));
            }
        }
        bytes
    }
}

fn swapped(bytes: &[u8], from: u8, to: u8) -> impl Iterator<Item = u8> {
    bytes.iter().map(move |&byte| if byte == from { to } else { byte })
}
