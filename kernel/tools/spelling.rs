//! How far a misspelt name is from a real one.

use std::mem;

/// How many letters must be added, dropped, changed or swapped to turn one into the other.
pub fn distance(from: &str, to: &str) -> usize {
    let [from, to] = [from, to].map(|name| Vec::from_iter(name.chars()));
    // `row[j]` is the distance between the letters of `from` so far and the first `j` of `to`.
    let (mut above, mut row) = (Vec::new(), Vec::from_iter(0..=to.len()));
    for i in 0..from.len() {
        let older = mem::replace(&mut above, mem::replace(&mut row, vec![i + 1]));
        for j in 0..to.len() {
            let best = (above[j] + usize::from(from[i] != to[j])).min(above[j + 1] + 1).min(row[j] + 1);
            let is_swap = i > 0 && j > 0 && from[i] == to[j - 1] && from[i - 1] == to[j];
            row.push(if is_swap { best.min(older[j - 1] + 1) } else { best });
        }
    }
    row[to.len()]
}

#[cfg(test)]
mod tests {
    use super::distance;

    #[test]
    fn each_slip_counts_once() {
        for (typed, slips) in [("modèl", 0), ("model", 1), ("moèdl", 1), ("mdèls", 2), ("omdlè", 2), ("", 5)]
        {
            assert_eq!([distance(typed, "modèl"), distance("modèl", typed)], [slips; 2], "{typed}");
        }
    }
}
