//! What a reply cost.

use serde_json::Value;

use crate::agent::Usage;

/// Dollars for a million tokens.
#[derive(Clone)]
pub struct Price {
    input: f64,
    cached: f64,
    cache_write: f64,
    output: f64,
    /// Another price for the whole request, once its prompt is above this many tokens.
    long: Option<(f64, Box<Price>)>,
}

impl Price {
    pub fn from_json(table: &Value) -> Option<Self> {
        let rate = |key: &str| table[key].as_f64().filter(|rate| *rate >= 0.0);
        let input = rate("input")?;
        let or_input = |key: &str| if table[key].is_null() { Some(input) } else { rate(key) };
        let long = match &table["long"] {
            Value::Null => None,
            long => Some((long["above"].as_f64()?, Box::new(Self::from_json(long)?))),
        };
        let (cached, cache_write) = (or_input("cached")?, or_input("cache_write")?);
        Some(Self { input, cached, cache_write, output: rate("output")?, long })
    }

    pub fn of(&self, usage: &Usage) -> f64 {
        if let Some((above, price)) = &self.long
            && usage.input_tokens as f64 > *above
        {
            return price.of(usage);
        }
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens + usage.cache_write_tokens);
        let millionths = fresh as f64 * self.input
            + usage.cached_tokens as f64 * self.cached
            + usage.cache_write_tokens as f64 * self.cache_write
            + usage.output_tokens as f64 * self.output;
        millionths / 1e6
    }
}
