// Counts words, with the iterators, closures and generics that make Rust's inline frames deep.
use std::collections::{BTreeMap, HashMap};

mod text {
    #[inline(always)]
    pub fn scramble(seed: u64) -> u64 {
        (seed ^ (seed >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    pub fn words(count: u64) -> Vec<String> {
        (0..count).map(|i| format!("word{}", scramble(i) % 5000)).collect()
    }
}

fn main() {
    let mut total = 0;
    for _ in 0..40 {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for word in text::words(50_000) {
            *counts.entry(word.to_uppercase()).or_default() += 1;
        }
        let mut ranked: Vec<_> = counts.into_iter().collect::<BTreeMap<_, _>>().into_iter().collect();
        ranked.sort_by_key(|(_, count)| *count);
        total += ranked.iter().filter(|(word, _)| word.ends_with('7')).count();
    }
    std::process::exit((total == 0) as i32);
}
