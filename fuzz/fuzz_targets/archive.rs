//! The container of backups and exported logs. The `log` target has what its records hold.

#![no_main]

use swoosh_registry::archive::{Fault, Reader, Writer};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // No fuzzer guesses the closing hash, so what could be read is also closed afresh and read again.
    let (copy, ending) = transcribe(data);
    assert_eq!(ending.is_ok(), copy == data);
    let (second_copy, ending) = transcribe(&copy);
    assert!(ending.is_ok() && second_copy == copy);
});

/// An archive of the records that can be read, and how reading ended.
fn transcribe(data: &[u8]) -> (Vec<u8>, Result<(), Fault>) {
    let mut copy = Vec::new();
    let mut writer = Writer::new(&mut copy).unwrap();
    let ending = Reader::new(data).and_then(|mut reader| {
        while let Some((kind, bytes)) = reader.record()? {
            writer.add(kind, &bytes).unwrap();
        }
        Ok(())
    });
    writer.finish().unwrap();
    (copy, ending)
}
