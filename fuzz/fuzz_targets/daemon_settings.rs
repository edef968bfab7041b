//! The daemon's configuration, and a database's URL, whose password no message may quote.

#![no_main]

use swoosh_pkid::fuzzing::{check_config, saved_database_url};

const PASSWORD: &str = "correct-horse-battery-staple";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = check_config(text);
    // Without TLS, no file of authorities is opened.
    let separator = if text.contains('?') { '&' } else { '?' };
    match saved_database_url(&format!("postgresql://user:{PASSWORD}@{text}{separator}sslmode=disable")) {
        Ok(saved) => assert_eq!(saved_database_url(&saved), Ok(saved)),
        Err(message) => assert!(!message.contains(PASSWORD) || text.contains(PASSWORD), "{message}"),
    }
});
