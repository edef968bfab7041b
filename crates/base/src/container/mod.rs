//! The container of keys and messages: one flat CBOR map with a type and a version, bare or in PEM.

mod cbor;
mod format;
mod text_form;

pub use cbor::{Fields, Item, is_binary};
pub use format::{Format, open, type_name};
