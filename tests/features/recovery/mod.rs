//! Getting past a server's failures and a model's slips.

mod non_answers;
mod rejections;
mod repeats;
mod retries;
mod server_errors;
mod slips;
