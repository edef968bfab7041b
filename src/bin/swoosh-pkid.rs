//! The `swoosh-pkid` program.

/// The allocator. The daemon makes small, lasting entries among large, short-lived keys, and glibc's allocator would
/// leave holes between them that add up.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    swoosh_pkid::main()
}
