//! The parts of a command line that both programs have.

mod completions;
pub mod duration;
mod json;
mod man;
mod usage;

pub use completions::Completions;
pub use json::json_line;
pub use man::Man;
pub use usage::quote_safely;
