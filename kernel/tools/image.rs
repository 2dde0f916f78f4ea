//! Recognising pictures. `runtime/image.lua` checks them.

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
