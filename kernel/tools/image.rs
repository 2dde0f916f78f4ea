//! Recognising pictures. One that a provider refuses would fail every later request, so they are checked first.

use base64::Engine;
use memchr::memmem;

use crate::agent::{Image, Text};
use crate::os::memory;

/// What is 5 MiB in Base64, the lowest limit among the providers.
pub const MAX_BYTES: u64 = 3840 << 10;
const MAX_SIDE: u32 = 8000;
/// How many times its size a picture takes on its way to the log.
const COPIES: usize = 8;

/// The media type, judged by the first bytes.
pub fn sniff(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        // Text can start with these letters too, but would declare a width of thousands.
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', _, 0..0x20, ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

/// The picture as a model takes it, or the reason why none would.
pub fn load(bytes: &[u8]) -> Result<Image, String> {
    let media_type = sniff(bytes).ok_or("it is not a PNG, JPEG, GIF or WebP image")?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(format!("it is over the limit of {MAX_BYTES} bytes; make a smaller copy"));
    }
    let sides = sides(media_type, bytes).filter(|&(width, height)| width > 0 && height > 0);
    let (width, height) = sides.ok_or("it is damaged or cut short")?;
    if width.max(height) > MAX_SIDE {
        return Err(format!(
            "at {width}x{height} it is over the limit of {MAX_SIDE} pixels a side; make a smaller copy"
        ));
    }
    memory::require(COPIES * bytes.len()).map_err(|error| error.to_string())?;
    let data = Text::new(&base64::engine::general_purpose::STANDARD.encode(bytes));
    Ok(Image { media_type: media_type.into(), data })
}

/// Width and height, if the file has both its header and its end.
fn sides(media_type: &str, bytes: &[u8]) -> Option<(u32, u32)> {
    let append = |number: u32, byte: &u8| number << 8 | u32::from(*byte);
    let big = |at: usize, length: usize| Some(bytes.get(at..at + length)?.iter().fold(0, append));
    let little = |at: usize, length: usize| Some(bytes.get(at..at + length)?.iter().rev().fold(0, append));
    match media_type {
        "image/png" if bytes.get(12..16)? == b"IHDR" && memmem::rfind(bytes, b"IEND").is_some() => {
            big(16, 4).zip(big(20, 4))
        }
        "image/gif" if memmem::rfind(bytes, b"\0;").is_some() => little(6, 2).zip(little(8, 2)),
        "image/webp" if little(4, 4)? as usize + 8 <= bytes.len() => match bytes.get(12..16)? {
            b"VP8 " => Some((little(26, 2)? & 0x3fff, little(28, 2)? & 0x3fff)),
            b"VP8L" => little(21, 4).map(|bits| ((bits & 0x3fff) + 1, (bits >> 14 & 0x3fff) + 1)),
            _ => Some((little(24, 3)? + 1, little(27, 3)? + 1)),
        },
        "image/jpeg" => {
            let mut at = 2;
            loop {
                match big(at, 2)? {
                    0xffff => at += 1,
                    0xffc0..=0xffc3 | 0xffc5..=0xffc7 | 0xffc9..=0xffcb | 0xffcd..=0xffcf => break,
                    _ => at += 2 + big(at + 2, 2)? as usize,
                }
            }
            memmem::rfind(&bytes[at..], b"\xff\xd9")?;
            big(at + 7, 2).zip(big(at + 5, 2))
        }
        _ => None,
    }
}
