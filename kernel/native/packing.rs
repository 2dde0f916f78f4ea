//! Compression for the bundled sources, the manual and the bytecode that few runs need.
//!
//! A byte below 32 announces that many literal bytes, plus one. Any other is a repeat: its value gives the
//! length, and the next two bytes how far back the original starts.

const MAX_LITERALS: usize = 32;
const MIN_REPEAT: usize = 4;

/// At least the first `length` bytes of what was packed.
pub fn unpack(mut packed: &[u8], length: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(length + usize::from(u8::MAX));
    while bytes.len() < length {
        let code = usize::from(packed[0]);
        if code < MAX_LITERALS {
            bytes.extend_from_slice(&packed[1..code + 2]);
            packed = &packed[code + 2..];
        } else {
            let start = bytes.len() - usize::from(u16::from_le_bytes([packed[1], packed[2]]));
            bytes.extend_from_within(start..start + code - MAX_LITERALS + MIN_REPEAT);
            packed = &packed[3..];
        }
    }
    bytes
}

#[allow(dead_code, reason = "the build script packs; it shares this file")]
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    const MAX_REPEAT: usize = u8::MAX as usize - MAX_LITERALS + MIN_REPEAT;
    const MAX_CANDIDATES: usize = 64;

    let mut seen = std::collections::HashMap::<&[u8], Vec<usize>>::new();
    let mut packed = Vec::new();
    let mut literals_from = 0;
    let mut at = 0;
    let write_literals = |packed: &mut Vec<u8>, literals: &[u8]| {
        for run in literals.chunks(MAX_LITERALS) {
            packed.push(run.len() as u8 - 1);
            packed.extend_from_slice(run);
        }
    };
    let key = |at: usize| &bytes[at..bytes.len().min(at + MIN_REPEAT)];
    while at < bytes.len() {
        let candidates = seen.get(key(at)).into_iter().flatten().rev().take(MAX_CANDIDATES);
        let repeats = candidates.filter_map(|&start| {
            let same = bytes[start..at].iter().zip(&bytes[at..]).take(MAX_REPEAT).take_while(|(a, b)| a == b);
            Some((same.count(), u16::try_from(at - start).ok()?))
        });
        let best = repeats.max().filter(|(length, _)| *length >= MIN_REPEAT);
        let step = best.map_or(1, |(length, _)| length);
        if let Some((length, distance)) = best {
            write_literals(&mut packed, &bytes[literals_from..at]);
            packed.push((length - MIN_REPEAT + MAX_LITERALS) as u8);
            packed.extend(distance.to_le_bytes());
            literals_from = at + length;
        }
        for position in at..at + step {
            seen.entry(key(position)).or_default().push(position);
        }
        at += step;
    }
    write_literals(&mut packed, &bytes[literals_from..]);
    packed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_packed_comes_back(text in "(a{0,400}|[ab]{0,40}|.{0,40}){0,5}") {
            prop_assert_eq!(super::unpack(&super::pack(text.as_bytes()), text.len()), text.as_bytes());
        }
    }
}
