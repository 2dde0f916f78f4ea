//! --best-of and /best-of.

mod applying;
mod budgets;
mod choosing;
mod copies;
mod front_ends;
mod guards;
mod stopping;
