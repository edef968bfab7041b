//! What swoosh's file formats share. It knows no scheme. It is internal, and has no stable interface.

mod conversion;
pub mod pem;

pub use conversion::{CONVERTED_MESSAGE, SAMPLE_LEN, was_converted_as_text};
